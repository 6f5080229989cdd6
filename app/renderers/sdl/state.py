"""Sets aside the game's target, scale, viewport and clip on an SDL renderer."""

import contextlib
from collections.abc import Iterator
from ctypes import c_float

from framescope.renderers.sdl.library import Rect, Sdl


@contextlib.contextmanager
def whole_window(sdl: Sdl, renderer: int) -> Iterator[None]:
    """Inside, coordinates are the window's own pixels."""
    if target := sdl.GetRenderTarget(renderer):
        sdl.SetRenderTarget(renderer, None)
    scale = sdl.pair(sdl.RenderGetScale, renderer, kind=c_float)
    sdl.RenderSetScale(renderer, 1, 1)  # first, so that the rectangles are not rounded
    viewport, clip = Rect(), Rect()
    is_clipped = sdl.RenderIsClipEnabled(renderer)
    sdl.RenderGetViewport(renderer, viewport)
    sdl.RenderGetClipRect(renderer, clip)
    sdl.RenderSetViewport(renderer, None)
    sdl.RenderSetClipRect(renderer, None)
    try:
        yield
    finally:
        sdl.RenderSetViewport(renderer, viewport)
        sdl.RenderSetClipRect(renderer, clip if is_clipped else None)
        sdl.RenderSetScale(renderer, *scale)
        if target:
            sdl.SetRenderTarget(renderer, target)
