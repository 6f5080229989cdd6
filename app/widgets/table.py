"""A table that paints only the rows in view, and a row of buttons."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from framescope.imgui_library import imgui
from framescope.layout.area import Area
from framescope.widgets import theme
from framescope.widgets.canvas import Canvas, Pointer
from framescope.widgets.tracks import paint_triangle

ROW_EM = 1.4
LEAST_FLEXIBLE_EM = 11


class Column(NamedTuple):
    title: str
    width_em: float = 0  # 0 takes what is left
    is_number: bool = True


class Line(NamedTuple):
    cells: Sequence[str]
    colour: int = theme.TEXT
    swatch: int = 0
    depth: int = 0
    is_folded: bool | None = None  # None for a line with nothing under it
    share: float = 0.0  # the length of a bar behind it
    is_selected: bool = False


class TableInput(NamedTuple):
    sorted_by: int | None = None  # a column whose title was clicked
    hovered: int | None = None
    clicked: int | None = None
    is_on_fold: bool = False


def _place(canvas: Canvas, area: Area, columns: Sequence[Column]) -> list[tuple[float, float]]:
    """Columns that do not fit are left off from the right."""
    widths = [canvas.px(column.width_em) for column in columns]
    while (
        len(widths) > 1 and widths[-1] and area.width - sum(widths) < canvas.px(LEAST_FLEXIBLE_EM)
    ):
        widths.pop()
    spare, edges, x = area.width - sum(widths), [], area.left
    for width in widths:
        edges.append((x, x := x + (width or spare)))
    return edges


def _cell(canvas: Canvas, area: Area, column: Column, words: str, colour: int) -> None:
    pad = canvas.px(0.35)
    if column.is_number and column.width_em:
        words = canvas.fitted(words, area.width - pad)
        canvas.text(area.right - pad - canvas.width(words), area.top, area.height, words, colour)
    else:
        canvas.label(area._replace(left=area.left + pad, right=area.right - pad), words, colour)


def paint(
    canvas: Canvas,
    name: str,
    area: Area,
    columns: Sequence[Column],
    count: int,
    line_at: Callable[[int], Line],
    sort: tuple[int, bool] | None = None,
) -> TableInput:
    """`sort` is the column that the lines are in the order of, and whether they descend."""
    row_px, sorted_by = canvas.px(ROW_EM), None
    content = area._replace(right=area.right - imgui.get_style().scrollbar_size)
    edges = _place(canvas, content, columns)
    for index, (column, (left, right)) in enumerate(zip(columns, edges, strict=False)):
        head, colour = Area(left, area.top, right, area.top + row_px), theme.FAINT
        if sort:
            pointer = canvas.pointer(f"{name} title {index}", head)
            sorted_by = index if pointer.clicked else sorted_by
            colour = theme.ACCENT if sort[0] == index else theme.TEXT if pointer.hovered else colour
            if sort[0] == index:
                y = head.bottom - 2 if sort[1] else head.top
                canvas.fill(Area(left + 2, y, right - 2, y + 1), theme.ACCENT)
        _cell(canvas, head, column, column.title, colour)

    body, found = area._replace(top=area.top + row_px), TableInput(sorted_by)
    imgui.set_cursor_screen_pos(body[:2])
    if imgui.begin_child(name, (body.width, max(1.0, body.height))):
        inner, top = Canvas(canvas.lettering), body.top - round(imgui.get_scroll_y())
        pointer = inner.pointer("lines", content._replace(top=top, bottom=top + count * row_px))
        first = int((body.top - top) // row_px)
        for index in range(first, min(count, first + int(body.height // row_px) + 2)):
            row = content._replace(top=top + index * row_px, bottom=top + (index + 1) * row_px)
            is_hovered = pointer.hovered and row.top <= pointer.y < row.bottom
            fold_px = _paint_line(inner, row, columns, edges, line_at(index), is_hovered)
            if is_hovered:
                found = TableInput(
                    None, index, index if pointer.clicked else None, pointer.x < fold_px
                )
    imgui.end_child()
    return found


def _paint_line(
    canvas: Canvas,
    row: Area,
    columns: Sequence[Column],
    edges: list[tuple[float, float]],
    line: Line,
    is_hovered: bool,
) -> float:
    """Returns where its name begins."""
    if line.is_selected or is_hovered:
        canvas.fill(row, theme.faded(theme.ACCENT, 0.2 if line.is_selected else 0.1))
    name_px = row.left
    for column, (left, right), words in zip(columns, edges, line.cells, strict=False):
        cell = row._replace(left=left, right=right)
        if not column.width_em:
            if line.share:
                length = round(cell.width * min(1.0, line.share))
                canvas.fill(
                    cell._replace(top=row.bottom - 2, right=left + length),
                    line.swatch or theme.MERGED,
                )
            left += min(canvas.px(0.9) * line.depth, cell.width / 2)
            if line.is_folded is not None:
                paint_triangle(canvas, cell._replace(left=left + 2), line.is_folded)
            name_px = left = left + canvas.px(0.8) * (line.is_folded is not None or line.depth > 0)
            if line.swatch:
                size, y = canvas.px(0.6), round((row.top + row.bottom - canvas.px(0.6)) / 2)
                canvas.fill(Area(left + 3, y, left + 3 + size, y + size), line.swatch, 2)
                left += size + 2
        is_plain = column.is_number or not column.width_em
        _cell(
            canvas, cell._replace(left=left), column, words, line.colour if is_plain else theme.DIM
        )
    return name_px


class Buttons:
    """Laid out from the left. `area` is what is left of the row."""

    def __init__(self, canvas: Canvas, area: Area, found: dict[str, Pointer]) -> None:
        self._canvas, self.area, self._found = canvas, area, found
        self.hint = ""

    def add(
        self, name: str, face: str, hint: str = "", is_lit: bool = False, colour: int = theme.TEXT
    ) -> bool:
        """Returns whether it was clicked."""
        canvas = self._canvas
        button = self.area._replace(
            right=round(self.area.left + canvas.width(face) + canvas.px(0.9))
        )
        if button.right > self.area.right:
            return False
        self._found[name] = pointer = canvas.button(name, button, theme.ACCENT if is_lit else 0)
        canvas.centred(button, face, colour)
        self.area = self.area._replace(left=button.right + canvas.px(0.3))
        self.hint = hint if pointer.hovered else self.hint
        return pointer.clicked

    def say(self, words: str, colour: int = theme.DIM) -> None:
        self._canvas.label(
            self.area._replace(left=self.area.left + self._canvas.px(0.3)), words, colour
        )
