"""The small overlay: the frame rate and the latest frame times."""

from framescope.core import text
from framescope.core.analysis.frame_table import FrameTable
from framescope.layout.area import Area
from framescope.layout.headline import Headline
from framescope.layout.plots import MIN_SLOTS, HistoryAxis
from framescope.widgets import history, theme
from framescope.widgets.canvas import Canvas

SIZE_EM = (14.5, 6.2)


def paint(
    canvas: Canvas,
    area: Area,
    table: FrameTable,
    line: Headline,
    budget_ns: int,
    gpu_is_doubtful: bool,
    status: str,
) -> None:
    row, space = canvas.px(1.25), canvas.px(0.3)
    colour = theme.budget_colour(line.frame_ns, budget_ns, theme.TEXT)
    x = canvas.text(area.left, area.top, row, f"{line.fps:.0f}", colour)
    x = canvas.text(x + space, area.top, row, "FPS", theme.DIM)
    x = canvas.text(x + 3 * space, area.top, row, text.milliseconds(line.frame_ns), colour)
    canvas.text(x + space, area.top, row, "ms", theme.DIM)
    canvas.text(area.right - canvas.width(status), area.top, row, status, theme.FAINT)

    plot = Area(area.left, area.top + row + 2, area.right, area.bottom - row - 2)
    recent = FrameTable(*(column[-MIN_SLOTS:] for column in table))
    columns = HistoryAxis(len(recent.number), plot.left, plot.width).columns()
    history.paint_cpu(canvas, plot, columns, recent, budget_ns, labelled=False)

    figures = [("CPU", line.work_ns, theme.GOOD)]
    if line.gpu_ns is not None and not gpu_is_doubtful:
        figures.append(("GPU", line.gpu_ns, theme.GPU))
    x, top = area.left, area.bottom - row
    for label, time_ns, within in (*figures, ("p99", line.p99_ns, theme.TEXT)):
        x = canvas.text(x, top, row, label, theme.DIM) + space
        colour = theme.budget_colour(time_ns, budget_ns, within)
        x = canvas.text(x, top, row, text.milliseconds(time_ns), colour) + 2 * space
