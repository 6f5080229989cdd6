"""C closes an ordinary frame as Python would, and runs only the measurements that are due."""

import random
import threading

import pytest

from framescope.core import notices
from framescope.core.live.profiler import Profiler
from framescope.core.model.sites import Kind
from framescope.core.recorder import backend
from framescope.core.recorder.measurement import Due
from harness.clock import Clock
from harness.python_calls import our_calls_in


def played(chosen, seed):
    """Return the profiler and the frames of a game that now and then does something unusual."""
    pick, clock = random.Random(seed), Clock()
    profiler = Profiler(chosen, clock)
    recorder, closer, closed = profiler.recorder, profiler.closer, []
    profiler.pending_frames.listeners.append(closed.append)
    profiler.history.max_frames, profiler.history.max_bytes = 150, 550_000
    wait, ours = (profiler.sites.intern("it", kind) for kind in (Kind.WAIT, Kind.OVERLAY))
    rare = [
        lambda: clock.advance(pick.uniform(10, 60)),
        lambda: profiler.mark("boss"),
        lambda: [profiler.counter(name, pick.random()) for name in "aab"],
        lambda: recorder.begin("loading"),
        lambda: recorder.end(),
        lambda: profiler.name_thread(f"main {pick.random()}"),
        lambda: profiler.tag(level=3),
        lambda: setattr(closer, "is_idle", True),
        lambda: setattr(closer, "extra_presents", 2),
        lambda: setattr(closer.budget, "wanted_ns", pick.choice([0, 0, 5_000_000])),
        lambda: setattr(closer.budget, "refresh_ns", pick.choice([0, 25_000_000])),
        lambda: setattr(profiler.state, "columns", {"bytes": pick.randrange(9)}),
        lambda: profiler.set_enabled(False),
        profiler.discard_frame,
    ]
    with recorder.scope("run"):
        for number in range(400):
            with recorder.scope("update"):
                clock.advance(pick.uniform(2, 6) + number // 100 % 2 * 30)
                if pick.random() < 0.3:
                    pick.choice(rare)()
            # So many are handed over without a copy, and are too many to be picked out.
            for index in range(pick.choice([300, 300, 305, 310, 500]) if 330 < number < 380 else 0):
                with recorder.scope_at(wait) if index < seed * 30 else recorder.scope("entity"):
                    clock.advance(ns=100)
            if pick.random() < 0.8:
                closer.budget.limit(pick.choice([1 / 60, 1 / 60, 1 / 60, 1 / 30]))
            for site in (wait, ours):
                with recorder.scope_at(site):
                    clock.advance(pick.uniform(0, 3))
            profiler.end_frame()
            if number % 5 == 0:
                profiler.set_enabled(True)
            if number % 7 == 0 and len(frames := profiler.history.frames) > 3:
                profiler.history.replace(frames[-3].with_attachments(late=b"results"))
    return profiler, list(map(without_tokens, closed))


def without_tokens(frame):
    blocks = [
        block._replace(open=[span._replace(token=0) for span in block.open])
        for block in frame.blocks
    ]
    return frame._replace(
        blocks=blocks, columns={**frame.columns}, attachments={**frame.attachments}
    )


@pytest.mark.parametrize("seed", range(6))
def test_both_recorders_keep_the_same_history(seed):
    in_c, from_c = played(backend.load_c(), seed)
    in_python, from_python = played(backend.PYTHON, seed)
    ours, theirs = in_c.finished_frames(), in_python.finished_frames()
    assert len(from_c) > 250 and from_c == from_python
    assert list(map(without_tokens, ours.frames)) == list(map(without_tokens, theirs.frames))
    assert (ours.summaries, ours.budget_ns) == (theirs.summaries, theirs.budget_ns)
    assert [kept.summaries for kept in ours.kept] == [kept.summaries for kept in theirs.kept]
    assert in_c.history.size_bytes == in_python.history.size_bytes
    assert in_c.typical_frame_ns == in_python.typical_frame_ns


def test_an_ordinary_frame_runs_no_python_even_beside_another_thread(clock):
    profiler = Profiler(backend.load_c(), clock)
    turn, done = threading.Semaphore(0), threading.Semaphore(0)

    def work():
        for _ in range(202):
            turn.acquire()
            with profiler.recorder.scope("job"):
                pass
            done.release()

    def frame():
        turn.release()
        done.acquire()
        clock.advance(10)
        return our_calls_in(profiler.end_frame)

    (worker := threading.Thread(target=work, name="before")).start()
    calls = [frame() for _ in range(200)]
    worker.name = "after"
    frame()
    frame()
    worker.join()
    assert calls[-50:].count(0) > 40
    names = [frame.blocks[-1].track.name for frame in profiler.history.newest(3)]
    assert names == ["before", "after", "after"]
    profiler.end_frame()
    assert len(profiler.threads.states) == 1


def test_a_game_that_starts_afresh_is_judged_by_its_own_pace(profiler, clock):
    def play(*durations_ms):
        for duration_ms in durations_ms:
            clock.advance(duration_ms)
            profiler.end_frame()

    play(*[100] * 40)
    profiler.start_afresh()
    play(1, 300, *[10] * 6, 60)
    assert [frame.number for frame in profiler.history.frames if frame.is_hitch] == [8]
    assert profiler.typical_frame_ns == 10_000_000


class Noting:
    def __init__(self, due=lambda draft: None):
        self.frames, self._due = [], due

    def add_to(self, draft):
        self.frames.append(draft.number)
        draft.columns["seen"] = draft.number
        return self._due(draft)


def test_a_measurement_runs_when_it_is_due_and_at_a_hitch(profiler, clock):
    by_frame = Noting(lambda draft: Due(frame=draft.number + 25))
    by_time = Noting(lambda draft: Due(time_ns=draft.end_ns + 300_000_000))
    for each in (by_frame, by_time):
        profiler.closer.add(each, "noting")
    for number in range(100):
        clock.advance(100 if number == 70 else 10)
        profiler.end_frame()
    assert (by_frame.frames, by_time.frames) == ([0, 25, 50, 70, 95], [0, 30, 60, 70])
    seen = [frame.number for frame in profiler.history.frames if frame.columns]
    assert seen == [0, 25, 30, 50, 60, 70, 95]


def test_a_tap_sees_each_frame_wakes_its_measurement_and_fails_alone(
    profiler, clock, warnings_said
):
    def tap(number, start_ns, end_ns, attachments):
        attachments["length"] = b"%d" % (end_ns - start_ns + 0 // (60 - number))
        return number == 50

    profiler.closer.add(tapped := Noting(lambda draft: Due()), "tapping", tap=tap)
    for _ in range(70):
        clock.advance(ns=5)
        profiler.end_frame()
    lengths = [frame.attachments.get("length") for frame in profiler.history.frames]
    assert (tapped.frames, lengths) == ([0, 50], [b"5"] * 60 + [None] * 10)
    assert len(warnings_said()) == 1 and "tapping failed" in warnings_said()[0]
    notices.said.clear()
