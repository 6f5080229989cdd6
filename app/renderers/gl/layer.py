"""The overlay's picture in a texture. Between refreshes, a frame draws only that."""

from collections.abc import Callable
from contextlib import ExitStack
from ctypes import POINTER, c_char_p, c_float, c_int, c_ssize_t, c_ubyte, c_uint, c_void_p
from functools import partial
from types import ModuleType
from typing import NamedTuple

from framescope.core.gpu.gl.entry_points import Gl
from framescope.renderers.draw_copy import Box
from framescope.renderers.gl.indexed import (
    BLEND,
    BLEND_EQUATIONS,
    BLEND_FACTORS,
    COLOR_WRITEMASK,
    SCISSOR_TEST,
    VIEWPORT,
)
from framescope.renderers.gl.state import (
    CLIP_CONTROL,
    DRAW_FRAMEBUFFER,
    FUNC_ADD,
    LOWER_LEFT,
    GlState,
)

_VERTEX = "in vec2 corner; void main() { gl_Position = vec4(corner, 0.0, 1.0); }"
_FRAGMENT = """uniform sampler2D layer; out vec4 colour;
void main() { colour = texelFetch(layer, ivec2(gl_FragCoord.xy), 0); }"""
_CORNERS = (c_float * 6)(-1, -1, 3, -1, -1, 3)  # covers the viewport
_CLEAR = (c_float * 4)()

_VERTEX_SHADER, _FRAGMENT_SHADER, _LINK_STATUS, _CURRENT_PROGRAM = 0x8B31, 0x8B30, 0x8B82, 0x8B8D
_ARRAY_BUFFER, _ARRAY_BUFFER_BINDING, _VERTEX_ARRAY_BINDING = 0x8892, 0x8894, 0x85B5
_STATIC_DRAW, _FLOAT, _UNSIGNED_BYTE, _RGBA, _RGBA8 = 0x88E4, 0x1406, 0x1401, 0x1908, 0x8058
_TEXTURE_2D, _TEXTURE_BINDING_2D, _MIN_FILTER, _NEAREST = 0x0DE1, 0x8069, 0x2801, 0x2600
_ACTIVE_TEXTURE, _TEXTURE0, _SAMPLER_BINDING = 0x84E0, 0x84C0, 0x8919
_COLOR, _COLOR_ATTACHMENT0, _FRAMEBUFFER_COMPLETE = 0x1800, 0x8CE0, 0x8CD5
_CULL_FACE, _DEPTH_TEST, _STENCIL_TEST = 0x0B44, 0x0B71, 0x0B90
_PRIMITIVE_RESTART, _NEGATIVE_ONE_TO_ONE = 0x8F9D, 0x935E
_ONE, _ONE_MINUS_SRC_ALPHA = 1, 0x0303
_POLYGON_MODE, _FRONT, _FRONT_AND_BACK, _FILL = 0x0B40, 0x0404, 0x0408, 0x1B02
_FRONT_FACE, _CCW = 0x0B46, 0x0901


class _Setting(NamedTuple):
    """See Setting in gl_paste.c."""

    setter: int
    wanted: tuple[int, ...]
    names: tuple[int, ...]
    fixed: int
    has_floats: bool = False


class GlLayer:
    """Needs OpenGL 3.0. Blended onto nothing, ImGui's colours come out multiplied by alpha."""

    def __init__(self, native: ModuleType, gl: Gl, state: GlState, glsl: str) -> None:
        self._native, self._gl, self._state = native, gl, state
        self._clear = gl.function("glClearBufferfv", None, c_uint, c_int, POINTER(c_float))
        self._names = {
            kind: c_uint() for kind in ("Textures", "Framebuffers", "Buffers", "VertexArrays")
        }
        self._objects("Gen")
        self._program: int = gl.function("glCreateProgram", c_uint)()
        self._works = self._link(glsl)
        self._size, self._box = (0, 0), (0, 0, 0, 0)
        self.paste: Callable[[], bool] = bool
        self._fill_vertex_array()

    def _objects(self, verb: str) -> None:
        for kind, name in self._names.items():
            self._gl.function(f"gl{verb}{kind}", None, c_int, POINTER(c_uint))(1, name)

    def _call(self, name: str, *integers: int) -> int:
        result: int = self._gl.function(name, c_uint, *[c_uint] * len(integers))(*integers)
        return result

    def _link(self, glsl: str) -> bool:
        function, program, is_linked = self._gl.function, self._program, c_int()
        give_source = function("glShaderSource", None, c_uint, c_int, POINTER(c_char_p), c_void_p)
        for kind, source in ((_VERTEX_SHADER, _VERTEX), (_FRAGMENT_SHADER, _FRAGMENT)):
            shader = self._call("glCreateShader", kind)
            give_source(shader, 1, c_char_p(f"{glsl}\n{source}\n".encode()), None)
            self._call("glCompileShader", shader)
            self._call("glAttachShader", program, shader)
            self._call("glDeleteShader", shader)
        function("glBindAttribLocation", None, c_uint, c_uint, c_char_p)(program, 0, b"corner")
        self._call("glLinkProgram", program)
        get = function("glGetProgramiv", None, c_uint, c_uint, POINTER(c_int))
        get(program, _LINK_STATUS, is_linked)
        return bool(is_linked.value)

    def _bind(self, undo: ExitStack, kind: str, binding: int, *target: int) -> None:
        bind = self._gl.function(f"glBind{kind}", None, *[c_uint] * (len(target) + 1))
        self._state.set(undo, binding, partial(bind, *target), self._names[f"{kind}s"].value)

    def _fill_vertex_array(self) -> None:
        function = self._gl.function
        with ExitStack() as undo:
            self._bind(undo, "VertexArray", _VERTEX_ARRAY_BINDING)
            self._bind(undo, "Buffer", _ARRAY_BUFFER_BINDING, _ARRAY_BUFFER)
            store = function("glBufferData", None, c_uint, c_ssize_t, c_void_p, c_uint)
            store(_ARRAY_BUFFER, 4 * len(_CORNERS), _CORNERS, _STATIC_DRAW)
            types = (c_uint, c_int, c_uint, c_ubyte, c_int, c_void_p)
            function("glVertexAttribPointer", None, *types)(0, 2, _FLOAT, 0, 0, None)
            self._call("glEnableVertexAttribArray", 0)

    def begin(self, undo: ExitStack, size: tuple[int, int], box: Box) -> bool:
        """Makes it the empty target of drawing that stays inside `box`. False if it cannot be.

        The state must be plain, with no scissor and no unpack buffer.
        """
        if self._works:
            self._state.framebuffer(undo, DRAW_FRAMEBUFFER, self._names["Framebuffers"].value)
            self._works = size == self._size or self._allocate(size)
        if self._works:
            self._clear(_COLOR, 0, _CLEAR)
            left, top, width, height = box
            viewport = left, size[1] - top - height, width, height
            if viewport != self._box:
                self.paste, self._box = self._paster(viewport), viewport
        return self._works

    def _allocate(self, size: tuple[int, int]) -> bool:
        target, texture = DRAW_FRAMEBUFFER[0], self._names["Textures"].value
        with ExitStack() as undo:
            self._bind(undo, "Texture", _TEXTURE_BINDING_2D, _TEXTURE_2D)
            self._call("glTexParameteri", _TEXTURE_2D, _MIN_FILTER, _NEAREST)
            store = self._gl.function("glTexImage2D", None, *[c_int] * 8, c_void_p)
            store(_TEXTURE_2D, 0, _RGBA8, *size, 0, _RGBA, _UNSIGNED_BYTE, None)
        self._call("glFramebufferTexture2D", target, _COLOR_ATTACHMENT0, _TEXTURE_2D, texture, 0)
        self._size = size
        return self._call("glCheckFramebufferStatus", target) == _FRAMEBUFFER_COMPLETE

    def _paster(self, viewport: Box) -> Callable[[], bool]:
        gl = self._gl
        calls = ["GetIntegerv", "GetFloatv", "IsEnabled", "Enable", "Disable", "Enablei"]
        calls += ["Disablei", "GetProgramiv", "DrawArrays"]
        entry_points = gl.current_address, gl.context, *(gl.address(f"gl{n}") for n in calls)
        switches = [BLEND, SCISSOR_TEST, _CULL_FACE, _DEPTH_TEST, _STENCIL_TEST]
        switches += self._state.switches + [_PRIMITIVE_RESTART] * gl.has((3, 1))
        indexed = 1 + self._state.indexed.has_viewports
        settings = self._settings(viewport)
        paste = self._native.GlPaste(entry_points, tuple(switches), indexed, settings)
        draw: Callable[[], bool] = paste.draw
        return draw

    def _settings(self, viewport: Box) -> tuple[_Setting, ...]:
        gl, names, indexed = self._gl, self._names, self._state.indexed

        def setting(call: str, wanted: tuple[int, ...], *read: int, fixed: int = 0) -> _Setting:
            return _Setting(gl.address(f"gl{call}"), wanted, read, fixed)

        # The game's other draw buffers and viewports are never touched, so need not be read.
        def blending(call: str, wanted: tuple[int, ...], *read: int) -> _Setting:
            if indexed.has_blending:
                return setting(call + indexed.blending_suffix, (0, *wanted), *read, fixed=1)
            return setting(call, wanted, *read)

        if indexed.has_viewports:
            place = _Setting(
                gl.address("glViewportIndexedfv"), (0, *viewport), (VIEWPORT,), 1, True
            )
        else:
            place = setting("Viewport", viewport, VIEWPORT)
        # Old profiles keep a polygon mode for each side, and we can put back only the first.
        side = _FRONT if gl.has_fixed_function else _FRONT_AND_BACK
        texture = _TEXTURE_2D, names["Textures"].value
        settings = [
            setting("BindFramebuffer", (DRAW_FRAMEBUFFER[0], 0), DRAW_FRAMEBUFFER[1], fixed=1),
            setting("UseProgram", (self._program,), _CURRENT_PROGRAM),
            setting("BindVertexArray", (names["VertexArrays"].value,), _VERTEX_ARRAY_BINDING),
            setting("ActiveTexture", (_TEXTURE0,), _ACTIVE_TEXTURE),
            setting("BindTexture", texture, _TEXTURE_BINDING_2D, fixed=1),
            blending("BlendFuncSeparate", (_ONE, _ONE_MINUS_SRC_ALPHA) * 2, *BLEND_FACTORS),
            blending("BlendEquationSeparate", (FUNC_ADD,) * 2, *BLEND_EQUATIONS),
            setting("ColorMaski", (0, 1, 1, 1, 1), COLOR_WRITEMASK, fixed=1),
            place,
            setting("FrontFace", (_CCW,), _FRONT_FACE),
            setting("PolygonMode", (side, _FILL), _POLYGON_MODE, fixed=1),
        ]
        if gl.has((3, 3), "GL_ARB_sampler_objects"):
            settings.append(setting("BindSampler", (0, 0), _SAMPLER_BINDING, fixed=1))
        if self._state.has_clip_control:
            wanted = LOWER_LEFT, _NEGATIVE_ONE_TO_ONE
            settings.append(setting("ClipControl", wanted, *CLIP_CONTROL))
        return tuple(settings)

    def close(self) -> None:
        self._objects("Delete")
        self._call("glDeleteProgram", self._program)
