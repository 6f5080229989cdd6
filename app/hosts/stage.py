"""What every host does around a present: draw the overlay, time the wait, end the frame."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from framescope.core.notices import Boundary
from framescope.core.sites import Kind
from framescope.hosts.cursor_loan import CursorLoan
from framescope.hosts.patches import Patches
from framescope.hosts.screenshot import Screenshot
from framescope.hosts.window import GameWindow
from framescope.options import Options
from framescope.own_time import OwnTime

if TYPE_CHECKING:
    from framescope.interface import Interface
    from framescope.runtime import Runtime

_T = TypeVar("_T")

# A wait is credited to the line of the game that led to it, not to these.
_LIBRARIES = {"framescope", "glfw", "pygame", "pyglet", "arcade", "moderngl_window"}
_DEMOS = ("framescope.demo", "pygame.examples", "arcade.examples")


class Stage:
    def __init__(self, runtime: "Runtime", options: Options) -> None:
        self.profiler = runtime.profiler
        self.patches = Patches()
        self.window: GameWindow | None = None  # the one whose presents are frames
        self.screenshot: Screenshot | None = None
        self.interface: Interface | None = None
        self._runtime = runtime
        self._overlay_boundary = Boundary("the overlay")
        self._own_time = OwnTime(self.profiler)
        site = self.profiler.sites.intern("overlay refresh", Kind.OVERLAY)
        self._refresh_scope = self.profiler.recorder.scope_at(site)
        self._loan = CursorLoan()
        self._presented_since: set[GameWindow] = set()
        self._is_presenting = False
        self._is_closed = False
        if options.overlay != "off":
            with self._overlay_boundary:
                from framescope import interface  # now, or it would be a hitch

                self.interface = interface.Interface(self.profiler, options)

    def _active_interface(self) -> "Interface | None":
        off = self._is_closed or self._overlay_boundary.failed or self._runtime.own_overlays
        return None if off else self.interface

    def ask(self, window: GameWindow | None, question: Callable[..., _T], *args: Any) -> _T | None:
        """`question(router, *args)`, or None if the overlay is not in `window`, or just failed."""
        interface = self._active_interface()
        if interface and window and window is self.window:
            with self._overlay_boundary:
                return question(interface.input, *args)
            self._take_down()
        return None

    def wait_site(self, name: str) -> int:
        caller = frame = sys._getframe(1)
        while frame.f_back:
            module = str(frame.f_globals.get("__name__"))
            if module.partition(".")[0] not in _LIBRARIES or module.startswith(_DEMOS):
                caller = frame
                break
            frame = frame.f_back
        return self.profiler.sites.locate(name, Kind.WAIT, caller)

    def wait(self, name: str, function: Callable[..., _T], /, *args: Any, **keywords: Any) -> _T:
        if self._is_closed:
            return function(*args, **keywords)
        with self.profiler.recorder.scope_at(self.wait_site(name)):
            return function(*args, **keywords)

    def time_waits(self, owner: Any, attribute: str, name: str) -> None:
        """For a function that the game calls itself. Cheaper than wait(), and not in tracebacks."""
        wrap, binds = self.profiler.recorder.wrap_calls, isinstance(owner, type)
        self.patches.replace(owner, attribute, lambda real: wrap(real, name, Kind.WAIT, binds))

    def present(
        self, window: GameWindow, swap: Callable[..., _T], /, *args: Any, **keywords: Any
    ) -> _T:
        if self._is_closed or self._is_presenting:  # one library may present through another
            return swap(*args, **keywords)
        if not self._is_main(window):
            return self.wait("present", swap, *args, **keywords)
        self._is_presenting = True
        try:
            self._draw(window)
            result = self.wait("present", swap, *args, **keywords)
        finally:
            self._is_presenting = False
        self._runtime.end_frame(by_hand=False)
        if (interface := self._active_interface()) and interface.wants_catching_up:
            with self._refresh_scope:
                self.ask(window, lambda _: interface.catch_up())
        return result

    def _is_main(self, window: GameWindow) -> bool:
        """The first window to present, until it closes or another presents twice in its place."""
        if window is not self.window:
            if self.window and window not in self._presented_since:
                self._presented_since.add(window)
                return False
            self._take_down()
            self.window = window
            if self.interface:
                with Boundary("reading the display's refresh rate"):
                    self.interface.view.refresh_hz = window.refresh_hz()
        self._presented_since.clear()
        return True

    def _draw(self, window: GameWindow) -> None:
        if interface := self._active_interface():
            with self._overlay_boundary:
                self._draw_overlay(window, interface)
            if self._overlay_boundary.failed:
                self._take_down()
        if self.screenshot:
            self.screenshot.expose(window)

    def _draw_overlay(self, window: GameWindow, interface: "Interface") -> None:
        window.poll_input(interface.input)
        self._loan.update(
            window, interface.input, interface.view.paused and not interface.is_dormant
        )
        if self.screenshot and self.screenshot.is_last_frame:
            interface.refresh()
        if not interface.is_dormant:
            with window.current(), self._own_time:
                interface.draw(window.surface(), window.make_renderer)

    def _take_down(self) -> None:
        """Remove from the main window all that we put there."""
        window = self.window
        if not window:
            return
        if self.screenshot:
            self.screenshot.develop(window)
        if self.interface:
            with Boundary("giving the cursor back"):
                self._loan.end(window, self.interface.input)
            with self._overlay_boundary, window.current():
                self.interface.release()

    def release(self, window: GameWindow) -> None:
        """Call before a window, or its GL context, is destroyed."""
        self._presented_since.discard(window)
        if window is self.window:
            self._take_down()
            self.window = None
        if self.profiler.gpu.timers:
            with self.profiler.gpu.boundary, window.current():
                self.profiler.gpu.release_current(self.profiler.frame_number)

    def close(self) -> None:
        self._take_down()
        self.disown()
        self.patches.undo()

    def disown(self) -> None:
        """From now on every hook only passes through."""
        self._is_closed = True
        self.window = None
