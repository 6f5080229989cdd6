"""The public functions, bound to the process's one profiler."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar, overload

from framescope.core import decorator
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
pause = _profiler.pause
resume = _profiler.resume
snapshot = _profiler.snapshot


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
    history: int | None = None,
    budget_ms: float | None = None,
    gpu_latency: int | None = None,
    mode_key: str = "F3",
    pause_key: str = "F4",
    trace: bool = False,
    include: str | Sequence[str] = (),
    exclude: str | Sequence[str] = (),
    pause_on: str | Sequence[str] = (),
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
