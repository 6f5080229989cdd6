"""A copy of ImGui's draw data, to draw from while its next frame is half built."""

from typing import NamedTuple

import numpy as np

from framescope.core import interrupts
from framescope.dear_imgui.library import imgui, memory_at


class Box(NamedTuple):
    left: int
    top: int
    width: int
    height: int


def bounds(data: imgui.ImDrawData) -> Box:
    """Return the part of the screen that `data` draws on."""
    width, height = round(data.display_size.x), round(data.display_size.y)
    left, top, right, bottom = float(width), float(height), 0.0, 0.0
    for part in data.cmd_lists:
        if count := len(part.vtx_buffer):
            values = np.frombuffer(memory_at(part.vtx_buffer.data_address()), np.float32, 5 * count)
            xs, ys = values[0::5], values[1::5]
            low_x, low_y, high_x, high_y = map(float, (xs.min(), ys.min(), xs.max(), ys.max()))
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

    def renew(self, source: imgui.ImDrawData, marker: str) -> Box | None:
        """Take only the lists of the windows with `marker` in their name, and keep the others.

        Returns the part of the screen that changed, or None if those windows are not as before.
        """
        parts = [part for part in source.cmd_lists if marker in part._owner_name]
        if not parts or [each._owner_name for each in parts] != [
            n for n in self._names if marker in n
        ]:
            return None
        for part in parts:
            _copied(part, self._lists[self._names.index(part._owner_name)])
        clips = [each.clip_rect for part in parts for each in part.cmd_buffer if each.elem_count]
        left, top = int(min(clip.x for clip in clips)), int(min(clip.y for clip in clips))
        right, bottom = int(max(clip.z for clip in clips)), int(max(clip.w for clip in clips))
        return Box(left, top, right - left, bottom - top)

    @interrupts.cannot_raise
    def __del__(self) -> None:
        self._lists.clear()  # each refers to `_shared`, which must outlive them
