"""The one message for a game whose frames we cannot see."""

from collections.abc import Callable
from types import ModuleType

from framescope.core import real_threads
from framescope.core.live.profiler import Profiler
from framescope.core.notices import warn_once

PATIENCE_S = 5

_REMEDY = """
framescope: To record its frames, add these lines to the game:
framescope:     import framescope as fs
framescope:     fs.frame()                       # at the end of each frame
framescope: To see them live in a second window, add --window to `framescope run`.
framescope: For the overlay in the game's own window, if it draws with OpenGL:
framescope:     overlay = fs.Overlay()           # once
framescope:     overlay.draw((width, height))    # before each swap"""


class Unsupported:
    def __init__(self, profiler: Profiler, has_host: Callable[[], bool]) -> None:
        self._profiler = profiler
        self._has_host = has_host
        self._library = ""
        self._timer = real_threads.Thread("framescope timer", self.say_if_no_frames, PATIENCE_S)

    def saw(self, library: ModuleType) -> None:
        """No message yet: a game may import tkinter only for a file dialog."""
        if not self._library:
            self._library = library.__name__
            self._timer.start()

    def cancel(self) -> None:
        self._timer.cancel()

    def say_if_no_frames(self, has_ended: bool = False) -> None:
        may_be_loading = self._has_host() and not (has_ended and self._library)
        if self._profiler.frame_number or may_be_loading:
            return
        if self._library:
            cause = f"the game uses {self._library}, which is not supported"
        else:
            cause = "the program uses no supported window library"
        warn_once("unsupported", f"no frames were seen: {cause}.{_REMEDY}")
