"""The lettering of a bar, and the look of one that is an estimate."""

import numpy as np

from framescope.core import text
from framescope.core.model.sites import Site
from framescope.layout import wording
from framescope.layout.area import Area
from framescope.widgets import theme
from framescope.widgets.canvas import Canvas

COMB_PX = 4
LEAST_LETTERS = 3  # fewer would name nothing


def letter(
    canvas: Canvas, area: Area, site: Site, figures: tuple[str, ...], colour: int, mark: str = ""
) -> None:
    """Write a site's name, and the first of `figures` that fits. A narrow bar drops its class.

    `mark` goes before a name that has no figures after it.
    """
    pad = canvas.px(0.3)
    x, room = area.left + pad, area.width - pad - 2
    name, short = text.printable(site.name), wording.short_name(site)
    for figure in figures:
        if canvas.width(name) + 2 * pad + canvas.width(figure) <= room:
            x = canvas.text(x, area.top, area.height, name, colour) + 2 * pad
            canvas.text(x, area.top, area.height, figure, theme.faded(colour, 0.75))
            return
    name = mark + name if canvas.width(mark + name) <= room else mark + short
    if (shown := canvas.fitted(name, room)) == name or len(shown) > len(mark) + LEAST_LETTERS:
        canvas.text(x, area.top, area.height, shown, colour)


def paint_estimate(canvas: Canvas, area: Area, colour: int, is_lit: bool = True) -> None:
    """Paint a bar that stands for many short calls: paler, and with a comb along its foot."""
    canvas.fill(area, theme.faded(colour, 0.55 if is_lit else 0.15))
    if is_lit:
        teeth = np.arange(area.left, area.right - 1, COMB_PX, dtype=np.float64)
        top = area.bottom - max(2, canvas.px(0.16))
        canvas.boxes(teeth, top, teeth + 2, area.bottom, theme.faded(theme.TEXT, 0.4))
