"""Raw entry points of the SDL 2 that the game loaded."""

import ctypes
import functools
from collections.abc import Callable
from ctypes import POINTER, c_char_p, c_float, c_int, c_uint8, c_uint32, c_void_p
from typing import Any, NamedTuple

from framescope.core.notices import UnsupportedError

RGBA32 = 0x16762004  # bytes in that order, on a little-endian machine
XRGB8888, ARGB8888, XBGR8888 = 0x16161804, 0x16362004, 0x16561804
BLEND = 1
BLEND_MULTIPLIED = 0x06210621  # SDL_ComposeCustomBlendMode: one, one minus source alpha, add
STATIC, STREAMING, TARGET = 0, 1, 2

Rect = c_int * 4  # x, y, width, height
_P, _I = c_void_p, c_int


class Pixels(NamedTuple):
    address: int
    pitch: int
    size: tuple[int, int]
    format: int


class SdlSurface(ctypes.Structure):
    _fields_ = (
        ("flags", c_uint32),
        ("format", POINTER(c_uint32)),  # its first field is the format's number
        ("width", c_int),
        ("height", c_int),
        ("pitch", c_int),
        ("pixels", c_void_p),
    )


class _RendererInfo(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("rest", c_uint32 * 30))


_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "ConvertSurfaceFormat": (_P, _P, c_uint32, c_uint32),
    "CreateRGBSurfaceWithFormat": (_P, c_uint32, _I, _I, _I, c_uint32),
    "CreateSoftwareRenderer": (_P, _P),
    "CreateTexture": (_P, _P, c_uint32, _I, _I, _I),
    "Delay": (None, c_uint32),
    "DestroyRenderer": (None, _P),
    "DestroyTexture": (None, _P),
    "FillRect": (_I, _P, _P, c_uint32),
    "FreeSurface": (None, _P),
    "FlushEvent": (None, c_uint32),
    "GL_GetCurrentContext": (_P,),
    "GL_GetCurrentWindow": (_P,),
    "GL_GetDrawableSize": (None, _P, _P, _P),
    "GL_MakeCurrent": (_I, _P, _P),
    "GL_SwapWindow": (None, _P),
    "GetCurrentDisplayMode": (_I, _I, _P),
    "GetError": (c_char_p,),
    "GetGlobalMouseState": (c_uint32, _P, _P),
    "GetMouseFocus": (_P,),
    "GetMouseState": (c_uint32, _P, _P),
    "GetRenderDrawColor": (_I, _P, _P, _P, _P, _P),
    "GetRenderTarget": (_P, _P),
    "GetRenderer": (_P, _P),
    "GetRendererInfo": (_I, _P, _P),
    "GetRendererOutputSize": (_I, _P, _P, _P),
    "GetTextureUserData": (_P, _P),
    "GetWindowData": (_P, _P, c_char_p),
    "GetWindowDisplayIndex": (_I, _P),
    "GetWindowFromID": (_P, c_uint32),
    "GetWindowGrab": (_I, _P),
    "GetWindowID": (c_uint32, _P),
    "GetWindowSize": (None, _P, _P, _P),
    "GetWindowSurface": (_P, _P),
    "GetTicks": (c_uint32,),
    "HasWindowSurface": (_I, _P),
    "IsTextInputActive": (_I,),
    "LowerBlit": (_I, _P, _P, _P, _P),
    "PeepEvents": (_I, _P, _I, _I, c_uint32, c_uint32),
    "PollEvent": (_I, _P),
    "PumpEvents": (None,),
    "PushEvent": (_I, _P),
    "Quit": (None,),
    "RenderClear": (_I, _P),
    "RenderCopy": (_I, _P, _P, _P, _P),
    "RenderFlush": (_I, _P),
    "RenderGeometryRaw": (_I, _P, _P, _P, _I, _P, _I, _P, _I, _I, _P, _I, _I),
    "RenderGetClipRect": (None, _P, _P),
    "RenderGetLogicalSize": (None, _P, _P, _P),
    "RenderGetScale": (None, _P, _P, _P),
    "RenderGetViewport": (None, _P, _P),
    "RenderGetWindow": (_P, _P),
    "RenderIsClipEnabled": (_I, _P),
    "RenderLogicalToWindow": (None, _P, c_float, c_float, _P, _P),
    "RenderPresent": (None, _P),
    "RenderReadPixels": (_I, _P, _P, c_uint32, _P, _I),
    "RenderSetClipRect": (_I, _P, _P),
    "RenderSetScale": (_I, _P, c_float, c_float),
    "RenderSetViewport": (_I, _P, _P),
    "SetClipRect": (_I, _P, _P),
    "SetRenderDrawColor": (_I, _P, *[c_uint8] * 4),
    "SetRenderTarget": (_I, _P, _P),
    "SetSurfaceBlendMode": (_I, _P, _I),
    "SetTextureBlendMode": (_I, _P, _I),
    "SetTextureUserData": (_I, _P, _P),
    "SetWindowGrab": (None, _P, _I),
    "ShowCursor": (_I, _I),
    "StartTextInput": (None,),
    "StopTextInput": (None,),
    "UpdateTexture": (_I, _P, _P, _P, _I),
    "SetClipboardText": (_I, c_char_p),
    "UpdateWindowSurface": (_I, _P),
    "UpdateWindowSurfaceRects": (_I, _P, _P, _I),
    "WarpMouseInWindow": (None, _P, _I, _I),
}
# These may wait for the display, so they let other threads run. The rest keep the GIL.
_BLOCKING = (
    "PumpEvents",
    "GL_SwapWindow",
    "RenderPresent",
    "UpdateWindowSurface",
    "UpdateWindowSurfaceRects",
)


class Sdl:
    """`sdl.RenderCopy` is SDL_RenderCopy. These calls pass by any hook."""

    def __init__(self, library: ctypes.CDLL) -> None:
        self._library = library
        if not hasattr(library, "SDL_RenderGetWindow") or hasattr(library, "SDL_RenderTexture"):
            raise UnsupportedError("they need SDL 2, version 2.0.22 or later")

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in _SIGNATURES:
            raise AttributeError(name)
        kind = ctypes.CFUNCTYPE if name in _BLOCKING else ctypes.PYFUNCTYPE
        pointer = getattr(self._library, f"SDL_{name}")
        function: Callable[..., Any] = ctypes.cast(pointer, kind(*_SIGNATURES[name]))
        setattr(self, name, function)
        return function

    def address_of(self, name: str) -> int:
        return ctypes.cast(getattr(self, name), c_void_p).value or 0

    def pair(self, function: Callable[..., Any], *args: Any, kind: Any = c_int) -> tuple[Any, Any]:
        """Return the answer of a function that gives it through its last two arguments."""
        x, y = kind(), kind()
        function(*args, ctypes.byref(x), ctypes.byref(y))
        return x.value, y.value

    def checked(self, pointer: int | None) -> int:
        """Return `pointer`, or raise SDL's error if it is null."""
        if not pointer:
            raise UnsupportedError(f"SDL says: {self.GetError().decode(errors='replace')}")
        return pointer

    @functools.cached_property
    def _update_with_gil(self) -> Callable[..., Any]:
        name = "UpdateWindowSurfaceRects"
        return ctypes.PYFUNCTYPE(*_SIGNATURES[name])(self.address_of(name))

    def has_valid_surface(self, window: int) -> bool:
        """SDL tells only by refusing a present. One of no rectangles shows nothing."""
        return not self._update_with_gil(window, Rect(), 0)

    def driver_of(self, renderer: int) -> bytes:
        self.GetRendererInfo(renderer, ctypes.byref(info := _RendererInfo()))
        return bytes(info.name or b"")

    def is_software(self, renderer: int) -> bool:
        return self.driver_of(renderer) == b"software"


class Texture:
    """A texture, which dies with its renderer. pygame destroys that without notice."""

    def __init__(
        self, sdl: Sdl, renderer: int, pixel_format: int, access: int, size: tuple[int, int]
    ) -> None:
        self._sdl, self.format, self.size = sdl, pixel_format, size
        self.handle = sdl.checked(sdl.CreateTexture(renderer, pixel_format, access, *size))
        sdl.SetTextureUserData(self.handle, id(self))

    def exists(self) -> bool:
        """Return whether it is still alive. SDL checks each handle, so a dead one is safe."""
        return bool(self._sdl.GetTextureUserData(self.handle) == id(self))

    def destroy(self) -> None:
        if self.exists():
            self._sdl.DestroyTexture(self.handle)
