"""A row of buttons, check boxes and words."""

from framescope.dear_imgui.library import imgui
from framescope.layout.area import Area
from framescope.layout.tooltips import Details
from framescope.widgets import cog, theme
from framescope.widgets.canvas import Canvas, Pointer


class Buttons:
    """A row that fills from one end. `area` is what is left, and what does not fit is left out."""

    def __init__(self, canvas: Canvas, area: Area, found: dict[str, Pointer]) -> None:
        self._canvas, self.area, self._found = canvas, area, found
        self.tooltip: Details | None = None  # the hint of the button under the pointer
        self.from_right = False
        self._width = area.width

    def take(self, width: float) -> Area | None:
        """Return room for the next thing in the row, or None if there is none."""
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
        self,
        name: str,
        face: str,
        hint: str = "",
        is_lit: bool = False,
        colour: int = theme.TEXT,
        key: str = "",
        as_wide_as: str = "",
    ) -> bool:
        """Add a button that shows its `key`, and return whether it was clicked.

        One whose face changes should be `as_wide_as` the longest.
        """
        canvas, key = self._canvas, key.upper()
        key_px = canvas.width(key) + canvas.px(0.35) if key else 0
        if not (button := self.take(key_px + canvas.width(as_wide_as or face) + canvas.px(0.9))):
            return False
        pointer = canvas.button(name, button, theme.ACCENT if is_lit else 0)
        x = (button.left + button.right - key_px - canvas.width(face)) / 2
        if key:
            canvas.text(x, button.top, button.height, key, theme.ACCENT)
        canvas.text(x + key_px, button.top, button.height, face, colour)
        return self._note(name, pointer, hint)

    def tab(
        self,
        name: str,
        face: str,
        hint: str,
        is_open: bool,
        badge: int | None,
        is_urgent: bool = False,
    ) -> bool:
        """Add a tab, and return whether it was clicked. Its width ignores the count in `badge`."""
        canvas = self._canvas
        pad = canvas.px(0.5 if self._width > 30 * canvas.em else 0.2)
        badge_px = 0 if badge is None else canvas.px(1.3)
        if not (area := self.take(canvas.width(face) + badge_px + 2 * pad)):
            return False
        pointer = canvas.pointer(name, area)
        if is_open or pointer.hovered:
            canvas.fill(area, theme.faded(theme.TEXT, 0.1 if is_open else 0.06), 0.3 * canvas.em)
        if is_open:
            canvas.fill(area._replace(top=area.bottom - canvas.px(0.15)), theme.ACCENT)
        colour = theme.TEXT if is_open or pointer.hovered else theme.CODE
        x = canvas.text(area.left + pad, area.top, area.height, face, colour) + canvas.px(0.3)
        if badge:
            count = str(badge) if badge < 100 else "99+"
            canvas.text(x, area.top, area.height, count, theme.BAD if is_urgent else theme.FAINT)
        return self._note(name, pointer, hint)

    def gear(self, name: str, hint: str, is_lit: bool, colour: int) -> bool:
        """Add a button with a cog on it, and return whether it was clicked."""
        canvas = self._canvas
        if not (area := self.take(canvas.px(1.7))):
            return False
        pointer = canvas.button(name, area, theme.ACCENT if is_lit else 0)
        cog.paint(canvas, area, colour)
        return self._note(name, pointer, hint)

    def chip(self, name: str, face: str, colour: int) -> Pointer | None:
        """Add an entry of a legend, and return what the pointer does to it, if it fits."""
        canvas = self._canvas
        if not (area := self.take(canvas.width(face) + canvas.px(1.6))):
            return None
        pointer = self._found[name] = canvas.pointer(name, area)
        if pointer.hovered:
            canvas.fill(area, theme.faded(theme.TEXT, 0.1), 0.3 * canvas.em)
        x = canvas.swatch(area._replace(left=area.left + canvas.px(0.35)), colour) + canvas.px(0.3)
        canvas.text(x, area.top, area.height, face, theme.CODE)
        return pointer

    def check(self, name: str, face: str, hint: str, is_on: bool) -> bool:
        """Add a check box, and return whether it was clicked."""
        canvas = self._canvas
        if not (area := self.take(canvas.width(face) + canvas.px(2))):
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
        if area := self.take(self._canvas.px(width_em)):
            self._canvas.label(
                area._replace(left=area.left + self._canvas.px(0.3)), words, theme.DIM
            )

    def say(self, words: str, colour: int = theme.DIM, at_right: bool = False) -> bool:
        """Put `words` in the rest of the row, and return whether they were cut short."""
        area = self.area._replace(left=self.area.left + self._canvas.px(0.3))
        spare = area.width - self._canvas.width(words)
        if at_right:
            area = area._replace(left=area.left + max(0, spare - self._canvas.px(0.3)))
        self._canvas.label(area, words, colour)
        return spare < 0
