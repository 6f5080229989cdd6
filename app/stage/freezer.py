"""Whether the game is to wait at the end of its frame. Any thread may say."""

from collections.abc import Callable

from framescope.core import extension, real_threads
from framescope.core.notices import warn_once


class Freezer:
    def __init__(self) -> None:
        self.is_frozen = False  # from freeze() to thaw(), also while a step runs
        self.takes_keys = False  # the game has a window that we can keep going while it waits
        self.has_triggers = False  # so any slow frame may turn out to be the one to freeze at
        self.sdl_functions: list[int] = []  # an address in each SDL that the game has loaded
        self.on_stop: Callable[[], None] = lambda: None  # the game's thread begins to wait
        self.on_thaw: Callable[[], None] = lambda: None
        self._steps = 0
        self._lock = real_threads.RLock()

    def freeze(self) -> None:
        """Make the game wait at the end of the frame that it is in, until step() or thaw()."""
        if extension.native:
            self.is_frozen = True
        else:
            lack = "without the C recorder the game cannot be frozen, since its clocks would jump"
            warn_once("no freezing", f"{lack}. To get it, {extension.remedy}.")

    def step(self) -> None:
        """Let a frozen game run one more frame. A running game is frozen."""
        with self._lock:
            if self.is_frozen:
                self._steps += 1
            self.freeze()

    def thaw(self) -> None:
        """Let a frozen game run on."""
        with self._lock:
            was_frozen, self.is_frozen, self._steps = self.is_frozen, False, 0
        if was_frozen:
            self.on_thaw()

    def holds(self) -> bool:
        """Return whether the game's thread must go on waiting. If not, a step is used up."""
        with self._lock:
            if self._steps:
                self._steps -= 1
                return False
            return self.is_frozen

    def after_fork_in_child(self) -> None:
        self.is_frozen, self._steps, self._lock = False, 0, real_threads.RLock()
