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
    "ClearBufferfv": (_I, _I, _P),
    "DrawElements": (_I, _I, _I, _P),
    "GetBufferSubData": (_I, c_ssize_t, c_ssize_t, _P),
    "GetFloatv": (_I, _P),
    "GetProgramiv": (_I, _I, _P),
    "GetProgramStageiv": (_I, _I, _I, _P),
    "GetUniformLocation": (_I, c_char_p),
    "GetUniformSubroutineuiv": (_I, _I, _P),
    "PixelTransferf": (_I, c_float),
    "ReadPixels": (*[_I] * 6, _P),
    "ShaderSource": (_I, _I, _P, _P),
    "TexImage2D": (*[_I] * 8, _P),
    "TexSubImage2D": (*[_I] * 8, _P),
    "Uniform2f": (_I, c_float, c_float),
    "UniformSubroutinesuiv": (_I, _I, _P),
    "VertexAttribPointer": (*[_I] * 5, _P),
    "ViewportIndexedf": (_I, *[c_float] * 4),
}


class GlCalls:
    """`calls.BindTexture` is glBindTexture. One that is not in the table takes only integers."""

    def __init__(self, gl: Gl) -> None:
        self._gl = gl

    def __getattr__(self, name: str) -> Callable[..., Any]:
        function = self._gl.function(f"gl{name}", c_int, *_ARGUMENT_TYPES.get(name, ()))
        setattr(self, name, function)
        return function

    def create(self, kind: str) -> int:
        """Return the name of a new object. `kind` is such as "Textures"."""
        (name,) = names.generate(getattr(self, f"Gen{kind}"), getattr(self, f"Delete{kind}"), 1)
        return name

    def delete(self, kind: str, name: int) -> None:
        getattr(self, f"Delete{kind}")(1, (c_uint * 1)(name))

    def about_program(self, program: int, what: int) -> int:
        self.GetProgramiv(program, what, answer := (c_int * 1)())
        return int(answer[0])
