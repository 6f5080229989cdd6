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
        debug_groups,
        detach,
        discard_frame,
        draw_panels,
        end,
        finish_gpu,
        frame,
        gpu_reports,
        gpu_scope,
        latest_gpu_report,
        listen,
        load,
        log_frame,
        mark,
        name_thread,
        pause,
        profile,
        resume,
        save,
        scope,
        set_enabled,
        snapshot,
        start_capture,
        stop_capture,
        tag,
    )
    from framescope.core.capture import Capture
    from framescope.core.gpu.reports import GpuReport, GpuSpan

if TYPE_CHECKING:
    from framescope.overlay import Overlay

__all__ = [
    "Capture",
    "GpuReport",
    "GpuSpan",
    "Overlay",
    "attach",
    "begin",
    "counter",
    "debug_groups",
    "detach",
    "discard_frame",
    "draw_panels",
    "end",
    "finish_gpu",
    "frame",
    "gpu_reports",
    "gpu_scope",
    "latest_gpu_report",
    "listen",
    "load",
    "log_frame",
    "mark",
    "name_thread",
    "pause",
    "profile",
    "resume",
    "save",
    "scope",
    "set_enabled",
    "snapshot",
    "start_capture",
    "stop_capture",
    "tag",
]


def __getattr__(name: str) -> Any:
    if name == "Overlay":
        with _own_imports:
            from framescope.overlay import Overlay

        return Overlay
    raise AttributeError(f"module 'framescope' has no attribute {name!r}")
