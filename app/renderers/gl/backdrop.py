"""Keeps the picture of the current GL context's window: a swap leaves the back buffer undefined."""

from contextlib import ExitStack
from ctypes import POINTER, c_int, c_uint
from functools import partial

from framescope.core.gpu.gl.entry_points import Gl
from framescope.renderers.gl.indexed import SCISSOR_TEST
from framescope.renderers.gl.state import DRAW_FRAMEBUFFER, READ_FRAMEBUFFER, GlState

_RENDERBUFFER, _RENDERBUFFER_BINDING, _COLOR_ATTACHMENT0 = 0x8D41, 0x8CA7, 0x8CE0
_RGBA8, _COLOR_BUFFER_BIT, _NEAREST = 0x8058, 0x4000, 0x2600
_SAMPLE_BUFFERS = 0x80A8


class GlBackdrop:
    def __init__(self) -> None:
        self._gl = Gl()
        self._state = GlState(self._gl)
        self._framebuffer, self._renderbuffer = c_uint(), c_uint()
        self._size = (0, 0)

    def _objects(self, verb: str) -> None:
        for kind, name in (("Frame", self._framebuffer), ("Render", self._renderbuffer)):
            self._gl.function(f"gl{verb}{kind}buffers", None, c_int, POINTER(c_uint))(1, name)

    def keep(self, pixel_size: tuple[int, int], /) -> None:
        gl = self._gl
        if not gl.is_current() or not gl.has((3, 0), "GL_ARB_framebuffer_object"):
            return
        with ExitStack() as undo:
            self._state.window_framebuffer(undo, DRAW_FRAMEBUFFER)
            # Before 4.4, a multisampled blit is an error unless the formats match exactly.
            if gl.integer(_SAMPLE_BUFFERS) and gl.version < (4, 4):
                return
        if not self._framebuffer:
            self._objects("Gen")
        with ExitStack() as undo:
            self._bind(undo, READ_FRAMEBUFFER, DRAW_FRAMEBUFFER)
            if pixel_size != self._size:
                self._allocate(undo, pixel_size)
            self._blit()

    def _allocate(self, undo: ExitStack, size: tuple[int, int]) -> None:
        function, name = self._gl.function, self._renderbuffer.value
        bind = partial(function("glBindRenderbuffer", None, c_uint, c_uint), _RENDERBUFFER)
        self._state.set(undo, _RENDERBUFFER_BINDING, bind, name)
        store = function("glRenderbufferStorage", None, c_uint, c_uint, c_int, c_int)
        store(_RENDERBUFFER, _RGBA8, *size)
        attach = function("glFramebufferRenderbuffer", None, *[c_uint] * 4)
        attach(DRAW_FRAMEBUFFER[0], _COLOR_ATTACHMENT0, _RENDERBUFFER, name)
        self._size = size

    def _bind(self, undo: ExitStack, window: tuple[int, int], ours: tuple[int, int]) -> None:
        self._state.window_framebuffer(undo, window)
        self._state.framebuffer(undo, ours, self._framebuffer.value)
        self._state.plain_drawing(undo, SCISSOR_TEST)

    def _blit(self) -> None:
        blit = self._gl.function("glBlitFramebuffer", None, *[c_int] * 8, c_uint, c_uint)
        blit(*(0, 0, *self._size) * 2, _COLOR_BUFFER_BIT, _NEAREST)

    def restore(self) -> bool:
        if not (self._framebuffer and self._gl.is_current()):
            return False
        with ExitStack() as undo:
            self._bind(undo, DRAW_FRAMEBUFFER, READ_FRAMEBUFFER)
            self._blit()
        return True

    def close(self) -> None:
        if self._framebuffer and self._gl.is_current():
            self._objects("Delete")
