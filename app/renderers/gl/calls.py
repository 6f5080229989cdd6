"""The GL functions that the overlay calls, with their types."""

from collections.abc import Callable
from ctypes import c_char_p, c_float, c_int, c_ssize_t, c_uint, c_void_p
from typing import Any

from framescope.core.gpu.gl import names
from framescope.core.gpu.gl.entry_points import Gl

_I, _P = c_int, c_void_p  # an enum, a name and a boolean all travel as an int
_OBJECTS = ("Buffers", "Framebuffers", "Renderbuffers", "Textures", "VertexArrays")

_ARGUMENT_TYPES: dict[str, tuple[Any, ...]] = {
    **{f"{verb}{kind}": (_I, _P) for verb in ("Gen", "Delete") for kind in _OBJECTS},
    "BindAttribLocation": (_I, _I, c_char_p),
    "BufferData": (_I, c_ssize_t, _P, _I),
    "DrawElements": (_I, _I, _I, _P),
    "GetBufferSubData": (_I, c_ssize_t, c_ssize_t, _P),
    "GetFramebufferAttachmentParameteriv": (_I, _I, _I, _P),
    "GetFloatv": (_I, _P),
    "GetProgramiv": (_I, _I, _P),
    "GetProgramStageiv": (_I, _I, _I, _P),
    "GetUniformLocation": (_I, c_char_p),
    "GetUniformSubroutineuiv": (_I, _I, _P),
    "MapBufferRange": (_I, c_ssize_t, c_ssize_t, _I),
    "PixelTransferf": (_I, c_float),
    "ReadPixels": (*[_I] * 6, _P),
    "ShaderSource": (_I, _I, _P, _P),
    "TexImage2D": (*[_I] * 8, _P),
    "TexSubImage2D": (*[_I] * 8, _P),
    "Uniform2fv": (_I, _I, _P),
    "UniformSubroutinesuiv": (_I, _I, _P),
    "VertexAttribPointer": (*[_I] * 5, _P),
    "ViewportIndexedf": (_I, *[c_float] * 4),
}
_RESULT_TYPES = {"MapBufferRange": _P}

_BY_DRAW_BUFFER = (
    *("Enablei", "Disablei", "ColorMaski"),
    *("BlendEquationi", "BlendEquationSeparatei", "BlendFuncSeparatei"),
)
_BY_VIEWPORT = ("Enablei", "Disablei", "ScissorIndexed", "ViewportIndexedf")
# OpenGL ES has these functions only with the suffix of the extension's vendor.
_ES_EXTENSIONS = {
    "GL_OES_draw_buffers_indexed": _BY_DRAW_BUFFER,
    "GL_EXT_draw_buffers_indexed": _BY_DRAW_BUFFER,
    "GL_OES_viewport_array": _BY_VIEWPORT,
    "GL_NV_viewport_array": _BY_VIEWPORT,
    "GL_NV_polygon_mode": ("PolygonMode",),
    "GL_EXT_clip_control": ("ClipControl",),
}


class GlCalls:
    """`calls.BindTexture` is glBindTexture. One that is not in the table takes only integers."""

    def __init__(self, gl: Gl) -> None:
        self._gl = gl

    def __getattr__(self, name: str) -> Callable[..., Any]:
        types = _RESULT_TYPES.get(name, c_int), *_ARGUMENT_TYPES.get(name, ())
        function = self._gl.function(self.full_name(name), *types)
        setattr(self, name, function)
        return function

    def full_name(self, name: str) -> str:
        """Return what this context calls a function, such as glColorMaskiOES for "ColorMaski"."""
        for extension, functions in _ES_EXTENSIONS.items() if self._gl.is_es else ():
            if name in functions and extension in self._gl.extensions:
                _gl, vendor, _subject = extension.split("_", 2)
                return f"gl{name}{vendor}"
        return f"gl{name}"

    def create(self, kind: str) -> int:
        """Return the name of a new object. `kind` is such as "Textures"."""
        (name,) = names.generate(getattr(self, f"Gen{kind}"), getattr(self, f"Delete{kind}"), 1)
        return name

    def delete(self, kind: str, name: int) -> None:
        getattr(self, f"Delete{kind}")(1, (c_uint * 1)(name))

    def about_program(self, program: int, what: int) -> int:
        self.GetProgramiv(program, what, answer := (c_int * 1)())
        return int(answer[0])
