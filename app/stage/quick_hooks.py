"""Hooks on the calls that a game makes in each frame, which a routine frame passes by.

Each is like Patches.hook(), and needs a window that `is_quiet`. native/frame/hooks.c does the rest.
"""

from collections.abc import Callable
from typing import Any

from framescope.core import extension
from framescope.patching.hook import Hook
from framescope.patching.patches import Patches
from framescope.stage.routine import Habit, Routine


class QuickHooks:
    def __init__(self, patches: Patches, routine: Routine) -> None:
        self._patches, self._presenter = patches, routine.presenter

    def _in_front(self, kind: str, real: Any, hooked: Any, *details: Any) -> Any:
        if not self._presenter:
            return hooked
        return extension.native.QuickHook(self._presenter, kind, real, hooked, *details)

    def present(self, owner: Any, name: str, hook: Callable[..., Any], arguments: int = 0) -> None:
        """Hook a function that presents. With the same argument, if any, it has the same window."""
        self._patches.replace(
            owner,
            name,
            lambda real: self._in_front("present", real, Hook(name, hook, real), arguments, 0),
        )

    def look(
        self,
        owner: Any,
        name: str,
        hook: Callable[..., Any],
        rest: Callable[[Any, int], Any],
        habits: int = 0,
    ) -> None:
        """Hook a function that gets events, and gives None or an empty list if there are none.

        `rest(result, since_ns)` is all that `hook` does after the real call. A call with no
        arguments and no events only counts as Stage.idle(), and notes `habits`.
        """
        safely = Hook(name, lambda _, *args: rest(*args), lambda result, since_ns: result)
        self._patches.replace(
            owner,
            name,
            lambda real: self._in_front("look", real, Hook(name, hook, real), 0, habits, safely),
        )

    def limiter(self, real: Callable[..., Any], general: Callable[..., Any]) -> Callable[..., Any]:
        """Return `general`, a method that notes its frame rate and Habit.TICKS and calls `real`."""
        quick: Callable[..., Any] = self._in_front("limiter", real, general, 2, Habit.TICKS)
        return quick
