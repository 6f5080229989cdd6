"""The public functions, bound to the process's one profiler."""

import os
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, overload

from framescope.core import notices
from framescope.core.live import decorator
from framescope.core.model.capture import Capture
from framescope.core.model.gpu_report import GpuReport
from framescope.core.own_imports import own_imports
from framescope.options import Options
from framescope.runtime import runtime

_F = TypeVar("_F", bound=Callable[..., Any])
_profiler = runtime.profiler

# Bound directly: a wrapper would cost more than the scope, and hide the caller's line.
scope = _profiler.recorder.scope
begin = _profiler.recorder.begin
end = _profiler.recorder.end
gpu_scope = _profiler.gpu_scope
tag = _profiler.tag
counter = _profiler.counter
mark = _profiler.mark
name_thread = _profiler.name_thread
set_enabled = _profiler.set_enabled
pause = runtime.source.pause
resume = runtime.source.resume
freeze = runtime.freezer.freeze
step = runtime.freezer.step
thaw = runtime.freezer.thaw
snapshot = _profiler.snapshot
discard_frame = _profiler.discard_frame
listen = _profiler.listeners.add
gpu_reports = _profiler.gpu_reports.take
save = runtime.saves.save
start_capture = runtime.saves.start
stop_capture = runtime.saves.stop
latest_gpu_report = _profiler.gpu_reports.latest


@overload
def profile(function: _F, /, *, name: str | None = None) -> _F: ...
@overload
def profile(function: str | None = None, /, *, name: str | None = None) -> Callable[[_F], _F]: ...
def profile(function: Any = None, /, *, name: str | None = None) -> Any:
    """Time each call. A generator or coroutine gets a span for each stretch that it runs."""
    if function is None or isinstance(function, str):
        return lambda later: profile(later, name=function or name)
    return decorator.decorate(function, name, _profiler)


def frame() -> None:
    """End a frame by hand. Where a hooked present ends it too, it is counted once."""
    runtime.end_frame(by_hand=True)


def attach(
    *,
    overlay: str = "full",
    window: bool = False,
    children: bool = False,
    history: int | None = None,
    budget_ms: float | None = None,
    gpu_latency: int | None = None,
    mode_key: str = "F3",
    pause_key: str = "F4",
    trace: bool = False,
    sample: bool = True,
    advice: bool = True,
    ignore_advice: str | Sequence[str] = (),
    memory: bool = False,
    include: str | Sequence[str] = (),
    exclude: str | Sequence[str] = (),
    pause_on: str | Sequence[str] = (),
    auto_gpu: bool = True,
    gpu_timer: str = "auto",
    gpu_counters: str | Sequence[str] = (),
    gpu_detail: int | Sequence[int] = (),
    log_key: str = "F7",
    save_key: str = "F8",
    save_hitches: str | None = None,
    freeze_on: str | Sequence[str] = (),
    freeze_key: str = "F6",
    step_key: str = "F5",
    thumbnails: bool = True,
    save_thumbnails: bool = False,
) -> None:
    """Hook the game's window library, now or once it is imported.

    With `trace`, the game's functions get spans. The options are those of `framescope run`.
    When already attached, as under `framescope run`, this changes nothing.
    """
    runtime.attach(Options(**locals()))


def detach() -> None:
    """Remove the overlay and every hook. Recording and the history stay."""
    runtime.detach()


def draw_panels() -> None:
    """Draw the panels in the game's own imgui-bundle frame, in place of the overlay."""
    runtime.draw_panels()


def finish_gpu() -> GpuReport | None:
    """End the frame, wait for the GPU and return the frame's report. For one-off measurements."""
    number = _profiler.frame_number
    _profiler.end_frame()
    _profiler.gpu.poll(wait=True)
    report = latest_gpu_report()
    return report if report and report.frame == number else None


def log_frame() -> None:
    """Log the tree of the newest whole frame, to the logger "framescope"."""
    with own_imports:
        from framescope.core.analysis.calls import frame_tree

    frame_tree.log(_profiler.finished_frames())


def debug_groups() -> Callable[[], None]:
    """Push a KHR_debug group around each gpu_scope. Returns a function that stops it."""
    with own_imports:
        from framescope.core.gpu.gl.debug_groups import DebugGroups

    groups = DebugGroups()
    return listen(groups.begin, groups.end)


def load(path: str | os.PathLike[str]) -> Capture:
    """Open an .fscope file or Trace Event JSON. Raises OSError, or ValueError with the cause."""
    with own_imports:
        from framescope.core.formats import registry

    capture = registry.load(path)
    for warning in capture.warnings:
        notices.say(f"{os.fspath(path)}: {warning}")
    return capture
