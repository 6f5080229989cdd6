"""One site: its time frame by frame, the spread of its spans, and its source."""

from collections.abc import Sequence

import numpy as np

from framescope.core import text
from framescope.core.excerpt import Ints
from framescope.imgui_library import imgui
from framescope.layout.area import Area
from framescope.layout.plots import HistoryAxis
from framescope.widgets import theme
from framescope.widgets.canvas import Canvas

BINS = 40


def _frame(canvas: Canvas, area: Area, title: str, figures: str) -> Area:
    line = area._replace(bottom=area.top + canvas.px(1.2))
    canvas.label(line, title, theme.FAINT)
    if canvas.width(title) + canvas.width(figures) + canvas.em < line.width:
        canvas.text(line.right - canvas.width(figures), line.top, line.height, figures, theme.DIM)
    canvas.fill(plot := area._replace(top=line.bottom), theme.WELL)
    return plot


def paint_history(canvas: Canvas, area: Area, totals_ns: Ints, colour: int) -> HistoryAxis:
    most_ns = max(1, int(totals_ns.max()))
    plot = _frame(canvas, area, "Each frame", f"up to {text.duration(most_ns)}")
    axis = HistoryAxis(len(totals_ns), plot.left, plot.width)
    columns = axis.columns()
    heights_px = np.ceil(columns.maxima(totals_ns) / most_ns * plot.height)
    canvas.boxes(columns.left_px, plot.bottom - heights_px, columns.right_px, plot.bottom, colour)
    return axis


def paint_histogram(canvas: Canvas, area: Area, ordered_ns: Ints, colour: int) -> None:
    """Both axes are logarithmic, so that one slow call in thousands shows."""
    least_ns, most_ns = max(1, int(ordered_ns[0])), max(1, int(ordered_ns[-1]))
    extent = f"{text.duration(least_ns)} – {text.duration(most_ns)}"
    plot = _frame(canvas, area, "Each span, log scales", extent)
    edges_ns = np.geomspace(least_ns, most_ns, BINS + 1)[1:-1]
    counts = np.diff(ordered_ns.searchsorted(edges_ns), prepend=0, append=len(ordered_ns))
    heights_px = np.ceil(np.log1p(counts) / np.log1p(counts.max()) * plot.height)
    xs = np.floor(np.linspace(plot.left, plot.right, BINS + 1))
    canvas.boxes(xs[:-1], plot.bottom - heights_px, xs[1:] - 1, plot.bottom, colour)


def paint_source(
    canvas: Canvas, area: Area, lines: Sequence[str], marked: int, is_new: bool
) -> None:
    """`marked` counts from 1. With `is_new`, it is scrolled to."""
    row_px = canvas.px(1.25)
    canvas.fill(area, theme.WELL)
    imgui.set_cursor_screen_pos(area[:2])
    imgui.set_next_window_content_size((0, len(lines) * row_px))
    if is_new:
        imgui.set_next_window_scroll((0, max(0, (marked - 1) * row_px - area.height // 3)))
    if imgui.begin_child("source", (area.width, max(1.0, area.height))):
        inner, scroll_px = Canvas(canvas.lettering), round(imgui.get_scroll_y())
        numbers_px, first = (
            canvas.width("0") * len(str(len(lines))) + canvas.px(0.5),
            scroll_px // row_px,
        )
        for index in range(first, min(len(lines), first + int(area.height // row_px) + 2)):
            top = area.top + index * row_px - scroll_px
            row, number = area._replace(top=top, bottom=top + row_px), str(index + 1)
            if is_marked := index + 1 == marked:
                inner.fill(row, theme.faded(theme.WARN, 0.22))
            inner.text(
                row.left + numbers_px - inner.width(number), top, row_px, number, theme.FAINT
            )
            code = lines[index][:300].expandtabs(4)
            indent_px = (len(code) - len(code.lstrip())) * inner.width("0") * 0.75
            left, colour = (
                row.left + numbers_px + inner.px(0.7) + indent_px,
                theme.TEXT if is_marked else theme.DIM,
            )
            inner.text(left, top, row_px, text.printable(code.lstrip()), colour)
    imgui.end_child()
