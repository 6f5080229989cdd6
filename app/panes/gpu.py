"""One frame's GPU spans as a tree, with their render statistics."""

from collections.abc import Iterator, Mapping

from framescope.core import text
from framescope.core.model import render_counts
from framescope.core.model.frames import Frame, GpuStatus
from framescope.core.model.gpu_report import GpuSpan, report_of
from framescope.core.model.records import TagValue
from framescope.core.model.sites import Kind, Site
from framescope.layout import tooltips
from framescope.layout.area import Area
from framescope.layout.tooltips import Details
from framescope.panes.pane import Cached, Pane, say_why_empty
from framescope.view.state import ViewState
from framescope.widgets import table, theme
from framescope.widgets.canvas import Canvas, Pointer
from framescope.widgets.table import Column, Holds, Line

NO_GPU_WORK = 'No GPU work has been timed. Draw with OpenGL or wgpu, or use fs.gpu_scope("name").'
# In the order of render_counts.NAMES.
_TITLES = (
    *("Draws", "Vertices", "Primitives", "Dispatches", "Clears", "Presents", "Targets"),
    *("Pipelines", "Params", "VB binds", "IB binds", "Reads", "Bytes read", "Writes"),
    *("Bytes written", "Created", "Destroyed"),
)
_COUNT_COLUMNS = {
    name: Column(title, max(5.4, 0.5 * len(title)), hint=name.replace("_", " ").capitalize())
    for name, title in zip(render_counts.NAMES, _TITLES, strict=True)
}
_COLUMNS = (
    Column("Pass", 11, Holds.NAME),
    Column("Time", 5, hint="On the GPU, with the passes inside it."),
    Column("Delay", 5, hint="From its submission until the GPU began it."),
)


def why_no_gpu(view: ViewState) -> str:
    """Return the reason why no frame has GPU times, in words."""
    if view.is_file:
        return "This capture has no GPU times."
    problem = view.why_no_gpu or view.source.recorder_status().gpu_problem
    return f"No GPU times: {problem}" if problem else NO_GPU_WORK


def _flattened(spans: tuple[GpuSpan, ...], depth: int) -> Iterator[tuple[GpuSpan, int]]:
    for span in spans:
        yield span, depth
        yield from _flattened(span.children, depth + 1)


class GpuPane(Pane):
    title, hint = "GPU", "One frame's passes, with their draw calls"

    def __init__(self, view: ViewState, buttons: dict[str, Pointer]) -> None:
        super().__init__(view, buttons)
        self._spans: Cached[list[tuple[GpuSpan, int]]] = Cached()
        self.shown: list[tuple[GpuSpan, int]] = []

    def _frame(self) -> Frame | None:
        frames = [self.view.capture.frames[position] for position in self.view.chosen()[-16:]]
        return next((f for f in reversed(frames) if any(b.track.is_gpu for b in f.blocks)), None)

    def _why_empty(self) -> str:
        view = self.view
        statuses = view.table.gpu_status[list(view.chosen())]
        if (statuses == GpuStatus.PENDING).any() and not view.is_file:
            return "The results are pending."
        if (statuses == GpuStatus.DROPPED).any():
            return "The GPU times of these frames were dropped."
        if (view.table.gpu_status == GpuStatus.READY).any():
            return "These frames have no GPU times. Pick others in the history."
        return why_no_gpu(view)

    def draw(self, canvas: Canvas, area: Area) -> Details | None:
        view, (row, body) = self.view, self.split(canvas, area)
        if not (frame := self._frame()):
            say_why_empty(canvas, area, self._why_empty())
            return None
        if is_doubtful := any(block.track.warning for block in frame.blocks):
            row.say(f"Frame {frame.number}. This driver's times are wrong.", theme.WARN)
        else:
            facts = ", ".join(f"{name} {value}" for name, value in tooltips.gpu_facts(frame))
            row.say(f"Frame {frame.number}: {facts}")
        sites, key = view.capture.sites, (view.capture, frame.number)
        self.shown = self._spans.get(
            key, lambda: list(_flattened(report_of(frame, sites).spans, 0))
        )
        totals = render_counts.named(frame.counts)
        names = [n for n in render_counts.NAMES if totals.get(n) or n in render_counts.NAMES[:3]]
        columns = [*_COLUMNS, *(_COUNT_COLUMNS[name] for name in names)]

        def timed(time_ns: float) -> str:
            return text.duration(time_ns) + ("?" if is_doubtful else "")

        def counts(found: Mapping[str, TagValue]) -> list[str]:
            return [text.value(found.get(name)) for name in names]

        def line(index: int) -> Line:
            if not index:
                busy = timed(frame.gpu_busy_ns) if frame.gpu_status == GpuStatus.READY else ""
                return Line(("Whole frame", busy, "", *counts(totals)), theme.ACCENT)
            span, depth = self.shown[index - 1]
            times = timed(1e6 * span.duration_ms), timed(1e6 * span.delay_ms)
            name = text.printable(span.name) + ("" if span.queue == "GPU" else f" ({span.queue})")
            return Line(
                (name, *times, *counts(span.statistics)),
                swatch=theme.bar_colour(_site(span)),
                depth=depth,
                share=1e6 * span.duration_ms / max(1, frame.gpu_busy_ns),
            )

        did = table.paint(canvas, "passes", body, columns, len(self.shown) + 1, line)
        if not did.hovered:
            return tooltips.of_frame(view.capture, frame) if did.hovered == 0 else did.tooltip
        span, _ = self.shown[did.hovered - 1]
        if did.clicked:
            view.inspect(_site(span))
        found = [("Time", timed(1e6 * span.duration_ms))]
        found += [*tooltips.source_facts(_site(span)), *tooltips.count_facts(span.statistics)]
        return Details(text.printable(span.name), tuple(found), site=_site(span))


def _site(span: GpuSpan) -> Site:
    return Site(span.name, Kind.GPU, span.file, span.line)
