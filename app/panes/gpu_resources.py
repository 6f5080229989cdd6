"""The GPU pane's list of live resources, beside plots of their total, draws and uploads."""

from collections.abc import Callable
from typing import Any

import numpy as np

from framescope.core import text
from framescope.core.analysis.frames.frame_table import named_column
from framescope.core.analysis.gpu.gpu_groups import ResourceGroup, only, resource_groups
from framescope.core.analysis.gpu.gpu_work import count_table
from framescope.core.model import gpu_resources, render_counts
from framescope.core.model.capture import Capture
from framescope.core.model.gpu_resources import Resource, ResourceKind
from framescope.core.model.render_counts import Count
from framescope.core.stepwise import Steps
from framescope.layout import tooltips
from framescope.layout.area import Area
from framescope.layout.tooltips import Details
from framescope.panes.pane import Cached, say_why_empty
from framescope.view.state import ViewState
from framescope.widgets import frame_plot, table
from framescope.widgets.buttons import Buttons
from framescope.widgets.canvas import Canvas
from framescope.widgets.frame_plot import FramePlot
from framescope.widgets.table import Column, Holds, Line, Sort

_NONE = "No resources are listed. Those of PyOpenGL, pyglet, arcade, moderngl, zengl and wgpu are."
_UNCOUNTED = render_counts.COUNTS.pack(*[render_counts.UNKNOWN] * len(Count))
_ORDERS: dict[Column, Callable[[ResourceGroup], Any]] = {
    Column("Resource", 10, Holds.NAME): lambda group: (group.kind, len(group.members)),
    Column("Size", 4.8, hint=gpu_resources.SIZE_NOTE): lambda group: group.size_bytes or 0,
    Column("Frame", 4.2, hint="In which the newest was made.", rank=2): lambda g: _newest(g),
    Column("Made in", 10, Holds.WORDS, rank=1): lambda group: group.site,
    Column("Line", 9, Holds.PLACE): lambda group: (group.site.file, group.site.line),
}


def _newest(group: ResourceGroup) -> int:
    return max([member.frame for member in group.members])


def _plots(capture: Capture, first: int) -> list[FramePlot]:
    frames = capture.frames[first:]
    counts = count_table([frame.counts or _UNCOUNTED for frame in frames])
    return [
        FramePlot("Resources", named_column(frames, gpu_resources.BYTES_COLUMN), text.size),
        FramePlot("Draw calls", counts[:, Count.DRAW_CALLS], text.number),
        FramePlot("Uploaded", counts[:, Count.WRITE_BYTES], text.size),
    ]


class ResourcesPage:
    title, hint = "Resources", "The textures, buffers and programs that are live, and who made them"

    def __init__(self, view: ViewState) -> None:
        self._view = view
        self.is_by_line = True
        self.live: list[Resource] = []
        self.shown: list[ResourceGroup] = []
        self.plots: list[FramePlot] = []
        self._sort = Sort(1, descends=True)
        self._summary = ""
        self._listed_for: object = None
        self._plotted: Cached[list[FramePlot]] = Cached()
        self._grouped: Cached[list[ResourceGroup]] = Cached()

    def prepare(self) -> Steps[None]:
        view = self._view
        # While the game runs, the list is renewed as seldom as the findings are.
        if (key := view.whole if view.paused else view.analyst.chosen) is not self._listed_for:
            yield
            self.live, self._listed_for = gpu_resources.resources_of(view.whole), key
            total = text.size(sum([each.size_bytes or 0 for each in self.live]))
            unlisted = view.whole.drops.get(gpu_resources.UNLISTED)
            self._summary = f"{total} in {text.counted(len(self.live), 'resource')}"
            self._summary += f", and {unlisted:,} that were not listed" if unlisted else ""
        yield
        first = view.table.after_start_up
        self.plots = self._plotted.get(view.capture, lambda: _plots(view.capture, first))

    def _sorted(self) -> list[ResourceGroup]:
        groups = [ResourceGroup(each.kind, each.site, [each]) for each in self.live]
        groups = resource_groups(self.live) if self.is_by_line else groups
        order = list(_ORDERS.values())[self._sort.column]
        return sorted(groups, key=order, reverse=self._sort.descends)

    def draw(self, canvas: Canvas, row: Buttons, body: Area) -> Details | None:
        if row.check("resources by line", "By line", "Add up what each line made", self.is_by_line):
            self.is_by_line = not self.is_by_line
        row.say(self._summary if self.live else "")
        plots = body._replace(left=round(body.right - min(0.34 * body.width, canvas.px(36))))
        found = self._draw_plots(canvas, plots)
        return self._draw_list(canvas, body._replace(right=plots.left - canvas.px(0.4))) or found

    def _draw_plots(self, canvas: Canvas, area: Area) -> Details | None:
        view, found = self._view, None
        edges = np.round(np.linspace(area.top, area.bottom, len(self.plots) + 1)).tolist()
        for plot, top, bottom in zip(self.plots, edges, edges[1:], strict=False):
            pointer, at = frame_plot.paint(canvas, area._replace(top=top, bottom=bottom - 2), plot)
            position = len(view.capture.frames) - len(plot.values) + at
            if pointer.hovered and 0 <= position < len(view.capture.frames):
                title = f"{plot.title} in frame {view.table.number[position]}: {plot.words(at)}"
                found = Details(title, note="Click to see that frame.")
                if pointer.clicked:
                    view.select(position, position)
        return found

    def _draw_list(self, canvas: Canvas, area: Area) -> Details | None:
        self.shown = shown = self._grouped.get(
            (self.live, self.is_by_line, self._sort), self._sorted
        )
        if not shown:
            say_why_empty(canvas, area, _NONE)
            return None
        columns = list(_ORDERS)
        did = table.paint(
            canvas, "resources", area, columns, len(shown), lambda n: _line(shown[n]), self._sort
        )
        if did.sorted_by is not None:
            is_number = columns[did.sorted_by].holds is Holds.NUMBER
            self._sort = self._sort.after_click(did.sorted_by, is_number)
        if did.hovered is None:
            return did.tooltip
        group = shown[did.hovered]
        if did.clicked is not None:
            self._view.inspect(group.site)
        name, size, frame, function, _place = _line(group).cells
        facts = [("Size", size)] if size else []
        facts += [("Made in", f"{function}, frame {frame}"), *tooltips.source_facts(group.site)]
        return Details(name, tuple(facts))


def _line(group: ResourceGroup) -> Line:
    first, *others = group.members
    name = text.counted(len(group.members), group.kind) if others else f"{group.kind} {first.name}"
    if shape := only({member.shape for member in group.members}):
        name = f"{name.rstrip()}, {shape}"
    size = "" if group.kind == ResourceKind.PROGRAM else "?"
    if group.size_bytes is not None:
        is_partial = any(member.size_bytes is None for member in group.members)
        size = text.size(group.size_bytes) + ("+" if is_partial else "")
    site = group.site
    made = text.printable(site.name), text.location(site.file, site.line)
    return Line((text.printable(name), size, str(_newest(group)), *made))
