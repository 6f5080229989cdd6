"""ImGui's triangles in GL buffers, and the one shader program that draws them."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import NamedTuple, TypeAlias

import numpy as np

from framescope.dear_imgui.library import imgui, memory_at
from framescope.renderers.draw_copy import Box, Patch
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

_VERTEX = np.dtype([("position", np.float32, 2), ("uv", np.float32, 2), ("colour", np.uint32)])
_WHITE = 0xFFFFFFFF
LAYER_CORNERS = 6  # the vertex buffer starts with two triangles that show the layer

Call: TypeAlias = tuple[Callable[..., object], tuple[object, ...]]  # and its arguments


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


class _Command(NamedTuple):
    texture: int
    clip: tuple[int, int, int, int]  # left, top, right and bottom
    index_count: int
    offset: int  # in bytes of the index buffer


def make_calls(calls: list[Call]) -> None:
    for function, arguments in calls:
        function(*arguments)


class GlTriangles:
    def __init__(self, state: GlState) -> None:
        self._state, self._calls = state, state.calls
        locations = {each.name: each.location for each in _ATTRIBUTES}
        self._program = programs.link(state, _VERTEX_SOURCE, _FRAGMENT_SOURCE, locations)
        self._scale_location = self._calls.GetUniformLocation(self._program, b"scale")
        self._vertices, self._indices = self._calls.create("Buffers"), self._calls.create("Buffers")
        self._commands: list[_Command] = []
        self._first_vertices: list[int] = []  # of each of the picture's lists
        self.size = (0, 0)
        self.for_upload = settings.ARRAY_BUFFER.to(self._vertices)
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
        self._state.impose(undo, [self.for_upload])
        self._calls.BindBuffer(_ELEMENT_ARRAY_BUFFER, self._indices)
        for _name, location, size, kind, offset in _ATTRIBUTES:
            is_normalised = kind == _UNSIGNED_BYTE
            self._calls.EnableVertexAttribArray(location)
            self._calls.VertexAttribPointer(
                location, size, kind, is_normalised, _VERTEX.itemsize, offset
            )

    def bind(self, undo: ExitStack) -> None:
        """Put the program and the buffers in use, for upload() and draw()."""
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

    def upload(self, data: imgui.ImDrawData, layer_box: Box) -> None:
        """Take a new picture, whose textures must exist. `layer_box` is the part that it covers.

        This needs bind(), and the setting `for_upload`.
        """
        self.size = width, height = round(data.display_size.x), round(data.display_size.y)
        vertices, indices = [self._layer_corners(layer_box)], [np.empty(0, np.uint32)]
        first_vertex, first_index, self._commands = LAYER_CORNERS, 0, []
        self._first_vertices = []
        for part in data.cmd_lists:
            self._first_vertices.append(first_vertex)
            vertex_count, index_count = len(part.vtx_buffer), len(part.idx_buffer)
            if not index_count:
                continue
            self._add_commands(part, first_index)
            own_vertices = memory_at(part.vtx_buffer.data_address())
            own_indices = memory_at(part.idx_buffer.data_address())
            vertices.append(np.frombuffer(own_vertices, np.uint8, vertex_count * _VERTEX.itemsize))
            indices.append(np.frombuffer(own_indices, np.uint32, index_count) + first_vertex)
            first_vertex, first_index = first_vertex + vertex_count, first_index + index_count
        targets = (settings.ARRAY_BUFFER.target, vertices), (_ELEMENT_ARRAY_BUFFER, indices)
        for target, parts in targets:
            joined = np.concatenate(parts)
            self._calls.BufferData(target, joined.nbytes, joined.ctypes.data, _STREAM_DRAW)
        self._calls.Uniform2f(self._scale_location, 2 / width, -2 / height)

    def patch_call(self, data: imgui.ImDrawData, patch: Patch) -> Call:
        """Return the call that uploads a patch of the last picture, in the state for upload()."""
        size, own = _VERTEX.itemsize, data.cmd_lists[patch.list_index].vtx_buffer.data_address()
        offset = (self._first_vertices[patch.list_index] + patch.first_vertex) * size
        source = patch.vertex_count * size, own + patch.first_vertex * size
        return self._calls.BufferSubData, (settings.ARRAY_BUFFER.target, offset, *source)

    def _layer_corners(self, box: Box) -> np.ndarray:
        (width, height), right, bottom = self.size, box.left + box.width, box.top + box.height
        xs = box.left, right, right, box.left, right, box.left
        ys = box.top, box.top, bottom, box.top, bottom, bottom
        corners = [
            ((x, y), (x / width, 1 - y / height), _WHITE) for x, y in zip(xs, ys, strict=True)
        ]
        return np.array(corners, _VERTEX).view(np.uint8)

    def _add_commands(self, part: imgui.ImDrawList, first_index: int) -> None:
        for command in part.cmd_buffer:
            if count := command.elem_count:
                box, offset = (
                    command.clip_rect,
                    (first_index + command.idx_offset) * imgui.INDEX_SIZE,
                )
                clip = int(box.x), int(box.y), int(box.z), int(box.w)
                self._commands.append(_Command(command.get_tex_id(), clip, count, offset))

    def scissor_call(self, left: int, top: int, right: int, bottom: int) -> Call:
        _, height = self.size
        call, fixed, *_ = self._state.settings.scissor_box(())
        return getattr(self._calls, call), (
            *fixed,
            left,
            height - bottom,
            right - left,
            bottom - top,
        )

    def draw_calls(self, box: Box) -> list[Call]:
        """Return the calls that draw the last picture inside `box`, in the state for drawing.

        They need the scissor test, and they change its box and the texture.
        """
        found: list[Call] = []
        calls, bound = self._calls, None
        for texture, (left, top, right, bottom), count, offset in self._commands:
            left, top = max(left, box.left), max(top, box.top)
            right, bottom = min(right, box.left + box.width), min(bottom, box.top + box.height)
            if left < right and top < bottom:
                if texture != bound:
                    found.append((calls.BindTexture, (settings.TEXTURE.target, bound := texture)))
                found.append(self.scissor_call(left, top, right, bottom))
                found.append((calls.DrawElements, (_TRIANGLES, count, _UNSIGNED_INT, offset)))
        return found

    def run(self, undo: ExitStack, calls: list[Call]) -> None:
        """Make `calls`, which may change the scissor box and the texture."""
        self._state.borrow(undo, self._state.settings.scissor_box((0, 0, *self.size)))
        self._state.borrow(undo, settings.TEXTURE.to(0))
        make_calls(calls)

    def close(self) -> None:
        if self._array:
            self._calls.delete("VertexArrays", self._array)
        self._calls.delete("Buffers", self._vertices)
        self._calls.delete("Buffers", self._indices)
        self._calls.DeleteProgram(self._program)
