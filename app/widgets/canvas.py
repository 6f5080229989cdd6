"""Painting on the current ImGui window. Text goes straight to the draw list, where `##` and `%`
mean nothing."""

from typing import NamedTuple

from framescope.core.analysis.frames.frame_table import Floats
from framescope.dear_imgui.library import imgui
from framescope.layout.area import Area
from framescope.widgets import quads, theme
from framescope.widgets.quads import Colours

LINE_EM = 1.1  # in a paragraph
_MAX_CACHED_WIDTHS = 8192


class Pointer(NamedTuple):
    """What the pointer is doing to one region."""

    area: Area
    x: float
    y: float
    hovered: bool
    pressed: bool  # in this frame
    held: bool
    dragging: bool
    clicked: bool  # released without a drag
    double_clicked: bool
    right_clicked: bool = False


class Lettering:
    """Measures text, and notices glyphs that the font lacks."""

    def __init__(self) -> None:
        self.lacks_glyphs = False
        self._widths: dict[tuple[str, float], float] = {}

    def width(self, text: str, em: float) -> float:
        width = self._widths.get((text, em))
        if width is None:
            font = imgui.get_font()
            if not text.isascii() and not all(
                font.is_glyph_in_font(ord(c)) for c in text if c < "\uffff"
            ):
                self.lacks_glyphs = True
                return imgui.calc_text_size(text).x  # uncached: it changes with a fallback font
            if len(self._widths) >= _MAX_CACHED_WIDTHS:
                self._widths.clear()
            width = self._widths[text, em] = imgui.calc_text_size(text).x
        return width


class Canvas:
    def __init__(self, lettering: Lettering, painting: bool = True) -> None:
        """A canvas that is not `painting` only measures, and needs no window."""
        self.em = imgui.get_font_size()
        if painting:
            self.list = imgui.get_window_draw_list()
        self.lettering = lettering

    def px(self, ems: float) -> int:
        return round(ems * self.em)

    def width(self, text: str) -> float:
        return self.lettering.width(text, self.em)

    def fitted(self, text: str, width: float) -> str:
        """Return `text`, cut short with an ellipsis if need be."""
        full = self.width(text)
        if full <= width:
            return text
        length = int(len(text) * width / full)
        while length > 1 and self.width(text[:length] + "…") > width:
            length -= 1 + length // 16
        return text[:length] + "…" if length > 1 else ""

    def text(self, x: float, top: float, height: float, text: str, colour: int) -> float:
        """Paint `text`, centred in `height`, and return where it ends."""
        self.list.add_text((round(x), round(top + (height - self.em) / 2)), colour, text)
        return x + self.lettering.width(text, self.em)

    def label(self, area: Area, text: str, colour: int) -> None:
        self.text(area.left, area.top, area.height, self.fitted(text, area.width), colour)

    def paragraph(self, area: Area, text: str, colour: int) -> float:
        """Paint `text` from the top of `area`, wrapped, and return where its last line ends."""
        lines, line_px = self._wrapped(text, area.width), self.px(LINE_EM)
        for index, line in enumerate(lines):
            self.label(
                area._replace(bottom=area.top + line_px).lowered(index * line_px), line, colour
            )
        return area.top + len(lines) * line_px

    def paragraph_height(self, text: str, width: float) -> int:
        return len(self._wrapped(text, width)) * self.px(LINE_EM)

    def _wrapped(self, text: str, width: float) -> list[str]:
        """Return `text` broken at spaces. ImGui would also break a file's name at its dot."""
        lines, x = [""], 0.0
        for word in text.split(" "):
            if x and x + self.width(word) > width:
                lines, x = [*lines, ""], 0
            lines[-1] += f" {word}" if x else word
            x += self.width(f"{word} ")
        return lines

    def swatch(self, area: Area, colour: int) -> float:
        """Paint a small square of `colour` at the left of `area`, and return where it ends."""
        size = self.px(0.6)
        left, top = round(area.left), round((area.top + area.bottom - size) / 2)
        self.fill(Area(left, top, left + size, top + size), colour, 0.15 * self.em)
        return left + size

    def fill(self, area: Area, colour: int, rounding: float = 0.0) -> None:
        if rounding and not imgui.get_style().frame_rounding:
            rounding = 0.0
        left, top, right, bottom = area
        self.list.add_rect_filled((left, top), (right, bottom), colour, rounding)

    def outline(self, area: Area, colour: int) -> None:
        left, top, right, bottom = area
        self.list.add_rect((left, top), (right, bottom), colour, thickness=max(1, self.px(0.09)))

    def boxes(
        self,
        left: Floats,
        top: Floats | float,
        right: Floats,
        bottom: Floats | float,
        colour: Colours | int,
    ) -> None:
        quads.add(self.list, (left, top, right, bottom, colour))

    def pointer(self, name: str, area: Area) -> Pointer:
        """Make `area` take the pointer, and return what the pointer does there."""
        imgui.set_cursor_screen_pos(area.top_left)
        released = imgui.invisible_button(name, (max(1, area.width), max(1, area.height)))
        position, hovered = imgui.get_mouse_pos(), imgui.is_item_hovered()
        x, y = position.x, position.y
        if not (hovered or released or imgui.is_item_active()):
            return Pointer(area, x, y, False, False, False, False, False, False)
        moved = imgui.get_mouse_drag_delta(0, 3)
        return Pointer(
            area,
            x,
            y,
            hovered,
            imgui.is_item_activated(),
            imgui.is_item_active(),
            imgui.is_item_active() and imgui.is_mouse_dragging(0, 3) and imgui.is_mouse_pos_valid(),
            released and not (moved.x or moved.y),
            hovered and imgui.is_mouse_double_clicked(0),
            hovered and imgui.is_mouse_clicked(1),
        )

    def button(self, name: str, area: Area, lit: int = 0) -> Pointer:
        """Paint the face of a button, for the caller to letter. `lit` is a colour, or 0."""
        pointer = self.pointer(name, area)
        alpha = 0.2 if pointer.held else 0.14 if pointer.hovered else 0.07
        self.fill(
            area, theme.faded(lit or theme.TEXT, alpha + 0.14 if lit else alpha), 0.3 * self.em
        )
        return pointer

    def centred(self, area: Area, text: str, colour: int) -> None:
        self.text(
            (area.left + area.right - self.width(text)) / 2, area.top, area.height, text, colour
        )
