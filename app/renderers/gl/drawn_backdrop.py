"""Keeps the picture of a multisampled OpenGL ES window, onto which nothing may be blitted."""

from contextlib import ExitStack

from framescope.renderers.gl import programs, settings
from framescope.renderers.gl.settings import PACK_BUFFER, TEXTURE, UNPACK_BUFFER, Setting
from framescope.renderers.gl.state import GlState

_VERTEX_SOURCE = """
VERTEX_OUT vec2 uv;
void main() {
    uv = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0;
    gl_Position = vec4(uv * 2.0 - 1.0, 0.0, 1.0);
}
"""
_FRAGMENT_SOURCE = """
uniform sampler2D picture;
FRAGMENT_IN vec2 uv;
DECLARE_RESULT
void main() { RESULT = vec4(SAMPLE(picture, uv).rgb, 1.0); }
"""
_RGBA8, _RGBA, _UNSIGNED_BYTE, _STREAM_COPY = 0x8058, 0x1908, 0x1401, 0x88E2
_NEAREST, _FILTERS, _TRIANGLES = 0x2600, (0x2800, 0x2801), 4


class DrawnBackdrop:
    """The picture goes through a pixel buffer, the one way that suits every format of window."""

    def __init__(self, state: GlState) -> None:
        self._state, calls = state, state.calls
        self._program = programs.link(state, _VERTEX_SOURCE, _FRAGMENT_SOURCE, {})
        self._array = calls.create("VertexArrays")
        self._buffer, self._texture = calls.create("Buffers"), calls.create("Textures")
        self._is_kept = False

    def keep(self, pixel_size: tuple[int, int], /, insists: bool = False) -> None:
        state, calls, (width, height) = self._state, self._state.calls, pixel_size
        if not state.gl.is_current() or state.window_framebuffer():  # that cannot be read
            return
        with ExitStack() as undo:
            state.impose(undo, state.window(settings.READ_FRAMEBUFFER))
            state.impose(undo, state.settings.reading(self._buffer))
            calls.BufferData(PACK_BUFFER.target, 4 * width * height, None, _STREAM_COPY)
            calls.ReadPixels(0, 0, width, height, _RGBA, _UNSIGNED_BYTE, None)
            state.impose(undo, state.settings.uploading())
            state.impose(undo, [UNPACK_BUFFER.to(self._buffer), TEXTURE.to(self._texture)])
            for name in _FILTERS:
                calls.TexParameteri(TEXTURE.target, name, _NEAREST)
            layout = _RGBA8, width, height, 0, _RGBA, _UNSIGNED_BYTE
            calls.TexImage2D(TEXTURE.target, 0, *layout, None)
        self._is_kept = True

    def restore(self, pixel_size: tuple[int, int], /) -> bool:
        state = self._state
        if not (self._is_kept and state.gl.is_current()) or state.obstacle():
            return False
        wanted = (
            *state.window(settings.DRAW_FRAMEBUFFER),
            *state.settings.drawing(pixel_size, settings.ONE),
            Setting("UseProgram", (), (settings.CURRENT_PROGRAM,), (self._program,)),
            Setting("BindVertexArray", (), (settings.VERTEX_ARRAY_BINDING,), (self._array,)),
            TEXTURE.to(self._texture),
        )
        with ExitStack() as undo:
            state.interrupt_drawing(undo)
            state.impose(undo, [*wanted, *state.settings.switches(scissors=False)])
            state.calls.DrawArrays(_TRIANGLES, 0, 3)
        return True

    def close(self) -> None:
        if self._state.gl.is_current():
            calls = self._state.calls
            calls.delete("VertexArrays", self._array)
            calls.delete("Buffers", self._buffer)
            calls.delete("Textures", self._texture)
            calls.DeleteProgram(self._program)
