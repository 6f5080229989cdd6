"""A frame's GPU spans as a tree of plain objects, for programs, and as text."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from framescope.core import text
from framescope.core.model import render_counts
from framescope.core.model.frames import Block, Frame, GpuStatus
from framescope.core.model.records import MAX_DEPTH, SPAN, SUBMISSION, TagValue
from framescope.core.model.sites import Kind, Sites

MAX_REPORTS = 256


@dataclass(frozen=True)
class GpuSpan:
    name: str
    file: str
    line: int
    queue: str
    start_ms: float  # after the start of its frame
    duration_ms: float
    delay_ms: float  # from its submission to its start
    statistics: Mapping[str, TagValue]  # None is for unknown
    children: tuple["GpuSpan", ...]


@dataclass(frozen=True)
class GpuReport:
    frame: int
    frame_ms: float
    busy_ms: float | None  # None if part of the frame was not timed
    idle_ms: float | None
    statistics: Mapping[str, int | None]
    spans: tuple[GpuSpan, ...]
    warning: str  # why the times cannot be trusted, if so

    def __str__(self) -> str:
        busy = "partly untimed" if self.busy_ms is None else f"busy {self.busy_ms:.3f} ms"
        head = f"frame {self.frame}: {self.frame_ms:.3f} ms, GPU {busy}{_draws(self.statistics)}"
        return "\n".join([head, *_lines(self.spans, 1), *filter(None, [self.warning])])


def _draws(statistics: Mapping[str, TagValue]) -> str:
    shown = [name for name in ("draw_calls", "vertices", "dispatches") if statistics.get(name)]
    return "".join(f", {statistics[name]:,} {name.replace('_', ' ')}" for name in shown)


def _lines(spans: tuple[GpuSpan, ...], depth: int) -> Iterator[str]:
    for span in spans:
        name = "  " * depth + text.printable(span.name)
        place = text.location(span.file, span.line)
        took = f"{span.duration_ms:9.3f} ms"
        yield f"{name:<32}{took}  {span.queue}{_draws(span.statistics)}  {place}"
        yield from _lines(span.children, depth + 1)


def _tree(block: Block, frame: Frame, sites: Sites) -> list[GpuSpan]:
    """Records come in the order of their ends, so children are there before their parent."""
    finished: list[tuple[int, int, GpuSpan]] = []
    in_lanes = finished[:]
    for index, (start_ns, end_ns, site, depth) in enumerate(SPAN.iter_unpack(block.records)):
        name, kind, file, line = sites[site]
        inside: list[tuple[int, int, GpuSpan]] = []
        while finished and finished[-1][0] > depth and finished[-1][1] >= start_ns:
            inside.append(finished.pop())
        submit_ns = start_ns
        if block.submissions:
            submit_ns = SUBMISSION.unpack_from(block.submissions, index * SUBMISSION.size)[0]
        times_ms = (start_ns - frame.start_ns, end_ns - start_ns, start_ns - submit_ns)
        span = GpuSpan(
            name,
            file,
            line,
            block.track.name,
            times_ms[0] / 1e6,
            times_ms[1] / 1e6,
            times_ms[2] / 1e6,
            {**render_counts.named(block.counts, index), **(block.tags or {}).get(index, {})},
            tuple([child for _, _, child in reversed(inside)]),
        )
        if kind != Kind.OVERLAY:
            (finished if depth < MAX_DEPTH else in_lanes).append((depth, start_ns, span))
    return sorted((span for _, _, span in finished + in_lanes), key=lambda span: span.start_ms)


def idle_ns(frame: Frame) -> int:
    return max(0, frame.duration_ns - frame.gpu_busy_ns)


def report_of(frame: Frame, sites: Sites) -> GpuReport:
    blocks = [block for block in frame.blocks if block.track.is_gpu]
    is_whole = frame.gpu_status == GpuStatus.READY
    return GpuReport(
        frame.number,
        frame.duration_ns / 1e6,
        frame.gpu_busy_ns / 1e6 if is_whole else None,
        idle_ns(frame) / 1e6 if is_whole else None,
        render_counts.named(frame.counts),
        tuple([span for block in blocks for span in _tree(block, frame, sites)]),
        max((block.track.warning for block in blocks), default=""),
    )


class Reports:
    """Keeps only the GPU's part of each frame, and makes the reports when they are asked for."""

    def __init__(self, sites: Sites, poll: Callable[[], None]) -> None:
        self._sites, self._poll = sites, poll
        self._unread: deque[Frame] = deque(maxlen=MAX_REPORTS)
        self._latest: Frame | None = None

    def add(self, frame: Frame) -> None:
        if frame.gpu_outcome in (GpuStatus.READY, GpuStatus.DROPPED):
            blocks = tuple([block for block in frame.blocks if block.track.is_gpu])
            self._latest = kept = frame.with_gpu(blocks, frame.gpu_outcome, (), frame.gpu_busy_ns)
            self._unread.append(kept)

    def take(self) -> list[GpuReport]:
        """The reports that were finished since the last call, oldest first. At most 256 wait."""
        self._poll()
        return [report_of(self._unread.popleft(), self._sites) for _ in range(len(self._unread))]

    def latest(self) -> GpuReport | None:
        """The report of the newest frame whose GPU results have all come."""
        self._poll()
        return report_of(self._latest, self._sites) if self._latest else None
