"""Takes thumbnails of a game that draws on an SDL surface."""

from collections.abc import Callable

from framescope.core.extension import native
from framescope.core.model.thumbnails import SURFACE_PERIOD, Thumbnail
from framescope.renderers.sdl.library import ARGB8888, RGBA32, XBGR8888, XRGB8888, Pixels

_RED_SHIFTS = {XRGB8888: 16, ARGB8888: 16, XBGR8888: 0, RGBA32: 0}


class SurfaceThumbnailer:
    usual_period = SURFACE_PERIOD

    def __init__(self, pixels: Callable[[], Pixels]) -> None:
        self._pixels = pixels

    def is_usable(self) -> bool:
        return True

    def expose(self, thumbnail: Thumbnail, window_size: tuple[int, int], /) -> None:
        address, pitch, size, pixel_format = self._pixels()
        if address and min(size) > 0 and pixel_format in _RED_SHIFTS:
            small, red_shift = (thumbnail.width, thumbnail.height), _RED_SHIFTS[pixel_format]
            thumbnail.pixels = native.shrink_pixels((address, pitch), size, red_shift, small)

    def develop(self) -> None:
        pass

    def close(self) -> None:
        pass
