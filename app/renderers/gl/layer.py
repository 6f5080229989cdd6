"""The overlay's picture in a texture. Between refreshes, a frame draws only that, from C."""

from collections.abc import Callable
from contextlib import ExitStack
from ctypes import c_float

from framescope.renderers.gl import prepared_state, settings, textures
from framescope.renderers.gl.state import GlState
from framescope.renderers.gl.triangles import LAYER_CORNERS, GlTriangles

_COLOR, _COLOR_ATTACHMENT0, _FRAMEBUFFER_COMPLETE = 0x1800, 0x8CE0, 0x8CD5
_TRANSPARENT = (c_float * 4)()


class GlLayer:
    """Needs GL or ES 3.0. Blended onto nothing, ImGui's colours come out multiplied by alpha."""

    def __init__(self, state: GlState, triangles: GlTriangles) -> None:
        self._state, self._triangles = state, triangles
        self._texture = state.calls.create("Textures")
        self._framebuffer = state.calls.create("Framebuffers")
        self._size, self._is_complete = (0, 0), True

    def clear(self, undo: ExitStack) -> bool:
        """Make it the target, and empty. Returns False if the driver cannot draw into it.

        The state must be that for drawing, with the scissor test off.
        """
        if self._is_complete:
            self._state.impose(undo, [settings.DRAW_FRAMEBUFFER.to(self._framebuffer)])
            if self._size != self._triangles.size:
                self._allocate()
        if self._is_complete:
            self._state.calls.ClearBufferfv(_COLOR, 0, _TRANSPARENT)
        return self._is_complete

    def _allocate(self) -> None:
        calls, target = self._state.calls, settings.DRAW_FRAMEBUFFER.target
        self._size = self._triangles.size
        textures.allocate(self._state, self._texture, self._size, textures.NEAREST)
        calls.FramebufferTexture2D(
            target, _COLOR_ATTACHMENT0, settings.TEXTURE.target, self._texture, 0
        )
        self._is_complete = calls.CheckFramebufferStatus(target) == _FRAMEBUFFER_COMPLETE

    def paster(self, framebuffer: int) -> Callable[[], bool]:
        """Return a function that draws the layer, at its present size, on `framebuffer`.

        That returns False if it finds state which only Python can set aside.
        """
        state = self._state
        wanted = (
            *state.window(settings.DRAW_FRAMEBUFFER, framebuffer),
            *state.settings.drawing(self._size, settings.ONE),
            *self._triangles.in_use,
            settings.TEXTURE.to(self._texture),
        )
        return prepared_state.prepare(state, wanted, LAYER_CORNERS).draw

    def close(self) -> None:
        self._state.calls.delete("Framebuffers", self._framebuffer)
        self._state.calls.delete("Textures", self._texture)
