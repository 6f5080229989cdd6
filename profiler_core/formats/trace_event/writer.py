"""Writes Trace Event JSON, which Perfetto, speedscope and chrome://tracing read.

What that format has no place for goes under the key "own" of an event, which they ignore. Where
both could say a thing, the standard field does, so an edit to it holds when we read the file.
"""

import base64
import json
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from framescope.core.formats import values
from framescope.core.formats.feed import Feed
from framescope.core.formats.shared_rows import SharedRows
from framescope.core.formats.trace_event.flows import flow_starts
from framescope.core.model import render_counts
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Block, Frame, GpuStatus, Track
from framescope.core.model.records import MARK, MAX_DEPTH, READING, SPAN, SUBMISSION, Tags
from framescope.core.model.sites import Kind

VERSION = 1
RESERVED_ARGS = {"file", "line", "frame", "open", *render_counts.NAMES}
SHARED_ROWS = "shared_rows"
_PID = 1
_FRAMES_TID = 1
_FINE_US = 1e-4  # a float64 with coarser steps would change the nanoseconds
_EVENTS_A_PIECE = 100  # a writer in the background lets the game run between pieces


def _dumps(value: object) -> str:
    """ASCII, so that no reader's locale matters."""
    return json.dumps(value, separators=(",", ":"), allow_nan=False)


def encode(feed: Feed) -> Iterator[bytes]:
    return _encode(feed, SharedRows(feed.head))


def _listing(shared_rows: SharedRows) -> Iterator[str]:
    """Yield an event with the new sites and table rows, if there are any."""
    if any((new := shared_rows.take_new()).values()):
        yield _dumps({"ph": "M", "name": SHARED_ROWS, "pid": _PID, "args": {}, "own": new})


def _encode(feed: Feed, shared_rows: SharedRows) -> Iterator[bytes]:
    other = {"generator": "framescope", "version": VERSION, **values.head_of(feed.head)}
    yield f'{{"displayTimeUnit":"ms","otherData":{_dumps(other)},"traceEvents":[\n'.encode()
    encoder = _Encoder(feed.head)
    for frames in feed.batches:
        yield from _pieces(chain(_listing(shared_rows), encoder.events(frames)))
    tail = feed.tail()
    yield from _pieces(chain(_listing(shared_rows), encoder.last_events(tail)))
    own = {**values.tail_of(tail), "muted": [tail.sites[site] for site in sorted(tail.muted)]}
    name = {"ph": "M", "name": "process_name", "pid": _PID, "args": {"name": "framescope"}}
    yield f'{_dumps(name)}\n],"framescope":{_dumps(own)},"keptHitches":['.encode()
    for number, kept in enumerate(tail.kept):
        yield b"," * bool(number)
        yield from _encode(Feed.of(kept), shared_rows)
    yield b"]}\n"


def _pieces(events: Iterator[str]) -> Iterator[bytes]:
    piece: list[str] = []
    for event in events:
        piece += event, ",\n"
        if len(piece) >= 2 * _EVENTS_A_PIECE:
            yield "".join(piece).encode()
            piece.clear()
    yield "".join(piece).encode()


def _microseconds(nanoseconds: int) -> str:
    if nanoseconds < 0:
        return f"-{_microseconds(-nanoseconds)}"
    return f"{nanoseconds // 1000}.{nanoseconds % 1000:03d}"


def _tag_args(tags: Tags) -> tuple[dict[str, Any], list[str]]:
    """The tags, and the keys of those that became text because JSON has no NaN."""
    args = {
        f"tag.{k}" if k in RESERVED_ARGS or k.startswith("tag.") else k: v for k, v in tags.items()
    }
    unwritable = [k for k, v in args.items() if isinstance(v, float) and not math.isfinite(v)]
    return args | {key: str(args[key]) for key in unwritable}, unwritable


class _Encoder:
    def __init__(self, capture: Capture) -> None:
        self._sites, self._has_frames = capture.sites, capture.has_frames
        self._origin_ns: int | None = None
        self._tracks: dict[int, Track] = {}
        self._tids: dict[tuple[int, int], int] = {}
        self._site_texts: dict[int, tuple[str, str]] = {}
        self._levels: dict[int, bytes] = {}
        self._last: Frame | None = None
        self._renamed: set[int] = set()
        self._firsts_ns: dict[int, int] = {}  # by tid
        self._flows = 0
        self._flow_starts_ns: dict[tuple[int, int], int] = {}

    def _start(self, frame: Frame) -> Iterator[str]:
        """Times count from here: a reader's float64 has steps of 256 ns at 1.7e18."""
        self._origin_ns = min(
            frame.start_ns,
            *(min([b.earliest_ns, *(s.start_ns for s in b.open)]) for b in frame.blocks),
            *(
                record[0]
                for record in (*READING.iter_unpack(frame.readings), *MARK.iter_unpack(frame.marks))
            ),
            frame.end_ns,
        )
        yield self._name(_FRAMES_TID, "Frames", {"origin_ns": self._origin_ns})
        for _, value, site in READING.iter_unpack(frame.levels):
            if math.isfinite(value):
                yield self._reading(self._origin_ns, value, site, "null")

    def _name(self, tid: int, name: str, own: dict[str, Any]) -> str:
        event = {"ph": "M", "name": "thread_name", "pid": _PID, "tid": tid}
        return _dumps({**event, "args": {"name": name}, "own": own})

    def _row_name(self, track: int, lane: int) -> str:
        name = self._tracks[track].name + " (overlapping)" * bool(lane)
        return self._name(self._tids[track, lane], name, {"track": track})

    def _add_row(self, track: int, lane: int = 0) -> str:
        """Readers want a tid's spans to nest, so each lane of overlapping spans has its own."""
        self._tids[track, lane] = _FRAMES_TID + 1 + len(self._tids)
        return self._row_name(track, lane)

    def _at(self, tid: int, time_ns: int) -> str:
        return f'"pid":{_PID},"tid":{tid},"ts":{_microseconds(time_ns - (self._origin_ns or 0))}'

    def _touching_duration(self, tid: int, start_ns: int, end_ns: int) -> str:
        """For a span that ends just where another begins or ends.

        speedscope counts from a tid's first event, and adds `dur` to `ts` in float64. If that sum
        is one bit off, the two spans overlap, and it leaves one open for the rest of the trace. So
        `dur` makes up for the bit, in digits far below a nanosecond.
        """
        times_ns = self._firsts_ns.setdefault(tid, start_ns), start_ns, end_ns
        first, start, end = ((each - (self._origin_ns or 0)) / 1000 for each in times_ns)
        start, end = start - first, end - first
        if start + (end_ns - start_ns) / 1000 == end or math.ulp(abs(first) + end) > _FINE_US:
            return _microseconds(end_ns - start_ns)
        return repr(end - start)

    def _site(self, number: int) -> tuple[str, str]:
        if number not in self._site_texts:
            site = self._sites[number]
            has_place = site.file or site.line
            where = f'"file":{_dumps(site.file)},"line":{site.line}' if has_place else ""
            head = f'"name":{_dumps(site.name)},"cat":"{site.kind.label}"'
            self._site_texts[number] = head + ',"library":true' * (site.kind == Kind.LIBRARY), where
        return self._site_texts[number]

    def _reading(self, time_ns: int, value: float, site: int, own: object) -> str:
        at = self._at(_FRAMES_TID, time_ns)
        return f'{{"ph":"C",{self._site(site)[0]},{at},"args":{{"value":{value!r}}},"own":{own}}}'

    def events(self, frames: Sequence[Frame], is_finished: bool = True) -> Iterator[str]:
        for frame in frames:
            if self._origin_ns is None:
                yield from self._start(frame)
            self._last, self._flow_starts_ns = frame, flow_starts(frame, self._sites)
            yield self._frame(frame, is_finished)
            for block in frame.blocks:
                if (block.track.number, 0) not in self._tids:
                    yield self._add_row(block.track.number)
            in_frame = f'"frame":{frame.number}' if is_finished and self._has_frames else ""
            for block in frame.blocks:
                yield from self._block(block, in_frame, frame.number, frame.end_ns)
            for time_ns, value, site in READING.iter_unpack(frame.readings):
                if math.isfinite(value):
                    yield self._reading(time_ns, value, site, frame.number)
            for time_ns, site, track in MARK.iter_unpack(frame.marks):
                head, where = self._site(site)
                at = self._at(self._tids.get((track, 0), _FRAMES_TID), time_ns)
                args = ",".join(filter(None, (where, in_frame)))
                own = f"[{frame.number},{track}]"
                yield f'{{"ph":"i","s":"t",{head},{at},"args":{{{args}}},"own":{own}}}'

    def last_events(self, tail: Capture) -> Iterator[str]:
        yield from self.events([tail.unfinished] if tail.unfinished else [], is_finished=False)
        if self._last:
            for block in self._last.open_blocks():
                yield from self._block(block, '"open":true', "null", self._last.end_ns)
        order = sorted(self._tids, key=lambda key: (self._tracks[key[0]].is_gpu, key))
        yield from (self._row_name(*key) for key in order if key[0] in self._renamed)
        for index, tid in enumerate([_FRAMES_TID, *(self._tids[key] for key in order)]):
            event = {"ph": "M", "name": "thread_sort_index", "pid": _PID, "tid": tid}
            yield _dumps({**event, "args": {"sort_index": index}})

    def _frame(self, frame: Frame, is_finished: bool) -> str:
        args: dict[str, object] = {
            "frame": frame.number,
            "wait_ms": frame.wait_ns / 1e6,
            "overlay_ms": frame.overlay_ns / 1e6,
            **({"hitch": True} if frame.is_hitch else {}),
            **render_counts.named(frame.counts),
        }
        if frame.gpu_status != GpuStatus.NONE:
            args["gpu"] = frame.gpu_status.name.lower()
        if frame.gpu_status == GpuStatus.READY:
            args["gpu_ms"] = frame.gpu_busy_ns / 1e6
        is_shown = is_finished and self._has_frames
        head = '"ph":"X","name":"frame","cat":"frame"' if is_shown else '"ph":"M","name":"interval"'
        duration = self._touching_duration(_FRAMES_TID, frame.start_ns, frame.end_ns)
        timing = f'{self._at(_FRAMES_TID, frame.start_ns)},"dur":{duration}'
        own = {**self._rest_of(frame), **({} if is_finished else {"unfinished": True})}
        return f'{{{head},{timing},"args":{_dumps(args)},"own":{_dumps(own)}}}'

    def _rest_of(self, frame: Frame) -> dict[str, Any]:
        sites = self._sites
        own: dict[str, Any] = {
            "track": frame.track,
            "cpu_ns": frame.cpu_ns,
            "gpu": [frame.gpu_outcome, frame.gpu_awaited, frame.gpu_busy_ns],
            "blocks": [self._rest_of_block(block) for block in frame.blocks],
        }
        if frame.columns:
            own["columns"] = dict(frame.columns)
        if frame.attachments:
            own["attachments"] = {
                name: base64.b64encode(data).decode() for name, data in frame.attachments.items()
            }
        if frame.stacks:
            own["stacks"] = [(at, [sites[n] for n in numbers]) for at, numbers in frame.stacks]
        if frame.levels != b"".join(self._levels.values()):
            levels = list(READING.iter_unpack(frame.levels))
            own["levels"] = [(at, str(value), sites[site]) for at, value, site in levels]
            self._levels = {reading[2]: READING.pack(*reading) for reading in levels}
        for index, (time_ns, value, site) in enumerate(READING.iter_unpack(frame.readings)):
            self._levels[site] = READING.pack(time_ns, value, site)
            if not math.isfinite(value):
                own.setdefault("gaps", []).append((index, time_ns, str(value), sites[site]))
        return own

    def _rest_of_block(self, block: Block) -> list[Any]:
        track, known = block.track, self._tracks.get(block.track.number)
        self._tracks[track.number] = track
        if known and known.name != track.name:
            self._renamed.add(track.number)
        opened = [
            (s.start_ns, self._sites[s.site], s.depth, s.tags and _tag_args(s.tags))
            for s in block.open
        ]
        numbers = block.earliest_ns, block.latest_ns, block.dropped, block.follows_ns, block.cpu_ns
        return [track.number if known == track else track, *numbers, opened]

    def _block(self, block: Block, shared: str, frame: object, frame_end_ns: int) -> Iterator[str]:
        tags, track = block.tags or {}, block.track.number
        times_ns = memoryview(block.records).cast("q")
        edges = Counter(times_ns[::3])
        edges.update(times_ns[1::3])
        edges[frame_end_ns] += 1
        if self._tids[track, 0] not in self._firsts_ns:
            nested = (span[0] for span in SPAN.iter_unpack(block.records) if span[3] < MAX_DEPTH)
            opened = (span.start_ns for span in block.open if span.depth < MAX_DEPTH)
            if starts_ns := [*nested, *opened]:
                self._firsts_ns[self._tids[track, 0]] = min(starts_ns)
        for index, (start_ns, end_ns, site, depth) in enumerate(SPAN.iter_unpack(block.records)):
            row = track, max(0, depth - MAX_DEPTH + 1)
            if row not in self._tids:
                yield self._add_row(*row)
                self._firsts_ns[self._tids[row]] = start_ns
            tid, (head, where) = self._tids[row], self._site(site)
            args, own = (
                f"{where},{shared}" if where and shared else where or shared,
                f"{frame},{depth}",
            )
            submission = None
            if index in tags or block.submissions or block.counts:
                more, unwritable = _tag_args(tags.get(index, {}))
                more |= render_counts.named(block.counts, index)
                args = ",".join(filter(None, (args, _dumps(more)[1:-1])))
                if block.submissions:
                    submission = SUBMISSION.unpack_from(block.submissions, index * SUBMISSION.size)
                own += f",{_dumps(submission)},{_dumps(unwritable)}"
            duration = (
                self._touching_duration(tid, start_ns, end_ns)
                if edges[end_ns] > 1
                else _microseconds(end_ns - start_ns)
            )
            timing = f'{self._at(tid, start_ns)},"dur":{duration}'
            yield f'{{"ph":"X",{head},{timing},"args":{{{args}}},"own":[{own}]}}'
            if submission:
                yield from self._flow(submission[0], submission[1], tid, start_ns)

    def _flow(self, submit_ns: int, thread: int, tid: int, start_ns: int) -> Iterator[str]:
        if (thread, 0) in self._tids and submit_ns >= (self._origin_ns or 0):
            self._flows += 1
            flow = f'"name":"submit","cat":"flow","id":{self._flows}'
            from_ns = self._flow_starts_ns.get((submit_ns, thread), submit_ns)
            yield f'{{"ph":"s",{flow},{self._at(self._tids[thread, 0], from_ns)}}}'
            yield f'{{"ph":"f","bp":"e",{flow},{self._at(tid, start_ns)}}}'
