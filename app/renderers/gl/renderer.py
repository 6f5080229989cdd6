"""Draws with ImGui's native OpenGL renderer, on the window of the current context."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from ctypes import POINTER, c_float, c_int, c_uint

from framescope.core.gpu.gl.entry_points import Gl
from framescope.core.notices import UnsupportedError, warn_once
from framescope.core.recorder import backend
from framescope.dear_imgui.library import imgui
from framescope.renderers.draw_copy import bounds
from framescope.renderers.gl.indexed import SCISSOR_TEST
from framescope.renderers.gl.layer import GlLayer
from framescope.renderers.gl.state import (
    DRAW_FRAMEBUFFER,
    UNPACK_BUFFER,
    UNPACKING,
    GlState,
)
from framescope.renderers.renderer import Renderer

_CURRENT_PROGRAM, _DELETE_STATUS = 0x8B8D, 0x8B80
_INVALID_ENUM, _INVALID_VALUE = 0x0500, 0x0501


@contextmanager
def _own_errors_cleared(gl: Gl) -> Iterator[None]:
    """Reading the game's pending error clears it, so afterwards we commit the same mistake."""
    get_error = gl.function("glGetError", c_uint)
    pending = get_error()
    try:
        yield
    finally:
        get_error()
        if pending == _INVALID_ENUM:
            gl.is_enabled(0)
        elif pending == _INVALID_VALUE:
            gl.function("glLineWidth", None, c_float)(-1)
        elif pending:
            gl.function(
                "glEnd", None
            )()  # INVALID_OPERATION, which also stands in for the rare ones


class GlRenderer(Renderer):
    def __init__(self) -> None:
        self._gl = gl = Gl()
        if gl.is_es or gl.version < (2, 1):
            raise UnsupportedError(
                f"it needs desktop OpenGL 2.1 or later, and this context is {gl.version_text}"
            )
        self._state = GlState(gl)
        self._get_program = gl.function("glGetProgramiv", None, c_uint, c_uint, POINTER(c_int))
        glsl = 150 if gl.version >= (3, 2) else 130 if gl.version >= (3, 0) else 120
        # Before 3.0, ImGui's query of GL_MAJOR_VERSION is an error.
        with _own_errors_cleared(gl) if gl.version < (3, 0) else nullcontext():
            if not imgui.backends.opengl3_init(f"#version {glsl}"):
                raise UnsupportedError("Dear ImGui could not load the OpenGL library")
        self._is_behind = True
        native = backend.best().native if gl.version >= (3, 0) else None
        self._layer = GlLayer(native, gl, self._state, f"#version {glsl}") if native else None
        self._is_in_layer = False

    def is_usable(self) -> bool:
        return self._gl.is_current()

    def render(self, data: imgui.ImDrawData, is_new: bool, /) -> None:
        if is_new:
            self._is_behind, self._is_in_layer = True, False
        if self.repeat() or self._would_destroy_program():
            return
        if self._is_behind and not is_new and imgui.get_current_context().within_frame_scope:
            return  # its glyphs are yet to be uploaded
        with ExitStack() as undo:
            self._state.window_framebuffer(undo, DRAW_FRAMEBUFFER)
            self._state.plain_drawing(undo)
            imgui.backends.opengl3_render_draw_data(self._newest(undo) if self._is_behind else data)

    def prepare(self, data: imgui.ImDrawData, /) -> bool:
        """Not in render(): there, a change of target makes some drivers wait for the game."""
        if not (self._layer and self.is_usable()) or self._would_destroy_program():
            return False
        size = round(data.display_size.x), round(data.display_size.y)
        with ExitStack() as undo:
            self._state.plain_drawing(undo, SCISSOR_TEST)
            newest = self._newest(undo)
            if not self._layer.begin(undo, size, bounds(data, *size)):
                return False
            imgui.backends.opengl3_render_draw_data(newest)
        self._is_in_layer = True
        return True

    def repeat(self) -> bool:
        return self._is_in_layer and self._layer is not None and self._layer.paste()

    def _newest(self, undo: ExitStack) -> imgui.ImDrawData:
        """Unlike the copy, it brings the textures, to which new glyphs are uploaded."""
        self._is_behind = False
        self._state.pixel_transfer(undo, UNPACK_BUFFER, 0, UNPACKING)
        imgui.backends.opengl3_new_frame()
        return imgui.get_draw_data()

    def _would_destroy_program(self) -> bool:
        """A deleted program lives only as long as it stays in use, and we would replace it."""
        deleted = c_int()
        if program := self._gl.integer(_CURRENT_PROGRAM):
            self._get_program(program, _DELETE_STATUS, deleted)
        if deleted.value:
            warn_once(
                "deleted program",
                "the overlay is not drawn while the game uses a shader program that it has deleted",
            )
        return bool(deleted.value)

    def close(self) -> None:
        if self._layer:
            self._layer.close()
        imgui.backends.opengl3_shutdown()
