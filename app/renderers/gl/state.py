"""Sets aside the GL state that would spoil our drawing or reading, and puts it back.

ImGui's own renderer saves the common state. This is the rest. A wrong enum would leave an error
for the game to trip over, so each is gated on the context's version and extensions.
"""

from collections.abc import Callable
from contextlib import ExitStack
from ctypes import c_int, c_ubyte, c_uint
from functools import partial

from framescope.core.gpu.gl.entry_points import Gl
from framescope.renderers.gl.indexed import BLEND_EQUATIONS, COLOR_WRITEMASK, IndexedState

_FRAMEBUFFER_SRGB, _RASTERIZER_DISCARD, _COLOR_LOGIC_OP = 0x8DB9, 0x8C89, 0x0BF2
_ALPHA_TEST, _POLYGON_STIPPLE, _POLYGON_SMOOTH = 0x0BC0, 0x0B42, 0x0B41
_ALPHA_TO_COVERAGE, _ALPHA_TO_ONE, _SAMPLE_COVERAGE = 0x809E, 0x809F, 0x80A0
_CLIP_DISTANCE0, _MAX_CLIP_DISTANCES = 0x3000, 0x0D32
LOWER_LEFT, FUNC_ADD, _FIRST_ADVANCED_EQUATION = 0x8CA1, 0x8006, 0x9294
CLIP_CONTROL = _CLIP_ORIGIN, _CLIP_DEPTH_MODE = 0x935C, 0x935D

# Each is a target and the name of its binding.
DRAW_FRAMEBUFFER, READ_FRAMEBUFFER = (0x8CA9, 0x8CA6), (0x8CA8, 0x8CAA)
_FRAMEBUFFER_EXT = (0x8D40, 0x8CA6)
PACK_BUFFER, UNPACK_BUFFER = (0x88EB, 0x88ED), (0x88EC, 0x88EF)

# Swap bytes, row length, skip rows, skip pixels and alignment, with their defaults.
PACKING = {0x0D00: 0, 0x0D02: 0, 0x0D03: 0, 0x0D04: 0, 0x0D05: 4}
UNPACKING = {0x0CF0: 0, 0x0CF2: 0, 0x0CF3: 0, 0x0CF4: 0, 0x0CF5: 4}


class GlState:
    """Each method changes something, and leaves the way back in `undo`."""

    def __init__(self, gl: Gl) -> None:
        self._gl = gl
        self._enable = gl.function("glEnable", None, c_uint)
        self._disable = gl.function("glDisable", None, c_uint)
        self._pixel_store = gl.function("glPixelStorei", None, c_uint, c_int)
        self._color_mask = gl.function("glColorMask", None, *[c_ubyte] * 4)
        self._blend_equation = gl.function("glBlendEquation", None, c_uint)
        self.indexed = IndexedState(gl)

        self._bind_framebuffer: Callable[[int, int], None] | None = None
        self._splits_framebuffers = gl.has((3, 0), "GL_ARB_framebuffer_object")
        if self._splits_framebuffers:
            self._bind_framebuffer = gl.function("glBindFramebuffer", None, c_uint, c_uint)
        elif "GL_EXT_framebuffer_object" in gl.extensions:
            self._bind_framebuffer = gl.function("glBindFramebufferEXT", None, c_uint, c_uint)
        self._clip_control: Callable[[int, int], None] | None = None
        self.has_clip_control = gl.has((4, 5), "GL_ARB_clip_control")
        if self.has_clip_control:
            self._clip_control = gl.function("glClipControl", None, c_uint, c_uint)

        self.switches = [_COLOR_LOGIC_OP, _POLYGON_SMOOTH]  # all must be off
        self.switches += [_ALPHA_TO_COVERAGE, _ALPHA_TO_ONE, _SAMPLE_COVERAGE]
        self.switches += range(_CLIP_DISTANCE0, _CLIP_DISTANCE0 + gl.integer(_MAX_CLIP_DISTANCES))
        if gl.has((3, 0), "GL_ARB_framebuffer_sRGB", "GL_EXT_framebuffer_sRGB"):
            self.switches.append(_FRAMEBUFFER_SRGB)
        if gl.has((3, 0), "GL_EXT_transform_feedback"):
            self.switches.append(_RASTERIZER_DISCARD)
        if gl.has_fixed_function:
            self.switches += [_ALPHA_TEST, _POLYGON_STIPPLE]

    def plain_drawing(self, undo: ExitStack, *more_switches: int) -> None:
        gl = self._gl
        self.indexed.keep(undo)
        # ImGui would put one of KHR_blend_equation_advanced back with a call that refuses it.
        if gl.integer(BLEND_EQUATIONS[0]) >= _FIRST_ADVANCED_EQUATION:
            self.set(undo, BLEND_EQUATIONS[0], self._blend_equation, FUNC_ADD)
        for switch in filter(gl.is_enabled, (*self.switches, *more_switches)):
            self._disable(switch)
            undo.callback(self._enable, switch)
        if not all(mask := gl.integers(COLOR_WRITEMASK)):
            self._color_mask(1, 1, 1, 1)
            undo.callback(self._color_mask, *mask)
        if self._clip_control and (origin := gl.integer(_CLIP_ORIGIN)) != LOWER_LEFT:
            depth_mode = gl.integer(_CLIP_DEPTH_MODE)
            self._clip_control(LOWER_LEFT, depth_mode)
            undo.callback(self._clip_control, origin, depth_mode)

    def window_framebuffer(self, undo: ExitStack, which: tuple[int, int]) -> None:
        self.framebuffer(undo, which, 0)

    def framebuffer(self, undo: ExitStack, which: tuple[int, int], name: int) -> None:
        if self._bind_framebuffer:
            target, binding = which if self._splits_framebuffers else _FRAMEBUFFER_EXT
            self.set(undo, binding, partial(self._bind_framebuffer, target), name)

    def pixel_transfer(
        self, undo: ExitStack, which: tuple[int, int], buffer: int, defaults: dict[int, int]
    ) -> None:
        target, binding = which
        self.set(undo, binding, partial(self._gl.bind_buffer, target), buffer)
        for name, default in defaults.items():
            # Put back even if it was the default: ImGui changes some of these itself.
            undo.callback(self._pixel_store, name, self._gl.integer(name))
            self._pixel_store(name, default)

    def set(self, undo: ExitStack, name: int, setter: Callable[[int], None], value: int) -> None:
        if (before := self._gl.integer(name)) != value:
            setter(value)
            undo.callback(setter, before)
