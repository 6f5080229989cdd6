"""Counter plots, on the timeline's axis."""

import numpy as np

from framescope.core import text
from framescope.layout.area import Area
from framescope.layout.scene import CounterBand, Scene
from framescope.widgets import theme
from framescope.widgets.canvas import Canvas
from framescope.widgets.tracks import paint_heading


def paint(canvas: Canvas, left: float, top: float, scene: Scene) -> None:
    """Paint the counters. `top` is where the scene's heights count from."""
    if scene.counters_collapsed:
        y = top + scene.counters_top_px
        heading = Area(left, y, scene.axis.left_px, y + scene.sizes.row_px)
        paint_heading(canvas, heading, "counters", True, theme.DIM)
    for band in scene.counters:
        y = top + band.top_px
        area = Area(scene.axis.left_px, y, scene.axis.right_px, y + scene.sizes.counter_px)
        name, colour = text.printable(band.series.site.name), theme.line_colour(band.series.site)
        paint_heading(canvas, area._replace(left=left, right=area.left), name, False, colour)
        _paint_plot(canvas, area, band, colour)


def _paint_plot(canvas: Canvas, area: Area, band: CounterBand, colour: int) -> None:
    plot, pad = band.plot, canvas.px(0.3)
    if not plot:
        canvas.label(area._replace(left=area.left + pad), "no value here", theme.FAINT)
        return
    thickness = max(1, canvas.px(0.09))
    reach = area.height - 2 - thickness
    highs = area.bottom - 2 - thickness - np.round(plot.high * (reach - 1))
    lows = area.bottom - 2 - np.round(plot.low * (reach - 1))
    canvas.boxes(plot.left_px, lows, plot.right_px, area.bottom, theme.faded(colour, 0.14))
    canvas.boxes(plot.left_px, highs, plot.right_px, lows, colour)

    label = text.number(plot.lowest)
    if plot.highest != plot.lowest:
        label += f" – {text.number(plot.highest)}"
    y = round(area.top + (area.height - canvas.em) / 2)
    plate = Area(area.left, y - 1, area.left + canvas.width(label) + 2 * pad, y + canvas.em + 1)
    canvas.fill(plate, theme.faded(theme.PANEL, 0.85), pad)
    canvas.text(plate.left + pad, plate.top, plate.height, label, theme.DIM)
