"""asyncio, whose sleep between two callbacks is idle time, in any program."""

import sys
from collections.abc import Callable
from typing import Any

from framescope.stage.stage import Stage

# A loop sleeps in the select() of one of these. On Windows it is the last.
_SELECTORS = {
    "selectors": (
        *("SelectSelector", "PollSelector", "EpollSelector"),
        *("DevpollSelector", "KqueueSelector"),
    ),
    "asyncio.windows_events": ("IocpProactor",),
}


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
