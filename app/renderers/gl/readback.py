"""Copies frames from the window of the current GL context."""

import ctypes
from contextlib import ExitStack

from framescope.core.gpu.gl.entry_points import Gl
from framescope.core.notices import UnsupportedError
from framescope.renderers.gl.backdrop import GlBackdrop
from framescope.renderers.gl.settings import PACK_BUFFER, READ_FRAMEBUFFER
from framescope.renderers.gl.state import GlState
from framescope.renderers.picture import Picture

_RGBA, _UNSIGNED_BYTE, _STREAM_READ, _MAP_READ_BIT = 0x1908, 0x1401, 0x88E1, 1


class GlFrameCopier:
    """The copy stays on the GPU until it is asked for, so taking it does not wait."""

    def __init__(self) -> None:
        self._gl = gl = Gl()
        if not gl.has((2, 1), es=(3, 0)):
            raise UnsupportedError(f"it needs OpenGL 2.1 or OpenGL ES 3.0, not {gl.version_text}")
        self._state = GlState(gl)
        self._buffer = self._state.calls.create("Buffers")
        self._size = (0, 0)
        # Unlike a window, a multisampled framebuffer object cannot be read until it is resolved.
        must_resolve = self._state.window_framebuffer() and self._state.is_multisampled()
        self._resolved = GlBackdrop() if must_resolve else None

    def is_usable(self) -> bool:
        return self._gl.is_current()

    def copy(self, pixel_size: tuple[int, int], /) -> None:
        state, (width, height) = self._state, pixel_size
        if resolved := self._resolved:
            resolved.keep(pixel_size, insists=True)
            if not resolved.framebuffer:
                return
        with ExitStack() as undo:
            state.impose(
                undo, state.window(READ_FRAMEBUFFER, resolved.framebuffer if resolved else 0)
            )
            state.impose(undo, state.settings.reading(self._buffer))
            if pixel_size != self._size:
                state.calls.BufferData(PACK_BUFFER.target, width * height * 4, None, _STREAM_READ)
                self._size = pixel_size
            state.calls.ReadPixels(0, 0, width, height, _RGBA, _UNSIGNED_BYTE, None)

    def fetch(self) -> Picture:
        state, (width, height) = self._state, self._size
        calls, target = state.calls, PACK_BUFFER.target
        pixels = ctypes.create_string_buffer(width * height * 4)
        with ExitStack() as undo:
            state.impose(undo, [PACK_BUFFER.to(self._buffer)])
            if not self._gl.is_es:
                calls.GetBufferSubData(target, 0, len(pixels), pixels)
            elif address := calls.MapBufferRange(target, 0, len(pixels), _MAP_READ_BIT):
                ctypes.memmove(pixels, address, len(pixels))
                calls.UnmapBuffer(target)
            else:
                raise UnsupportedError("the driver did not hand over the picture")
        calls.delete("Buffers", self._buffer)
        if self._resolved:
            self._resolved.close()
        return Picture(width, height, pixels.raw, bottom_up=True)
