"""GLUT's own entry points, which pass by our hooks and by PyOpenGL's checks."""

import ctypes
from collections.abc import Callable
from ctypes import CFUNCTYPE, PYFUNCTYPE, c_int
from typing import TYPE_CHECKING, Any

from framescope.patching.pointers import address

# What glutGet() is asked.
WIDTH, HEIGHT, PARENT, CURSOR, ELAPSED_TIME, ACTION_ON_CLOSE = 102, 103, 117, 122, 700, 0x01F9
INIT_STATE = 124
ACTION_EXIT = 0

_MAY_BLOCK = ("SwapBuffers", "MainLoopEvent")  # the rest keep the GIL


class Glut:
    """`glut.GetWindow` is glutGetWindow. Most calls end the process unless GLUT is initialised."""

    def __init__(self, library: ctypes.CDLL) -> None:
        self._library = library
        self.is_freeglut = hasattr(library, "glutMainLoopEvent")

    def _function(self, name: str) -> Callable[..., Any]:
        kind = CFUNCTYPE if name in _MAY_BLOCK else PYFUNCTYPE
        function = kind(c_int)(address(self._library[f"glut{name}"]))
        setattr(self, name, function)
        return function

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Callable[..., Any]: ...
    else:
        __getattr__ = _function


def callable_from(callback: Any) -> Callable[..., object] | None:
    """Return what calls a C callback as GLUT would, or None if there is no callback.

    So ctypes treats its exceptions as ever, and no frame of ours is in their tracebacks.
    """
    argument_types = getattr(callback, "_argtypes_", None)
    if argument_types is None:
        return None
    call = PYFUNCTYPE(None, *argument_types)(address(callback))  # this keeps the GIL
    call.kept_alive = callback  # type: ignore[attr-defined]
    return call
