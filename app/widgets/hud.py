"""The small overlay: the frame rate, the verdict, the latest frames and the top cost."""

from typing import NamedTuple

from framescope.core import text
from framescope.core.analysis.frames.frame_table import FrameTable, Ints
from framescope.core.analysis.pace.parts import Part
from framescope.layout.area import Area
from framescope.layout.conclusion import Conclusion, Pace
from framescope.layout.headline import Headline
from framescope.widgets import history, theme
from framescope.widgets.canvas import Canvas

SIZE_EM, SLIM_SIZE_EM = (18.5, 6.6), (14.5, 3.7)  # the slim one has only the words
ROW_EM = 1.3
FRAMES = 90


class Hud(NamedTuple):
    table: FrameTable
    split_ns: Ints
    line: Headline
    pace: Pace
    conclusion: Conclusion
    budget_ns: int
    has_gpu_times: bool
    status: str
    news: str  # such as how many hitches there were
    tips: int = 0


def paint(canvas: Canvas, area: Area, hud: Hud) -> None:
    row_px, space, found = canvas.px(ROW_EM), canvas.px(0.45), hud.conclusion
    first, rest = area.split_top(row_px, 2)
    middle, last = rest.split_top(rest.height - row_px - 2, 2)
    colour = theme.budget_colour(hud.pace.turn_ns, hud.pace.budget_ns, theme.TEXT)
    x = canvas.text(first.left, first.top, row_px, hud.pace.rate, colour) + space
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
    running_ns = hud.split_ns[hud.line.frames][:, [Part.WORK, Part.GC]].sum(axis=1).mean()
    _paint_gauge(canvas, upper, "CPU", running_ns, hud.budget_ns, theme.WORK)
    if hud.has_gpu_times and hud.line.gpu_ns is not None:
        _paint_gauge(canvas, lower, "GPU", hud.line.gpu_ns, hud.budget_ns, theme.GPU)
    else:
        _paint_gauge(canvas, lower, "Frame", hud.line.frame_ns, hud.budget_ns, theme.DIM)
    recent = FrameTable(*(column[-FRAMES:] for column in hud.table))
    history.paint(canvas, plot, recent, hud.split_ns[-FRAMES:], hud.budget_ns, with_gpu=False)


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
    canvas: Canvas, row: Area, name: str, time_ns: float, budget_ns: int, colour: int
) -> None:
    """Paint a bar that is full at the budget."""
    figure = text.milliseconds(time_ns)
    canvas.text(row.left, row.top, row.height, name, theme.DIM)
    figure_colour = theme.budget_colour(time_ns, budget_ns, theme.TEXT)
    canvas.text(row.right - canvas.width(figure), row.top, row.height, figure, figure_colour)
    top = round((row.top + row.bottom) / 2 - 0.2 * canvas.em)
    well = Area(row.left + canvas.px(2.8), top, row.right - canvas.px(2.4), top + canvas.px(0.45))
    canvas.fill(well, theme.LINE)
    length = max(1, round(well.width * min(1.0, time_ns / max(1, budget_ns))))
    canvas.fill(well._replace(right=well.left + length), colour)
