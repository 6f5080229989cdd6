"""One site: its time frame by frame, and the spread of its spans."""

import numpy as np

from framescope.core import text
from framescope.core.analysis.calls.statistics import percentile
from framescope.core.analysis.frames.frame_table import Ints
from framescope.layout.area import Area
from framescope.layout.plots import HistoryAxis
from framescope.layout.tooltips import Details
from framescope.widgets import theme
from framescope.widgets.canvas import Canvas, Pointer

BINS = 40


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
    columns = HistoryAxis(len(totals_ns), plot.left, plot.width).columns()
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
        canvas,
        area._replace(bottom=foot.top),
        f"Lengths of {text.counted(len(ordered_ns), 'span')}",
        figures,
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
