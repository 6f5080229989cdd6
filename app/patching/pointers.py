"""The addresses behind the many things that ctypes takes for a pointer."""

import ctypes
from typing import Any


def address(pointer: Any) -> int:
    """0 for a null pointer."""
    # ctypes passes these by reference. PySDL2's opaque structs derive from c_void_p.
    is_value = isinstance(pointer, ctypes.Structure | ctypes.Union | ctypes.c_int | ctypes.c_void_p)
    if is_value and type(pointer) is not ctypes.c_void_p:
        return ctypes.addressof(pointer)
    return ctypes.cast(pointer, ctypes.c_void_p).value or 0
