"""The messages for a game whose frames we cannot see."""

import contextlib
from collections.abc import Callable
from types import ModuleType

from framescope.core import real_threads
from framescope.core.live.profiler import Profiler
from framescope.core.notices import warn_once
from framescope.options import Options

PATIENCE_S = 5

_LINES = "\nframescope: Its lines are timed all the same."
_WINDOW = "\nframescope: To watch them live, add --window to `framescope run`."
_FRAMES = """
framescope: For frame times, hitches and advice, add these lines to the game:
framescope:     import framescope as fs
framescope:     fs.frame()                       # at the end of each frame
framescope: For the overlay in the game's own window, if it draws with OpenGL:
framescope:     overlay = fs.Overlay()           # once
framescope:     overlay.draw((width, height))    # before each swap"""
_CHILD_REMEDY = "To profile it, add --children to `framescope run`."


class Unsupported:
    def __init__(self, profiler: Profiler, has_host: Callable[[], bool], options: Options) -> None:
        self._profiler = profiler
        self._has_host = has_host
        self._follows_children = options.children  # so the frames may yet come from another
        self._library = self._child = self._script = self._followed = ""
        self._remedy = _LINES + ("" if options.window else _WINDOW) + _FRAMES
        self._timer: real_threads.Thread | None = None

    def saw(self, library: ModuleType) -> None:
        """No message yet: a game may import tkinter only for a file dialog."""
        if not self._library:
            self._library = library.__name__
            self._speak_soon()

    def saw_child(self, name: str, runs_a_script: bool) -> None:
        """Note a child process, which may be the game."""
        if self._follows_children:
            self._followed = name if runs_a_script else self._followed
            return
        self._child = name
        if runs_a_script and name != self._script:
            self._script = name
            self._speak_soon()

    def _speak_soon(self) -> None:
        if not (self._follows_children or self._profiler.frame_number):
            self.cancel()
            self._timer = real_threads.Thread("framescope timer", self.speak, PATIENCE_S)
            with contextlib.suppress(RuntimeError):  # Python is exiting
                self._timer.start()

    def cancel(self) -> None:
        if self._timer:
            self._timer.cancel()

    def why_no_frames(self, has_ended: bool = True) -> str:
        """Return the cause and its remedy, or "" if there are frames or they may yet come."""
        may_be_loading = self._has_host() and not (has_ended and (self._library or self._child))
        if self._profiler.frame_number or may_be_loading:
            return ""
        if child := self._script or self._child:
            cause = f"it seems that the game ran in a child process ({child})"
            return f"no frames were seen: {cause}. {_CHILD_REMEDY}"
        if self._followed and not self._library:
            return f"no frames were seen, nor a window of its child process ({self._followed})."
        if self._library:
            cause = f"the game uses {self._library}, in which framescope cannot draw"
        else:
            cause = "the program uses no supported window library"
        return f"no frames were seen: {cause}.{self._remedy}"

    def speak(self, has_ended: bool = False) -> None:
        """Say why there are no frames, or at the end that a game in a child was missed."""
        if message := self.why_no_frames(has_ended):
            warn_once(("no frames", message), message)
        elif has_ended and self._script:
            missed = f"{self._script} ran in a child process, which was not profiled"
            warn_once("child", f"{missed}. {_CHILD_REMEDY}")
