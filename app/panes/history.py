"""The frame-time history, and picking frames in it."""

from framescope.core.model import thumbnails
from framescope.core.stepwise import Steps
from framescope.layout import tooltips
from framescope.layout.area import Area
from framescope.layout.plots import HistoryAxis
from framescope.layout.tooltips import Details
from framescope.panes.pane import Cached
from framescope.view.state import ViewState
from framescope.widgets import history, theme
from framescope.widgets.canvas import Canvas
from framescope.widgets.moving import MovingParts


class FrameHistory:
    def __init__(self, view: ViewState, moving: MovingParts) -> None:
        self._view, self._moving = view, moving
        self._pressed_on = 0
        self._described: Cached[Details] = Cached()
        self.area = Area(0, 0, 0, 0)

    def draw(self, canvas: Canvas, area: Area, gutter_px: float) -> Steps[Details | None]:
        view, table = self._view, self._view.table
        self.area = plot = area._replace(left=area.left + gutter_px)
        axis = HistoryAxis(len(view.capture.frames), plot.left, plot.width)
        columns, pointer = axis.columns(), canvas.pointer("history", plot)
        is_used = pointer.hovered or pointer.pressed
        under = columns.worst_at(pointer.x, table.duration_ns, canvas.px(0.2)) if is_used else 0
        if pointer.pressed:
            self._pressed_on = under
            view.select(under, under)
        elif pointer.dragging:
            view.select(self._pressed_on, columns.worst_at(pointer.x, table.duration_ns))

        is_hovered = pointer.hovered and not pointer.held
        yield from self._paint(canvas, area, axis)
        if is_hovered:
            history.paint_range(canvas, plot, axis, under, under, theme.DIM)
        return self._describe(under) if is_hovered else None

    def _paint(self, canvas: Canvas, area: Area, axis: HistoryAxis) -> Steps[None]:
        view, plot, budget_ns = self._view, self.area, self._view.budget_ns
        if plot.left - area.left >= 6 * canvas.em:
            top = (area.top + area.bottom) / 2 - canvas.em
            canvas.text(area.left, top, canvas.em, "Frame", theme.DIM)
            canvas.text(area.left, top + canvas.em, canvas.em, "times", theme.DIM)
        shown = history.Plot(plot, budget_ns, view.has_gpu_times)
        yield
        scale = history.paint(canvas, shown, view.table, self._moving)
        history.paint_labels(canvas, plot, scale, budget_ns)
        if view.selection:
            history.paint_range(canvas, plot, axis, *view.selection, theme.ACCENT)
        if view.paused and len(seen := view.viewport.frames_in_view()):
            left, right, top = axis.x_px(seen[0]), axis.x_px(seen[-1] + 1), plot.bottom + 1
            canvas.fill(Area(left, top, max(right, left + 2), top + 2), theme.TEXT)

    def _describe(self, under: int) -> Details:
        view = self._view
        capture, frame = view.capture, view.capture.frames[under]
        details = self._described.get((capture, under), lambda: tooltips.of_frame(capture, frame))
        picture = thumbnails.nearest(view.whole.thumbnails, frame.number)
        if picture and picture.frame != frame.number:
            details = details._replace(
                facts=(*details.facts, ("Picture", f"frame {picture.frame}"))
            )
        return details._replace(picture=picture)
