"""Gives Kivy's drawing and each callback of its clock a span, when no tracer is there to do it.

The clock is compiled, and calls what an event holds: the callback itself at first, and from the
next tick on a WeakMethod. Both get a stand-in.
"""

import sys
from collections.abc import Callable
from typing import Any

from framescope.stage.callback_spans import site_of
from framescope.stage.stage import Stage


class _Timed:
    """Equals its callback, for Clock.unschedule(), and has its attributes, for WeakMethod."""

    def __init__(self, stage: Stage, callback: Callable[..., Any]) -> None:
        self._stage, self._callback = stage, callback

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        if self._stage.is_closed:
            return self._callback(*args, **keywords)
        profiler = self._stage.profiler
        with profiler.recorder.scope_at(site_of(profiler, self._callback)):
            return self._callback(*args, **keywords)

    def __eq__(self, other: object) -> bool:
        return self._callback == other

    def __hash__(self) -> int:
        return hash(self._callback)

    def __repr__(self) -> str:
        return repr(self._callback)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._callback, name)


def _timed(stage: Stage, callback: Any) -> Any:
    return callback if callback is None or type(callback) is _Timed else _Timed(stage, callback)


def name_callbacks(stage: Stage, clock_class: type, window_class: type) -> None:
    compiled = sys.modules["kivy._clock"]
    plain: Any = compiled.WeakMethod

    class WeakMethod(plain):  # type: ignore[misc]
        def __call__(self) -> Any:
            return _timed(stage, super().__call__())

    def process(real: Callable[[Any], None], clock: Any) -> None:
        for event in clock.get_events():
            event.callback = _timed(stage, event.callback)
            if type(event.weak_callback) is plain:  # made before we came
                event.weak_callback.__class__ = WeakMethod
        real(clock)

    stage.patches.replace(compiled, "WeakMethod", lambda _: WeakMethod, is_proxy=True)
    for name in ("_process_events", "_process_events_before_frame"):
        stage.patches.hook(clock_class, name, process)
    wrap = stage.profiler.recorder.wrap
    stage.patches.replace(
        window_class, "on_draw", lambda real: wrap(real, site_of(stage.profiler, real), True)
    )
