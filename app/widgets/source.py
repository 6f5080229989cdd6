"""A file's source, with each line's time beside it."""

import itertools
import keyword
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from framescope.core import text
from framescope.dear_imgui.library import imgui
from framescope.layout import wording
from framescope.layout.area import Area
from framescope.widgets import theme
from framescope.widgets.canvas import Canvas

ROW_EM, TIME_EM = 1.25, 4.2
LEAST_NS = 5_000  # a shorter time would read as 0
# A comment, a string or a keyword. Line by line, so a string of several lines is not seen as one.
_TOKENS = re.compile(rf"""(#.*)|("[^"]*"|'[^']*')|\b({"|".join(keyword.kwlist)})\b""")
_TOKEN_COLOURS = (theme.FAINT, theme.STRING, theme.ACCENT)


class Heat(NamedTuple):
    """A line's time in a mean frame."""

    own_ns: float
    total_ns: float  # with the game's functions that it calls
    blocked_ns: float = 0  # of the total


def paint(
    canvas: Canvas,
    area: Area,
    lines: Sequence[str],
    heat: Mapping[int, Heat],
    marked: int,
    scroll_to: int | None,
) -> int | None:
    """Paint `lines` with the line `marked` lit, and return the number of that under the pointer."""
    row_px, hovered = canvas.px(ROW_EM), None
    canvas.fill(area, theme.WELL)
    imgui.set_cursor_screen_pos(area.top_left)
    imgui.set_next_window_content_size((0, len(lines) * row_px))
    if scroll_to is not None:
        above = area.height // row_px * 2 // 5
        imgui.set_next_window_scroll((0, max(0, scroll_to - 1 - above) * row_px))
    if imgui.begin_child("source", (area.width, max(1.0, area.height))):
        inner, scroll_px = Canvas(canvas.lettering), round(imgui.get_scroll_y())
        times_px = canvas.px(TIME_EM) if heat else 0
        numbers_px = times_px + canvas.width("0") * len(str(len(lines))) + canvas.px(0.6)
        hottest_ns = max((each.own_ns for each in heat.values()), default=0)
        first = scroll_px // row_px
        for index in range(first, min(len(lines), first + int(area.height // row_px) + 2)):
            top, number = area.top + index * row_px - scroll_px, index + 1
            row = area._replace(top=top, bottom=top + row_px)
            if number in heat:
                _paint_heat(inner, row, times_px, heat[number], hottest_ns)
            if number == marked:
                inner.fill(row._replace(right=row.left + inner.px(0.2)), theme.ACCENT)
                inner.fill(row, theme.faded(theme.TEXT, 0.06))
            x = row.left + numbers_px - inner.width(str(number))
            inner.text(x, top, row_px, str(number), theme.TEXT if number == marked else theme.FAINT)
            _paint_code(
                inner, row._replace(left=row.left + numbers_px + inner.px(0.7)), lines[index]
            )
            if imgui.is_window_hovered() and row.contains(*imgui.get_mouse_pos()):
                hovered = number
    imgui.end_child()
    return hovered


def _paint_heat(canvas: Canvas, row: Area, times_px: float, heat: Heat, hottest_ns: float) -> None:
    """Paint a line's time. It glows by its own, and is grey if it mostly calls the game's code."""
    if heat.total_ns < LEAST_NS:
        return
    share = heat.own_ns / max(1, hottest_ns)
    if share >= 0.02:
        glow = theme.BLOCKED if heat.blocked_ns > heat.total_ns / 2 else theme.HEAT
        canvas.fill(row, theme.faded(glow, 0.04 + 0.16 * share))
        bar = Area(row.left, row.top + 1, row.left + round(times_px * share), row.bottom - 1)
        canvas.fill(bar, theme.faded(glow, 0.5))
    figure = wording.brief(heat.total_ns)
    colour = theme.TEXT if heat.own_ns >= heat.total_ns / 2 else theme.DIM
    x = row.left + times_px - canvas.width(figure) - canvas.px(0.3)
    canvas.text(x, row.top, row.height, figure, colour)


def _paint_code(canvas: Canvas, row: Area, line: str) -> None:
    code = line[:300].expandtabs(4)
    x = row.left + (len(code) - len(code.lstrip())) * canvas.width("0") * 0.75
    colours = itertools.cycle((theme.CODE, *_TOKEN_COLOURS))
    for piece, colour in zip(_TOKENS.split(text.printable(code.lstrip())), colours, strict=False):
        x = canvas.text(x, row.top, row.height, piece, colour) if piece else x
