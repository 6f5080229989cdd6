"""Puts the overlay on a window's surface for the length of a present."""

import ctypes
from collections.abc import Callable
from functools import partial

from framescope.core.recorder import backend
from framescope.renderers.sdl.library import ARGB8888, XRGB8888, Rect, Sdl, SdlSurface

_native = backend.best().native


class SurfaceCover:
    def __init__(self, sdl: Sdl) -> None:
        self._sdl = sdl
        self._covered = bytearray()  # kept, since fresh memory is slow to touch
        self._undo: Callable[[], object] | None = None

    def put(self, overlay: int, surface: int, box: tuple[int, int, int, int]) -> None:
        self.take_off()
        ours, theirs = SdlSurface.from_address(overlay), SdlSurface.from_address(surface)
        left, top, width, height = box
        start = theirs.pixels + top * theirs.pitch
        if not _native or theirs.format[0] not in (XRGB8888, ARGB8888):
            covered = ctypes.string_at(start, height * theirs.pitch)
            self._undo = partial(ctypes.memmove, start, covered, len(covered))
            # The plain blend multiplies by alpha again, which on these panels differs by a shade.
            self._sdl.LowerBlit(overlay, Rect(*box), surface, Rect(*box))  # ignores the game's clip
            return
        if len(self._covered) < 4 * width * height:
            self._covered = bytearray(4 * width * height)
        window, rest = (start + 4 * left, theirs.pitch), ((width, height), self._covered)
        _native.cover_pixels(window, (ours.pixels + top * ours.pitch + 4 * left, ours.pitch), *rest)
        self._undo = partial(_native.cover_pixels, window, (0, 0), *rest)

    def take_off(self) -> bool:
        """Returns whether it was on."""
        undo, self._undo = self._undo, None
        if undo:
            undo()
        return undo is not None
