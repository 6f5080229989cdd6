"""Opens the OpenGL windows that are ours: the viewer's and that of `doctor`."""

import warnings
from typing import Any

from framescope.core.notices import UnsupportedError
from framescope.dear_imgui import bundled_glfw

with bundled_glfw.shared_with_pyglfw():
    import glfw

__all__ = ["glfw", "open_gl_window"]

# Asked for nothing, macOS gives OpenGL 2.1. It gives a core context only as forward-compatible.
_CORE = {
    glfw.CONTEXT_VERSION_MAJOR: 3,
    glfw.CONTEXT_VERSION_MINOR: 2,
    glfw.OPENGL_PROFILE: glfw.OPENGL_CORE_PROFILE,
    glfw.OPENGL_FORWARD_COMPAT: True,
}


def open_gl_window(
    title: str, size: tuple[int, int], is_visible: bool = True, takes_focus: bool = True
) -> Any:
    """Return a window that fits the screen, with a core context current, or else any that works.

    Raises UnsupportedError, with GLFW's reason, if there is none.
    """
    with warnings.catch_warnings(record=True) as complaints:
        warnings.simplefilter("always")
        if glfw.init():
            width, height = _fitted(size)
            common = {glfw.VISIBLE: is_visible, glfw.SCALE_TO_MONITOR: True}
            common |= {glfw.FOCUSED: takes_focus, glfw.FOCUS_ON_SHOW: takes_focus}
            for context in (_CORE, {}):
                complaints.clear()
                glfw.default_window_hints()
                for hint, value in (common | context).items():
                    glfw.window_hint(hint, value)
                if window := glfw.create_window(width, height, title, None, None):
                    glfw.make_context_current(window)
                    return window
    raise UnsupportedError(str(complaints[0].message) if complaints else "no reason given")


def _fitted(size: tuple[int, int]) -> list[int]:
    if not (monitor := glfw.get_primary_monitor()):
        return list(size)
    screen = glfw.get_video_mode(monitor).size
    return [min(wanted, room * 9 // 10) for wanted, room in zip(size, screen, strict=True)]
