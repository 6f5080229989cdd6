"""A copy of ImGui's draw data, to draw from while its next frame is half built."""

from typing import NamedTuple

import numpy as np

from framescope.core import extension, interrupts
from framescope.dear_imgui.library import imgui, memory_at


class Box(NamedTuple):
    left: int
    top: int
    width: int
    height: int


class Patch(NamedTuple):
    """Vertices of a picture that are written over now and then."""

    list_index: int
    first_vertex: int
    vertex_count: int
    box: Box  # that they stay in


def _vertex_bounds(address: int, count: int) -> tuple[float, float, float, float]:
    values = np.frombuffer(memory_at(address), np.float32, 5 * count)
    xs, ys = values[0::5], values[1::5]
    return float(xs.min()), float(ys.min()), float(xs.max()), float(ys.max())


def bounds(data: imgui.ImDrawData) -> Box:
    """Return the part of the screen that `data` draws on."""
    width, height = round(data.display_size.x), round(data.display_size.y)
    left, top, right, bottom = float(width), float(height), 0.0, 0.0
    measure = extension.native.vertex_bounds if extension.native else _vertex_bounds
    for part in data.cmd_lists:
        if count := len(part.vtx_buffer):
            low_x, low_y, high_x, high_y = measure(part.vtx_buffer.data_address(), count)
            for command in part.cmd_buffer:
                clip = command.clip_rect
                left, top = min(left, max(clip.x, low_x)), min(top, max(clip.y, low_y))
                right = max(right, min(clip.z, high_x + 1))
                bottom = max(bottom, min(clip.w, high_y + 1))
    x, y = max(0, int(left)), max(0, int(top))
    return Box(x, y, max(0, min(width, int(right)) - x), max(0, min(height, int(bottom)) - y))


def _copied(part: imgui.ImDrawList, own: imgui.ImDrawList) -> imgui.ImDrawList:
    own.cmd_buffer = part.cmd_buffer
    own.vtx_buffer, own.idx_buffer = part.vtx_buffer, part.idx_buffer
    return own


class DrawCopy:
    """`data` is the draw data that take() last got."""

    def __init__(self) -> None:
        self.data = imgui.ImDrawData()
        # Not the context's: ImGui would keep track of our lists, and change them.
        self._shared = imgui.internal.ImDrawListSharedData()
        self._lists: list[imgui.ImDrawList] = []
        self._names: list[str] = []  # of the window that each list in `data` is from

    def take(self, source: imgui.ImDrawData) -> None:
        data = self.data
        data.clear()
        for index, part in enumerate(source.cmd_lists):
            if index == len(self._lists):
                self._lists.append(imgui.ImDrawList(self._shared))
            data.cmd_lists.push_back(_copied(part, self._lists[index]))
        self._names = [part._owner_name for part in source.cmd_lists]
        data.valid = True
        data.display_size, data.framebuffer_scale = source.display_size, source.framebuffer_scale

    def vertices_of(self, window: str) -> tuple[int, int] | None:
        """Return the index of a window's list and the address of its vertices, if it was drawn."""
        if window not in self._names:
            return None
        index = self._names.index(window)
        return index, self._lists[index].vtx_buffer.data_address()

    @interrupts.cannot_raise
    def __del__(self) -> None:
        self._lists.clear()  # each refers to `_shared`, which must outlive them
