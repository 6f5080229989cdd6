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
from framescope.renderers.draw_copy import Patch
from framescope.renderers.gl import settings
from framescope.renderers.gl.replay import GlReplay
from framescope.renderers.gl.state import GlState
from framescope.renderers.gl.textures import ImGuiTextures
from framescope.renderers.gl.triangles import GlTriangles, Mesh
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
        can_replay = extension.native and gl.has((3, 0), es=(3, 0))
        self._replay = GlReplay(state, self._triangles) if can_replay else None
        self._mesh: Mesh | None = None  # of the last picture, once its textures are up to date
        self._is_uploaded = False  # by Python

    def is_usable(self) -> bool:
        return self._gl.is_current()

    def render(self, data: imgui.ImDrawData, is_new: bool, /) -> None:
        if is_new or not self._mesh:
            self.prepare(data)
        if not self._mesh or self.repeat() or self._is_obstructed():
            return
        state = self._state
        with ExitStack() as undo:
            state.interrupt_drawing(undo)
            self._triangles.bind(undo)
            state.impose(undo, state.window(settings.DRAW_FRAMEBUFFER, self.framebuffer))
            state.impose(undo, state.settings.switches(scissors=True))
            self._triangles.draw(undo, self._mesh, self._is_uploaded)
            self._is_uploaded = True

    def prepare(self, data: imgui.ImDrawData, /) -> bool:
        self._mesh, self._is_uploaded = None, False
        if self._textures.have_requests:
            if not self.is_usable() or self._is_obstructed():
                return False
            self._textures.update()
        self._mesh = self._triangles.mesh_of(data)
        return True

    def patch(self, data: imgui.ImDrawData, patch: Patch, /) -> bool:
        if self._mesh:
            self._mesh.patch(patch)
            self._is_uploaded = False
        if self._replay:
            self._replay.note_patch()
        return True

    def repeat(self) -> bool:
        paste = self.paster()
        return paste() if paste else False

    def paster(self) -> Callable[[], bool] | None:
        mesh = self._mesh
        if not (self._replay and mesh):
            return None
        target = self.framebuffer or noted_state.window_framebuffers.get(self._gl.context, 0)
        return self._replay.paster(mesh, target)

    def _is_obstructed(self) -> bool:
        if obstacle := self._state.obstacle():
            warn_once(obstacle, f"the overlay is not drawn while the game {obstacle}")
        return bool(obstacle)

    def close(self) -> None:
        if self._replay:
            self._replay.void()
        self._textures.close()
        self._triangles.close()
