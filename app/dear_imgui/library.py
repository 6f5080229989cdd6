"""Imports Dear ImGui without the side effects of `import imgui_bundle`.

That package's __init__ (1.93) imports glfw and asyncio, and sets PYGLFW_LIBRARY, which would
move the game to another, X11-only GLFW. We need only its extension module. If the game imports
the package later, it finds that module loaded and shares it.
"""

import ctypes
import importlib
import importlib.machinery
import importlib.util
import sys
from types import ModuleType
from typing import TYPE_CHECKING

from framescope.dear_imgui import bundled_glfw

__all__ = ["imgui", "memory_at"]

_EXTENSION = "imgui_bundle._imgui_bundle"
_Memory = ctypes.c_char * 2**30  # one type for all lengths: ctypes would keep one for each


def memory_at(address: int) -> memoryview:
    """Return the memory of one of ImGui's buffers. The caller knows where that ends."""
    return memoryview(_Memory.from_address(address))


def _load_extension() -> ModuleType:
    if _EXTENSION in sys.modules:
        return sys.modules[_EXTENSION]
    folders = bundled_glfw.folders()
    spec = importlib.machinery.PathFinder.find_spec(_EXTENSION, folders) if folders else None
    if not spec or not spec.loader:
        return importlib.import_module(_EXTENSION)
    try:
        module = importlib.util.module_from_spec(spec)
    except ImportError:
        # The game's Wayland GLFW has the same soname as the bundled one, and lacks its X11 calls.
        if not (path := bundled_glfw.find("libglfw.so.3")):
            return importlib.import_module(_EXTENSION)
        ctypes.CDLL(path, ctypes.RTLD_GLOBAL)
        module = importlib.util.module_from_spec(spec)
    sys.modules[_EXTENSION] = module
    spec.loader.exec_module(module)
    return module


if TYPE_CHECKING:
    from imgui_bundle import imgui
else:
    imgui = _load_extension().imgui
