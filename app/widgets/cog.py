"""The settings button's cog, as single pixels: a software renderer cannot smooth a curve."""

import functools

import numpy as np

from framescope.core.analysis.frames.frame_table import Floats
from framescope.layout.area import Area
from framescope.widgets.canvas import Canvas
from framescope.widgets.quads import Colours

TEETH, HOLE, RIM = 8, 0.34, 0.72  # the last two are shares of its radius
SAMPLES = 4  # along each side of a pixel


@functools.lru_cache(maxsize=4)
def _pixels(size: int) -> tuple[Floats, Floats, Colours]:
    """Return the position and the alpha of each pixel that it touches."""
    steps = (np.arange(size * SAMPLES) + 0.5) / (size * SAMPLES) * 2 - 1
    points = steps + 1j * steps[:, None]
    reach = np.where(np.cos(TEETH * np.angle(points)) > 0, 1, RIM)
    is_inside = (abs(points) > HOLE) & (abs(points) < reach)
    cover = is_inside.reshape(size, SAMPLES, size, SAMPLES).mean(axis=(1, 3))
    ys, xs = np.nonzero(cover > 0.1)
    return xs.astype(float), ys.astype(float), (cover[ys, xs] * 255).astype(np.uint32) << 24


def paint(canvas: Canvas, area: Area, colour: int) -> None:
    """Paint it in the middle of `area`."""
    size = canvas.px(1)
    xs, ys, alphas = _pixels(size)
    xs, ys = xs + (area.left + area.right - size) // 2, ys + (area.top + area.bottom - size) // 2
    canvas.boxes(xs, ys, xs + 1, ys + 1, alphas | np.uint32(colour & 0xFFFFFF))
