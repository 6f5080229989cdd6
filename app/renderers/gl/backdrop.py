"""Keeps the picture of the current GL context's window: a swap leaves the back buffer undefined."""

from contextlib import ExitStack

from framescope.core.gpu.gl.entry_points import NEVER, Gl
from framescope.renderers.gl.drawn_backdrop import DrawnBackdrop
from framescope.renderers.gl.settings import (
    DRAW_FRAMEBUFFER,
    READ_FRAMEBUFFER,
    RENDERBUFFER,
    Binding,
)
from framescope.renderers.gl.state import GlState
from framescope.renderers.picture import Backdrop

_COLOR_ATTACHMENT0, _RGBA8, _COLOR_BUFFER_BIT, _NEAREST = 0x8CE0, 0x8058, 0x4000, 0x2600
_WINDOW_FORMATS = (_RGBA8, 0x8051, 0x8C43, 0x8059)  # RGB8, SRGB8_ALPHA8, RGB10_A2


def make_backdrop() -> Backdrop:
    """Return one that suits the current context."""
    gl = Gl()
    if gl.has(NEVER, es=(3, 0)) and (state := GlState(gl)).is_multisampled():
        return DrawnBackdrop(state)
    return GlBackdrop()


class GlBackdrop:
    def __init__(self) -> None:
        self._gl = Gl()
        self._state = GlState(self._gl)
        self.framebuffer = self._renderbuffer = 0
        self._size = (0, 0)
        self._is_kept = self._is_multisampled = False

    def keep(self, pixel_size: tuple[int, int], /, insists: bool = False) -> None:
        gl, state = self._gl, self._state
        if not (gl.has((3, 0), "GL_ARB_framebuffer_object", es=(3, 0)) and self._may_blit()):
            return
        self._is_multisampled = state.is_multisampled()
        # Before 4.4, a multisampled blit is an error unless the formats match exactly.
        may_fail = self._is_multisampled and gl.version < (4, 4)
        if may_fail and not insists:
            self._is_kept = False
            return
        if not self.framebuffer:
            self.framebuffer = state.calls.create("Framebuffers")
            self._renderbuffer = state.calls.create("Renderbuffers")
        with ExitStack() as undo:
            self._bind(undo, window=READ_FRAMEBUFFER, ours=DRAW_FRAMEBUFFER)
            if may_fail:
                self._is_kept = any(self._try(undo, pixel_size, each) for each in _WINDOW_FORMATS)
                return
            if pixel_size != self._size:
                self._allocate(undo, pixel_size, _RGBA8)
            self._blit(pixel_size)
            self._is_kept = True

    def _try(self, undo: ExitStack, size: tuple[int, int], pixel_format: int) -> bool:
        """Return whether the window can be copied to that format. A pending GL error is lost."""
        self._allocate(undo, size, pixel_format)
        self._state.calls.GetError()
        self._blit(size)
        return not self._state.calls.GetError()

    def restore(self, pixel_size: tuple[int, int], /) -> bool:
        if not (self._is_kept and self._may_blit()):
            return False
        with ExitStack() as undo:
            self._bind(undo, window=DRAW_FRAMEBUFFER, ours=READ_FRAMEBUFFER)
            self._blit(self._size if self._is_multisampled else pixel_size)  # that cannot stretch
        return True

    def _may_blit(self) -> bool:
        return self._gl.is_current() and not self._state.obstacle()

    def _allocate(self, undo: ExitStack, size: tuple[int, int], pixel_format: int) -> None:
        calls, target = self._state.calls, RENDERBUFFER.target
        self._state.impose(undo, [RENDERBUFFER.to(self._renderbuffer)])
        calls.RenderbufferStorage(target, pixel_format, *size)
        calls.FramebufferRenderbuffer(
            DRAW_FRAMEBUFFER.target, _COLOR_ATTACHMENT0, target, self._renderbuffer
        )
        self._size = size

    def _bind(self, undo: ExitStack, window: Binding, ours: Binding) -> None:
        state = self._state
        state.suspend_conditional_render(undo)
        state.impose(undo, [*state.window(window), ours.to(self.framebuffer)])
        state.impose(undo, state.settings.switches(scissors=False))

    def _blit(self, target_size: tuple[int, int]) -> None:
        source, target = (0, 0, *self._size), (0, 0, *target_size)
        self._state.calls.BlitFramebuffer(*source, *target, _COLOR_BUFFER_BIT, _NEAREST)

    def close(self) -> None:
        if self.framebuffer and self._gl.is_current():
            self._state.calls.delete("Framebuffers", self.framebuffer)
            self._state.calls.delete("Renderbuffers", self._renderbuffer)
