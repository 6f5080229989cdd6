"""Captures with a bit of everything in them, and a form in which two can be compared."""

import math
import random
import threading
from dataclasses import replace

from framescope.core.live.profiler import Profiler
from framescope.core.model import render_counts
from framescope.core.model.frames import Stack
from framescope.core.model.records import MARK, READING, SPAN
from framescope.core.model.sites import Kind
from harness.clock import Clock
from harness.fake_gpu import FakeGpu
from harness.names import AWKWARD_NAMES

NAMES = [*AWKWARD_NAMES, "=cmd()", "update", ""]
VALUES = [None, True, 3, -(2**63), 0.1, math.nan, -math.inf, "nan", "größe\n"]
KEYS = ["level", "file", "frame", "tag.x", "draw_calls", "open", "敵"]


def random_capture(seed, steps=150):
    pick, clock = random.Random(seed), Clock()
    gpu = FakeGpu(clock)
    profiler, entered = Profiler(clock=clock, gpu_api=gpu), []
    profiler.history.max_frames = pick.choice([6, 600])
    kinds = [kind for kind in Kind if kind not in (Kind.COUNTER, Kind.MARK, Kind.GPU)]

    def site():
        place = pick.choice([("", 0), ("/games/größe.py", 7), ("C:\\game.py", 2**31 - 1)])
        return profiler.sites.intern(pick.choice(NAMES), pick.choice(kinds), *place)

    def enter(scope):
        scope.__enter__()
        entered.append(scope)

    def on_a_thread():
        with profiler.recorder.scope_at(site()):
            profiler.mark("elsewhere")

    def run_thread():
        thread = threading.Thread(target=on_a_thread, name=pick.choice(NAMES))
        thread.start()
        thread.join()

    def end_frame():
        clock.advance(pick.choice([1, 1, 1, 1, 90]))
        profiler.end_frame()

    actions = [
        *[lambda: enter(profiler.recorder.scope_at(site()))] * 3,
        *[lambda: entered and entered.pop(pick.choice([-1, -1, -1, 0])).__exit__(None, None, None)]
        * 5,
        lambda: enter(profiler.gpu_scope(pick.choice(NAMES))),
        lambda: gpu.work(pick.random() * 5),
        lambda: profiler.tag(**{pick.choice(KEYS): pick.choice(VALUES)}),
        lambda: profiler.counter(
            pick.choice(NAMES), pick.choice([0, 1.5, 1e300, math.nan, math.inf])
        ),
        lambda: profiler.mark(pick.choice(NAMES)),
        lambda: profiler.name_thread(pick.choice(NAMES)),
        lambda: pick.random() < 0.2 and profiler.discard_frame(),
        run_thread,
        *[end_frame] * 3,
    ]
    for _ in range(steps):
        clock.advance(ns=pick.choice([0, 1, 999, 1_000_001]))
        pick.choice(actions)()

    def counts(spans):
        rows = ([pick.randrange(-1, 99) for _ in render_counts.NAMES] for _ in range(spans))
        return b"".join(render_counts.COUNTS.pack(*row) for row in rows)

    def with_the_rest(frame):
        """Add what only a real clock and a hooked library give, and an older capture's stacks."""
        blocks = [
            block._replace(counts=counts(block.span_count))
            if block.track.is_gpu
            else block._replace(cpu_ns=pick.randrange(10**6))
            for block in frame.blocks
        ]
        stacks = (Stack(frame.start_ns, (site(), site())),) * frame.is_hitch
        names = pick.sample(["gil_ns", "größe", ""], pick.randrange(4))
        frame = frame.with_columns(**{name: pick.choice([0, -(2**63), 7]) for name in names})
        row = tables["lines"].intern((site(), pick.choice(NAMES), pick.randrange(-9, 9)))
        frame = frame.with_attachments(**dict.fromkeys(names[1:], b"\xff\x00" * row))
        return frame._replace(blocks=tuple(blocks), cpu_ns=5, stacks=stacks, counts=counts(1))

    capture = profiler.snapshot()
    tables = capture.tables
    frames = [with_the_rest(frame) if pick.random() < 0.5 else frame for frame in capture.frames]
    extras = {
        "muted": frozenset([site()]),
        "sources": {"/games/größe.py": "x = '敵'\n"},
        "refresh_ns": 7,
        "attachments": {"advice": [{"id": "größe", "ms": 0.5, "line": None}]},
    }
    return replace(capture.of_frames(frames, capture.unfinished), kept=capture.kept, **extras)


def contents(capture):
    """With sites in place of their numbers. It is text, in which NaN equals NaN."""
    sites = capture.sites

    def of_block(block):
        spans = [
            (start, end, sites[n], depth)
            for start, end, n, depth in SPAN.iter_unpack(block.records)
        ]
        opened = [
            (span.start_ns, sites[span.site], span.depth, span.tags or None) for span in block.open
        ]
        tags = sorted((index, tags) for index, tags in (block.tags or {}).items() if tags)
        return block._replace(records=spans, open=opened, tags=tags)

    def of_frame(frame):
        levels, readings = (
            [(t, v, sites[n]) for t, v, n in READING.iter_unpack(s)] for s in frame[5:7]
        )
        return frame._replace(
            blocks=list(map(of_block, frame.blocks)),
            levels=levels,
            readings=readings,
            marks=[
                (time_ns, sites[n], track) for time_ns, n, track in MARK.iter_unpack(frame.marks)
            ],
            stacks=[(time_ns, [sites[n] for n in numbers]) for time_ns, numbers in frame.stacks],
            columns=sorted(frame.columns.items()),
            attachments=dict(frame.attachments),
        )

    about = (
        len(capture),
        capture.budget_ns,
        capture.refresh_ns,
        dict(capture.drops),
        dict(capture.machine),
        dict(capture.attachments),
        {name: table.rows() for name, table in capture.tables.items() if table},
        sorted(sites.items()),
    )
    return [
        repr((about, dict(capture.sources), {sites[n] for n in capture.muted}, capture.summaries)),
        *(repr(of_frame(frame)) for frame in capture.all_frames),
        *(
            line
            for kept in capture.kept
            for frame in kept.frames
            for line in [repr(of_frame(frame))]
        ),
    ]
