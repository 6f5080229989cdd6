"""How memory has grown over the run, and the lines that keep and allocate it."""

from collections.abc import Callable

from framescope.core import text
from framescope.core.analysis.hitches.steady import steady_frames
from framescope.core.analysis.memory.growth import MB, Growth, LineMemory, growth_of
from framescope.core.analysis.memory.growth_text import NOT_SEEN, sentence, size
from framescope.core.model.memory import MEMORY
from framescope.core.stepwise import Steps
from framescope.dear_imgui.library import imgui
from framescope.layout.area import Area
from framescope.layout.tooltips import Details
from framescope.panes.pane import Cached, Pane, say_why_empty
from framescope.view import site_search
from framescope.view.state import ViewState
from framescope.widgets import memory_chart, table, theme
from framescope.widgets.canvas import Canvas, Pointer
from framescope.widgets.table import Column, Holds, Line, Sort

LIVE_FRAMES = 120  # whose allocations a running game's table shows
CHART_SHARE, LEAST_WIDTH_EM = 0.34, 42  # a narrower pane has room for the table alone
_NO_LINES = "To see which lines allocate and keep memory, run with --memory."
_COLUMNS = (
    Column("Line", 12, Holds.NAME),
    Column("Kept", 4.6, hint="Made at this line after the first frame, and still alive."),
    Column("Leak", 6.5, hint="How fast that grows, if it has kept growing."),
    Column("A frame", 5, hint="What it allocates in a frame, even if that is freed at once."),
    Column("Alive", 4.6, hint=f"With what it made during start-up. {NOT_SEEN}", rank=1),
)
_ORDERS: tuple[Callable[[LineMemory], tuple[object, ...]], ...] = (
    lambda line: line.place,
    lambda line: (line.kept_bytes,),
    lambda line: (line.is_leak, line.kept_bytes, line.alive_bytes),
    lambda line: (line.allocated_bytes or 0,),
    lambda line: (line.alive_bytes,),
)


def _name(line: LineMemory) -> str:
    file, number, function = line.place
    if not file:
        return "Outside the game's code"
    place = text.location(file, number).replace("\\", "/").rpartition("/")[2]
    return place if function == "<module>" else f"{place}  {text.printable(function)}"


def _cells(line: LineMemory) -> tuple[str, ...]:
    sizes = line.kept_bytes, line.allocated_bytes, line.alive_bytes
    kept, allocated, alive = ("?" if each is None else size(each) if each else "" for each in sizes)
    leak = f"{size(60 * (line.growth_bytes_per_s or 0))}/min" if line.is_leak else ""
    return _name(line), kept, leak, allocated, alive


def _paint_chart(canvas: Canvas, area: Area, growth: Growth, line: LineMemory | None) -> None:
    readings = growth.readings
    title, sizes, wobble_bytes = "Growth since the first frame", readings.grown_bytes, 16 * MB
    if line:
        title, sizes = f"Alive, from {_name(line)}", line.history_bytes
        wobble_bytes = round(16 * readings.grain_bytes)
    colour = theme.WARN if (line or growth).is_leak else theme.ACCENT
    memory_chart.paint(canvas, area, title, (readings.seconds, sizes), wobble_bytes, colour)


class MemoryPane(Pane):
    title, hint = "Memory", "Whether memory keeps growing, and which lines keep it"

    def __init__(self, view: ViewState, buttons: dict[str, Pointer]) -> None:
        super().__init__(view, buttons)
        self.shown: list[LineMemory] = []
        self._growth: Cached[Growth | None] = Cached()
        self._sort = Sort(2, True)

    @property
    def has_tab(self) -> bool:
        return MEMORY in self.view.whole.attachments

    def _current(self) -> Growth | None:
        view, whole = self.view, self.view.whole
        frames = view.chosen_frames() if view.selection else steady_frames(whole)
        frames = frames if view.paused else frames[-LIVE_FRAMES:]
        key = whole.attachments.get(MEMORY), view.paused and (view.capture, view.selection)
        return self._growth.get(key, lambda: growth_of(whole, frames))

    def prepare(self) -> Steps[None]:
        self._current()
        yield

    def draw(self, canvas: Canvas, area: Area) -> Details | None:
        if not (growth := self._current()):
            say_why_empty(canvas, area, "This capture's readings of memory are damaged.")
            return None
        words, colour = sentence(growth), theme.WARN if growth.is_leak else theme.TEXT
        words = text.printable(words)
        if not (growth.readings.grain_bytes or growth.is_leak):
            words += f" {_NO_LINES}"
        say_why_empty(canvas, area, words, colour)
        words_px = imgui.calc_text_size(words, wrap_width=area.width - canvas.em).y
        chart = body = area._replace(top=area.top + round(words_px) + canvas.px(0.8))
        hovered, tooltip = None, None
        if growth.lines:
            has_chart = area.width >= canvas.px(LEAST_WIDTH_EM)
            chart = body._replace(right=body.left + round(CHART_SHARE * body.width))
            rest = body._replace(left=chart.right + canvas.px(0.5)) if has_chart else body
            hovered, tooltip = self._draw_lines(canvas, rest, growth)
            if not has_chart:
                return tooltip
        _paint_chart(canvas, chart, growth, hovered)
        return tooltip

    def _draw_lines(
        self, canvas: Canvas, area: Area, growth: Growth
    ) -> tuple[LineMemory | None, Details | None]:
        """Draw the table. Returns the line under the pointer, and a tooltip."""
        lines = sorted(growth.lines, key=_ORDERS[self._sort.column], reverse=self._sort.descends)
        self.shown, most_bytes = lines, max(1, *(line.kept_bytes for line in lines))

        def line_at(index: int) -> Line:
            line = lines[index]
            colour = theme.WARN if line.is_leak else theme.TEXT if line.place.file else theme.DIM
            swatch = theme.WARN if line.is_leak else theme.ACCENT
            return Line(_cells(line), colour, swatch, share=line.kept_bytes / most_bytes)

        did = table.paint(canvas, "memory", area, _COLUMNS, len(lines), line_at, self._sort)
        if did.sorted_by is not None:
            self._sort = self._sort.after_click(did.sorted_by, did.sorted_by > 0)
        if did.hovered is None:
            return None, did.tooltip
        file, number, function = lines[did.hovered].place
        if did.clicked is not None and file:
            site = site_search.of_line(self.view.capture.sites, function, file, number)
            self.view.inspect(site, number, file)
        return lines[did.hovered], did.tooltip
