"""ImGui's triangles in GL buffers, and the one shader program that draws them."""

import ctypes
from contextlib import ExitStack
from typing import NamedTuple, TypeAlias

import numpy as np

from framescope.dear_imgui.library import imgui, memory_at
from framescope.renderers.draw_copy import Patch
from framescope.renderers.gl import programs, settings
from framescope.renderers.gl.settings import Setting
from framescope.renderers.gl.state import GlState

_VERTEX_SOURCE = """
uniform vec2 scale;
VERTEX_IN vec2 position; VERTEX_IN vec2 corner_uv; VERTEX_IN vec4 corner_colour;
VERTEX_OUT vec2 uv; VERTEX_OUT vec4 colour;
void main() {
    uv = corner_uv;
    colour = corner_colour;
    gl_Position = vec4(position * scale + vec2(-1.0, 1.0), 0.0, 1.0);
}
"""
_FRAGMENT_SOURCE = """
uniform sampler2D picture;
FRAGMENT_IN vec2 uv; FRAGMENT_IN vec4 colour;
DECLARE_RESULT
void main() { RESULT = colour * SAMPLE(picture, uv); }
"""
_ELEMENT_ARRAY_BUFFER, _STREAM_DRAW, _TRIANGLES = 0x8893, 0x88E0, 4
_UNSIGNED_BYTE, _UNSIGNED_INT, _FLOAT = 0x1401, 0x1405, 0x1406
_CLIENT_VERTEX_ARRAY_BIT, _TEXTURE0, _TEXTURE_COORD_ARRAY = 2, 0x84C0, 0x8078
_MAX_TEXTURE_COORDS, _MAX_VERTEX_ATTRIBS = 0x8871, 0x8869
# Vertex, normal, colour, index, edge flag, fog and secondary colour.
_FIXED_FUNCTION_ARRAYS = (0x8074, 0x8075, 0x8076, 0x8077, 0x8079, 0x8457, 0x845E)

_VERTEX_BYTES = 20
Call: TypeAlias = tuple[str, tuple[int, ...]]  # a GL function's name, and its arguments


class _Attribute(NamedTuple):
    name: bytes
    location: int  # NVIDIA's driver shares 2 to 5, and 8 and up, with the fixed-function arrays
    size: int
    kind: int
    offset: int


_ATTRIBUTES = (
    _Attribute(b"position", 0, 2, _FLOAT, 0),
    _Attribute(b"corner_uv", 6, 2, _FLOAT, 8),
    _Attribute(b"corner_colour", 7, 4, _UNSIGNED_BYTE, 16),
)


class Mesh:
    """A copy of a picture, whose textures exist, and the GL calls that upload it and draw it."""

    def __init__(self, state: GlState, data: imgui.ImDrawData, scale_location: int) -> None:
        self.size = width, height = round(data.display_size.x), round(data.display_size.y)
        self._scissor = state.settings.scissor_box((0, 0, width, height))
        self.texture = 0  # that the first triangles use
        self._texture, self._box = 0, self._scissor.wanted
        # These begin and end with `texture` bound and the whole picture in the scissor box.
        self.draws: list[Call] = []
        self._own_vertices: list[tuple[int, int]] = []  # each list's address, and its offset here
        vertices, indices = [np.empty(0, np.uint8)], [np.empty(0, np.uint32)]
        first_vertex = first_index = 0
        for part in data.cmd_lists:
            vertex_count, index_count = len(part.vtx_buffer), len(part.idx_buffer)
            address = part.vtx_buffer.data_address() if index_count else 0
            self._own_vertices.append((address, first_vertex * _VERTEX_BYTES))
            if not index_count:
                continue
            self._add_draws(part, first_index)
            own_indices = memory_at(part.idx_buffer.data_address())
            vertices.append(
                np.frombuffer(memory_at(address), np.uint8, vertex_count * _VERTEX_BYTES)
            )
            indices.append(np.frombuffer(own_indices, np.uint32, index_count) + first_vertex)
            first_vertex, first_index = first_vertex + vertex_count, first_index + index_count
        self._use(self.texture, self._scissor.wanted)
        self._vertices, self._indices = np.concatenate(vertices), np.concatenate(indices)
        self._address = self._vertices.ctypes.data
        self._scale = (ctypes.c_float * 2)(2 / width, -2 / height)
        self.uploads: list[Call] = [
            ("Uniform2fv", (scale_location, 1, ctypes.addressof(self._scale)))
        ]
        # Never a part of a buffer: some drivers would wait for the last frame to be drawn.
        self.uploads += [
            ("BufferData", (target, array.nbytes, array.ctypes.data, _STREAM_DRAW))
            for target, array in (
                (_ELEMENT_ARRAY_BUFFER, self._indices),
                (settings.ARRAY_BUFFER.target, self._vertices),
            )
        ]

    def _add_draws(self, part: imgui.ImDrawList, first_index: int) -> None:
        width, height = self.size
        for command in part.cmd_buffer:
            clip = command.clip_rect
            left, top = max(0, int(clip.x)), max(0, int(clip.y))
            right, bottom = min(width, int(clip.z)), min(height, int(clip.w))
            if command.elem_count and right > left and bottom > top:
                if not self.texture:
                    self.texture = self._texture = command.get_tex_id()
                self._use(command.get_tex_id(), (left, height - bottom, right - left, bottom - top))
                offset = (first_index + command.idx_offset) * imgui.INDEX_SIZE
                self.draws.append(
                    ("DrawElements", (_TRIANGLES, command.elem_count, _UNSIGNED_INT, offset))
                )

    def _use(self, texture: int, box: tuple[int, ...]) -> None:
        if texture != self._texture:
            self.draws.append(("BindTexture", (settings.TEXTURE.target, texture)))
        if box != self._box:
            self.draws.append((self._scissor.call, (*self._scissor.fixed, *box)))
        self._texture, self._box = texture, box

    def patch(self, patch: Patch) -> None:
        """Copy some vertices again. The last of `uploads` then brings the GPU up to date."""
        (source, offset), start = (
            self._own_vertices[patch.list_index],
            patch.first_vertex * _VERTEX_BYTES,
        )
        ctypes.memmove(
            self._address + offset + start, source + start, patch.vertex_count * _VERTEX_BYTES
        )


class GlTriangles:
    def __init__(self, state: GlState) -> None:
        self._state, self._calls = state, state.calls
        locations = {each.name: each.location for each in _ATTRIBUTES}
        self._program = programs.link(state, _VERTEX_SOURCE, _FRAGMENT_SOURCE, locations)
        self._scale_location = self._calls.GetUniformLocation(self._program, b"scale")
        self._vertices, self._indices = self._calls.create("Buffers"), self._calls.create("Buffers")
        self.in_use = [Setting("UseProgram", (), (settings.CURRENT_PROGRAM,), (self._program,))]
        # Apple's legacy context has no vertex array objects, whatever its extensions suggest.
        has_arrays = state.gl.has((3, 0), es=(3, 0))
        self._array = self._calls.create("VertexArrays") if has_arrays else 0
        if self._array:
            bind = Setting("BindVertexArray", (), (settings.VERTEX_ARRAY_BINDING,), (self._array,))
            self.in_use.append(bind)
            with ExitStack() as undo:
                state.impose(undo, [bind])
                self._point_at_buffers(undo)

    def _point_at_buffers(self, undo: ExitStack) -> None:
        self._state.impose(undo, [settings.ARRAY_BUFFER.to(self._vertices)])
        self._calls.BindBuffer(_ELEMENT_ARRAY_BUFFER, self._indices)
        for _name, location, size, kind, offset in _ATTRIBUTES:
            is_normalised = kind == _UNSIGNED_BYTE
            self._calls.EnableVertexAttribArray(location)
            self._calls.VertexAttribPointer(
                location, size, kind, is_normalised, _VERTEX_BYTES, offset
            )

    def bind(self, undo: ExitStack) -> None:
        """Put the program and the buffers in use, for draw()."""
        self._state.impose(undo, self.in_use)
        if not self._array:
            self._set_arrays_aside(undo)
            self._point_at_buffers(undo)

    def _set_arrays_aside(self, undo: ExitStack) -> None:
        """An array that the game left on may point at freed memory, which a driver would read."""
        calls, gl = self._calls, self._state.gl
        calls.PushClientAttrib(_CLIENT_VERTEX_ARRAY_BIT)
        undo.callback(calls.PopClientAttrib)
        for array in _FIXED_FUNCTION_ARRAYS:
            calls.DisableClientState(array)
        for unit in range(gl.integer(_MAX_TEXTURE_COORDS)):
            calls.ClientActiveTexture(_TEXTURE0 + unit)
            calls.DisableClientState(_TEXTURE_COORD_ARRAY)
        for location in range(gl.integer(_MAX_VERTEX_ATTRIBS)):
            calls.DisableVertexAttribArray(location)

    def mesh_of(self, data: imgui.ImDrawData) -> Mesh:
        return Mesh(self._state, data, self._scale_location)

    def wanted(self, mesh: Mesh) -> list[Setting]:
        """Return the settings that the calls of `mesh` need, besides `in_use` and the target."""
        return [
            *self._state.settings.drawing(mesh.size, settings.SRC_ALPHA),
            self._state.settings.scissor_box((0, 0, *mesh.size)),
            settings.TEXTURE.to(mesh.texture),
            settings.ARRAY_BUFFER.to(self._vertices),
        ]

    def draw(self, undo: ExitStack, mesh: Mesh, is_uploaded: bool) -> None:
        """Draw on the present target. This needs bind(), and the switches for a scissored draw."""
        self._state.impose(undo, self.wanted(mesh))
        for name, arguments in mesh.draws if is_uploaded else (*mesh.uploads, *mesh.draws):
            getattr(self._calls, name)(*arguments)

    def close(self) -> None:
        if self._array:
            self._calls.delete("VertexArrays", self._array)
        self._calls.delete("Buffers", self._vertices)
        self._calls.delete("Buffers", self._indices)
        self._calls.DeleteProgram(self._program)
