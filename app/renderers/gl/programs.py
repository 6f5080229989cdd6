"""Links our shaders, in whichever dialect of GLSL the context has."""

import ctypes
from collections.abc import Mapping

from framescope.core.notices import UnsupportedError
from framescope.renderers.gl.state import GlState

_VERTEX_SHADER, _FRAGMENT_SHADER, _LINK_STATUS = 0x8B31, 0x8B30, 0x8B82
_WORDS = ("VERTEX_IN", "VERTEX_OUT", "FRAGMENT_IN", "DECLARE_RESULT", "RESULT", "SAMPLE")
_OLD_WORDS = ("attribute", "varying", "varying", "", "gl_FragColor", "texture2D")
_NEW_WORDS = ("in", "out", "in", "out vec4 result;", "result", "texture")
# By the least OpenGL that has them, the newest first.
_DIALECTS = {
    (3, 2): ("#version 150", _NEW_WORDS),
    (3, 1): ("#version 140", _NEW_WORDS),
    (3, 0): ("#version 130", _NEW_WORDS),
    (2, 1): ("#version 120", _OLD_WORDS),
}
_ES_DIALECT = ("#version 300 es\nprecision highp float;", _NEW_WORDS)


def link(state: GlState, vertex: str, fragment: str, locations: Mapping[bytes, int]) -> int:
    """Return a new program. Its sources use _WORDS, and `locations` places its attributes."""
    calls, gl = state.calls, state.gl
    header, words = next((each for least, each in _DIALECTS.items() if gl.has(least)), _ES_DIALECT)
    defines = "".join(f"#define {a} {b}\n" for a, b in zip(_WORDS, words, strict=True))
    program: int = calls.CreateProgram()
    for kind, body in ((_VERTEX_SHADER, vertex), (_FRAGMENT_SHADER, fragment)):
        shader, source = calls.CreateShader(kind), f"{header}\n{defines}{body}".encode()
        calls.ShaderSource(shader, 1, (ctypes.c_char_p * 1)(source), None)
        calls.CompileShader(shader)
        calls.AttachShader(program, shader)
        calls.DeleteShader(shader)
    for name, location in locations.items():
        calls.BindAttribLocation(program, location, name)
    calls.LinkProgram(program)
    if not calls.about_program(program, _LINK_STATUS):
        calls.DeleteProgram(program)
        raise UnsupportedError(f"{gl.renderer} did not accept its shaders")
    return program
