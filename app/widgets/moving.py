"""The parts of the picture that move ten times a second: the history's bars, figures and gauges.

Each has quads of its own in a draw list. A tick has C write over those, with no ImGui frame.
"""

import struct
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from framescope.core import extension
from framescope.dear_imgui.library import imgui
from framescope.layout.area import Area
from framescope.layout.trail import Trail
from framescope.widgets import quads
from framescope.widgets.canvas import Canvas

# Gives a figure's text, all in FIGURE_CHARACTERS, and its colour.
Reading: TypeAlias = Callable[[Trail], tuple[str, int]]
FIGURE_CHARACTERS = "0123456789.? FPSms"
SPARE_CHARACTERS = 2
SPARE_BARS, SPARE_SHARE = 400, 0.25  # for frames to come
_GLYPH, _ASCII = struct.Struct("=9f"), 128  # as in native/draw/moving.c


class MovingPart(NamedTuple):
    write: Callable[..., int]  # one of C's, which takes `fixed` and then what `read` gives
    fixed: object
    read: Callable[[Trail], tuple[Any, Any]]
    area: Area  # that it stays in
    first_vertex: int
    room: int  # in quads
    used: int
    white: tuple[float, float]  # in the atlas


class MovingParts:
    """Paints them from `trail`. They are all in one window, and those that can move are listed."""

    def __init__(self) -> None:
        self.trail: Trail
        self.parts: list[MovingPart] = []
        self.window = ""
        self._may_move = False
        self._glyphs, self._glyphs_are_for = b"", (0, 0.0)

    def begin(self, may_move: bool) -> None:
        """Begin a picture."""
        self.parts, self._may_move = [], may_move and bool(extension.native)

    def forget_atlas(self) -> None:
        self._glyphs = b""

    def figure(self, canvas: Canvas, line: Area, read: Reading, is_at_right: bool = False) -> float:
        """Paint a figure at one end of `line`, and return its width."""
        words, colour = read(self.trail)
        width = canvas.width(words)
        if not self._may_move:
            left = line.right - width if is_at_right else line.left
            canvas.text(left, line.top, line.height, words, colour)
            return width
        x, y = (
            line.right if is_at_right else line.left,
            round(line.top + (line.height - canvas.em) / 2),
        )
        style, most = (
            (self._glyph_table(canvas.em), x, y, is_at_right),
            width + SPARE_CHARACTERS * canvas.em,
        )
        area = line._replace(left=x - most) if is_at_right else line._replace(right=x + most)
        self._add(
            canvas, extension.native.write_figure, style, read, area, len(words) + SPARE_CHARACTERS
        )
        return width

    def gauge(
        self, canvas: Canvas, well: Area, share: Callable[[Trail], float], colour: int
    ) -> None:
        """Paint a bar over a `share` of `well`."""
        left, width = well.left, well.width

        def read(trail: Trail) -> tuple[float, int]:
            return left + max(1, round(width * min(1.0, share(trail)))), colour

        if self._may_move:
            self._add(
                canvas, extension.native.write_box, (left, well.top, well.bottom), read, well, 1
            )
        else:
            right, _ = read(self.trail)
            canvas.fill(well._replace(right=right), colour)

    def bars(self, canvas: Canvas, area: Area, plot: bytes) -> None:
        """Paint the history, as history.paint() packed `plot`. This needs C."""
        write = extension.native.write_history
        room = write((0, 0, 0, 0), 0, plot, *_frames(self.trail))
        if self._may_move:
            room += SPARE_BARS + round(SPARE_SHARE * room)
        self._add(canvas, write, plot, _frames, area, room)

    def _add(
        self,
        canvas: Canvas,
        write: Callable[..., int],
        fixed: object,
        read: Callable[[Trail], tuple[Any, Any]],
        area: Area,
        room: int,
    ) -> None:
        first, white = quads.add_empty(canvas.list, room), imgui.get_font_tex_uv_white_pixel()
        address = canvas.list.vtx_buffer.data_address() + first * imgui.VERTEX_SIZE
        used = write((address, room, white.x, white.y), 0, fixed, *read(self.trail))
        if self._may_move:
            self.parts.append(
                MovingPart(write, fixed, read, area, first, room, used, (white.x, white.y))
            )
            self.window = canvas.list._owner_name

    def _glyph_table(self, em: float) -> bytes:
        atlas = imgui.get_io().fonts
        while not self._glyphs or self._glyphs_are_for != (atlas.tex_data.unique_id, em):
            # Loading a glyph may move them all to a larger texture.
            self._glyphs_are_for = atlas.tex_data.unique_id, em
            font, table = imgui.get_font_baked(), bytearray(_ASCII * _GLYPH.size)
            for code in map(ord, FIGURE_CHARACTERS):
                glyph, scale = font.find_glyph(code), em / font.size
                place = (scale * side for side in (glyph.x0, glyph.y0, glyph.x1, glyph.y1))
                source = glyph.u0, glyph.v0, glyph.u1, glyph.v1
                _GLYPH.pack_into(
                    table, code * _GLYPH.size, *place, *source, scale * glyph.advance_x
                )
            self._glyphs = bytes(table)
        return self._glyphs


def _frames(trail: Trail) -> tuple[bytes, bytes]:
    return trail.summaries, trail.splits
