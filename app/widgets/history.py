"""Frame times: a bar for each frame, against the budget."""

import math

import numpy as np

from framescope.core import text
from framescope.core.analysis.frame_table import FrameTable, Ints
from framescope.core.model.frames import GpuStatus
from framescope.layout.area import Area
from framescope.layout.plots import Columns, HistoryAxis
from framescope.widgets import theme
from framescope.widgets.canvas import Canvas
from framescope.widgets.quads import Colours


def _ceiling_ns(times_ns: Ints, budget_ns: int) -> float:
    """Return the time at a plot's top. Rare spikes run off it, or other frames would be flat."""
    usual_ns = float(np.partition(times_ns, rank := len(times_ns) * 9 // 10)[rank])
    steps = math.ceil(2 * 1.15 * usual_ns / budget_ns)  # in half budgets, so that it holds still
    return budget_ns * max(1.5, steps / 2)


def _by_budget(times_ns: Ints, budget_ns: int, within: int, alpha: float = 1.0) -> Colours:
    limits_ns = [theme.OVER_BUDGET * budget_ns, theme.FAR_OVER_BUDGET * budget_ns]
    colours = [within, theme.faded(theme.WARN, alpha), theme.faded(theme.BAD, alpha)]
    return np.array(colours, np.uint32)[np.array(limits_ns, np.int64).searchsorted(times_ns)]


def _bars(
    canvas: Canvas,
    area: Area,
    columns: Columns,
    heights: Ints,
    ceiling_ns: float,
    colours: Colours | int,
) -> None:
    heights_px = np.ceil(np.minimum(heights / ceiling_ns, 1.0) * area.height)
    canvas.boxes(
        columns.left_px, area.bottom - heights_px, columns.bar_right_px, area.bottom, colours
    )


def _budget_line(canvas: Canvas, area: Area, budget_ns: int, ceiling_ns: float) -> float:
    y = round(area.bottom - area.height * budget_ns / ceiling_ns)
    dashes = np.arange(area.left, area.right - 3, 7, dtype=np.float64)
    canvas.boxes(dashes, y, dashes + 4, y + 1, theme.faded(theme.TEXT, 0.5))
    return y


def paint_cpu(
    canvas: Canvas, area: Area, columns: Columns, table: FrameTable, budget_ns: int, labelled: bool
) -> None:
    """Paint whole frames dim, their work bright in front, and blocked work in blue."""
    canvas.fill(area, theme.WELL)
    durations_ns = table.duration_ns
    ceiling_ns = _ceiling_ns(durations_ns[min(1, len(durations_ns) - 1) :], budget_ns)
    frames_ns = columns.maxima(durations_ns)
    work_ns = columns.maxima(durations_ns - table.wait_ns - table.overlay_ns)
    _bars(
        canvas,
        area,
        columns,
        frames_ns,
        ceiling_ns,
        _by_budget(frames_ns, budget_ns, theme.IDLE, 0.3),
    )
    _bars(canvas, area, columns, work_ns, ceiling_ns, _by_budget(work_ns, budget_ns, theme.GOOD))
    blocked_ns = columns.maxima(table.blocked_ns)
    if (is_blocked := blocked_ns > 0.15 * frames_ns).any():
        _bars(canvas, area, columns, np.where(is_blocked, blocked_ns, 0), ceiling_ns, theme.BLOCKED)
    if table.is_hitch.any():
        xs = columns.left_px[columns.maxima(table.is_hitch) > 0]
        canvas.boxes(xs - 1, area.top - 2, xs + 3, area.top + 2, theme.BAD)
    y = _budget_line(canvas, area, budget_ns, ceiling_ns)
    if labelled:
        label = f"{text.milliseconds(budget_ns)} ms"
        top = min(max(y - canvas.em / 2, area.top), area.bottom - canvas.em)
        canvas.text(
            area.left - canvas.width(label) - canvas.px(0.35), top, canvas.em, label, theme.FAINT
        )


def paint_gpu(
    canvas: Canvas, area: Area, columns: Columns, table: FrameTable, budget_ns: int, doubtful: bool
) -> None:
    """Paint the GPU times. A frame with no result gets a pale column, never a bar of no height."""
    canvas.fill(area, theme.WELL)
    ready_ns = np.where(table.gpu_status == GpuStatus.READY, table.gpu_busy_ns, 0)
    busy_ns, status = columns.maxima(ready_ns), columns.maxima(table.gpu_status)
    missing = status > GpuStatus.READY
    pale = np.where(
        status == GpuStatus.PENDING, theme.faded(theme.DIM, 0.2), theme.faded(theme.WARN, 0.2)
    )
    left_px, right_px = columns.left_px[missing], columns.right_px[missing]
    canvas.boxes(left_px, area.top, right_px, area.bottom, pale[missing].astype(np.uint32))
    ceiling_ns = _ceiling_ns(ready_ns, budget_ns)
    colours = theme.faded(theme.GPU, 0.4) if doubtful else _by_budget(busy_ns, budget_ns, theme.GPU)
    _bars(canvas, area, columns, busy_ns, ceiling_ns, colours)
    if not doubtful:
        _budget_line(canvas, area, budget_ns, ceiling_ns)


def paint_range(
    canvas: Canvas, area: Area, axis: HistoryAxis, first: int, last: int, colour: int
) -> None:
    left = round(axis.x_px(first))
    marked = area._replace(left=left - 1, right=max(left + 1, round(axis.x_px(last + 1))) + 1)
    canvas.fill(marked, theme.faded(colour, 0.2))
    canvas.outline(marked, theme.faded(colour, 0.85))
