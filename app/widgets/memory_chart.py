"""A size over the whole run, as a filled line."""

import numpy as np

from framescope.core.analysis.frames.frame_table import Floats
from framescope.core.analysis.memory.growth_text import lasting, size
from framescope.layout.area import Area
from framescope.widgets import theme
from framescope.widgets.canvas import Canvas


def paint(
    canvas: Canvas,
    area: Area,
    title: str,
    points: tuple[Floats, Floats],
    least_range_bytes: int,
    colour: int,
) -> None:
    """Paint `points`, which are seconds and bytes. The least range keeps a wobble small."""
    seconds, sizes = points
    pad, row_px = canvas.px(0.35), canvas.px(1.4)
    inner = area._replace(left=area.left + pad, right=area.right - pad)
    canvas.label(inner._replace(bottom=area.top + row_px), title, theme.DIM)
    plot = inner._replace(top=area.top + row_px, bottom=area.bottom - row_px)
    if plot.height < 2 * row_px or plot.width < 2:
        return
    canvas.fill(plot, theme.WELL)
    lowest = min(0, sizes.min())
    reach = max(sizes.max() - lowest, least_range_bytes, 1)
    thickness = max(1, canvas.px(0.12))
    edges = np.arange(plot.left, plot.right + 1, dtype=float)
    shares = np.interp(np.linspace(seconds[0], seconds[-1], len(edges)), seconds, sizes - lowest)
    heights = plot.bottom - pad - np.round(shares / reach * (plot.height - 2 * pad))
    highs, lows = np.minimum(heights[:-1], heights[1:]), np.maximum(heights[:-1], heights[1:])
    canvas.boxes(edges[:-1], lows, edges[1:], plot.bottom, theme.faded(colour, 0.16))
    canvas.boxes(edges[:-1], highs - thickness, edges[1:], lows, colour)

    last = f"{size(sizes[-1])} after {lasting(seconds[-1] - seconds[0])}"
    left = max(plot.left, plot.right - canvas.width(last))
    canvas.label(Area(left, plot.bottom, plot.right + 1, area.bottom), last, theme.DIM)
    canvas.label(Area(plot.left, plot.bottom, left - pad, area.bottom), size(sizes[0]), theme.DIM)
