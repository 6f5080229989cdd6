"""Takes thumbnails of the current GL context's window, and never waits for the GPU.

A blit shrinks the frame, which is then read into a pixel buffer. That is mapped only once a fence
says that the GPU has filled it. native/draw/gl_exposures.c does both.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from ctypes import c_int
from functools import partial
from typing import NamedTuple

from framescope.core.extension import native
from framescope.core.gpu.gl import noted_state
from framescope.core.gpu.gl.entry_points import NEVER, Gl
from framescope.core.model.thumbnails import GL_PERIOD, MAX_PIXELS, Thumbnail
from framescope.renderers.gl import prepared_state
from framescope.renderers.gl.settings import (
    BACK,
    DRAW_FRAMEBUFFER,
    PACK_BUFFER,
    READ_FRAMEBUFFER,
    TEXTURE,
    UNPACK_BUFFER,
)
from framescope.renderers.gl.state import GlState

BUFFERS = 3  # a GPU that is further behind than this goes without a thumbnail
_COLOR_ATTACHMENT0 = 0x8CE0
_RGB8, _RGB, _COLOR_ENCODING, _SRGB = 0x8051, 0x1907, 0x8210, 0x8C40
_RGBA8, _RGBA, _UNSIGNED_BYTE, _STREAM_READ = 0x8058, 0x1908, 0x1401, 0x88E1
_CALLS = (  # in the order of gl_exposures.c
    *("BindFramebuffer", "BindBuffer", "BlitFramebuffer", "CopyTexSubImage2D", "ReadPixels"),
    *("FenceSync", "ClientWaitSync", "DeleteSync", "MapBufferRange", "UnmapBuffer"),
)
_SOFTWARE = ("llvmpipe", "softpipe", "Software")


class _Target(NamedTuple):
    texture: int
    framebuffer: int


class _Aim(NamedTuple):
    """The framebuffers and the sizes of a copy."""

    window: int
    small: int
    resolved: int  # 0 unless the window is multisampled
    window_size: tuple[int, int]
    size: tuple[int, int]


def is_possible(gl: Gl) -> bool:
    if gl.has(NEVER, es=(3, 0)):
        state = GlState(gl)
        return not (state.is_multisampled() and (state.window_framebuffer() or _is_srgb(state)))
    if not gl.has((4, 4)) and noted_state.window_framebuffers.get(gl.context):
        return gl.has((3, 2)) and not GlState(gl).is_multisampled()  # only a blit could copy it
    return gl.has((3, 0)) and gl.has((3, 2), "GL_ARB_sync")


def _is_srgb(state: GlState) -> bool:
    """OpenGL ES copies such a window only to an sRGB texture, from which it may not blit."""
    with ExitStack() as undo:
        state.impose(undo, [READ_FRAMEBUFFER.to(0)])
        state.calls.GetFramebufferAttachmentParameteriv(
            READ_FRAMEBUFFER.target, BACK, _COLOR_ENCODING, encoding := (c_int * 1)()
        )
    return bool(encoding[0] == _SRGB)


class GlThumbnailer:
    usual_period = GL_PERIOD  # the driver's calls take far longer than shrinking a surface

    def __init__(self, gl: Gl, presenting: Callable[[], AbstractContextManager[object]]) -> None:
        """`presenting` gives a scope for a wait that the present would have had otherwise."""
        self._gl, self._presenting = gl, presenting
        self._state = state = GlState(gl)
        self._calls = calls = state.calls
        self._is_software = any(name in gl.renderer for name in _SOFTWARE)

        self._small, self._resolved = (
            _Target(calls.create("Textures"), calls.create("Framebuffers")) for _ in range(2)
        )
        self._buffers = [calls.create("Buffers") for _ in range(BUFFERS)]
        addresses = tuple([gl.address(f"gl{name}") for name in _CALLS])
        self._exposures = native.GlExposures(addresses, tuple(self._buffers))
        self._window_size = (0, 0)
        self._prepare_state()
        self._is_multisampled = state.is_multisampled()

    def _prepare_state(self) -> None:
        state = self._state
        self._window_framebuffer = state.window_framebuffer()
        self._ours = prepared_state.prepare(
            state,
            [
                *state.window(READ_FRAMEBUFFER),
                DRAW_FRAMEBUFFER.to(self._small.framebuffer),
                TEXTURE.to(self._resolved.texture),
                *state.settings.reading(self._buffers[0]),
            ],
        )

    def is_usable(self) -> bool:
        return self._gl.is_current()

    def expose(self, thumbnail: Thumbnail, window_size: tuple[int, int], /) -> None:
        if noted_state.conditional_renders.get(self._gl.context):  # it would skip the blit
            return
        if self._is_software:  # a blit waits for all the frame's drawing, which is not our time
            with self._presenting():
                self._calls.Finish()
        size = thumbnail.width, thumbnail.height
        if window_size != self._window_size:
            self._in_our_state(partial(self._allocate, window_size, size))
        if window_size == self._window_size:  # else the game's state was in the way
            resolved = self._resolved.framebuffer if self._is_multisampled else 0
            window = self._state.window_framebuffer()
            aim = _Aim(window, self._small.framebuffer, resolved, window_size, size)
            self._in_our_state(partial(self._exposures.advance, thumbnail, aim))

    def develop(self) -> None:
        if self._exposures.count:
            self._in_our_state(self._exposures.advance)

    def _in_our_state(self, action: Callable[[], None]) -> None:
        """`action` must leave that state as it finds it: C puts back only what it changed."""
        if self._state.window_framebuffer() != self._window_framebuffer:
            self._prepare_state()
        self._ours.call(action)

    def _allocate(self, window_size: tuple[int, int], size: tuple[int, int]) -> None:
        state, calls = self._state, self._calls
        if self._window_size == (0, 0):
            for buffer in reversed(self._buffers):  # the first is to stay bound
                calls.BindBuffer(PACK_BUFFER.target, buffer)
                calls.BufferData(PACK_BUFFER.target, 4 * MAX_PIXELS, None, _STREAM_READ)
        self._window_size, sizes = window_size, {self._small: size}
        if self._is_multisampled:
            sizes[self._resolved] = window_size
        for (texture, framebuffer), own_size in sizes.items():
            with ExitStack() as undo:
                bindings = TEXTURE.to(texture), DRAW_FRAMEBUFFER.to(framebuffer)
                state.impose(undo, [*bindings, UNPACK_BUFFER.to(0)])
                # OpenGL ES will not copy a window that has no alpha to a texture that has.
                is_opaque = self._gl.is_es and texture == self._resolved.texture
                stored, channels = (_RGB8, _RGB) if is_opaque else (_RGBA8, _RGBA)
                layout = stored, *own_size, 0, channels, _UNSIGNED_BYTE
                calls.TexImage2D(TEXTURE.target, 0, *layout, None)
                calls.FramebufferTexture2D(
                    DRAW_FRAMEBUFFER.target, _COLOR_ATTACHMENT0, TEXTURE.target, texture, 0
                )

    def close(self) -> None:
        if not self.is_usable():
            return
        self.develop()
        self._exposures.close()
        for buffer in self._buffers:
            self._calls.delete("Buffers", buffer)
        for texture, framebuffer in (self._small, self._resolved):
            self._calls.delete("Framebuffers", framebuffer)
            self._calls.delete("Textures", texture)
