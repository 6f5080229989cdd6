"""A table that paints only the rows in view."""

from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from framescope.dear_imgui.library import imgui
from framescope.layout.area import Area
from framescope.layout.tooltips import Details
from framescope.widgets import theme
from framescope.widgets.canvas import Canvas
from framescope.widgets.tracks import paint_triangle

ROW_EM, FOLD_EM = 1.4, 0.9
WIDEST_NAME_EM = 30  # any wider, and the eye loses the line on its way to the numbers


class Holds(Enum):
    NAME = auto()  # one in each table, which grows into spare room
    NUMBER = auto()
    WORDS = auto()
    PLACE = auto()  # a file and a line


class Column(NamedTuple):
    title: str
    width_em: float
    holds: Holds = Holds.NUMBER
    hint: str = ""
    rank: int = 0  # in a narrow table, the highest is left off first


class Line(NamedTuple):
    cells: Sequence[str]
    colour: int = theme.TEXT
    swatch: int = 0
    depth: float = 0
    is_folded: bool | None = None  # None for a line with nothing under it
    share: float = 0.0  # the length of a bar behind it
    is_selected: bool = False


class Sort(NamedTuple):
    """The column that a table's lines are in the order of."""

    column: int
    descends: bool

    def after_click(self, column: int, descends_first: bool) -> "Sort":
        """Return the order after a click on the title of `column`. A second click reverses it."""
        return Sort(column, not self.descends if column == self.column else descends_first)


class TableInput(NamedTuple):
    sorted_by: int | None = None  # a column whose title was clicked
    hovered: int | None = None
    clicked: int | None = None
    is_on_fold: bool = False
    tooltip: Details | None = None  # what a title means, or what a line had no room for


class _Placed(NamedTuple):
    number: int
    column: Column
    left: float
    right: float


def _place(canvas: Canvas, area: Area, columns: Sequence[Column]) -> list[_Placed]:
    widths: dict[int, float] = {n: canvas.px(column.width_em) for n, column in enumerate(columns)}
    name = next(n for n, column in enumerate(columns) if column.holds is Holds.NAME)
    while len(widths) > 1 and sum(widths.values()) > area.width:
        del widths[max(widths.keys() - {name}, key=lambda n: (columns[n].rank, n))]
    spare, last = area.width - sum(widths.values()), max(widths)
    if columns[last].holds is Holds.PLACE:
        shared = min(spare * 3 // 4, canvas.px(WIDEST_NAME_EM) - widths[name])
        widths[name] += shared
        widths[last] += spare - shared
    elif last == name:
        widths[name] += spare
    else:
        widths[name] = min(widths[name] + spare, canvas.px(WIDEST_NAME_EM))
    x = area.left
    return [_Placed(n, columns[n], x, x := x + width) for n, width in widths.items()]


def fitted_place(canvas: Canvas, place: str, width: float) -> str:
    """Return `place`, cut short at the front if need be, since its line number is at the end."""
    if canvas.width(place) <= width:
        return place
    *_, name = place.replace("\\", "/").split("/")
    return canvas.fitted(name[::-1], width)[::-1]


def _cell(canvas: Canvas, area: Area, holds: Holds, words: str, colour: int) -> bool:
    """Paint one cell, and return whether its words were cut short."""
    pad = canvas.px(0.35)
    if holds is Holds.NUMBER:
        shown = canvas.fitted(words, area.width - pad)
        x = area.right - pad - canvas.width(shown)
    elif holds is Holds.NAME:
        shown, x = canvas.fitted(words, area.width - 2 * pad), area.left + pad
    else:
        room, x = area.width - 3 * pad, area.left + 3 * pad  # clear of the number before it
        is_place = holds is Holds.PLACE
        shown = fitted_place(canvas, words, room) if is_place else canvas.fitted(words, room)
    canvas.text(x, area.top, area.height, shown, colour)
    return shown != words


def _paint_titles(
    canvas: Canvas, name: str, row: Area, placed: list[_Placed], sort: Sort | None
) -> TableInput:
    found = TableInput()
    canvas.fill(row._replace(top=row.bottom - 1), theme.LINE)
    for number, column, left, right in placed:
        head, colour = row._replace(left=left, right=right), theme.DIM
        pointer = canvas.pointer(f"{name} title {number}", head)
        if pointer.hovered:
            hint = Details(column.title, note=column.hint) if column.hint else None
            found = TableInput(number if pointer.clicked else None, tooltip=hint)
        if sort and sort.column == number:
            colour = theme.ACCENT
            width = canvas.width(column.title) + canvas.px(0.85)
            x = right - width if column.holds is Holds.NUMBER else left + width
            _paint_arrow(canvas, x, (row.top + row.bottom) / 2, sort.descends)
        _cell(canvas, head, column.holds, column.title, colour)
    return found


def _paint_arrow(canvas: Canvas, x: float, y: float, points_down: bool) -> None:
    half = canvas.px(0.25) * (1 if points_down else -1)
    x, y = round(x), round(y - half / 2)
    canvas.list.add_triangle_filled((x - half, y), (x + half, y), (x, y + 1.4 * half), theme.ACCENT)


def paint(
    canvas: Canvas,
    name: str,
    area: Area,
    columns: Sequence[Column],
    count: int,
    line_at: Callable[[int], Line],
    sort: Sort | None = None,
) -> TableInput:
    """Paint `count` lines, asking `line_at` for those in view. Returns what the user did."""
    row_px = canvas.px(ROW_EM)
    content = area._replace(right=area.right - imgui.get_style().scrollbar_size)
    placed = _place(canvas, content, columns)
    found = _paint_titles(canvas, name, content._replace(bottom=area.top + row_px), placed, sort)

    body = area._replace(top=area.top + row_px)
    imgui.set_cursor_screen_pos(body.top_left)
    if imgui.begin_child(name, (body.width, max(1.0, body.height))):
        inner, top = Canvas(canvas.lettering), body.top - round(imgui.get_scroll_y())
        pointer = inner.pointer("lines", content._replace(top=top, bottom=top + count * row_px))
        first = int((body.top - top) // row_px)
        in_view = range(first, min(count, first + int(body.height // row_px) + 2))
        name_px = next(each.right - each.left for each in placed if each.column.holds is Holds.NAME)
        lines = _indented([line_at(index) for index in in_view], name_px / canvas.px(FOLD_EM))
        for index, line in zip(in_view, lines, strict=True):
            row = content._replace(top=top + index * row_px, bottom=top + (index + 1) * row_px)
            is_hovered = pointer.hovered and row.top <= pointer.y < row.bottom
            if line.is_selected or is_hovered:
                alpha = (0.2 if line.is_selected else 0) + (0.1 if is_hovered else 0)
                inner.fill(row, theme.faded(theme.ACCENT, alpha))
            elif index % 2:
                inner.fill(row, theme.STRIPE)
            fold_px, cut = _paint_line(inner, row, placed, line, pointer.x)
            if is_hovered:
                clicked = index if pointer.clicked else None
                tooltip = Details(cut) if cut else None
                if fold_px <= pointer.x < placed[0].right:
                    tooltip = _hidden_place(columns, placed, line) or tooltip
                found = TableInput(None, index, clicked, pointer.x < fold_px, tooltip)
    imgui.end_child()
    return found


def _indented(lines: list[Line], room: float) -> list[Line]:
    """Return `lines` indented by at most half of `room` steps, with each level still distinct."""
    least, most = (f((line.depth for line in lines), default=0) for f in (min, max))
    if most <= room / 2:
        return lines
    step = min(1.0, (room / 2 - 1) / max(1, most - least))
    return [line._replace(depth=1 + (line.depth - least) * step) for line in lines]


def _hidden_place(columns: Sequence[Column], placed: list[_Placed], line: Line) -> Details | None:
    """Return a tooltip for a place that has no room: it tells two sites of one name apart."""
    is_hidden = columns[-1].holds is Holds.PLACE and placed[-1].column is not columns[-1]
    if is_hidden and len(line.cells) == len(columns) and line.cells[-1]:
        return Details(line.cells[0], ((columns[-1].title, line.cells[-1]),))
    return None


def _paint_line(
    canvas: Canvas, row: Area, placed: list[_Placed], line: Line, pointer_x: float
) -> tuple[float, str]:
    """Paint a line. Returns where its name begins, and the cell at `pointer_x` if it was cut."""
    name_px, cut = row.left, ""
    for number, column, left, right in placed:
        if number >= len(line.cells):
            break
        cell, words = row._replace(left=left, right=right), line.cells[number]
        if column.holds is Holds.NAME:
            name_px, cell = _paint_before_name(canvas, cell, line)
        colour = line.colour if column.holds in (Holds.NAME, Holds.NUMBER) else theme.DIM
        if _cell(canvas, cell, column.holds, words, colour) and left <= pointer_x < right:
            cut = words
    return name_px, cut


def _paint_before_name(canvas: Canvas, cell: Area, line: Line) -> tuple[float, Area]:
    """Paint the bar, fold and swatch. Returns where the fold ends, and the room that is left."""
    if length := round(cell.width * min(1.0, line.share)):
        bar = Area(cell.left, cell.top + 1, cell.left + length, cell.bottom - 1)
        canvas.fill(
            bar, theme.faded(line.swatch, 0.35) if line.swatch else theme.faded(theme.HEAT, 0.2)
        )
    fold_px = canvas.px(FOLD_EM)
    left = cell.left + round(fold_px * line.depth)
    if line.is_folded is not None:
        left = max(cell.left, left - fold_px)
        paint_triangle(canvas, cell._replace(left=left + 2), line.is_folded)
        left += fold_px
    if not line.swatch:
        return left, cell._replace(left=left)
    return left, cell._replace(
        left=canvas.swatch(cell._replace(left=left + canvas.px(0.3)), line.swatch)
    )
