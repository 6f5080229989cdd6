"""Draws with SDL's software renderer, on a side surface that each frame blits.

It serves where raster.py cannot: without the C extension, or on pixels of an unusual format.
"""

from collections.abc import Callable

from framescope.dear_imgui.library import imgui
from framescope.renderers.draw_copy import Box, Patch, bounds
from framescope.renderers.renderer import Renderer
from framescope.renderers.sdl.library import ARGB8888, BLEND, Rect, Sdl
from framescope.renderers.sdl.renderer import SdlRenderer


class SdlSoftwareRenderer(Renderer):
    """`blit(surface, rect)` puts that part of the side surface on the window."""

    is_software = True

    def __init__(self, sdl: Sdl, blit: Callable[[int, Box], None]) -> None:
        self._sdl, self._blit = sdl, blit
        size = int(imgui.get_io().display_size.x), int(imgui.get_io().display_size.y)
        self._surface = sdl.checked(sdl.CreateRGBSurfaceWithFormat(0, *size, 32, ARGB8888))
        sdl.SetSurfaceBlendMode(self._surface, BLEND)
        self._handle = sdl.checked(sdl.CreateSoftwareRenderer(self._surface))
        self._renderer = SdlRenderer(sdl, self._handle)
        self._drawn = Box(0, 0, 0, 0)

    def is_usable(self) -> bool:
        return True

    def render(self, data: imgui.ImDrawData, is_new: bool, /) -> None:
        if is_new:
            self.prepare(data)
        self.repeat()

    def prepare(self, data: imgui.ImDrawData, /) -> bool:
        self._drawn = bounds(data)
        self._clear(self._drawn)
        self._renderer.render(data, True)
        self._sdl.RenderFlush(self._handle)
        return True

    def patch(self, data: imgui.ImDrawData, patch: Patch, /) -> bool:
        self._clear(patch.box)
        self._renderer.draw_within(patch.box)
        self._sdl.RenderFlush(self._handle)
        return True

    def _clear(self, box: Box) -> None:
        self._sdl.SetClipRect(self._surface, None)  # the renderer leaves its last one
        self._sdl.FillRect(self._surface, Rect(*box), 0)

    def repeat(self) -> bool:
        if self._drawn.width and self._drawn.height:
            self._blit(self._surface, self._drawn)
        return True

    def close(self) -> None:
        self._renderer.close()
        self._sdl.DestroyRenderer(self._handle)
        self._sdl.FreeSurface(self._surface)
