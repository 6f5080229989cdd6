"""The site that was clicked: its source, its history, its histogram, and what to do about it."""

import numpy as np

from framescope.core import text
from framescope.core.analysis.calls import statistics
from framescope.core.analysis.frames.frame_table import Ints
from framescope.core.analysis.pace.parts import Part
from framescope.core.analysis.spans.site_history import site_history
from framescope.core.model.conditions import TraceState, Trigger
from framescope.core.model.sites import Kind, Site
from framescope.core.stepwise import Steps
from framescope.dear_imgui.library import imgui
from framescope.layout import wording
from framescope.layout.area import Area
from framescope.layout.tooltips import Details
from framescope.panes.pane import Cached, Pane, say_why_empty
from framescope.panes.source import SourceView
from framescope.view import actions, desktop
from framescope.view.source import Controls
from framescope.view.state import ViewState
from framescope.widgets import inspector, theme
from framescope.widgets.buttons import Buttons
from framescope.widgets.canvas import Canvas, Pointer
from framescope.widgets.table import fitted_place

LIVE_FRAMES = 30  # while the game runs, a search of the whole history would cost too much
TRIGGER_FACTOR = 2


def _divided(canvas: Canvas, area: Area) -> tuple[tuple[Area, Area] | None, Area]:
    """Return areas for the two plots, if the source leaves room for them, and for the source."""
    gap = canvas.px(0.6)
    if area.width >= canvas.px(56) and area.height > canvas.px(8):
        plots = area._replace(left=round(area.right - min(0.36 * area.width, canvas.px(40))))
        middle = (area.top + area.bottom - canvas.em) // 2  # the histogram has a line below it
        pair = plots._replace(bottom=middle), plots._replace(top=middle)
        return pair, area._replace(right=plots.left - gap)
    if area.height < canvas.px(20):
        return None, area
    plots, middle = area._replace(top=area.bottom - canvas.px(5)), (area.left + area.right) // 2
    pair = plots._replace(right=middle - gap), plots._replace(left=middle)
    return pair, area._replace(bottom=plots.top - gap // 2)


class InspectorPane(Pane):
    title, hint = "Inspector", "The source of what you clicked, with the time of each line"
    stands_beside = True

    def __init__(self, view: ViewState, buttons: dict[str, Pointer]) -> None:
        super().__init__(view, buttons)
        self._history: Cached[tuple[list[int], Ints, Ints]] = Cached()
        self.source = SourceView(view)
        self.spans_ns: Ints = np.zeros(0, np.int64)  # shortest first

    @property
    def has_tab(self) -> bool:
        return self.view.is_file or self.view.inspected is not None

    def _search(self, site: Site, is_plotted: bool = True) -> tuple[list[int], Ints, Ints]:
        """Return the numbers of `site`, its total in each frame, and its spans' sorted times."""
        capture = self.view.capture
        numbers = [number for number, each in capture.sites.items() if each == site]
        is_whole = self.view.paused and is_plotted
        frames = capture.frames if is_whole else capture.frames[-LIVE_FRAMES:]
        # The overlay's one site also has its time on the GPU.
        if site.kind == Kind.OVERLAY or (site.kind == Kind.GPU and self.view.gpu_is_doubtful):
            frames = tuple(
                frame._replace(blocks=tuple(b for b in frame.blocks if not b.track.is_gpu))
                for frame in frames
            )
        totals_ns, durations_ns = site_history(frames, numbers)
        return numbers, totals_ns, np.sort(durations_ns)

    def prepare(self) -> Steps[None]:
        for part in (Part.WORK, Part.BLOCKED):
            yield
            self.view.analyst.chosen.lines(part)

    def draw(self, canvas: Canvas, area: Area) -> Details | None:
        view, (row, body) = self.view, self.split(canvas, area)
        if not (site := view.inspected):
            say_why_empty(canvas, area, "Click a bar in the timeline, or a line in a list.")
            return None
        plots, source = _divided(canvas, body)
        numbers, totals_ns, self.spans_ns = self._history.get(
            (view.capture, view.paused, site, bool(plots)), lambda: self._search(site, bool(plots))
        )
        self._draw_buttons(row, site)
        is_muted = any(number in view.whole.muted for number in numbers)
        self._title(canvas, row.area, site, is_muted)

        if is_muted or not len(self.spans_ns):  # a muted site's few spans would mislead
            plots, source = None, body
        found = self.source.draw(canvas, source)
        if plots:
            (history, histogram), colour = plots, theme.line_colour(site)
            found = self._show_history(canvas, history, totals_ns, colour) or found
            found = inspector.paint_histogram(canvas, histogram, self.spans_ns, colour) or found
        return found or row.tooltip

    def _title(self, canvas: Canvas, area: Area, site: Site, is_muted: bool) -> None:
        x = canvas.swatch(area, theme.bar_colour(site)) + canvas.px(0.4)
        name = canvas.fitted(
            text.printable(site.name) + (" (muted)" if is_muted else ""), area.right - x
        )
        x = canvas.text(x, area.top, area.height, name, theme.TEXT) + canvas.px(0.7)
        file, line = self.view.inspected_place
        if file and area.right - x > canvas.px(4):
            place = fitted_place(canvas, wording.place(file, line), area.right - x)
            canvas.text(x, area.top, area.height, place, theme.DIM)

    def _show_history(
        self, canvas: Canvas, area: Area, totals_ns: Ints, colour: int
    ) -> Details | None:
        view = self.view
        frames = text.counted(len(totals_ns), "frame")
        title = f"Its time in each of {frames}"
        title = title if view.capture.has_frames else "Over time"
        pointer, at = inspector.paint_history(canvas, area, title, totals_ns, colour)
        position = len(view.capture.frames) - len(totals_ns) + at
        if pointer.clicked:
            view.select(position, position)
        if not pointer.hovered:
            return None
        where = f" in frame {view.table.number[position]}" if view.capture.has_frames else ""
        return Details(text.duration(totals_ns[at]) + where, note="Click to see it.")

    def _draw_buttons(self, row: Buttons, site: Site) -> None:
        view, (file, line) = self.view, self.view.inspected_place
        row.from_right = True
        if file and row.add("open", "Edit", "Open this line in your editor"):
            view.tell(desktop.open_editor(file, line))
        if file and row.add("copy", "Copy", f"Copy {text.location(file, line)}"):
            actions.copy(view, f"{file}:{line}")
        if (state := actions.trace_state(view, site)) is not None:
            if row.add("pin", "Pin", "Always record it, however tiny", state == TraceState.PINNED):
                actions.toggle_pinned(view, site)
            if row.add("mute", "Mute", "Record it no more", state.is_muted):
                actions.toggle_muted(view, site)
        if view.controls and len(self.spans_ns) and row.area.width > 20 * imgui.get_font_size():
            self._draw_trigger(row, view.controls, site)

    def _draw_trigger(self, row: Buttons, controls: Controls, site: Site) -> None:
        armed = next((each for each in controls.triggers if each.name == site.name), None)
        limit_ns = TRIGGER_FACTOR * statistics.percentile(self.spans_ns, 95)
        trigger = armed or Trigger(site.name, limit_ns)
        face = f"Pause over {text.duration(trigger.limit_ns)}"
        hint = "Pause the view when one of its spans takes longer"
        if row.check("trigger", face, hint, armed is not None):
            controls.toggle_trigger(trigger)
