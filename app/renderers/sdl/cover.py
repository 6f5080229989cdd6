"""Puts the overlay on a window's surface for the length of a present."""

import ctypes
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

from framescope.core.extension import native
from framescope.core.own_imports import own_imports
from framescope.renderers.sdl.library import ARGB8888, XRGB8888, Rect, Sdl, SdlSurface

if TYPE_CHECKING:
    from framescope.renderers.renderer import Renderer

_Box: TypeAlias = tuple[int, int, int, int]  # x, y, width, height


class SurfaceCover:
    """C does it where it can. Otherwise SDL draws and blits, and we keep the rows under that."""

    def __init__(self, sdl: Sdl, window: int, is_stale: Callable[[], bool]) -> None:
        """While `is_stale()`, the surface may not be asked for."""
        self._sdl, self._window, self._is_stale = sdl, window, is_stale
        self._native = native.Cover(sdl.address_of("GetWindowSurface"), window) if native else None
        self._undo: Callable[[], object] | None = None
        self._blitted_rows = self._touched_rows = range(0)
        self._blitted_width = 0

    def _surface(self) -> int:
        return self._sdl.checked(self._sdl.GetWindowSurface(self._window))

    def _has_usual_pixels(self) -> bool:
        return SdlSurface.from_address(self._surface()).format[0] in (XRGB8888, ARGB8888)

    def make_renderer(self) -> "Renderer":
        with own_imports:
            from framescope.renderers.sdl.raster import RasterRenderer
            from framescope.renderers.sdl.software import SdlSoftwareRenderer

        if self._native and self._has_usual_pixels():
            return RasterRenderer(
                self._native, lambda: self._is_stale() or self._has_usual_pixels()
            )
        return SdlSoftwareRenderer(self._sdl, self._blit)

    def _blit(self, overlay: int, box: _Box) -> None:
        self.take_off()
        surface, (_, top, _, height) = self._surface(), box
        head = SdlSurface.from_address(surface)
        covered = ctypes.string_at(start := head.pixels + top * head.pitch, height * head.pitch)
        self._undo = partial(ctypes.memmove, start, covered, len(covered))
        # The plain blend multiplies by alpha again, which on these panels differs by a shade.
        self._sdl.LowerBlit(overlay, Rect(*box), surface, Rect(*box))  # ignores the game's clip
        now = self._blitted_rows = range(top, top + height)
        self._blitted_width = head.width
        before = self._touched_rows or now
        self._touched_rows = range(min(now.start, before.start), max(now.stop, before.stop))

    def take_off(self) -> None:
        """Put back the game's pixels, if they are covered."""
        if self._native:
            self._native.take_off()
        if self._undo:
            self._undo()
            self._undo = None

    def take_touched(self) -> _Box | None:
        """Return a box around where the overlay has been since the last call, or is now."""
        if rows := self._touched_rows:
            self._touched_rows = self._blitted_rows if self._undo else range(0)
            return 0, rows.start, self._blitted_width, len(rows)
        return self._native.take_touched() if self._native else None
