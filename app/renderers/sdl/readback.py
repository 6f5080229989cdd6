"""Copies of what an SDL window shows: for a screenshot, and for presenting it again."""

import ctypes
from collections.abc import Callable

from framescope.renderers.picture import Picture
from framescope.renderers.sdl.library import RGBA32, STREAMING, Sdl, SdlSurface, Texture
from framescope.renderers.sdl.state import whole_window


def of_renderer(sdl: Sdl, renderer: int, size: tuple[int, int]) -> Picture:
    width, height = size
    pixels = ctypes.create_string_buffer(4 * width * height)
    with whole_window(sdl, renderer):
        sdl.RenderReadPixels(renderer, None, RGBA32, pixels, 4 * width)
    return Picture(width, height, pixels.raw)


def of_surface(sdl: Sdl, surface: int) -> Picture:
    copy = sdl.checked(sdl.ConvertSurfaceFormat(surface, RGBA32, 0))
    head = SdlSurface.from_address(copy)
    pixels = ctypes.string_at(head.pixels, head.pitch * head.height)
    picture = Picture(head.width, head.height, pixels)
    sdl.FreeSurface(copy)
    return picture


class SdlFrameCopier:
    def __init__(self, read: Callable[[], Picture]) -> None:
        self._read = read
        self._picture = Picture(0, 0, b"")

    def is_usable(self) -> bool:
        return True

    def copy(self, pixel_size: tuple[int, int], /) -> None:
        self._picture = self._read()

    def fetch(self) -> Picture:
        return self._picture


class RendererBackdrop:
    """Keeps a renderer's picture, since its back buffer is undefined after a present."""

    def __init__(self, sdl: Sdl, renderer: int) -> None:
        self._sdl, self._renderer = sdl, renderer
        self._picture: Picture | None = None

    def keep(self, pixel_size: tuple[int, int], /, insists: bool = False) -> None:
        self._picture = of_renderer(self._sdl, self._renderer, pixel_size)

    def restore(self, pixel_size: tuple[int, int], /) -> bool:
        if not self._picture:
            return False
        sdl, (width, height, pixels, _) = self._sdl, self._picture
        texture = Texture(sdl, self._renderer, RGBA32, STREAMING, (width, height))
        sdl.UpdateTexture(texture.handle, None, pixels, 4 * width)
        with whole_window(sdl, self._renderer):
            sdl.RenderCopy(self._renderer, texture.handle, None, None)
        texture.destroy()
        return True

    def close(self) -> None:
        self._picture = None


class StandingBackdrop:
    """The backdrop of a picture that stays where it is, and at most needs `redraw` to show."""

    def __init__(self, redraw: Callable[[], object] = lambda: None) -> None:
        self._redraw = redraw

    def keep(self, pixel_size: tuple[int, int], /, insists: bool = False) -> None:
        pass

    def restore(self, pixel_size: tuple[int, int], /) -> bool:
        self._redraw()
        return True

    def close(self) -> None:
        pass
