"""Rectangles written straight into a draw list: 16 times faster than a call for each."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from framescope.core.analysis.frames.frame_table import Floats
from framescope.core.extension import native
from framescope.dear_imgui.library import imgui, memory_at

Colours: TypeAlias = NDArray[np.uint32]
# Left, top, right, bottom and colour. A number stands for all.
Quads: TypeAlias = tuple[Floats, Floats | float, Floats, Floats | float, Colours | int]

assert (imgui.VERTEX_SIZE, imgui.INDEX_SIZE) == (20, 4), "unknown layout of ImGui's draw lists"
_CORNERS = np.array([0, 1, 2, 0, 2, 3], np.uint32)


def add(draw_list: imgui.ImDrawList, quads: Quads) -> None:
    lefts, *_ = quads
    if count := len(lefts):
        _add(draw_list, count, quads)


def add_empty(draw_list: imgui.ImDrawList, count: int) -> int:
    """Add quads that draw nothing, for C to write over. Returns the place of their first vertex."""
    first = len(draw_list.vtx_buffer)
    _add(draw_list, count, (0, 0, 0, 0, 0))
    return first


def _add(draw_list: imgui.ImDrawList, count: int, quads: Any) -> None:
    draw_list.prim_reserve(6 * count, 4 * count)
    vertices, indices = draw_list.vtx_buffer, draw_list.idx_buffer
    base, white = draw_list._vtx_current_idx, imgui.get_font_tex_uv_white_pixel()
    (native.write_quads if native else _write_with_numpy)(
        vertices.data_address() + 20 * (len(vertices) - 4 * count),
        indices.data_address() + 4 * (len(indices) - 6 * count),
        *(base, count, (white.x, white.y), quads),
    )
    draw_list._vtx_current_idx = base + 4 * count
    draw_list.prim_reserve(0, 0)  # moves the list's write pointers past what we wrote


def _write_with_numpy(
    vertices_at: int, indices_at: int, base: int, count: int, uv: tuple[float, float], quads: Quads
) -> None:
    left, top, right, bottom, colour = quads
    vertices = _words(vertices_at, 20 * count).reshape(count, 4, 5)
    vertices[:, :, 4] = np.reshape(colour, (-1, 1))
    corners = vertices.view(np.float32)
    corners[:, 0, 0] = corners[:, 3, 0] = left
    corners[:, 1, 0] = corners[:, 2, 0] = right
    corners[:, 0, 1] = corners[:, 1, 1] = top
    corners[:, 2, 1] = corners[:, 3, 1] = bottom
    corners[:, :, 2:4] = uv
    firsts = np.arange(base, base + 4 * count, 4, dtype=np.uint32)
    _words(indices_at, 6 * count).reshape(count, 6)[:] = firsts[:, None] + _CORNERS


def _words(address: int, count: int) -> NDArray[np.uint32]:
    return np.frombuffer(memory_at(address), np.uint32, count)
