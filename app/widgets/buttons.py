"""A row of buttons, check boxes and words."""

from framescope.dear_imgui.library import imgui
from framescope.layout.area import Area
from framescope.layout.tooltips import Details
from framescope.widgets import theme
from framescope.widgets.canvas import Canvas, Pointer


class Buttons:
    """A row that fills from one end. `area` is what is left, and what does not fit is left out."""

    def __init__(self, canvas: Canvas, area: Area, found: dict[str, Pointer]) -> None:
        self._canvas, self.area, self._found = canvas, area, found
        self.tooltip: Details | None = None  # the hint of the button under the pointer
        self.from_right = False

    def _take(self, width: float) -> Area | None:
        area, width, gap = self.area, round(width), self._canvas.px(0.3)
        if width > area.width:
            return None
        if self.from_right:
            self.area = area._replace(right=area.right - width - gap)
            return area._replace(left=area.right - width)
        self.area = area._replace(left=area.left + width + gap)
        return area._replace(right=area.left + width)

    def _note(self, name: str, pointer: Pointer, hint: str) -> bool:
        self._found[name] = pointer
        if pointer.hovered and hint:
            self.tooltip = Details(hint)
        return pointer.clicked

    def add(
        self, name: str, face: str, hint: str = "", is_lit: bool = False, colour: int = theme.TEXT
    ) -> bool:
        """Add a button, and return whether it was clicked."""
        canvas = self._canvas
        if not (button := self._take(canvas.width(face) + canvas.px(0.9))):
            return False
        pointer = canvas.button(name, button, theme.ACCENT if is_lit else 0)
        canvas.centred(button, face, colour)
        return self._note(name, pointer, hint)

    def check(self, name: str, face: str, hint: str, is_on: bool) -> bool:
        """Add a check box, and return whether it was clicked."""
        canvas = self._canvas
        if not (area := self._take(canvas.width(face) + canvas.px(2))):
            return False
        pointer, size = canvas.pointer(name, area), canvas.px(0.9)
        x, y = area.left + canvas.px(0.3), round((area.top + area.bottom - size) / 2)
        colour = (
            theme.ACCENT if is_on else theme.faded(theme.TEXT, 0.3 if pointer.hovered else 0.18)
        )
        canvas.fill(Area(x, y, x + size, y + size), colour, 0.2 * canvas.em)
        if is_on:
            tick = imgui.ImVec2(x + 0.15 * size, y + 0.15 * size)
            imgui.internal.render_check_mark(canvas.list, tick, theme.POPUP, 0.7 * size)
        canvas.text(x + canvas.px(1.3), area.top, area.height, face, theme.TEXT)
        return self._note(name, pointer, hint)

    def heading(self, words: str, width_em: float) -> None:
        if area := self._take(self._canvas.px(width_em)):
            self._canvas.label(
                area._replace(left=area.left + self._canvas.px(0.3)), words, theme.DIM
            )

    def say(self, words: str, colour: int = theme.DIM) -> bool:
        """Put `words` in the rest of the row, and return whether they were cut short."""
        area = self.area._replace(left=self.area.left + self._canvas.px(0.3))
        self._canvas.label(area, words, colour)
        return self._canvas.width(words) > area.width
