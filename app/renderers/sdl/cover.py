"""Puts the overlay on a window's surface for the length of a present."""

import ctypes
from collections.abc import Callable
from functools import partial

from framescope.core.extension import native
from framescope.renderers.sdl.library import ARGB8888, XRGB8888, Rect, Sdl, SdlSurface

_NO_SOURCE = (0, 0)  # makes cover_pixels() put the covered pixels back


class SurfaceCover:
    def __init__(self, sdl: Sdl) -> None:
        self._sdl = sdl
        self._covered = bytearray()  # kept, since fresh memory is slow to touch
        self._undo: Callable[[], object] | None = None

    def put(self, overlay: int, surface: int, box: tuple[int, int, int, int]) -> None:
        """Blend `box` of the surface `overlay` onto `surface`, and keep what it covers."""
        self.take_off()
        ours, theirs = SdlSurface.from_address(overlay), SdlSurface.from_address(surface)
        left, top, width, height = box
        start = theirs.pixels + top * theirs.pitch
        if not native or theirs.format.contents.value not in (XRGB8888, ARGB8888):
            covered = ctypes.string_at(start, height * theirs.pitch)
            self._undo = partial(ctypes.memmove, start, covered, len(covered))
            # The plain blend multiplies by alpha again, which on these panels differs by a shade.
            self._sdl.LowerBlit(overlay, Rect(*box), surface, Rect(*box))  # ignores the game's clip
            return
        if len(self._covered) < 4 * width * height:
            self._covered = bytearray(4 * width * height)
        window, size = (start + 4 * left, theirs.pitch), (width, height)
        source = ours.pixels + top * ours.pitch + 4 * left, ours.pitch
        native.cover_pixels(window, source, size, self._covered)
        self._undo = partial(native.cover_pixels, window, _NO_SOURCE, size, self._covered)

    def take_off(self) -> bool:
        """Put back the game's pixels. Returns whether they were covered."""
        undo, self._undo = self._undo, None
        if undo:
            undo()
        return undo is not None
