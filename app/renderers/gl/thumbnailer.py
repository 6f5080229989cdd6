"""Takes thumbnails of the current GL context's window, and never waits for the GPU.

A blit shrinks the frame, which is then read into a pixel buffer. That is mapped only once a fence
says that the GPU has filled it.
"""

from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from ctypes import c_int, c_ssize_t, c_uint, c_uint64, c_void_p
from typing import NamedTuple

from framescope.core.extension import native
from framescope.core.gpu.gl import noted_state
from framescope.core.gpu.gl.entry_points import Gl
from framescope.core.model.thumbnails import MAX_PIXELS, Thumbnail
from framescope.renderers.gl import prepared_state
from framescope.renderers.gl.settings import (
    DRAW_FRAMEBUFFER,
    PACK_BUFFER,
    READ_FRAMEBUFFER,
    TEXTURE,
    UNPACK_BUFFER,
)
from framescope.renderers.gl.state import GlState

BUFFERS = 3  # a GPU that is further behind than this goes without a thumbnail
_COLOR_ATTACHMENT0, _COLOR_BUFFER_BIT, _LINEAR, _SAMPLE_BUFFERS = 0x8CE0, 0x4000, 0x2601, 0x80A8
_RGBA8, _RGBA, _UNSIGNED_BYTE, _STREAM_READ, _MAP_READ_BIT = 0x8058, 0x1908, 0x1401, 0x88E1, 1
_COMMANDS_COMPLETE, _SIGNALLED = 0x9117, (0x911A, 0x911C)
_SOFTWARE = ("llvmpipe", "softpipe", "Software")


class _Target(NamedTuple):
    texture: int
    framebuffer: int


class _Exposure(NamedTuple):
    thumbnail: Thumbnail
    buffer: int
    fence: int


def is_possible(gl: Gl) -> bool:
    return gl.has((3, 0)) and gl.has((3, 2), "GL_ARB_sync")


class GlThumbnailer:
    least_period = 10  # the driver's calls take about twice as long as shrinking a surface

    def __init__(self, gl: Gl, presenting: Callable[[], AbstractContextManager[object]]) -> None:
        """`presenting` gives a scope for a wait that the present would have had otherwise."""
        self._gl, self._presenting = gl, presenting
        self._state = state = GlState(gl)
        self._calls = calls = state.calls
        self._fence = gl.function("glFenceSync", c_void_p, c_uint, c_uint)
        self._ask_fence = gl.function("glClientWaitSync", c_uint, c_void_p, c_uint, c_uint64)
        self._delete_fence = gl.function("glDeleteSync", None, c_void_p)
        self._map = gl.function("glMapBufferRange", c_void_p, c_int, c_ssize_t, c_ssize_t, c_int)
        self._is_software = any(name in gl.renderer for name in _SOFTWARE)

        self._small, self._resolved = (
            _Target(calls.create("Textures"), calls.create("Framebuffers")) for _ in range(2)
        )
        self._buffers = [calls.create("Buffers") for _ in range(BUFFERS)]
        self._free = self._buffers[:]
        self._exposures: deque[_Exposure] = deque()
        self._window_size = (0, 0)
        self._ours = prepared_state.prepare(
            state,
            [
                *state.window(READ_FRAMEBUFFER),
                DRAW_FRAMEBUFFER.to(self._small.framebuffer),
                TEXTURE.to(self._resolved.texture),
                *state.settings.reading(self._buffers[0]),
            ],
        )
        with ExitStack() as undo:
            state.impose(undo, [DRAW_FRAMEBUFFER.to(0)])
            self._is_multisampled = bool(gl.integer(_SAMPLE_BUFFERS))

    def is_usable(self) -> bool:
        return self._gl.is_current()

    def expose(self, thumbnail: Thumbnail, window_size: tuple[int, int], /) -> None:
        if noted_state.conditional_renders.get(self._gl.context):  # it would skip the blit
            return
        if self._is_software:  # a blit waits for all the frame's drawing, which is not our time
            with self._presenting():
                self._calls.Finish()
        self._in_our_state(lambda: self._copy(thumbnail, window_size))

    def develop(self) -> None:
        if self._exposures:
            self._in_our_state(lambda: None)

    def _in_our_state(self, action: Callable[[], None]) -> None:
        def act() -> None:
            try:
                self._collect()
                action()
            finally:  # C puts back only what it had to change itself
                self._calls.BindFramebuffer(READ_FRAMEBUFFER.target, 0)
                self._calls.BindBuffer(PACK_BUFFER.target, self._buffers[0])

        self._ours.call(act)

    def _collect(self) -> None:
        calls, exposures = self._calls, self._exposures
        while exposures and self._ask_fence(exposures[0].fence, 0, 0) in _SIGNALLED:
            thumbnail, buffer, fence = exposures.popleft()
            self._delete_fence(fence)
            self._free.append(buffer)
            calls.BindBuffer(PACK_BUFFER.target, buffer)
            size, pitch = (thumbnail.width, thumbnail.height), 4 * thumbnail.width
            if address := self._map(PACK_BUFFER.target, 0, pitch * thumbnail.height, _MAP_READ_BIT):
                top_row = address + pitch * (thumbnail.height - 1)
                thumbnail.pixels = native.shrink_pixels((top_row, -pitch), size, 0, size)
                calls.UnmapBuffer(PACK_BUFFER.target)

    def _copy(self, thumbnail: Thumbnail, window_size: tuple[int, int]) -> None:
        if not self._free:
            return
        calls, size = self._calls, (thumbnail.width, thumbnail.height)
        if window_size != self._window_size:
            self._allocate(window_size, size)
        if self._is_multisampled:
            # Such a blit cannot shrink, and before 4.4 is an error unless the formats match.
            calls.CopyTexSubImage2D(TEXTURE.target, 0, 0, 0, 0, 0, *window_size)
            calls.BindFramebuffer(READ_FRAMEBUFFER.target, self._resolved.framebuffer)
        calls.BlitFramebuffer(0, 0, *window_size, 0, 0, *size, _COLOR_BUFFER_BIT, _LINEAR)
        calls.BindFramebuffer(READ_FRAMEBUFFER.target, self._small.framebuffer)
        calls.BindBuffer(PACK_BUFFER.target, buffer := self._free.pop())
        calls.ReadPixels(0, 0, *size, _RGBA, _UNSIGNED_BYTE, None)
        self._exposures.append(_Exposure(thumbnail, buffer, self._fence(_COMMANDS_COMPLETE, 0)))

    def _allocate(self, window_size: tuple[int, int], size: tuple[int, int]) -> None:
        state, calls = self._state, self._calls
        if self._window_size == (0, 0):
            for buffer in self._buffers:
                calls.BindBuffer(PACK_BUFFER.target, buffer)
                calls.BufferData(PACK_BUFFER.target, 4 * MAX_PIXELS, None, _STREAM_READ)
        self._window_size, sizes = window_size, {self._small: size}
        if self._is_multisampled:
            sizes[self._resolved] = window_size
        for (texture, framebuffer), own_size in sizes.items():
            with ExitStack() as undo:
                bindings = TEXTURE.to(texture), DRAW_FRAMEBUFFER.to(framebuffer)
                state.impose(undo, [*bindings, UNPACK_BUFFER.to(0)])
                layout = _RGBA8, *own_size, 0, _RGBA, _UNSIGNED_BYTE
                calls.TexImage2D(TEXTURE.target, 0, *layout, None)
                calls.FramebufferTexture2D(
                    DRAW_FRAMEBUFFER.target, _COLOR_ATTACHMENT0, TEXTURE.target, texture, 0
                )

    def close(self) -> None:
        if not self.is_usable():
            return
        self.develop()
        for exposure in self._exposures:
            self._delete_fence(exposure.fence)
        for buffer in self._buffers:
            self._calls.delete("Buffers", buffer)
        for texture, framebuffer in (self._small, self._resolved):
            self._calls.delete("Framebuffers", framebuffer)
            self._calls.delete("Textures", texture)
