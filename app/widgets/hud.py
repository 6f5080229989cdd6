"""The small overlay: the frame rate, the verdict, the latest frames and the top cost."""

from typing import NamedTuple

from framescope.core import text
from framescope.core.analysis.frames.frame_table import FrameTable
from framescope.layout.area import Area
from framescope.layout.conclusion import Conclusion
from framescope.widgets import figures, history, theme
from framescope.widgets.canvas import Canvas
from framescope.widgets.moving import MovingParts

SIZE_EM, SLIM_SIZE_EM = (18.5, 6.6), (14.5, 3.7)  # the slim one has only the words
ROW_EM = 1.3
FRAMES = 90


class _Gauge(NamedTuple):
    name: str
    time: figures.Time
    colour: int


_CPU = _Gauge("CPU", figures.running_ns, theme.WORK)
_GPU = _Gauge("GPU", figures.gpu_ns, theme.GPU)
_FRAME = _Gauge("Frame", figures.frame_ns, theme.DIM)


class Hud(NamedTuple):
    table: FrameTable
    felt_pace: tuple[str, int] | None  # and its colour, in place of the frame rate
    conclusion: Conclusion
    budget_ns: int
    has_gpu_times: bool
    status: str
    news: str  # such as how many hitches there were
    tips: int = 0
    is_on_demand: bool = False  # a frame then includes its gap, which no budget is for


def paint(canvas: Canvas, area: Area, hud: Hud, moving: MovingParts) -> None:
    row_px, space, found = canvas.px(ROW_EM), canvas.px(0.45), hud.conclusion
    first, rest = area.split_top(row_px, 2)
    middle, last = rest.split_top(rest.height - row_px - 2, 2)
    if hud.felt_pace:
        x = canvas.text(first.left, first.top, row_px, *hud.felt_pace) + space
    else:
        x = first.left + moving.figure(canvas, first, figures.frame_rate(hud.budget_ns)) + space
    verdict = [(found.verdict, theme.GOOD if found.is_on_time else theme.WARN)]
    _paint_row(canvas, first._replace(left=x), verdict, (hud.status, theme.FAINT))
    if hud.tips:
        tips = text.counted(hud.tips, "tip")
        last, end = last.split_left(last.width - canvas.width(tips) - space, space)
        canvas.text(end.left, end.top, row_px, tips, theme.WARN)
    took = f" {found.took}"
    name = canvas.fitted(found.cost, last.width - canvas.width(took))
    cost = [(name + took, theme.TEXT), (found.place, theme.DIM)]
    _paint_row(canvas, last, cost, (hud.news, theme.BAD))
    if middle.height < 2 * canvas.em:
        return
    gauges, plot = middle.split_left(round(0.52 * middle.width), space)
    upper, lower = gauges.split_top(gauges.height // 2, 0)
    has_gpu = hud.has_gpu_times and moving.trail.gpu_ns is not None
    for row, gauge in ((upper, _CPU), (lower, _GPU if has_gpu else _FRAME)):
        if not (hud.is_on_demand and gauge is _FRAME):
            _paint_gauge(canvas, row, gauge, hud.budget_ns, moving)
    history.paint(canvas, history.Plot(plot, hud.budget_ns, False, FRAMES), hud.table, moving)


def _paint_row(
    canvas: Canvas, row: Area, words: list[tuple[str, int]], end: tuple[str, int]
) -> None:
    """Paint the first of `words`, then `end` at the right if it fits, then any others that do."""
    space, ((first, colour), *others), (last, last_colour) = canvas.px(0.45), words, end
    canvas.label(row, first, colour)
    left, right = row.left + canvas.width(first) + space, row.right
    if last and left + canvas.width(last) <= right:
        canvas.text(right - canvas.width(last), row.top, row.height, last, last_colour)
        right -= canvas.width(last) + space
    for word, colour in others:
        if left + canvas.width(word) <= right:
            left = canvas.text(left, row.top, row.height, word, colour) + space


def _paint_gauge(
    canvas: Canvas, row: Area, gauge: _Gauge, budget_ns: int, moving: MovingParts
) -> None:
    """Paint a bar that is full at the budget."""
    name, time, colour = gauge
    canvas.text(row.left, row.top, row.height, name, theme.DIM)
    moving.figure(
        canvas, row, figures.milliseconds(time, theme.TEXT, "", budget_ns), is_at_right=True
    )
    top = round((row.top + row.bottom) / 2 - 0.2 * canvas.em)
    well = Area(row.left + canvas.px(2.8), top, row.right - canvas.px(2.4), top + canvas.px(0.45))
    canvas.fill(well, theme.LINE)
    moving.gauge(canvas, well, lambda trail: (time(trail) or 0) / max(1, budget_ns), colour)
