"""A copy of ImGui's draw data, to draw from while its next frame is half built."""

from framescope.imgui_library import imgui


class DrawCopy:
    def __init__(self) -> None:
        self.data = imgui.ImDrawData()
        # Not the context's: ImGui would keep track of our lists, and change them.
        self._shared = imgui.internal.ImDrawListSharedData()
        self._lists: list[imgui.ImDrawList] = []

    def take(self, source: imgui.ImDrawData) -> None:
        data = self.data
        data.clear()
        for index, part in enumerate(source.cmd_lists):
            if index == len(self._lists):
                self._lists.append(imgui.ImDrawList(self._shared))
            own = self._lists[index]
            own.cmd_buffer, own.vtx_buffer, own.idx_buffer = (
                part.cmd_buffer,
                part.vtx_buffer,
                part.idx_buffer,
            )
            data.cmd_lists.push_back(own)
        data.valid = True
        data.display_size, data.framebuffer_scale = source.display_size, source.framebuffer_scale

    def __del__(self) -> None:
        self._lists.clear()  # each refers to `_shared`, which must outlive them
