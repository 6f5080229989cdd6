"""Tooltips, and the two-column text that popups share with them."""

from collections.abc import Sequence

from framescope.imgui_library import imgui
from framescope.layout.area import Area
from framescope.layout.details import Details
from framescope.widgets import theme
from framescope.widgets.canvas import Canvas, Lettering

LINE_EM = 1.3


def paint(details: Details, lettering: Lettering) -> None:
    if imgui.begin_tooltip():
        canvas = Canvas(lettering)
        screen = imgui.get_io().display_size
        widest = min(canvas.px(36), screen.x - canvas.px(2))
        most = max(2, int((screen.y - canvas.px(7)) // canvas.px(LINE_EM)))
        if len(facts := details.facts) > most:  # a tooltip cannot be scrolled
            rest = ("…", f"{len(facts) - most + 1} more")
            details = details._replace(facts=(*facts[: most - 1], rest))
        paint_details(canvas, details, widest)
        imgui.end_tooltip()


def paint_details(canvas: Canvas, details: Details, widest: float, least_key_px: float = 0) -> None:
    origin = imgui.get_cursor_screen_pos()
    line_px = canvas.px(LINE_EM)
    swatch = canvas.px(1.1) if details.site else 0
    key_px, width = _column_widths(canvas, details.facts, least_key_px, widest / 2)
    width = max(width, canvas.width(details.title) + swatch)
    width = min(widest, max(width, min(canvas.width(details.note), canvas.px(19))))

    if details.site:
        top, size = origin.y + canvas.px(0.15), canvas.px(0.7)
        colour = theme.bar_colour(details.site)
        canvas.fill(Area(origin.x, top, origin.x + size, top + size), colour, 2)
    y = origin.y + _wrapped(
        canvas, origin.x + swatch, origin.y, width - swatch, details.title, theme.TEXT
    )
    y += canvas.px(0.25) if details.facts else 0
    for key, value in details.facts:
        canvas.label(Area(origin.x, y, origin.x + key_px, y + line_px), key, theme.DIM)
        left = origin.x + key_px + canvas.em
        canvas.label(Area(left, y, origin.x + width + 1, y + line_px), value, theme.TEXT)
        y += line_px
    if details.note:
        y += canvas.px(0.3)
        y += _wrapped(canvas, origin.x, y, width, details.note, theme.DIM)
    imgui.dummy((width, y - origin.y))


def _column_widths(
    canvas: Canvas, facts: Sequence[tuple[str, str]], least_key_px: float, most_key_px: float
) -> tuple[float, float]:
    """Of the keys, and of the whole."""
    if not facts:
        return 0, 0
    keys, values = (max(canvas.width(fact[column]) for fact in facts) for column in (0, 1))
    keys = min(max(keys, least_key_px), most_key_px)
    return keys, keys + canvas.em + values


def _wrapped(canvas: Canvas, x: float, y: float, width: float, words: str, colour: int) -> float:
    """Returns the height that it took."""
    canvas.list.add_text(imgui.get_font(), canvas.em, (x, y), colour, words, width + 1)
    return imgui.calc_text_size(words, False, width + 1).y
