"""A small plot of one measurement, with a bar for each frame."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from framescope.core.analysis.frames.frame_table import Floats
from framescope.layout.area import Area
from framescope.layout.plots import HistoryAxis
from framescope.widgets import theme
from framescope.widgets.canvas import Canvas, Pointer


class FramePlot(NamedTuple):
    title: str
    values: Floats  # NaN is for unknown
    worded: Callable[[float], str]

    def words(self, position: int) -> str:
        value = float(self.values[position])
        return "unknown" if np.isnan(value) else self.worded(value)


def paint(canvas: Canvas, area: Area, plot: FramePlot) -> tuple[Pointer, int]:
    """Paint `plot` under its caption. Returns the pointer, and the position of its frame."""
    line = area._replace(bottom=area.top + canvas.px(1.2))
    bars = area._replace(top=line.bottom)
    values = np.nan_to_num(plot.values, nan=-1).astype(np.int64)
    most, caption = int(values.max()), f"{plot.title}: {plot.words(-1)}"
    canvas.label(line, caption, theme.DIM)
    peak = f"up to {plot.worded(most)}"
    if most > max(0, values[-1]) and canvas.width(f"{caption}  {peak}") < line.width:
        canvas.text(line.right - canvas.width(peak), line.top, line.height, peak, theme.FAINT)

    canvas.fill(bars, theme.WELL)
    columns = HistoryAxis(len(values), bars.left, bars.width).columns()
    highest = columns.maxima(values)
    scale = 0.9 * bars.height / max(1, most)
    # An unknown value is a pale column, and never a bar of no height.
    heights_px = np.where(highest < 0, bars.height, np.ceil(highest * scale))
    colours = np.where(highest < 0, theme.faded(theme.DIM, 0.12), theme.faded(theme.GPU, 0.6))
    colours = colours.astype(np.uint32)
    canvas.boxes(columns.left_px, bars.bottom - heights_px, columns.right_px, bars.bottom, colours)
    pointer = canvas.pointer(f"plot of {plot.title}", bars)
    return pointer, columns.worst_at(pointer.x, values, canvas.px(0.2))
