"""Turns frames into the text of Trace Events."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from framescope.core.formats.trace_event.args import from_tags
from framescope.core.formats.trace_event.flows import flow_starts
from framescope.core.formats.trace_event.frame_fields import FrameFields
from framescope.core.formats.trace_event.json_text import dumps
from framescope.core.formats.trace_event.times import to_microseconds
from framescope.core.model import render_counts
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Block, Frame, GpuStatus
from framescope.core.model.records import MARK, MAX_DEPTH, READING, SPAN, SUBMISSION
from framescope.core.model.sites import Kind

_PID = 1
_FRAMES_TID = 1
_STACK = 0  # in place of a lane, for the spans that nest
_FINE_US = 1e-4  # a float64 with coarser steps would change the nanoseconds


class _SiteText(NamedTuple):
    fields: str  # of the event
    place: str  # of its args


def metadata(name: str, **fields: object) -> str:
    """Return the text of an `M` event."""
    return dumps({"ph": "M", "name": name, "pid": _PID, **fields})


def _joined(*parts: str) -> str:
    return ",".join(filter(None, parts))


class EventWriter:
    """Takes the frames of one capture, in order."""

    def __init__(self, capture: Capture, numbers_spans: bool) -> None:
        self._numbers_spans = numbers_spans
        self._sites, self._has_frames = capture.sites, capture.has_frames
        self._fields = FrameFields(capture.sites)
        self._origin_ns = 0
        self._tids: dict[tuple[int, int], int] = {}  # by track and lane
        self._site_texts: dict[int, _SiteText] = {}
        self._last: Frame | None = None
        self._firsts_ns: dict[int, int] = {}  # by tid
        self._flows = 0
        self._flow_starts_ns: dict[tuple[int, int], int] = {}

    def events(self, frames: Sequence[Frame], is_finished: bool = True) -> Iterator[str]:
        """Yield the events of `frames`, and of all that is in them."""
        for frame in frames:
            if self._last is None:
                yield from self._start(frame)
            self._last, self._flow_starts_ns = frame, flow_starts(frame, self._sites)
            yield self._frame(frame, is_finished)
            for block in frame.blocks:
                if (block.track.number, _STACK) not in self._tids:
                    yield self._add_tid(block.track.number, _STACK)
            in_frame = f'"frame":{frame.number}' if is_finished and self._has_frames else ""
            for block in frame.blocks:
                yield from self._spans(block, frame.number, frame.end_ns, in_frame)
            for time_ns, value, site in READING.iter_unpack(frame.readings):
                if math.isfinite(value):
                    yield self._reading(time_ns, value, site, frame.number)
            for time_ns, site, track in MARK.iter_unpack(frame.marks):
                fields, place = self._site(site)
                at = self._at(self._tids.get((track, _STACK), _FRAMES_TID), time_ns)
                args, own = _joined(place, in_frame), f"[{frame.number},{track}]"
                yield f'{{"ph":"i","s":"t",{fields},{at},"args":{{{args}}},"own":{own}}}'

    def last_events(self, tail: Capture) -> Iterator[str]:
        """Yield the unfinished frame, the spans still open, and the tracks' names and order."""
        yield from self.events([tail.unfinished] if tail.unfinished else [], is_finished=False)
        if self._last:
            for block in self._last.open_blocks():
                yield from self._spans(block, None, self._last.end_ns, "")
        tracks = self._fields.tracks
        order = sorted((tracks[track].is_gpu, track, lane) for track, lane in self._tids)
        for _, track, lane in order:
            if track in self._fields.renamed:
                yield self._tid_name(track, lane)
        if warning := max([track.warning for track in tracks.values()], default=""):
            yield metadata("process_labels", args={"labels": warning})  # shown beside its name
        tids = [_FRAMES_TID, *(self._tids[track, lane] for _, track, lane in order)]
        for index, tid in enumerate(tids):
            yield metadata("thread_sort_index", tid=tid, args={"sort_index": index})

    def _start(self, frame: Frame) -> Iterator[str]:
        """Count times from the first frame: a reader's float64 has steps of 256 ns at 1.7e18."""
        self._origin_ns = min(
            [
                frame.start_ns,
                *(block.earliest_ns for block in frame.blocks),
                *(span.start_ns for block in frame.blocks for span in block.open),
                *(time_ns for time_ns, _, _ in READING.iter_unpack(frame.readings)),
                *(time_ns for time_ns, _, _ in MARK.iter_unpack(frame.marks)),
            ]
        )
        own = {"origin_ns": self._origin_ns}
        yield metadata("thread_name", tid=_FRAMES_TID, args={"name": "Frames"}, own=own)
        for _, value, site in READING.iter_unpack(frame.levels):
            if math.isfinite(value):
                yield self._reading(self._origin_ns, value, site, None)

    def _add_tid(self, track: int, lane: int) -> str:
        """Give a lane a tid of its own, since readers want a tid's spans to nest. Name it."""
        self._tids[track, lane] = _FRAMES_TID + 1 + len(self._tids)
        return self._tid_name(track, lane)

    def _tid_name(self, track: int, lane: int) -> str:
        name = self._fields.tracks[track].name
        args = {"name": name if lane == _STACK else f"{name} (overlapping)"}
        return metadata("thread_name", tid=self._tids[track, lane], args=args, own={"track": track})

    def _at(self, tid: int, time_ns: int) -> str:
        return f'"pid":{_PID},"tid":{tid},"ts":{to_microseconds(time_ns - self._origin_ns)}'

    def _touching_duration(self, tid: int, start_ns: int, end_ns: int) -> str:
        """Return the `dur` of a span that ends just where another begins or ends.

        speedscope counts from a tid's first event, and adds `dur` to `ts` in float64. If that sum
        is one bit off, the two spans overlap, and it leaves one open for the rest of the trace. So
        `dur` makes up for the bit, in digits far below a nanosecond.
        """
        times_ns = self._firsts_ns.setdefault(tid, start_ns), start_ns, end_ns
        first, start, end = ((each - self._origin_ns) / 1000 for each in times_ns)
        start, end = start - first, end - first
        if start + (end_ns - start_ns) / 1000 == end or math.ulp(abs(first) + end) > _FINE_US:
            return to_microseconds(end_ns - start_ns)
        return repr(end - start)

    def _site(self, number: int) -> _SiteText:
        if number not in self._site_texts:
            site = self._sites[number]
            fields = f'"name":{dumps(site.name)},"cat":"{site.kind.label}"'
            if site.kind == Kind.LIBRARY:
                fields += ',"library":true'
            place = f'"file":{dumps(site.file)},"line":{site.line}'
            self._site_texts[number] = _SiteText(fields, place if site.file or site.line else "")
        return self._site_texts[number]

    def _reading(self, time_ns: int, value: float, site: int, frame: int | None) -> str:
        fields, at = self._site(site).fields, self._at(_FRAMES_TID, time_ns)
        own = "null" if frame is None else frame
        return f'{{"ph":"C",{fields},{at},"args":{{"value":{value!r}}},"own":{own}}}'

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
            if warning := max([block.track.warning for block in frame.blocks], default=""):
                args["gpu_warning"] = warning
        is_shown = is_finished and self._has_frames
        head = '"ph":"X","name":"frame","cat":"frame"' if is_shown else '"ph":"M","name":"interval"'
        duration = self._touching_duration(_FRAMES_TID, frame.start_ns, frame.end_ns)
        timing = f'{self._at(_FRAMES_TID, frame.start_ns)},"dur":{duration}'
        own = self._fields.of(frame)
        if not is_finished:
            own["unfinished"] = True
        return f'{{{head},{timing},"args":{dumps(args)},"own":{dumps(own)}}}'

    def _note_first_start(self, block: Block) -> None:
        tid = self._tids[block.track.number, _STACK]
        if tid not in self._firsts_ns:
            spans = SPAN.iter_unpack(block.records)
            starts_ns = [start_ns for start_ns, _, _, depth in spans if depth < MAX_DEPTH]
            starts_ns += [span.start_ns for span in block.open if span.depth < MAX_DEPTH]
            if starts_ns:
                self._firsts_ns[tid] = min(starts_ns)

    def _spans(
        self, block: Block, frame: int | None, frame_end_ns: int, in_frame: str
    ) -> Iterator[str]:
        """Yield the events of a block's spans. With None for `frame`, they are still open."""
        tags, track = block.tags or {}, block.track.number
        own_frame, state = ("null", '"open":true') if frame is None else (str(frame), "")
        in_frame = in_frame if self._numbers_spans else ""
        times_ns = memoryview(block.records).cast("q")
        edges = Counter(times_ns[::3])
        edges.update(times_ns[1::3])
        edges[frame_end_ns] += 1
        self._note_first_start(block)
        for index, (start_ns, end_ns, site, depth) in enumerate(SPAN.iter_unpack(block.records)):
            lane = _STACK if depth < MAX_DEPTH else depth - MAX_DEPTH + 1
            if (track, lane) not in self._tids:
                yield self._add_tid(track, lane)
                self._firsts_ns[self._tids[track, lane]] = start_ns
            tid, (fields, args) = self._tids[track, lane], self._site(site)
            args = _joined(args, in_frame)
            own, submission = f"{own_frame},{depth}", None
            if state or index in tags or block.submissions or block.counts:
                more, as_text = from_tags(tags.get(index, {}))
                more |= render_counts.named(block.counts, index)
                args = _joined(args, state, dumps(more)[1:-1])
                if block.submissions:
                    submission = SUBMISSION.unpack_from(block.submissions, index * SUBMISSION.size)
                own += f",{dumps(submission)},{dumps(as_text)}"
            if edges[end_ns] > 1:
                duration = self._touching_duration(tid, start_ns, end_ns)
            else:
                duration = to_microseconds(end_ns - start_ns)
            timing = f'{self._at(tid, start_ns)},"dur":{duration}'
            yield f'{{"ph":"X",{fields},{timing},"args":{{{args}}},"own":[{own}]}}'
            if submission:
                submit_ns, thread = submission
                yield from self._flow(submit_ns, thread, tid, start_ns)

    def _flow(self, submit_ns: int, thread: int, tid: int, start_ns: int) -> Iterator[str]:
        if (thread, _STACK) in self._tids and submit_ns >= self._origin_ns:
            self._flows += 1
            flow = f'"name":"submit","cat":"flow","id":{self._flows}'
            from_ns = self._flow_starts_ns.get((submit_ns, thread), submit_ns)
            yield f'{{"ph":"s",{flow},{self._at(self._tids[thread, _STACK], from_ns)}}}'
            yield f'{{"ph":"f","bp":"e",{flow},{self._at(tid, start_ns)}}}'
