"""The overlay's picture in a texture. Between refreshes, a frame draws only that, from C."""

from collections.abc import Callable
from contextlib import ExitStack
from ctypes import c_float

from framescope.core.gpu.gl import noted_state
from framescope.renderers.draw_copy import Box
from framescope.renderers.gl import prepared_state, settings, textures
from framescope.renderers.gl.prepared_state import PreparedState
from framescope.renderers.gl.settings import Setting, Switch
from framescope.renderers.gl.state import GlState
from framescope.renderers.gl.triangles import LAYER_CORNERS, Call, GlTriangles

_COLOR, _COLOR_ATTACHMENT0, _FRAMEBUFFER_COMPLETE = 0x1800, 0x8CE0, 0x8CD5
_TRANSPARENT = (c_float * 4)()
# What C cannot ask GL about, and so cannot set aside.
_UNSEEN_STATE = noted_state.conditional_renders, noted_state.subroutine_stages


class GlLayer:
    """Needs GL or ES 3.0. Blended onto nothing, ImGui's colours come out multiplied by alpha."""

    def __init__(self, state: GlState, triangles: GlTriangles) -> None:
        self._state, self._triangles = state, triangles
        self._texture = state.calls.create("Textures")
        self._framebuffer = state.calls.create("Framebuffers")
        self._size, self._is_complete = (0, 0), True
        self._as_target: PreparedState | None = None

    def bind(self, undo: ExitStack) -> bool:
        """Make it the target, at the picture's size. Returns False if the driver cannot."""
        if self._is_complete:
            self._state.impose(undo, [settings.DRAW_FRAMEBUFFER.to(self._framebuffer)])
            if self._size != self._triangles.size:
                self._allocate()
        return self._is_complete

    def as_target(self, size: tuple[int, int]) -> PreparedState | None:
        """Return the state for uploading and for redraw_calls(), if bind() has made it `size`."""
        if size != self._size or not self._is_complete:
            return None
        if not self._as_target:
            state, triangles = self._state, self._triangles
            wanted: tuple[Setting | Switch, ...] = (
                settings.DRAW_FRAMEBUFFER.to(self._framebuffer),
                state.settings.scissor_test(is_on=True),
                state.settings.scissor_box((0, 0, *size)),
                *state.settings.drawing(size, settings.SRC_ALPHA),
                *triangles.in_use,
                triangles.for_upload,
                settings.TEXTURE.to(0),
            )
            self._as_target = prepared_state.prepare(state, wanted, 0, _UNSEEN_STATE)
        return self._as_target

    def redraw_calls(self, box: Box) -> list[Call]:
        """Return the calls that draw `box` of the layer afresh, and end in as_target()'s state."""
        calls, triangles = self._state.calls, self._triangles
        return [
            triangles.scissor_call(box.left, box.top, box.left + box.width, box.top + box.height),
            (calls.ClearBufferfv, (_COLOR, 0, _TRANSPARENT)),
            *triangles.draw_calls(box),
            triangles.scissor_call(0, 0, *self._size),
            (calls.BindTexture, (settings.TEXTURE.target, 0)),
        ]

    def _allocate(self) -> None:
        calls, target = self._state.calls, settings.DRAW_FRAMEBUFFER.target
        self._size, self._as_target = self._triangles.size, None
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
        return prepared_state.prepare(state, wanted, LAYER_CORNERS, _UNSEEN_STATE).draw

    def close(self) -> None:
        self._state.calls.delete("Framebuffers", self._framebuffer)
        self._state.calls.delete("Textures", self._texture)
