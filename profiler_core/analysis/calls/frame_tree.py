"""One frame's trees, on the CPU and the GPU, as text for a log."""

from collections.abc import Iterator

from framescope.core import notices, text
from framescope.core.analysis.calls import statistics
from framescope.core.analysis.pace.verdict import verdict
from framescope.core.model.capture import Capture
from framescope.core.model.frames import GpuStatus
from framescope.core.model.gpu_report import report_of

MAX_LINES = 200


def _tree(nodes: list[statistics.Node], depth: int) -> Iterator[str]:
    for figures, children in sorted(nodes, key=lambda node: -node.figures.total_ns):
        site = figures.site
        times = f" x{figures.calls}" if figures.calls > 1 and figures.is_counted else ""
        name = "  " * depth + text.printable(site.name) + times
        name += " (estimated)" if figures.is_estimated else ""
        place = text.location(site.file, site.line) if site.file else ""
        yield f"{name:<32}{figures.total_ns / 1e6:9.3f} ms  {place}".rstrip()
        yield from _tree(children, depth + 1)


def lines(capture: Capture, position: int) -> Iterator[str]:
    frame = capture.frames[position]
    took = text.milliseconds(frame.duration_ns)
    yield f"frame {frame.number}: {took} ms, {verdict(capture, frame)}"
    for track, roots in statistics.tree(capture, [frame]):
        if not track.is_gpu:
            yield text.printable(track.name)
            yield from _tree(roots, 1)
    if any(block.track.is_gpu for block in frame.blocks):
        yield from str(report_of(frame, capture.sites)).splitlines()


def log(capture: Capture, position: int | None = None) -> None:
    """Log the frame at `position`, or else the newest that is not waiting for the GPU."""
    if position is None:
        newest = reversed(range(len(capture.frames)))
        position = next(
            (n for n in newest if capture.frames[n].gpu_status != GpuStatus.PENDING), None
        )
    found = ["no frame has ended yet"] if position is None else list(lines(capture, position))
    if len(found) > MAX_LINES:
        found[MAX_LINES:] = [f"and {len(found) - MAX_LINES} more lines"]
    notices.say("\n".join(found))
