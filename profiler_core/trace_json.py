"""Writes Trace Event JSON, which Perfetto, speedscope and chrome://tracing read."""

import json
import math
from collections.abc import Iterator

from framescope.core.capture import Capture
from framescope.core.frames import Block, Frame, GpuStatus, Track
from framescope.core.records import MARK, MAX_DEPTH, SAMPLE, SPAN, SUBMISSION, Tags

_PID = 1
_FRAMES_TID = 1
_OUR_ARGS = {"file", "line", "frame", "open"}


def encode(capture: Capture) -> Iterator[bytes]:
    """The file, a frame at a time. It is ASCII, so no reader's locale matters."""
    other = json.dumps({"generator": "framescope", "dropped": dict(capture.drops)})
    yield f'{{"displayTimeUnit":"ms","otherData":{other},"traceEvents":[\n'.encode()
    encoder = _Encoder(capture)
    for frame in encoder.frames:
        yield "".join([f"{event},\n" for event in encoder.events(frame)]).encode()
    yield ",\n".join(encoder.metadata()).encode() + b"\n]}\n"


def _microseconds(nanoseconds: int) -> str:
    return f"{nanoseconds // 1000}.{nanoseconds % 1000:03d}"


def _tag_args(tags: Tags | None) -> list[str]:
    args = []
    for key, value in (tags or {}).items():
        finite = not isinstance(value, float) or math.isfinite(value)
        name = f"tag.{key}" if key in _OUR_ARGS else key
        args.append(f"{json.dumps(name)}:{json.dumps(value if finite else str(value))}")
    return args


class _Encoder:
    def __init__(self, capture: Capture) -> None:
        self._capture = capture
        self.frames = [*capture.frames, *filter(None, [capture.unfinished])]
        blocks = [block for frame in self.frames for block in frame.blocks]
        self._tracks = {block.track.number: block.track for block in blocks}
        # Times count from here: a reader's float64 has steps of 256 ns at 1.7e18.
        self._origin_ns = min(
            [frame.start_ns for frame in self.frames[:1]]
            + [block.earliest_ns for block in blocks]
            + [span.start_ns for block in blocks for span in block.open[:1]],
            default=0,
        )
        self._tids: dict[tuple[int, int], int] = {}
        self._site_texts: dict[int, tuple[str, list[str]]] = {}
        self._flows = 0

    def _tid(self, track: int, depth: int = 0) -> int:
        """Readers want a tid's spans to nest, so each lane of overlapping spans has its own."""
        lane = max(0, depth - MAX_DEPTH + 1)
        return self._tids.setdefault((track, lane), _FRAMES_TID + 1 + len(self._tids))

    def _at(self, tid: int, time_ns: int) -> str:
        # Another thread's counter or mark can be stamped just before the first frame kept.
        return f'"pid":{_PID},"tid":{tid},"ts":{_microseconds(max(0, time_ns - self._origin_ns))}'

    def _site(self, number: int) -> tuple[str, list[str]]:
        if number not in self._site_texts:
            site = self._capture.sites[number]
            where = [f'"file":{json.dumps(site.file)},"line":{site.line}'] if site.file else []
            head = f'"name":{json.dumps(site.name)},"cat":"{site.kind.label}"'
            self._site_texts[number] = head, where
        return self._site_texts[number]

    def _span(self, site: int, tid: int, start_ns: int, end_ns: int, args: list[str]) -> str:
        head, where = self._site(site)
        timing = f'{self._at(tid, start_ns)},"dur":{_microseconds(end_ns - start_ns)}'
        return f'{{"ph":"X",{head},{timing},"args":{{{",".join(where + args)}}}}}'

    def events(self, frame: Frame) -> Iterator[str]:
        finished = frame is not self._capture.unfinished
        in_frame = [f'"frame":{frame.number}'] if finished else []
        if finished:
            yield self._frame(frame)
        for block in frame.blocks:
            yield from self._block(block, in_frame)
        if frame is self.frames[-1]:
            for block in frame.open_blocks():
                yield from self._block(block, ['"open":true'])

        samples = frame.levels + frame.samples if frame is self.frames[0] else frame.samples
        for time_ns, value, site in SAMPLE.iter_unpack(samples):
            if math.isfinite(value):  # JSON has no NaN
                at = self._at(_FRAMES_TID, time_ns)
                yield f'{{"ph":"C",{self._site(site)[0]},{at},"args":{{"value":{value!r}}}}}'
        for time_ns, site, track in MARK.iter_unpack(frame.marks):
            head, where = self._site(site)
            at = self._at(self._tid(track) if track in self._tracks else _FRAMES_TID, time_ns)
            yield f'{{"ph":"i","s":"t",{head},{at},"args":{{{",".join(where + in_frame)}}}}}'

    def _frame(self, frame: Frame) -> str:
        args: dict[str, object] = {
            "frame": frame.number,
            "wait_ms": frame.wait_ns / 1e6,
            "overlay_ms": frame.overlay_ns / 1e6,
        }
        if frame.gpu_status != GpuStatus.NONE:
            args["gpu"] = frame.gpu_status.name.lower()
        if frame.gpu_status == GpuStatus.READY:
            args["gpu_ms"] = frame.gpu_busy_ns / 1e6
        timing = f'{self._at(_FRAMES_TID, frame.start_ns)},"dur":{_microseconds(frame.duration_ns)}'
        return f'{{"ph":"X","name":"frame","cat":"frame",{timing},"args":{json.dumps(args)}}}'

    def _block(self, block: Block, shared_args: list[str]) -> Iterator[str]:
        tags = block.tags or {}
        for index, (start_ns, end_ns, site, depth) in enumerate(SPAN.iter_unpack(block.records)):
            tid = self._tid(block.track.number, depth)
            args = shared_args + _tag_args(tags[index]) if index in tags else shared_args
            yield self._span(site, tid, start_ns, end_ns, args)
            if block.submissions:
                submit_ns, thread = SUBMISSION.unpack_from(
                    block.submissions, index * SUBMISSION.size
                )
                if thread in self._tracks and submit_ns >= self._origin_ns:
                    self._flows += 1
                    flow = f'"name":"submit","cat":"flow","id":{self._flows}'
                    yield f'{{"ph":"s",{flow},{self._at(self._tid(thread), submit_ns)}}}'
                    yield f'{{"ph":"f","bp":"e",{flow},{self._at(tid, start_ns)}}}'

    def metadata(self) -> Iterator[str]:
        def order(key: tuple[int, int]) -> tuple[bool, tuple[int, int]]:
            return self._tracks[key[0]].is_gpu, key

        rows = [(_FRAMES_TID, "Frames")]
        for key in sorted(self._tids, key=order):
            rows.append((self._tids[key], _row_name(self._tracks[key[0]], key[1])))
        yield json.dumps(
            {"ph": "M", "name": "process_name", "pid": _PID, "args": {"name": "framescope"}}
        )
        for index, (tid, name) in enumerate(rows):
            event = {"ph": "M", "pid": _PID, "tid": tid}
            yield json.dumps({**event, "name": "thread_name", "args": {"name": name}})
            yield json.dumps({**event, "name": "thread_sort_index", "args": {"sort_index": index}})


def _row_name(track: Track, lane: int) -> str:
    return f"{track.name} (overlapping)" if lane else track.name
