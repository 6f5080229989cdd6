"""Draws on the window of the current OpenGL context.

Dear ImGui's own backend needs vertex array objects, takes the lowest names for its objects, and
overwrites state that it does not put back.
"""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

from framescope.core import extension
from framescope.core.gpu.gl import noted_state
from framescope.core.gpu.gl.entry_points import Gl
from framescope.core.notices import UnsupportedError, warn_once
from framescope.dear_imgui.library import imgui
from framescope.renderers.draw_copy import Box, Patch, bounds
from framescope.renderers.gl import settings
from framescope.renderers.gl.layer import GlLayer
from framescope.renderers.gl.state import GlState
from framescope.renderers.gl.textures import ImGuiTextures
from framescope.renderers.gl.triangles import GlTriangles, make_calls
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
        self._has_textures = self._is_uploaded = self._is_in_layer = False  # of the last picture
        self._drawn = Box(0, 0, 0, 0)
        self._patch: Patch | None = None
        self._redraw_patch: Callable[[], bool] = bool

    def is_usable(self) -> bool:
        return self._gl.is_current()

    def render(self, data: imgui.ImDrawData, is_new: bool, /) -> None:
        if is_new:
            self._has_textures = self._is_uploaded = self._is_in_layer = False
        if self.repeat() or self._is_obstructed():
            return
        state = self._state
        with ExitStack() as undo:
            self._set_up(undo, data)
            state.impose(undo, state.window(settings.DRAW_FRAMEBUFFER, self.framebuffer))
            state.impose(undo, state.settings.switches(scissors=True))
            self._triangles.run(undo, self._triangles.draw_calls(self._drawn))

    def prepare(self, data: imgui.ImDrawData, /) -> bool:
        """Draw into the layer. Before a present, a change of target makes some drivers wait."""
        layer, state = self._layer, self._state
        if not (layer and self.is_usable()):
            return False
        self._is_uploaded = self._is_in_layer = False
        self._patch = None

        def redraw() -> None:
            self._has_textures = False
            self._upload(data)
            make_calls(layer.redraw_calls(self._drawn))

        quick = layer.as_target((round(data.display_size.x), round(data.display_size.y)))
        if quick and quick.call(redraw):
            self._is_in_layer = True
        elif self._is_obstructed():
            return False
        else:
            self._has_textures = False
            with ExitStack() as undo:
                self._set_up(undo, data)
                state.impose(undo, state.settings.switches(scissors=True))
                if layer.bind(undo):
                    self._triangles.run(undo, layer.redraw_calls(self._drawn))
                    self._is_in_layer = True
        return True

    def patch(self, data: imgui.ImDrawData, patch: Patch, /) -> bool:
        layer, triangles = self._layer, self._triangles
        if self._is_in_layer and layer:
            if patch is not self._patch and (quick := layer.as_target(triangles.size)):
                calls = [triangles.patch_call(data, patch), *layer.redraw_calls(patch.box)]
                self._redraw_patch = partial(quick.call, partial(make_calls, calls))
                self._patch = patch
            if self._redraw_patch():
                return True
        self._is_uploaded = self._is_in_layer = False
        return not layer

    def repeat(self) -> bool:
        paste = self.paster()
        return paste() if paste else False

    def paster(self) -> Callable[[], bool] | None:
        if not (self._is_in_layer and self._layer):
            return None
        target = self.framebuffer or noted_state.window_framebuffers.get(self._gl.context, 0)
        if not self._paste or self._paste_is_for != (target, self._triangles.size):
            self._paste_is_for = target, self._triangles.size
            self._paste = self._layer.paster(target)
        return self._paste

    def _upload(self, data: imgui.ImDrawData) -> None:
        if not self._has_textures:  # only once: ImGui may by now be in its next frame
            self._textures.update()
            self._has_textures, self._drawn = True, bounds(data)
        self._triangles.upload(data, self._drawn)
        self._is_uploaded = True

    def _set_up(self, undo: ExitStack, data: imgui.ImDrawData) -> None:
        """Upload `data` if it is new, and impose all that drawing needs but target and switches."""
        state, triangles = self._state, self._triangles
        state.interrupt_drawing(undo)
        triangles.bind(undo)
        if not self._is_uploaded:
            state.impose(undo, [triangles.for_upload])
            self._upload(data)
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
