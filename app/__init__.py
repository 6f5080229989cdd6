"""A live frame profiler that draws inside a Python game's own window.

The names in `__all__` are the public interface. Importing this loads no third-party library.
"""

import os as _os

from framescope.core.own_imports import own_imports as _own_imports

with _own_imports:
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
        freeze,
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
        step,
        stop_capture,
        tag,
        thaw,
    )
    from framescope.core.model.capture import Capture
    from framescope.core.model.gpu_report import GpuReport, GpuSpan
    from framescope.overlay import Overlay

    if "FRAMESCOPE_CHILDREN" in _os.environ:  # an ancestor of this process has --children
        from framescope.cli.child_run import lie_in_wait as _lie_in_wait

        _lie_in_wait()

# A module-level __getattr__ would keep Python from specialising `fs.scope`, and slow every use.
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
    "freeze",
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
    "step",
    "stop_capture",
    "tag",
    "thaw",
]
