"""Copies frames from the window of the current GL context."""

import ctypes
from contextlib import ExitStack
from ctypes import POINTER, c_int, c_ssize_t, c_uint, c_void_p

from framescope.core.gpu.gl.entry_points import Gl
from framescope.core.notices import UnsupportedError
from framescope.renderers.gl.state import PACK_BUFFER, PACKING, READ_FRAMEBUFFER, GlState
from framescope.renderers.picture import Picture

_RGBA, _UNSIGNED_BYTE, _STREAM_READ = 0x1908, 0x1401, 0x88E1


class GlFrameCopier:
    """The copy stays on the GPU until it is asked for, so taking it does not wait."""

    def __init__(self) -> None:
        self._gl = gl = Gl()
        if not gl.has((2, 1)):
            raise UnsupportedError(f"it needs desktop OpenGL 2.1, not {gl.version_text}")
        self._state = GlState(gl)
        self._allocate = gl.function("glBufferData", None, c_uint, c_ssize_t, c_void_p, c_uint)
        self._read = gl.function("glReadPixels", None, *[c_int] * 4, c_uint, c_uint, c_void_p)
        self._buffer = c_uint()
        gl.function("glGenBuffers", None, c_int, POINTER(c_uint))(1, self._buffer)
        self._size = (0, 0)

    def is_usable(self) -> bool:
        return self._gl.is_current()

    def copy(self, pixel_size: tuple[int, int]) -> None:
        width, height = pixel_size
        with ExitStack() as undo:
            self._state.window_framebuffer(undo, READ_FRAMEBUFFER)
            self._state.pixel_transfer(undo, PACK_BUFFER, self._buffer.value, PACKING)
            if pixel_size != self._size:
                self._allocate(PACK_BUFFER[0], width * height * 4, None, _STREAM_READ)
                self._size = pixel_size
            self._read(0, 0, width, height, _RGBA, _UNSIGNED_BYTE, None)

    def fetch(self) -> Picture:
        gl, (width, height) = self._gl, self._size
        pixels = ctypes.create_string_buffer(width * height * 4)
        with ExitStack() as undo:
            self._state.pixel_transfer(undo, PACK_BUFFER, self._buffer.value, {})
            fetch = gl.function("glGetBufferSubData", None, c_uint, c_ssize_t, c_ssize_t, c_void_p)
            fetch(PACK_BUFFER[0], 0, len(pixels), pixels)
        gl.function("glDeleteBuffers", None, c_int, POINTER(c_uint))(1, self._buffer)
        return Picture(width, height, pixels.raw, bottom_up=True)
