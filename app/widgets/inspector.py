"""One site: its time frame by frame, the spread of its spans, and its source."""

import itertools
import keyword
import re
from collections.abc import Sequence

import numpy as np

from framescope.core import text
from framescope.core.analysis.frame_table import Ints
from framescope.core.analysis.statistics import percentile
from framescope.dear_imgui.library import imgui
from framescope.layout.area import Area
from framescope.layout.plots import MIN_SLOTS, HistoryAxis
from framescope.layout.tooltips import Details
from framescope.widgets import theme
from framescope.widgets.canvas import Canvas, Pointer

BINS = 40
LEAST_FRAMES = 30  # a plot of fewer is not stretched
# A comment, a string or a keyword. Line by line, so a string of several lines is not seen as one.
_TOKENS = re.compile(rf"""(#.*)|("[^"]*"|'[^']*')|\b({"|".join(keyword.kwlist)})\b""")
_TOKEN_COLOURS = (theme.FAINT, theme.GOOD, theme.ACCENT)


def _caption(canvas: Canvas, line: Area, left: str, right: str, colour: int = theme.DIM) -> None:
    canvas.label(line, left, colour)
    if canvas.width(left) + canvas.width(right) + canvas.px(0.5) < line.width:
        canvas.text(line.right - canvas.width(right), line.top, line.height, right, colour)


def _frame(canvas: Canvas, area: Area, title: str, figures: str) -> Area:
    line = area._replace(bottom=area.top + canvas.px(1.3))
    _caption(canvas, line, title, figures)
    canvas.fill(plot := area._replace(top=line.bottom), theme.WELL)
    return plot


def paint_history(
    canvas: Canvas, area: Area, title: str, totals_ns: Ints, colour: int
) -> tuple[Pointer, int]:
    """Paint a bar a frame. Returns the pointer, and the position of the frame nearest to it."""
    most_ns = max(1, int(totals_ns.max()))
    plot = _frame(canvas, area, title, f"up to {text.duration(most_ns)}")
    # The axis leaves room for MIN_SLOTS frames. What they would not fill is off the plot's left.
    width_px = plot.width * max(1, MIN_SLOTS / max(len(totals_ns), LEAST_FRAMES))
    columns = HistoryAxis(len(totals_ns), plot.right - width_px, width_px).columns()
    heights_px = np.ceil(columns.maxima(totals_ns) / most_ns * plot.height)
    canvas.boxes(
        columns.left_px, plot.bottom - heights_px, columns.bar_right_px, plot.bottom, colour
    )
    pointer = canvas.pointer("site history", plot)
    return pointer, columns.worst_at(pointer.x, totals_ns, canvas.px(0.2))


def paint_histogram(canvas: Canvas, area: Area, ordered_ns: Ints, colour: int) -> Details | None:
    """Paint a histogram, and return a tooltip. Log axes let one slow call in thousands show."""
    least_ns, most_ns = float(max(1, ordered_ns[0])), float(max(1, ordered_ns[-1]))
    if most_ns < 1.1 * least_ns:  # or equal times would look far apart
        least_ns, most_ns = least_ns / 2, most_ns * 2
    median, p95 = (text.duration(percentile(ordered_ns, rank)) for rank in (50, 95))
    foot = area._replace(top=area.bottom - canvas.px(1.2))
    _caption(canvas, foot, text.duration(least_ns), text.duration(most_ns), theme.FAINT)
    canvas.centred(foot, "log scales" if foot.width > canvas.px(14) else "", theme.FAINT)
    figures = f"median {median}, p95 {p95}" if len(ordered_ns) > 1 else median
    plot = _frame(
        canvas, area._replace(bottom=foot.top), text.counted(len(ordered_ns), "span"), figures
    )

    edges_ns = np.geomspace(least_ns, most_ns, BINS + 1)
    counts = np.diff(ordered_ns.searchsorted(edges_ns[1:-1]), prepend=0, append=len(ordered_ns))
    heights_px = np.ceil(np.log1p(counts) / np.log1p(counts.max()) * plot.height)
    xs = np.floor(np.linspace(plot.left, plot.right, BINS + 1))
    canvas.boxes(xs[:-1], plot.bottom - heights_px, xs[1:] - 1, plot.bottom, colour)
    pointer = canvas.pointer("histogram", plot)
    at = int(xs[1:-1].searchsorted(pointer.x, "right"))
    if not (pointer.hovered and counts[at]):
        return None
    extent = " to ".join(map(text.duration, edges_ns[at : at + 2]))
    return Details(f"{text.counted(int(counts[at]), 'span')} of {extent}")


def paint_source(
    canvas: Canvas, area: Area, lines: Sequence[str], marked: int, is_new: bool
) -> None:
    """Paint `lines`, with line number `marked` lit. With `is_new`, scroll to it."""
    row_px = canvas.px(1.25)
    canvas.fill(area, theme.WELL)
    imgui.set_cursor_screen_pos(area.top_left)
    imgui.set_next_window_content_size((0, len(lines) * row_px))
    if is_new:
        imgui.set_next_window_scroll((0, max(0, marked - 1 - area.height // row_px // 3) * row_px))
    if imgui.begin_child("source", (area.width, max(1.0, area.height))):
        inner, scroll_px = Canvas(canvas.lettering), round(imgui.get_scroll_y())
        numbers_px, first = (
            canvas.width("0") * len(str(len(lines))) + canvas.px(0.5),
            scroll_px // row_px,
        )
        for index in range(first, min(len(lines), first + int(area.height // row_px) + 2)):
            top = area.top + index * row_px - scroll_px
            row, number = area._replace(top=top, bottom=top + row_px), str(index + 1)
            if index + 1 == marked:
                inner.fill(row, theme.faded(theme.WARN, 0.18))
            inner.text(
                row.left + numbers_px - inner.width(number), top, row_px, number, theme.FAINT
            )
            code = lines[index][:300].expandtabs(4)
            indent_px = (len(code) - len(code.lstrip())) * inner.width("0") * 0.75
            left = row.left + numbers_px + inner.px(0.7) + indent_px
            _paint_code(inner, row._replace(left=left), text.printable(code.lstrip()))
    imgui.end_child()


def _paint_code(canvas: Canvas, row: Area, code: str) -> None:
    x, colours = row.left, itertools.cycle((theme.CODE, *_TOKEN_COLOURS))
    for piece, colour in zip(_TOKENS.split(code), colours, strict=False):
        x = canvas.text(x, row.top, row.height, piece, colour) if piece else x
