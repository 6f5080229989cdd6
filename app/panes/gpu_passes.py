"""The GPU pane's tree of passes, as means over the chosen frames."""

from framescope.core import text
from framescope.core.analysis.gpu.gpu_work import GpuPass, GpuWork, Statistics
from framescope.core.model import render_counts
from framescope.core.model.frames import GpuStatus
from framescope.core.stepwise import Steps
from framescope.layout import tooltips
from framescope.layout.area import Area
from framescope.layout.tooltips import Details
from framescope.panes.pane import say_why_empty
from framescope.view.state import ViewState
from framescope.widgets import table, theme
from framescope.widgets.buttons import Buttons
from framescope.widgets.canvas import Canvas
from framescope.widgets.table import Column, Holds, Line

NO_GPU_WORK = 'No GPU work has been timed. Draw with OpenGL or wgpu, or use fs.gpu_scope("name").'
WRONG_TIMES = "This driver's GPU times are wrong, so they are left out."
LIVE_FRAMES = 48
# In the order of render_counts.NAMES.
_TITLES = (
    *("Draws", "Vertices", "Primitives", "Dispatches", "Clears", "Presents", "Targets"),
    *("Pipelines", "Params", "VB binds", "IB binds", "Reads", "Read", "Writes"),
    *("Written", "Created", "Destroyed"),
)
_COUNT_COLUMNS = {
    name: Column(title, 5.4, hint=name.replace("_", " ").capitalize(), rank=0 if place < 2 else 3)
    for place, (name, title) in enumerate(zip(render_counts.NAMES, _TITLES, strict=True))
}
_TIME_COLUMNS = (
    Column("Time", 5, hint="On the GPU, with the passes inside it."),
    Column("Self", 5, hint="Without the passes inside it.", rank=1),
)


def why_no_gpu(view: ViewState) -> str:
    """Return the reason why no frame has GPU times, in words."""
    if view.is_file:
        return "This capture has no GPU times."
    problem = view.why_no_gpu or view.source.recorder_status().gpu_problem
    return f"No GPU times: {problem}" if problem else NO_GPU_WORK


def _count(name: str, statistics: Statistics) -> str:
    mean = statistics.get(name)
    return text.size(mean) if mean and "bytes" in name else text.mean_count(mean)


def _count_facts(statistics: Statistics) -> list[tuple[str, str]]:
    known = [name for name, mean in statistics.items() if mean]
    unknown = {name: None for name, mean in statistics.items() if mean is None}
    facts = [(_COUNT_COLUMNS[name].hint, _count(name, statistics)) for name in known]
    return facts + tooltips.count_facts(unknown)


class PassesPage:
    title, hint = "Passes", "The GPU time and draw calls of each function or scope, in a mean frame"

    def __init__(self, view: ViewState) -> None:
        self._view = view
        self.work = GpuWork(view.capture.sites, ())
        self._made_for: object = None

    def prepare(self) -> Steps[None]:
        view, found = self._view, self._view.analyst.chosen
        # The first findings of a game may be older than its first GPU results.
        if found is not self._made_for or not self.work.frames:
            yield
            frames = found.frames if view.paused else found.frames[-LIVE_FRAMES:]
            self.work, self._made_for = GpuWork(found.capture.sites, frames), found

    def why_empty(self) -> str:
        view = self._view
        statuses = {frame.gpu_status for frame in view.analyst.chosen.frames}
        if GpuStatus.PENDING in statuses and not view.is_file:
            return "The results are pending."
        if GpuStatus.DROPPED in statuses:
            return "The GPU times of these frames were dropped."
        if (view.table.gpu_status == GpuStatus.READY).any():
            return "These frames have no GPU times. Pick others in the history."
        return why_no_gpu(view)

    def _heading(self) -> str:
        work = self.work
        if work.warning:
            return WRONG_TIMES
        first, last = work.frames[0].number, work.frames[-1].number
        words = f"Means of {len(work.frames):,} frames, from {first} to {last}"
        words = f"Frame {first}" if first == last else words
        return words + (", partly untimed" if work.busy_ns is None else "")

    def draw(self, canvas: Canvas, row: Buttons, body: Area) -> Details | None:
        work = self.work
        if not work.frames:
            say_why_empty(canvas, body, self.why_empty())
            return None
        row.say(self._heading(), theme.WARN if work.warning else theme.DIM)
        names = [n for n in render_counts.NAMES[2:] if work.statistics.get(n) and n != "presents"]
        names = [*render_counts.NAMES[:2], *names]
        columns = [
            Column("Function or scope", 14, Holds.NAME),
            *(() if work.warning else _TIME_COLUMNS),
            *(_COUNT_COLUMNS[name] for name in names),
            Column("Source", 10, Holds.PLACE, rank=2),
        ]
        did = table.paint(
            canvas, "passes", body, columns, len(work.passes) + 1, lambda n: self._line(n, names)
        )
        if did.hovered is None:
            return did.tooltip
        if not did.hovered:
            return Details("A mean frame", tuple(_count_facts(work.statistics)), work.warning)
        hovered = work.passes[did.hovered - 1]
        if did.clicked:
            self._view.inspect(hovered.site)
        return self._describe(hovered)

    def _line(self, index: int, names: list[str]) -> Line:
        work = self.work
        if not index:
            busy = "?" if work.busy_ns is None else text.duration(work.busy_ns)
            counts = [_count(name, work.statistics) for name in names]
            return Line(
                ("Whole frame", *(() if work.warning else (busy, "")), *counts), theme.ACCENT
            )
        found = work.passes[index - 1]
        site, queue = found.site, "" if found.queue == "GPU" else f" ({found.queue})"
        siblings = found.parent.children if found.parent else {}
        has_namesake = any(other.name == site.name and other != site for other, _ in siblings)
        name = text.printable(site.name) + (f", line {site.line}" if has_namesake else "") + queue
        times = () if work.warning else map(text.duration, (found.total_ns, found.self_ns))
        counts = [_count(name, found.statistics) for name in names]
        place = text.location(site.file, site.line) if site.file else ""
        return Line(
            (name, *times, *counts, place),
            swatch=theme.bar_colour(site),
            depth=len(found.callers),
            share=found.total_ns / work.busy_ns if work.busy_ns and not work.warning else 0,
        )

    def _describe(self, found: GpuPass) -> Details:
        times = {"Time": found.total_ns, "Self time": found.self_ns, "After submit": found.delay_ns}
        facts = [] if self.work.warning else [(k, text.duration(ns)) for k, ns in times.items()]
        facts += [("Spans a frame", text.mean_count(found.spans))]
        facts += [*tooltips.source_facts(found.site), *_count_facts(found.statistics)]
        return Details(text.printable(found.site.name), tuple(facts), self.work.warning, found.site)
