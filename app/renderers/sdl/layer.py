"""The overlay's picture in a texture: SDL would go through all its vertices in every frame."""

from collections.abc import Callable
from ctypes import byref, c_uint8

from framescope.core.notices import UnsupportedError
from framescope.renderers.draw_copy import Box
from framescope.renderers.sdl.library import ARGB8888, BLEND_MULTIPLIED, TARGET, Rect, Sdl, Texture


class SdlLayer:
    def __init__(self, sdl: Sdl, renderer: int) -> None:
        self._sdl, self._renderer = sdl, renderer
        self._texture: Texture | None = None
        self._box = Rect()
        self._is_possible = True

    def fill(self, size: tuple[int, int], box: Box, draw: Callable[[], None]) -> bool:
        """Keep what `draw` draws, all inside `box`. Returns False if it cannot, or not now."""
        sdl, renderer = self._sdl, self._renderer
        # SDL keeps the window's viewport and scale while a target is set, but not another target's.
        if not self._is_possible or sdl.GetRenderTarget(renderer):
            return False
        if not (self._texture and self._texture.size == size):
            self._allocate(size)
        if not self._texture or sdl.SetRenderTarget(renderer, self._texture.handle):
            return False
        colour = [c_uint8() for _ in range(4)]
        sdl.GetRenderDrawColor(renderer, *map(byref, colour))
        try:
            sdl.SetRenderDrawColor(renderer, 0, 0, 0, 0)
            sdl.RenderClear(renderer)
            draw()
        finally:
            sdl.SetRenderDrawColor(renderer, *colour)
            sdl.SetRenderTarget(renderer, None)
        self._box = Rect(*box)
        return True

    def _allocate(self, size: tuple[int, int]) -> None:
        self.close()
        try:
            self._texture = Texture(self._sdl, self._renderer, ARGB8888, TARGET, size)
            self._is_possible = not self._sdl.SetTextureBlendMode(
                self._texture.handle, BLEND_MULTIPLIED
            )
        except UnsupportedError:
            self._is_possible = False
        if not self._is_possible:
            self.close()

    def paste(self) -> None:
        if self._texture:
            self._sdl.RenderCopy(self._renderer, self._texture.handle, self._box, self._box)

    def close(self) -> None:
        texture, self._texture = self._texture, None
        if texture:
            texture.destroy()
