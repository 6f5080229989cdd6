"""Finds the SDL that pyxel's extension calls, and puts our functions in the place of some.

pyxel clears the window, draws and swaps after the game's draw() has returned. So only inside
SDL_GL_SwapWindow is there a moment at which an overlay can be drawn.
"""

import ctypes
import itertools
import struct
import sys
from typing import Any, Protocol

from framescope.core import extension
from framescope.core.notices import UnsupportedError
from framescope.patching.pointers import address

# Every call to SDL goes through a table, whose order is its ABI. These are for Windows.
_SERIES, _TABLE_LENGTH = b"SDL-release-2.32.", 844
_SLOTS = {
    "SDL_Quit": 21,
    "SDL_SetClipboardText": 61,
    "SDL_PollEvent": 85,
    "SDL_PushEvent": 88,
    "SDL_StartTextInput": 189,
    "SDL_IsTextInputActive": 190,
    "SDL_StopTextInput": 191,
    "SDL_GetMouseState": 209,
    "SDL_WarpMouseInWindow": 211,
    "SDL_ShowCursor": 221,
    "SDL_GetRenderer": 266,
    "SDL_GetTicks": 444,
    "SDL_Delay": 447,
    "SDL_GetRevision": 455,
    "SDL_GetCurrentDisplayMode": 468,
    "SDL_GetWindowDisplayIndex": 470,
    "SDL_GetWindowID": 476,
    "SDL_GetWindowFromID": 477,
    "SDL_GetWindowSize": 487,
    "SDL_SetWindowGrab": 503,
    "SDL_GetWindowGrab": 504,
    "SDL_GL_MakeCurrent": 520,
    "SDL_GL_GetCurrentWindow": 521,
    "SDL_GL_GetCurrentContext": 522,
    "SDL_GL_GetDrawableSize": 523,
    "SDL_GL_SwapWindow": 526,
    "SDL_GetGlobalMouseState": 542,
    "SDL_RenderGetWindow": 810,
}
_UNREACHABLE = "this build of pyxel has its SDL built in, out of our reach"


class LinkedSdl(Protocol):
    functions: Any  # SDL's own, as attributes

    def redirect(self, name: str, ours: int) -> bool:
        """Have pyxel call `ours` for SDL's function `name`. Return whether it will."""


class _SharedSdl:
    """A library of its own, which the extension imports."""

    def __init__(self, path: str, name: str) -> None:
        if not extension.native:
            raise UnsupportedError(f"it needs the C recorder. To get it, {extension.remedy}")
        self.functions: Any = ctypes.CDLL(path)  # a handle also finds what its library imports
        self._inside = address(getattr(self.functions, f"PyInit_{name}"))
        real = getattr(self.functions, "SDL_GL_SwapWindow", None)
        if not (real and self.redirect("SDL_GL_SwapWindow", address(real))):
            raise UnsupportedError(_UNREACHABLE)

    def redirect(self, name: str, ours: int) -> bool:
        theirs = address(getattr(self.functions, name))
        return bool(extension.native.redirect_library_call(self._inside, name, theirs, ours))


class _BuiltInSdl:
    """On Windows it is part of the extension, and exports nothing."""

    def __init__(self, path: str) -> None:
        self._table = (ctypes.c_void_p * _TABLE_LENGTH).from_address(_find_table(path))
        # The first call of any function fills the table in.
        ctypes.PYFUNCTYPE(ctypes.c_char_p)(self._table[_SLOTS["SDL_GetRevision"]] or 0)()
        names = {name: ctypes.c_void_p(self._table[slot]) for name, slot in _SLOTS.items()}
        self.functions: Any = type("Functions", (), names)

    def redirect(self, name: str, ours: int) -> bool:
        self._table[_SLOTS[name]] = ours
        return True


def _sections(base: int) -> dict[bytes, range]:
    """Return the addresses of each section of the DLL that is loaded at `base`."""
    headers = ctypes.string_at(base, 4096)
    (start,) = struct.unpack_from("<I", headers, 0x3C)
    count, optional_size = struct.unpack_from("<6xH12xH", headers, start)
    rows = struct.iter_unpack("<8sII24x", headers[start + 24 + optional_size :][: 40 * count])
    return {name.rstrip(b"\0"): range(base + at, base + at + size) for name, size, at in rows}


def _find_table(path: str) -> int:
    """Return the table's address: it is the one writable row of that many pointers to code."""
    sections = _sections(ctypes.CDLL(path)._handle)
    code, constants, data = (sections[name] for name in (b".text", b".rdata", b".data"))
    found, where, word_size = [], data.start, ctypes.sizeof(ctypes.c_size_t)
    words = (ctypes.c_size_t * (len(data) // word_size)).from_address(data.start)
    for is_code, row in itertools.groupby(words[:], code.__contains__):
        length = len(list(row))
        if is_code and length == _TABLE_LENGTH:
            found.append(where)
        where += length * word_size
    is_known = any(_SERIES in ctypes.string_at(each.start, len(each)) for each in (data, constants))
    if len(found) != 1 or not is_known:
        raise UnsupportedError(_UNREACHABLE)
    return found[0]


def find(pyxel: Any) -> LinkedSdl:
    """Return pyxel's SDL, or raise UnsupportedError."""
    for name in ("pyxel_binding", "pyxel_wrapper"):  # the extension's name, now and earlier
        if path := getattr(vars(pyxel).get(name), "__file__", None):
            return _BuiltInSdl(path) if sys.platform == "win32" else _SharedSdl(path, name)
    raise UnsupportedError(_UNREACHABLE)
