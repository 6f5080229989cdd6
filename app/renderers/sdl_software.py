"""Draws where there is no GPU: on a side surface now and then, which each frame blits."""

import ctypes
from collections.abc import Callable

import numpy as np

from framescope.imgui_library import imgui
from framescope.renderers.sdl import SdlRenderer
from framescope.renderers.sdl_library import ARGB8888, BLEND, Rect, Sdl

_Memory = ctypes.c_char * 2**30


def _bounds(data: imgui.ImDrawData, width: int, height: int) -> tuple[int, int, int, int]:
    left, top, right, bottom = float(width), float(height), 0.0, 0.0
    for part in data.cmd_lists:
        if count := len(part.vtx_buffer):
            memory = memoryview(_Memory.from_address(part.vtx_buffer.data_address()))
            values = np.frombuffer(memory, np.float32, 5 * count)
            xs, ys = values[0::5], values[1::5]
            for command in part.cmd_buffer:
                clip = command.clip_rect
                left, top = min(left, max(clip.x, xs.min())), min(top, max(clip.y, ys.min()))
                right = max(right, min(clip.z, xs.max() + 1))
                bottom = max(bottom, min(clip.w, ys.max() + 1))
    x, y = max(0, int(left)), max(0, int(top))
    return x, y, min(width, int(right)) - x, min(height, int(bottom)) - y


class SdlSoftwareRenderer:
    """`blit(surface, rect)` puts that part of the side surface on the window."""

    is_software = True

    def __init__(self, sdl: Sdl, blit: Callable[[int, tuple[int, int, int, int]], None]) -> None:
        self._sdl, self._blit = sdl, blit
        self._size = int(imgui.get_io().display_size.x), int(imgui.get_io().display_size.y)
        self._surface = sdl.checked(sdl.CreateRGBSurfaceWithFormat(0, *self._size, 32, ARGB8888))
        # Its colours come out multiplied by alpha, and SDL 2 cannot blit those. On panels that
        # are nearly opaque, the plain blend differs by a shade.
        sdl.SetSurfaceBlendMode(self._surface, BLEND)
        self._handle = sdl.checked(sdl.CreateSoftwareRenderer(self._surface))
        self._renderer = SdlRenderer(sdl, self._handle)
        self._drawn = (0, 0, 0, 0)

    def is_usable(self) -> bool:
        return True

    def render(self, data: imgui.ImDrawData, is_new: bool, /) -> None:
        if is_new:
            self._drawn = _bounds(data, *self._size)
            self._sdl.FillRect(self._surface, Rect(*self._drawn), 0)
            self._renderer.render(data, True)
            self._sdl.RenderFlush(self._handle)
        if min(self._drawn[2:]) > 0:
            self._blit(self._surface, self._drawn)

    def close(self) -> None:
        self._renderer.close()
        self._sdl.DestroyRenderer(self._handle)
        self._sdl.FreeSurface(self._surface)
