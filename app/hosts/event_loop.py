"""Event loops, whose sleep between two callbacks is idle time, in any program."""

import sys
from collections.abc import Callable
from typing import Any

from framescope.core.model.sites import Kind
from framescope.core.tracing.greenlets import GreenletSwitches
from framescope.stage.stage import Stage

# A loop sleeps in the select() of one of these. On Windows it is the last.
_SELECTORS = {
    "selectors": (
        *("SelectSelector", "PollSelector", "EpollSelector"),
        *("DevpollSelector", "KqueueSelector"),
    ),
    "asyncio.windows_events": ("IocpProactor",),
}
HUBS = {"gevent.hub": "Hub", "eventlet.hubs.hub": "BaseHub"}


def install(stage: Stage, asyncio: Any) -> None:
    running_loop = getattr(asyncio, "_get_running_loop", None)
    if not running_loop:  # the game's own asyncio.py
        return

    def select(real: Callable[..., Any], selector: Any, timeout: float | None = None) -> Any:
        # Any other selector, such as that of subprocess.run(), blocks the game.
        if timeout == 0 or getattr(running_loop(), "_selector", None) is not selector:
            return real(selector, timeout)
        return stage.wait("idle", real, selector, timeout)

    for module, names in _SELECTORS.items():
        for name in names:
            if kind := getattr(sys.modules.get(module), name, None):
                stage.patches.hook(kind, "select", select)


def install_trio(stage: Stage, run: Any) -> None:
    """`run` is the module of trio's loop."""

    def get_events(real: Callable[..., Any], manager: Any, timeout: float) -> Any:
        return stage.wait("idle", real, manager, timeout) if timeout else real(manager, timeout)

    if manager := getattr(run, "TheIOManager", None):
        stage.patches.hook(manager, "get_events", get_events)


def install_hub(stage: Stage, module: Any) -> None:
    """A hub's greenlet runs when all others wait, and its span is open only while it does."""

    def run(real: Callable[..., Any], *args: Any, **keywords: Any) -> Any:
        if isinstance(sys.modules["greenlet"].gettrace(), GreenletSwitches):
            site = stage.profiler.sites.intern("idle", Kind.WAIT)  # no line of the game leads here
            with stage.profiler.recorder.scope_at(site):
                return real(*args, **keywords)
        return real(*args, **keywords)  # on this thread, the span would hold all greenlets

    if hub := getattr(module, HUBS[module.__name__], None):
        stage.patches.hook(hub, "run", run)
