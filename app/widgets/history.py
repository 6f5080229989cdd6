"""Frame times: a bar for each frame, stacked by what its time was spent on."""

import struct
from typing import NamedTuple

import numpy as np

from framescope.core import extension
from framescope.core.analysis.frames.frame_table import Floats, FrameTable, Ints
from framescope.core.analysis.pace.parts import SPLIT_COLUMNS, Part
from framescope.core.model.frames import GpuStatus
from framescope.layout.area import Area
from framescope.layout.plots import Columns, HistoryAxis
from framescope.layout.time_scale import EVEN_SHARE, TimeScale
from framescope.widgets import theme
from framescope.widgets.canvas import Canvas
from framescope.widgets.moving import MovingParts

# From the bottom up. Idle is last, so that what the game can mend stands on the axis.
STACKED = (Part.WORK, Part.GC, Part.GIL, Part.BLOCKED, Part.OVERLAY, Part.PRESENT, Part.IDLE)
_ORDER = np.array(STACKED)
_COLOURS = np.array([theme.PART_COLOURS[part] for part in STACKED], np.uint32)

GPU_LINE_EM, DOT_EM = 0.14, 0.15
_PLOT = struct.Struct(f"=10d{2 * len(Part) + 2}I")  # as in native/draw/moving.c
_PLOT_COLOURS = (*STACKED, *_COLOURS.tolist(), theme.GPU, theme.BAD)


class Plot(NamedTuple):
    area: Area
    budget_ns: int
    with_gpu: bool
    most_frames: int = 0  # the newest, or 0 for all


def paint(canvas: Canvas, plot: Plot, table: FrameTable, moving: MovingParts) -> TimeScale:
    """Paint the frames of `table`. Where several share a pixel, it shows the longest."""
    area, shown = plot.area, slice(-plot.most_frames, None)
    canvas.fill(area, theme.WELL)
    scale = TimeScale.of(table.duration_ns[table.after_start_up :][shown], plot.budget_ns)
    if extension.native:
        sizes_px = canvas.px(GPU_LINE_EM) if plot.with_gpu else 0, canvas.px(DOT_EM)
        heights = scale.knee_ns, scale.marks_ns[-1], EVEN_SHARE
        packed = _PLOT.pack(*area, *heights, *sizes_px, plot.most_frames, *_PLOT_COLOURS)
        moving.bars(canvas, area.widened(canvas.px(DOT_EM)), packed)
    else:
        split_ns = np.frombuffer(moving.trail.splits, np.int64).reshape(-1, SPLIT_COLUMNS)[shown]
        _paint_bars(canvas, plot, FrameTable(*(column[shown] for column in table)), split_ns, scale)
    y = round(area.bottom - area.height * scale.height(plot.budget_ns))
    canvas.fill(area._replace(top=y, bottom=y + 1), theme.faded(theme.TEXT, 0.4))
    return scale


def _paint_bars(
    canvas: Canvas, plot: Plot, table: FrameTable, split_ns: Ints, scale: TimeScale
) -> None:
    area, durations_ns = plot.area, table.duration_ns
    columns = HistoryAxis(len(durations_ns), area.left, area.width).columns()
    sums_ns = split_ns[columns.longest(durations_ns)][:, _ORDER].cumsum(axis=1)
    tops = area.bottom - np.rint(scale.heights(sums_ns.T) * area.height)
    tops[0] = np.minimum(tops[0], area.bottom - 1)
    tops = np.minimum.accumulate(tops)
    _paint_stacks(canvas, columns, tops, area.bottom)
    if plot.with_gpu:
        _paint_gpu(canvas, area, columns, table, scale)
    if table.is_hitch.any():
        is_hitch = columns.maxima(table.is_hitch) > 0
        xs, size = (columns.left_px + columns.bar_right_px)[is_hitch] // 2, canvas.px(DOT_EM)
        ys = np.maximum(tops[-1][is_hitch] - size, area.top)
        canvas.boxes(xs - size, ys - size, xs + size, ys + size, theme.BAD)


def _paint_stacks(canvas: Canvas, columns: Columns, tops: Floats, bottom: float) -> None:
    """Paint each part's row of `tops`. Neighbours that are alike make one box, which is cheaper."""
    bottoms = np.vstack([np.full(tops.shape[1], bottom), tops[:-1]])
    begins = np.ones((len(tops), tops.shape[1] + 1), bool)
    has_gap = columns.bar_right_px[:-1] < columns.left_px[1:]
    begins[:, 1:-1] = (tops[:, 1:] != tops[:, :-1]) | (bottoms[:, 1:] != bottoms[:, :-1]) | has_gap
    is_shown = tops < bottoms
    part, first = np.nonzero(begins[:, :-1] & is_shown)
    _, last = np.nonzero(begins[:, 1:] & is_shown)
    lefts, rights = columns.left_px[first], columns.bar_right_px[last]
    canvas.boxes(lefts, tops[part, first], rights, bottoms[part, first], _COLOURS[part])


def _paint_gpu(
    canvas: Canvas, area: Area, columns: Columns, table: FrameTable, scale: TimeScale
) -> None:
    """Paint the GPU's time as a line, which breaks at frames that have no result."""
    busy_ns = columns.maxima(np.where(table.gpu_status == GpuStatus.READY, table.gpu_busy_ns, -1))
    is_timed, thickness = busy_ns >= 0, canvas.px(GPU_LINE_EM)
    ys = area.bottom - np.maximum(
        np.rint(scale.heights(busy_ns[is_timed]) * area.height), thickness
    )
    canvas.boxes(
        columns.left_px[is_timed], ys, columns.right_px[is_timed], ys + thickness, theme.GPU
    )


def paint_labels(canvas: Canvas, area: Area, scale: TimeScale, budget_ns: int) -> None:
    """Label the scale, left of the plot in `area`: the budget, the top, and what fits between."""
    times_ns = [budget_ns, *reversed(scale.marks_ns)]
    taken: list[float] = []
    spare = canvas.px(0.18)  # a digit is lower than its line
    for time_ns in times_ns:
        y = round(area.bottom - scale.height(time_ns) * area.height)
        top = min(max(y - canvas.em / 2, area.top - spare), area.bottom - canvas.em + spare)
        if all(abs(top - other) >= 0.8 * canvas.em for other in taken):
            label = f"{time_ns / 1e9:.3g} s" if time_ns >= 1e9 else f"{time_ns / 1e6:.3g} ms"
            x = area.left - canvas.width(label) - canvas.px(0.35)
            canvas.text(x, top, canvas.em, label, theme.FAINT if taken else theme.DIM)
            if taken:
                canvas.fill(area._replace(top=y, bottom=y + 1), theme.LINE)
            taken.append(top)


def paint_range(
    canvas: Canvas, area: Area, axis: HistoryAxis, first: int, last: int, colour: int
) -> None:
    left = round(axis.x_px(first))
    marked = area._replace(left=left - 1, right=max(left + 1, round(axis.x_px(last + 1))) + 1)
    canvas.fill(marked, theme.faded(colour, 0.2))
    canvas.outline(marked, theme.faded(colour, 0.85))
