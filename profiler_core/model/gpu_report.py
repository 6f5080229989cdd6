"""A frame's GPU spans as a tree of plain objects, for programs, and as text."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from framescope.core import text
from framescope.core.model import render_counts
from framescope.core.model.frames import Block, Frame, GpuStatus
from framescope.core.model.records import MAX_DEPTH, SPAN, SUBMISSION, TagValue
from framescope.core.model.sites import Kind, Sites


@dataclass(frozen=True)
class GpuSpan:
    """One span on a GPU queue, with those inside it."""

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
    """What the GPU did for one frame."""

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


class _Orphan(NamedTuple):
    """A span whose parent, if it has one, is still to come."""

    depth: int
    start_ns: int
    span: GpuSpan


def _tree(block: Block, frame: Frame, sites: Sites) -> list[GpuSpan]:
    """Return the outermost spans of `block`, by their starts."""
    orphans: list[_Orphan] = []
    in_lanes: list[_Orphan] = []
    # Records come in the order of their ends, so children are there before their parent.
    for index, (start_ns, end_ns, site, depth) in enumerate(SPAN.iter_unpack(block.records)):
        name, kind, file, line = sites[site]
        children: list[GpuSpan] = []
        while orphans and orphans[-1].depth > depth and orphans[-1].start_ns >= start_ns:
            children.append(orphans.pop().span)
        submit_ns = start_ns
        if block.submissions:
            submit_ns, _thread = SUBMISSION.unpack_from(block.submissions, index * SUBMISSION.size)
        tags = block.tags.get(index, {}) if block.tags else {}
        span = GpuSpan(
            name,
            file,
            line,
            queue=block.track.name,
            start_ms=(start_ns - frame.start_ns) / 1e6,
            duration_ms=(end_ns - start_ns) / 1e6,
            delay_ms=(start_ns - submit_ns) / 1e6,
            statistics={**render_counts.named(block.counts, index), **tags},
            children=tuple(reversed(children)),
        )
        if kind != Kind.OVERLAY:
            (orphans if depth < MAX_DEPTH else in_lanes).append(_Orphan(depth, start_ns, span))
    return sorted((each.span for each in orphans + in_lanes), key=lambda span: span.start_ms)


def idle_ns(frame: Frame) -> int:
    """Return the part of `frame` in which the GPU had none of the game's work."""
    return max(0, frame.duration_ns - frame.gpu_busy_ns)


def report_of(frame: Frame, sites: Sites) -> GpuReport:
    """Return the report of whatever GPU results `frame` has."""
    blocks = [block for block in frame.blocks if block.track.is_gpu]
    is_whole = frame.gpu_status == GpuStatus.READY
    return GpuReport(
        frame.number,
        frame_ms=frame.duration_ns / 1e6,
        busy_ms=frame.gpu_busy_ns / 1e6 if is_whole else None,
        idle_ms=idle_ns(frame) / 1e6 if is_whole else None,
        statistics=render_counts.named(frame.counts),
        spans=tuple([span for block in blocks for span in _tree(block, frame, sites)]),
        warning=max((block.track.warning for block in blocks), default=""),
    )
