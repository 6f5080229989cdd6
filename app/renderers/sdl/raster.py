"""Draws where there is no GPU: C rasterises the picture now and then, and each frame pastes it."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from framescope.core.extension import native
from framescope.dear_imgui.library import imgui
from framescope.renderers.draw_copy import Box, Patch, bounds
from framescope.renderers.renderer import Renderer


class _Command(NamedTuple):
    """The arguments of native.rasterise(), after the picture."""

    clip: tuple[int, int, int, int]  # left, top, right and bottom
    atlas: tuple[int, int, int]  # an address and a size
    vertices: int
    indices: int
    index_count: int


class RasterRenderer(Renderer):
    is_software = True

    def __init__(self, cover: "native.Cover", fits: Callable[[], bool]) -> None:
        """`fits()` is whether the window's pixels are still of a format that `cover` knows."""
        io = imgui.get_io()
        io.backend_flags |= imgui.BackendFlags_.renderer_has_textures
        self._cover, self._fits, self.take_off = cover, fits, cover.take_off
        self._size = int(io.display_size.x), int(io.display_size.y)
        self._picture = cover.resize(*self._size)
        self._drawn = Box(0, 0, 0, 0)
        self._commands: list[_Command] = []
        self._atlases: dict[int, tuple[int, int, int]] = {}  # by ImGui's id
        self._patch: Patch | None = None
        self._in_patch: list[_Command] = []

    def is_usable(self) -> bool:
        return self._fits()

    def render(self, data: imgui.ImDrawData, is_new: bool, /) -> None:
        if is_new:
            self.prepare(data)
        self.repeat()

    def prepare(self, data: imgui.ImDrawData, /) -> bool:
        self._serve_textures()
        self._commands = [each for part in data.cmd_lists for each in self._commands_of(part)]
        self._cover.clear(self._drawn)
        self._drawn, self._patch = bounds(data), None
        self._draw(self._within(self._drawn), self._drawn)
        self._cover.show(self._drawn)
        return True

    def patch(self, data: imgui.ImDrawData, patch: Patch, /) -> bool:
        if patch is not self._patch:
            self._patch, self._in_patch = patch, self._within(patch.box)
        self._cover.clear(patch.box)
        self._draw(self._in_patch, patch.box)
        return True

    def _serve_textures(self) -> None:
        """We read each atlas where ImGui keeps it, so there is nothing to upload."""
        status = imgui.ImTextureStatus
        for wanted in imgui.get_platform_io().textures:
            if wanted.status == status.want_create:
                wanted.set_tex_id(number := max(self._atlases, default=0) + 1)
                address = wanted.get_pixels_array().ctypes.data
                self._atlases[number] = address, wanted.width, wanted.height
            if wanted.status in (status.want_create, status.want_updates):
                wanted.set_status(status.ok)
            elif wanted.status == status.want_destroy and wanted.unused_frames:
                del self._atlases[wanted.tex_id]
                wanted.set_tex_id(0)
                wanted.set_status(status.destroyed)

    def _commands_of(self, part: imgui.ImDrawList) -> Iterator[_Command]:
        for command in part.cmd_buffer:
            if count := command.elem_count:
                box, atlas = command.clip_rect, self._atlases[command.get_tex_id()]
                clip = int(box.x), int(box.y), int(box.z), int(box.w)
                indices = part.idx_buffer.data_address() + command.idx_offset * imgui.INDEX_SIZE
                yield _Command(clip, atlas, part.vtx_buffer.data_address(), indices, count)

    def _within(self, box: Box) -> list[_Command]:
        """Return the commands that draw in `box`, clipped to it and to the picture's bounds."""
        found, drawn, (width, height) = [], self._drawn, self._size
        least_x, least_y = max(box.left, drawn.left), max(box.top, drawn.top)
        most_x = min(box.left + box.width, drawn.left + drawn.width, width)
        most_y = min(box.top + box.height, drawn.top + drawn.height, height)
        for (left, top, right, bottom), *rest in self._commands:
            left, top = max(left, least_x), max(top, least_y)
            right, bottom = min(right, most_x), min(bottom, most_y)
            if left < right and top < bottom:
                found.append(_Command._make([(left, top, right, bottom), *rest]))
        return found

    def _draw(self, commands: list[_Command], box: Box) -> None:
        for command in commands:
            native.rasterise(self._picture, *command)
        self._cover.review(box)

    def repeat(self) -> bool:
        return self._cover.put()

    def paster(self) -> Callable[[], bool]:
        return self._cover.put

    def close(self) -> None:
        self._cover.resize(0, 0)
