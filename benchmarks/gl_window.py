"""A window for the benchmarks that need OpenGL."""

import sys
from typing import Any

import glfw

from framescope.core.gpu.gl.entry_points import Gl


def open_window(width: int, height: int) -> Any:
    if not (glfw.init() and (window := glfw.create_window(width, height, "benchmark", None, None))):
        sys.exit("  This part needs a display. Try xvfb-run.")
    glfw.make_context_current(window)
    glfw.swap_interval(0)
    renderer = Gl().renderer
    is_software = "pipe" in renderer
    print(f"  {renderer}" + ": only a real GPU's figures count" * is_software, flush=True)
    return window
