"""Raw GL entry points for whichever context is current.

PyOpenGL is no option inside someone else's game: it clears the game's pending errors and
turns on synchronous debug output. Nothing here calls glGetError, so every enum must be gated.
"""

import ctypes
import os
import re
import sys
from collections.abc import Callable
from ctypes import POINTER, c_char_p, c_int, c_ubyte, c_uint, c_void_p
from typing import Any, NamedTuple

from framescope.core.notices import UnsupportedError

_VENDOR, _RENDERER, _VERSION, _EXTENSIONS = 0x1F00, 0x1F01, 0x1F02, 0x1F03
_NUM_EXTENSIONS, _CONTEXT_FLAGS, _CONTEXT_PROFILE_MASK = 0x821D, 0x821E, 0x9126
_FORWARD_COMPATIBLE_BIT, _COMPATIBILITY_PROFILE_BIT = 1, 2
NEVER = (99, 0)  # the version of what only an extension brings


class _Binding(NamedTuple):
    """GLX, EGL, WGL or CGL."""

    current_context: Any  # a ctypes function
    address: Callable[[bytes], int | None]


def _export(library: ctypes.CDLL, name: str, *argument_types: Any) -> Callable[..., int | None]:
    # PYFUNCTYPE keeps the GIL. Beside a busy thread, getting it back would take 5 ms.
    return ctypes.PYFUNCTYPE(c_void_p, *argument_types)((name, library))


def _exported_address(library: ctypes.CDLL, name: bytes) -> int | None:
    function = getattr(library, name.decode(), None)
    return ctypes.cast(function, c_void_p).value if function else None


def _bind_loaded(name: str) -> _Binding | None:
    """Return the binding of a library that the game has loaded: no other has a context of its."""
    if sys.platform == "win32":
        kernel = ctypes.WinDLL("kernel32")
        if not _export(kernel, "GetModuleHandleA", c_char_p)(name.encode()):
            return None
        library = ctypes.WinDLL(name)
        lookup = _export(library, "wglGetProcAddress", c_char_p)
        return _Binding(
            _export(library, "wglGetCurrentContext"),
            lambda function: _exported_address(library, function) or lookup(function),
        )
    try:
        library = ctypes.CDLL(name, mode=os.RTLD_NOLOAD)
    except OSError:
        return None
    if sys.platform == "darwin":
        return _Binding(
            _export(library, "CGLGetCurrentContext"),
            lambda function: _exported_address(library, function),
        )
    prefix, suffix = ("egl", "") if "EGL" in name else ("glX", "ARB")
    return _Binding(
        _export(library, f"{prefix}GetCurrentContext"),
        _export(library, f"{prefix}GetProcAddress{suffix}", c_char_p),
    )


_LIBRARIES = {
    "win32": ["opengl32.dll"],
    "darwin": ["/System/Library/Frameworks/OpenGL.framework/OpenGL"],
}.get(sys.platform, ["libGLX.so.0", "libGL.so.1", "libEGL.so.1"])
_bindings: dict[str, _Binding] = {}


class _Current(NamedTuple):
    binding: _Binding
    context: int


def _current() -> _Current | None:
    for known in list(_bindings.values()):
        if context := known.current_context():
            return _Current(known, context)
    for name in _LIBRARIES:
        if name not in _bindings and (binding := _bind_loaded(name)):
            _bindings[name] = binding
            if context := binding.current_context():
                return _Current(binding, context)
    return None


def current_context() -> int:
    """Return the handle of the calling thread's context, or 0. Drivers reuse handles."""
    current = _current()
    return current.context if current else 0


class Gl:
    """The context that is current when this is made. Use it only while that one is."""

    def __init__(self) -> None:
        current = _current()
        if not current:
            raise UnsupportedError("no OpenGL context is current on this thread")
        self._binding, self.context = current
        self.current_address = ctypes.cast(self._binding.current_context, c_void_p).value or 0
        self._get_integer = self.function("glGetIntegerv", None, c_uint, POINTER(c_int))
        self.is_enabled = self.function("glIsEnabled", c_ubyte, c_uint)
        self.bind_buffer = self.function("glBindBuffer", None, c_uint, c_uint)
        self._integers = (c_int * 4)()

        get_string = self.function("glGetString", c_char_p, c_uint)
        self.vendor, self.renderer, self.version_text = (
            (get_string(name) or b"").decode(errors="replace")
            for name in (_VENDOR, _RENDERER, _VERSION)
        )
        found = re.search(r"(\d+)\.(\d+)", self.version_text)
        self.version = (int(found[1]), int(found[2])) if found else (0, 0)
        self.is_es = self.version_text.startswith("OpenGL ES")
        if self.version >= (3, 0):
            get_indexed = self.function("glGetStringi", c_char_p, c_uint, c_uint)
            names = [get_indexed(_EXTENSIONS, i) for i in range(self.integer(_NUM_EXTENSIONS))]
        else:
            names = (get_string(_EXTENSIONS) or b"").split()
        self.extensions = {name.decode(errors="replace") for name in names if name}
        self.has_fixed_function = self._has_fixed_function()

    def _has_fixed_function(self) -> bool:
        if self.is_es or self.version < (3, 0):
            return not self.is_es
        if self.integer(_CONTEXT_FLAGS) & _FORWARD_COMPATIBLE_BIT:
            return False
        # A context that was made without asking for a version may name no profile.
        if self.version >= (3, 2) and (profile := self.integer(_CONTEXT_PROFILE_MASK)):
            return bool(profile & _COMPATIBILITY_PROFILE_BIT)
        return self.version == (3, 0) or "GL_ARB_compatibility" in self.extensions

    def has(self, version: tuple[int, int], *extensions: str, es: tuple[int, int] = NEVER) -> bool:
        """Return whether a feature is there: by desktop version, by extension or by ES version."""
        in_core = self.version >= (es if self.is_es else version)
        return in_core or not self.extensions.isdisjoint(extensions)

    def is_current(self) -> bool:
        return bool(self._binding.current_context() == self.context)

    def address(self, name: str) -> int:
        """Return a function's address. GLX has one for any name at all, so ask has() first."""
        address = self._binding.address(name.encode())
        if not address:
            raise LookupError(f"the OpenGL driver has no {name}")
        return address

    def function(self, name: str, result: Any, *argument_types: Any) -> Callable[..., Any]:
        return ctypes.PYFUNCTYPE(result, *argument_types)(self.address(name))

    def integer(self, name: int) -> int:
        self._get_integer(name, self._integers)
        return int(self._integers[0])

    def integers(self, name: int) -> list[int]:
        """Return four values, of which those past the state's own mean nothing."""
        self._get_integer(name, self._integers)
        return self._integers[:]
