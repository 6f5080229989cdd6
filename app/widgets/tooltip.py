"""Tooltips, and the two-column text that popups share with them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from framescope.dear_imgui.library import imgui
from framescope.layout.area import Area
from framescope.layout.tooltips import Details
from framescope.widgets import theme, thumbnail
from framescope.widgets.canvas import Canvas, Lettering

LINE_EM = 1.3
PICTURE_EM = 17, 11  # at most


class _Shape(NamedTuple):
    width: float
    key_px: float
    title_px: float  # heights, each with the space after or before it
    note_px: float


def paint(details: Details, lettering: Lettering) -> None:
    sizer, screen = Canvas(lettering, painting=False), imgui.get_io().display_size
    widest = min(sizer.px(36), screen.x - sizer.px(2))
    most = max(2, int((screen.y - sizer.px(7)) // sizer.px(LINE_EM)))
    if len(facts := details.facts) > most:  # a tooltip cannot be scrolled
        rest = ("…", f"{len(facts) - most + 1} more")
        details = details._replace(facts=(*facts[: most - 1], rest))
    # By itself, ImGui would fit it to what it held in the last refresh.
    shape, pad = _shape(sizer, details, widest, 0), imgui.get_style().window_padding
    height = shape.title_px + len(details.facts) * sizer.px(LINE_EM) + shape.note_px
    spare = screen.x - shape.width - 3 * pad.x, screen.y - 2 * pad.y
    picture_width, picture_height = _picture_size(sizer, details, *spare)
    beside_px = picture_width + pad.x if picture_width else 0
    imgui.set_next_window_size(
        (math.ceil(shape.width) + beside_px + 2 * pad.x, max(height, picture_height) + 2 * pad.y)
    )
    if imgui.begin_tooltip():
        if details.picture and picture_width:
            x, y = imgui.get_cursor_screen_pos()
            area = Area(x, y, x + picture_width, y + picture_height)
            thumbnail.paint(Canvas(lettering), area, details.picture)
            imgui.set_cursor_screen_pos((x + beside_px, y))
        paint_details(Canvas(lettering), details, widest)
        imgui.end_tooltip()


def _picture_size(canvas: Canvas, details: Details, *room_px: float) -> tuple[int, int]:
    """Return the size of the picture beside the text, or (0, 0) if it would be too small."""
    if not (picture := details.picture):
        return 0, 0
    width, height = map(min, map(canvas.px, PICTURE_EM), room_px)
    scale = min(width / picture.width, height / picture.height)
    size = int(scale * picture.width), int(scale * picture.height)
    return size if max(size) >= canvas.px(4) else (0, 0)


def _swatch_px(canvas: Canvas, details: Details) -> int:
    return canvas.px(1.1) if details.site else 0


def _shape(canvas: Canvas, details: Details, widest: float, least_key_px: float) -> _Shape:
    swatch = _swatch_px(canvas, details)
    key_px, width = _column_widths(canvas, details.facts, least_key_px, widest / 2)
    width = max(width, canvas.width(details.title) + swatch)
    width = min(widest, max(width, min(canvas.width(details.note), canvas.px(19))))
    title_px = imgui.calc_text_size(details.title, False, width - swatch + 1).y
    note_px = imgui.calc_text_size(details.note, False, width + 1).y + canvas.px(0.3)
    gap_px = canvas.px(0.25) if details.facts else 0
    return _Shape(width, key_px, title_px + gap_px, note_px if details.note else 0)


def paint_details(canvas: Canvas, details: Details, widest: float, least_key_px: float = 0) -> None:
    origin, line_px = imgui.get_cursor_screen_pos(), canvas.px(LINE_EM)
    width, key_px, title_px, note_px = _shape(canvas, details, widest, least_key_px)
    swatch = _swatch_px(canvas, details)
    if details.site:
        top, size = origin.y + canvas.px(0.15), canvas.px(0.7)
        colour = theme.bar_colour(details.site)
        canvas.fill(Area(origin.x, top, origin.x + size, top + size), colour, 2)
    _wrapped(canvas, origin.x + swatch, origin.y, width - swatch, details.title, theme.TEXT)
    y = origin.y + title_px
    for key, value in details.facts:
        canvas.label(Area(origin.x, y, origin.x + key_px, y + line_px), key, theme.DIM)
        left = origin.x + key_px + canvas.em
        canvas.label(Area(left, y, origin.x + width + 1, y + line_px), value, theme.TEXT)
        y += line_px
    if details.note:
        _wrapped(canvas, origin.x, y + canvas.px(0.3), width, details.note, theme.DIM)
    imgui.dummy((width, y + note_px - origin.y))


def _column_widths(
    canvas: Canvas, facts: Sequence[tuple[str, str]], least_key_px: float, most_key_px: float
) -> tuple[float, float]:
    """Return the width of the keys, and that of keys and values together."""
    if not facts:
        return 0, 0
    keys = max(canvas.width(key) for key, _ in facts)
    values = max(canvas.width(value) for _, value in facts)
    keys = min(max(keys, least_key_px), most_key_px)
    return keys, keys + canvas.em + values


def _wrapped(canvas: Canvas, x: float, y: float, width: float, words: str, colour: int) -> None:
    canvas.list.add_text(imgui.get_font(), canvas.em, (x, y), colour, words, width + 1)
