"""Draws on an SDL renderer, at the window's resolution whatever the game's logical size."""

import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

from framescope.dear_imgui.library import imgui
from framescope.renderers.draw_copy import Box, Patch, bounds
from framescope.renderers.renderer import Renderer
from framescope.renderers.sdl.layer import SdlLayer
from framescope.renderers.sdl.library import BLEND, RGBA32, STATIC, Rect, Sdl, Texture
from framescope.renderers.sdl.state import whole_window

_UV_OFFSET, _COLOUR_OFFSET = 8, 16  # in a vertex


class _Command(NamedTuple):
    clip: Any  # a Rect
    geometry: tuple[int, ...]  # the arguments of SDL_RenderGeometryRaw, after the renderer


class SdlRenderer(Renderer):
    def __init__(self, sdl: Sdl, renderer: int) -> None:
        self._sdl, self._renderer = sdl, renderer
        self._textures: dict[int, Texture] = {}  # ImGui's ids have 32 bits, too few for a pointer
        self._ids = itertools.count(1)
        self._commands: list[_Command] = []
        self._layer, self._is_in_layer = SdlLayer(sdl, renderer), False
        self._size, self._drawn = (0, 0), Box(0, 0, 0, 0)  # of the layer
        imgui.get_io().backend_flags |= imgui.BackendFlags_.renderer_has_textures

    def is_usable(self) -> bool:
        return all(texture.exists() for texture in self._textures.values())

    def render(self, data: imgui.ImDrawData, is_new: bool, /) -> None:
        if is_new:
            self._take(data)
        self._show()

    def prepare(self, data: imgui.ImDrawData, /) -> bool:
        if is_usable := self.is_usable():
            self._take(data)
            self._size = round(data.display_size.x), round(data.display_size.y)
            self._drawn = bounds(data)
            self._is_in_layer = self._layer.fill(self._size, self._drawn, self._draw)
        return is_usable

    def patch(self, data: imgui.ImDrawData, patch: Patch, /) -> bool:
        if self._is_in_layer:  # or else each frame draws from the vertices themselves
            is_usable = self.is_usable()
            self._is_in_layer = is_usable and self._layer.fill(self._size, self._drawn, self._draw)
        return self._is_in_layer

    def paster(self) -> Callable[[], bool]:
        return self.repeat

    def repeat(self) -> bool:
        if is_usable := self.is_usable():
            self._show()
        return is_usable

    def draw_within(self, box: Box) -> None:
        """Draw the part of the last picture that is inside `box`."""
        with whole_window(self._sdl, self._renderer):
            for (x, y, width, height), geometry in self._commands:
                left, right = max(x, box.left), min(x + width, box.left + box.width)
                top, bottom = max(y, box.top), min(y + height, box.top + box.height)
                if left < right and top < bottom:
                    clip = Rect(left, top, right - left, bottom - top)
                    self._sdl.RenderSetClipRect(self._renderer, clip)
                    self._sdl.RenderGeometryRaw(self._renderer, *geometry)

    def _take(self, data: imgui.ImDrawData) -> None:
        within = Box(0, 0, round(data.display_size.x), round(data.display_size.y))
        for texture in imgui.get_platform_io().textures:
            self._update(texture)
        self._commands = [each for part in data.cmd_lists for each in self._translate(part, within)]
        self._is_in_layer = False

    def _show(self) -> None:
        with whole_window(self._sdl, self._renderer):
            if self._is_in_layer:
                self._layer.paste()
            else:
                self._draw()

    def _draw(self) -> None:
        for clip, geometry in self._commands:
            self._sdl.RenderSetClipRect(self._renderer, clip)
            self._sdl.RenderGeometryRaw(self._renderer, *geometry)

    def _update(self, wanted: imgui.ImTextureData) -> None:
        sdl, status = self._sdl, imgui.ImTextureStatus
        if wanted.status == status.want_create:
            made = Texture(sdl, self._renderer, RGBA32, STATIC, (wanted.width, wanted.height))
            sdl.SetTextureBlendMode(made.handle, BLEND)
            wanted.set_tex_id(number := next(self._ids))
            self._textures[number] = made
        if wanted.status in (status.want_create, status.want_updates):
            pixels = wanted.get_pixels_array().ctypes.data
            sdl.UpdateTexture(self._textures[wanted.tex_id].handle, None, pixels, 4 * wanted.width)
            wanted.set_status(status.ok)
        elif wanted.status == status.want_destroy and wanted.unused_frames:
            self._textures.pop(wanted.tex_id).destroy()
            wanted.set_tex_id(0)
            wanted.set_status(status.destroyed)

    def _translate(self, part: imgui.ImDrawList, within: Box) -> list[_Command]:
        commands: list[_Command] = []
        vertices, stride = part.vtx_buffer.data_address(), imgui.VERTEX_SIZE
        for command in part.cmd_buffer:
            box = command.clip_rect
            left, top = max(within.left, int(box.x)), max(within.top, int(box.y))
            right = min(within.left + within.width, box.z)
            bottom = min(within.top + within.height, box.w)
            if command.elem_count and right > left and bottom > top:
                geometry = (
                    self._textures[command.get_tex_id()].handle,
                    *(vertices, stride, vertices + _COLOUR_OFFSET, stride),
                    *(vertices + _UV_OFFSET, stride, len(part.vtx_buffer)),
                    part.idx_buffer.data_address() + command.idx_offset * imgui.INDEX_SIZE,
                    *(command.elem_count, imgui.INDEX_SIZE),
                )
                clip = Rect(left, top, int(right) - left, int(bottom) - top)
                commands.append(_Command(clip, geometry))
        return commands

    def close(self) -> None:
        self._layer.close()
        for texture in self._textures.values():
            texture.destroy()
        self._textures.clear()
