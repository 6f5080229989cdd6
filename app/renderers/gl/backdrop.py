"""Keeps the picture of the current GL context's window: a swap leaves the back buffer undefined."""

from contextlib import ExitStack

from framescope.core.gpu.gl.entry_points import Gl
from framescope.renderers.gl.settings import (
    DRAW_FRAMEBUFFER,
    READ_FRAMEBUFFER,
    RENDERBUFFER,
    Binding,
)
from framescope.renderers.gl.state import GlState

_COLOR_ATTACHMENT0, _RGBA8, _COLOR_BUFFER_BIT, _NEAREST = 0x8CE0, 0x8058, 0x4000, 0x2600
_SAMPLE_BUFFERS = 0x80A8


class GlBackdrop:
    def __init__(self) -> None:
        self._gl = Gl()
        self._state = GlState(self._gl)
        self._framebuffer = self._renderbuffer = 0
        self._size = (0, 0)

    def keep(self, pixel_size: tuple[int, int], /) -> None:
        gl, state = self._gl, self._state
        if not (self._may_blit() and gl.has((3, 0), "GL_ARB_framebuffer_object")):
            return
        with ExitStack() as undo:
            state.impose(undo, [DRAW_FRAMEBUFFER.to(0)])
            # Before 4.4, a multisampled blit is an error unless the formats match exactly.
            if gl.integer(_SAMPLE_BUFFERS) and gl.version < (4, 4):
                return
        if not self._framebuffer:
            self._framebuffer = state.calls.create("Framebuffers")
            self._renderbuffer = state.calls.create("Renderbuffers")
        with ExitStack() as undo:
            self._bind(undo, window=READ_FRAMEBUFFER, ours=DRAW_FRAMEBUFFER)
            if pixel_size != self._size:
                self._allocate(undo, pixel_size)
            self._blit()

    def restore(self) -> bool:
        if not (self._framebuffer and self._may_blit()):
            return False
        with ExitStack() as undo:
            self._bind(undo, window=DRAW_FRAMEBUFFER, ours=READ_FRAMEBUFFER)
            self._blit()
        return True

    def _may_blit(self) -> bool:
        return self._gl.is_current() and not self._state.obstacle()

    def _allocate(self, undo: ExitStack, size: tuple[int, int]) -> None:
        calls, target = self._state.calls, RENDERBUFFER.target
        self._state.impose(undo, [RENDERBUFFER.to(self._renderbuffer)])
        calls.RenderbufferStorage(target, _RGBA8, *size)
        calls.FramebufferRenderbuffer(
            DRAW_FRAMEBUFFER.target, _COLOR_ATTACHMENT0, target, self._renderbuffer
        )
        self._size = size

    def _bind(self, undo: ExitStack, window: Binding, ours: Binding) -> None:
        state = self._state
        state.suspend_conditional_render(undo)
        state.impose(undo, [*state.window(window), ours.to(self._framebuffer)])
        state.impose(undo, state.settings.switches(scissors=False))

    def _blit(self) -> None:
        whole = 0, 0, *self._size
        self._state.calls.BlitFramebuffer(*whole, *whole, _COLOR_BUFFER_BIT, _NEAREST)

    def close(self) -> None:
        if self._framebuffer and self._gl.is_current():
            self._state.calls.delete("Framebuffers", self._framebuffer)
            self._state.calls.delete("Renderbuffers", self._renderbuffer)
