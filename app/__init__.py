"""A live frame profiler that draws inside a Python game's own window.

The names in `__all__` are the public interface. Importing this loads no third-party library.
"""

from framescope.core.own_imports import own_imports as _own_imports

with _own_imports:
    from typing import TYPE_CHECKING, Any

    from framescope.api import (
        attach,
        begin,
        counter,
        detach,
        draw_panels,
        end,
        frame,
        gpu_scope,
        mark,
        name_thread,
        pause,
        profile,
        resume,
        scope,
        set_enabled,
        snapshot,
        tag,
    )
    from framescope.core.capture import Capture

if TYPE_CHECKING:
    from framescope.overlay import Overlay

__all__ = [
    "Capture",
    "Overlay",
    "attach",
    "begin",
    "counter",
    "detach",
    "draw_panels",
    "end",
    "frame",
    "gpu_scope",
    "mark",
    "name_thread",
    "pause",
    "profile",
    "resume",
    "scope",
    "set_enabled",
    "snapshot",
    "tag",
]


def __getattr__(name: str) -> Any:
    if name == "Overlay":
        with _own_imports:
            from framescope.overlay import Overlay

        return Overlay
    raise AttributeError(f"module 'framescope' has no attribute {name!r}")
