"""Draws on the window of the current OpenGL context.

Dear ImGui's own backend needs vertex array objects, takes the lowest names for its objects, and
overwrites state that it does not put back.
"""

from collections.abc import Callable
from contextlib import ExitStack

from framescope.core import extension
from framescope.core.gpu.gl import noted_state
from framescope.core.gpu.gl.entry_points import Gl
from framescope.core.notices import UnsupportedError, warn_once
from framescope.dear_imgui.library import imgui
from framescope.renderers.draw_copy import bounds
from framescope.renderers.gl import settings
from framescope.renderers.gl.layer import GlLayer
from framescope.renderers.gl.state import GlState
from framescope.renderers.gl.textures import ImGuiTextures
from framescope.renderers.gl.triangles import GlTriangles
from framescope.renderers.renderer import Renderer


class GlRenderer(Renderer):
    def __init__(self) -> None:
        self.framebuffer = 0  # to draw into in place of the window; it may change between frames
        self._gl = gl = Gl()
        if not gl.has((2, 1), es=(3, 0)):
            raise UnsupportedError(
                f"it needs OpenGL 2.1 or OpenGL ES 3.0, and this context is {gl.version_text}. "
                "To see the panels in a second window, add --window to `framescope run`."
            )
        self._state = state = GlState(gl)
        self._triangles, self._textures = GlTriangles(state), ImGuiTextures(state)
        has_layer = extension.native and gl.has((3, 0), es=(3, 0))
        self._layer = GlLayer(state, self._triangles) if has_layer else None
        self._paste: Callable[[], bool] | None = None
        self._paste_is_for = (0, (0, 0))  # a framebuffer and a size
        self._is_uploaded = self._is_in_layer = False

    def is_usable(self) -> bool:
        return self._gl.is_current()

    def render(self, data: imgui.ImDrawData, is_new: bool, /) -> None:
        if is_new:
            self._is_uploaded = self._is_in_layer = False
        if self.repeat() or self._is_obstructed():
            return
        state = self._state
        with ExitStack() as undo:
            self._set_up(undo, data)
            state.impose(undo, state.window(settings.DRAW_FRAMEBUFFER, self.framebuffer))
            state.impose(undo, state.settings.switches(scissors=True))
            self._triangles.draw(undo)

    def prepare(self, data: imgui.ImDrawData, /) -> bool:
        """Draw into the layer. Before a present, a change of target makes some drivers wait."""
        if not (self._layer and self.is_usable()) or self._is_obstructed():
            return False
        state = self._state
        self._is_uploaded = self._is_in_layer = False
        with ExitStack() as undo:
            self._set_up(undo, data)
            state.impose(undo, state.settings.switches(scissors=False))
            if self._layer.clear(undo):
                state.impose(undo, [state.settings.scissor_test(is_on=True)])
                self._triangles.draw(undo)
                self._is_in_layer = True
        return True

    def repeat(self) -> bool:
        if not (self._is_in_layer and self._layer):
            return False
        if noted_state.conditional_renders or noted_state.subroutine_stages:
            return False
        target = self.framebuffer or noted_state.window_framebuffers.get(self._gl.context, 0)
        if not self._paste or self._paste_is_for != (target, self._triangles.size):
            self._paste_is_for = target, self._triangles.size
            self._paste = self._layer.paster(target)
        return self._paste()

    def _set_up(self, undo: ExitStack, data: imgui.ImDrawData) -> None:
        """Upload `data` if it is new, and impose all that drawing needs but target and switches."""
        state, triangles = self._state, self._triangles
        state.interrupt_drawing(undo)
        triangles.bind(undo)
        if not self._is_uploaded:
            self._textures.update()
            triangles.upload(undo, data, bounds(data))
            self._is_uploaded = True
        state.impose(undo, state.settings.drawing(triangles.size, settings.SRC_ALPHA))

    def _is_obstructed(self) -> bool:
        if obstacle := self._state.obstacle():
            warn_once(obstacle, f"the overlay is not drawn while the game {obstacle}")
        return bool(obstacle)

    def close(self) -> None:
        if self._layer:
            self._layer.close()
        self._textures.close()
        self._triangles.close()
