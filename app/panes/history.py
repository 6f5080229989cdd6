"""The frame-time history, and picking frames in it."""

from framescope.core.model.frames import GpuStatus
from framescope.layout import tooltips
from framescope.layout.area import Area
from framescope.layout.plots import HistoryAxis
from framescope.layout.tooltips import Details
from framescope.panes.gpu_passes import why_no_gpu
from framescope.panes.pane import Cached
from framescope.view.state import ViewState
from framescope.widgets import history, theme
from framescope.widgets.canvas import Canvas


class FrameHistory:
    def __init__(self, view: ViewState) -> None:
        self._view = view
        self._pressed_on = 0
        self._described: Cached[Details] = Cached()
        self.area = Area(0, 0, 0, 0)

    def _has_gpu_times(self) -> bool:
        status = self._view.table.gpu_status
        return bool(((status != GpuStatus.NONE) & (status != GpuStatus.UNSUPPORTED)).any())

    def heights_em(self, roomy: bool) -> tuple[float, float]:
        """Return the heights of the CPU plot and the GPU plot."""
        gpu_em = (2.0 if roomy else 1.4) if self._has_gpu_times() else 1.25
        return 3.4 if roomy else 2.5, gpu_em

    def draw(self, canvas: Canvas, area: Area, gutter_px: float, cpu_px: float) -> Details | None:
        view, table = self._view, self._view.table
        self.area = plots = area._replace(left=area.left + gutter_px)
        cpu = plots._replace(bottom=area.top + cpu_px)
        gpu = plots._replace(top=cpu.bottom + 2)
        axis = HistoryAxis(len(view.capture.frames), plots.left, plots.width)
        columns = axis.columns()

        canvas.text(area.left, cpu.bottom - canvas.em, canvas.em, "CPU", theme.GOOD)
        history.paint_cpu(canvas, cpu, columns, table, view.budget_ns, labelled=True)
        if self._has_gpu_times():
            canvas.text(area.left, gpu.top, gpu.height, "GPU", theme.GPU)
            history.paint_gpu(canvas, gpu, columns, table, view.budget_ns, view.gpu_is_doubtful)
        else:
            canvas.text(area.left, gpu.top, gpu.height, "GPU", theme.FAINT)
            canvas.label(gpu, why_no_gpu(view), theme.FAINT)
            plots = cpu

        pointer = canvas.pointer("history", plots)
        is_used = pointer.hovered or pointer.pressed
        under = columns.worst_at(pointer.x, table.duration_ns, canvas.px(0.2)) if is_used else 0
        if pointer.pressed:
            self._pressed_on = under
            view.select(under, under)
        elif pointer.dragging:
            view.select(self._pressed_on, columns.worst_at(pointer.x, table.duration_ns))

        if view.selection:
            history.paint_range(canvas, plots, axis, *view.selection, theme.ACCENT)
        if view.paused and len(shown := view.viewport.frames_in_view()):
            left, right = axis.x_px(shown[0]), axis.x_px(shown[-1] + 1)
            canvas.fill(Area(left, plots.top - 3, max(right, left + 2), plots.top - 1), theme.TEXT)
        if not pointer.hovered or pointer.held or pointer.x < axis.x_px(0) - canvas.em:
            return None
        history.paint_range(canvas, plots, axis, under, under, theme.DIM)
        frame = view.capture.frames[under]
        return self._described.get(
            (view.capture, under), lambda: tooltips.of_frame(view.capture, frame)
        )
