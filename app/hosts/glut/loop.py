"""GLUT's loop, which we see only through its callbacks: it sleeps between them.

A frozen game waits in a timer of ours, or after its own glutMainLoopEvent(). Inside any other
callback, freeglut holds a window that a click on its close button would free.
"""

import contextlib
import ctypes
import os
import sys
from collections import deque
from collections.abc import Callable, Container
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

from framescope.core import interrupts
from framescope.core.notices import Boundary
from framescope.core.recorder.protocols import Scope
from framescope.hosts.glut.library import Glut
from framescope.hosts.glut.single_buffer import Flushes
from framescope.hosts.glut.timers import Timers
from framescope.hosts.glut.window import GlutWindow
from framescope.stage.idleness import IDLE_S
from framescope.stage.stage import Stage

BEAT_MS = 50  # how often a sleeping loop lets us see to the overlay
MAX_HELD = 4096
_STATES = ("Motion", "PassiveMotion", "Reshape", "Joystick", "Display")  # the last of a row counts
_KEEP_THE_WINDOW = ("Display", "Menu")  # after these, GLUT makes the earlier one current again
_USUAL_REFRESH_S = 1 / 60  # GLUT does not tell, and a quicker timer may be held to it
_STEADY, _ONCE = range(2)  # kinds of beat


class Event(NamedTuple):
    window: GlutWindow | None
    name: str
    call: Callable[[], object]
    modifiers: int | None = None


class Loop:
    def __init__(
        self, stage: Stage, glut: Glut, module: Any, current: Callable[[], GlutWindow | None]
    ) -> None:
        self._stage, self._glut, self._current = stage, glut, current
        timer_callback = module.glutTimerFunc.callbackType
        self.timers = Timers(glut, module, timer_callback(self._on_timer))
        self.flushes = Flushes(stage, current, self.present)
        self.is_holding = False  # from the end of a frame until the freeze after it is over
        self.has_idle_callback = self.overlay_has_input = False
        self.replayed_modifiers: int | None = None
        self._beat = timer_callback(self._on_beat)
        self._beats: set[int] = set()  # the kinds whose timers are set
        self._boundary = Boundary("following GLUT's loop")
        self._held: deque[Event] = deque(maxlen=MAX_HELD)
        self._callbacks = self._own_turns = 0  # how many of each are running
        self._sleep: Scope | None = None
        self._timer_period_s = 0.0  # of the timer whose callback is running
        self._must_close = False
        self._games_window = 0  # the one that it expects to be current

    @property
    def is_gluts(self) -> bool:
        """Within a callback: whether glutMainLoop() runs the loop, and not the game."""
        return not self._own_turns

    def main_loop(self, real: Callable[[], None]) -> None:
        """The hook on glutMainLoop."""
        self._games_window = self._glut.GetWindow()
        if sys.platform == "darwin" and not self._glut.is_freeglut:
            # Apple's loop never returns, and its Quit calls exit() with no callback before.
            ctypes.CDLL(None).atexit(_at_exit := ctypes.CFUNCTYPE(None)(self._stage.last_call))
        try:
            real()
        finally:
            self.forget()

    def forget(self) -> None:
        """Call when GLUT shuts down."""
        self.wake()
        self.timers.forget()
        self._held.clear()
        self._beats.clear()
        self.is_holding = self.has_idle_callback = self._must_close = False

    def main_loop_event(self, real: Callable[[], None]) -> None:
        """The hook on glutMainLoopEvent, with which a game runs the loop itself."""
        self.wake()
        self._own_turns += 1
        self._games_window = self._glut.GetWindow()
        try:
            self.flushes.after_callback(None)
            real()
            if self.is_holding:
                self._freeze()
        finally:
            self._own_turns -= 1
        if self._must_close:
            raise SystemExit(0)
        self._stage.idle(self._main())

    def _main(self) -> GlutWindow | None:
        window = self._stage.window
        return window if isinstance(window, GlutWindow) else None

    def run(self, event: Event) -> None:
        """Give the game one of its callbacks, or keep it for after the freeze."""
        if self.is_holding:
            self._hold(event)
            return
        if self._boundary.failed or self._stage.is_closed:
            event.call()
            self._note_games_window(event)
            return
        displayed = event.window if event.name == "Display" else None
        with self._boundary:
            self._before_callback(displayed)
        self._callbacks += 1
        try:
            event.call()
            since_ns = self._stage.now_ns()
            with self._boundary, contextlib.suppress(SystemExit):  # that of --frames
                self.flushes.after_callback(displayed)
        finally:
            self._callbacks -= 1
        with self._boundary:
            self._note_games_window(event)
            self._rest(event.name, since_ns)

    def _note_games_window(self, after: Event) -> None:
        if after.name not in _KEEP_THE_WINDOW:
            self._games_window = self._glut.GetWindow()

    def _before_callback(self, displayed: GlutWindow | None) -> None:
        self.wake()
        if displayed:
            displayed.wants_display = False
        self.flushes.before_callback(is_display=bool(displayed))

    def pass_over(self, windows: Container[int]) -> None:
        """Call for a callback that the game does not get, for which GLUT has changed windows."""
        if self._games_window in windows:
            self._glut.SetWindow(self._games_window)

    def _rest(self, after: str, since_ns: int) -> None:
        window = self._main()
        if self._callbacks or not self.is_gluts or not window:
            return
        if self.has_idle_callback:
            if after == "Idle":
                self._stage.idle(window, since_ns=since_ns)
            return
        self._set_beat(_STEADY)
        if self._will_block(window):
            self._set_beat(_ONCE)
        self._stage.book_own_time(since_ns)
        self._sleep = self._stage.profiler.recorder.scope_at(self._stage.wait_site("idle"))
        self._sleep.__enter__()

    def wake(self) -> None:
        sleep, self._sleep = self._sleep, None
        if sleep:
            sleep.__exit__()

    def _will_block(self, window: GlutWindow) -> bool:
        return not (window.wants_display or self.timers.is_any_due_within(IDLE_S))

    def answer_input(self) -> None:
        """Call after the overlay has seen an event, which no frame of the game's may follow."""
        if self._stage.window_overlay.is_unsettled and not self.is_holding:
            self.overlay_has_input = True
            if self._sleep:
                self._set_beat(_ONCE)

    def _set_beat(self, kind: int) -> None:
        """A timer of no delay comes after all the events that GLUT has."""
        if kind not in self._beats:
            self._beats.add(kind)
            self._glut.TimerFunc(BEAT_MS if kind == _STEADY else 0, self._beat, kind)

    @interrupts.cannot_raise
    def _on_beat(self, kind: int) -> None:
        self._beats.discard(kind)
        if self._stage.is_waiting or not self.is_gluts:
            return
        if self.is_holding:
            self._freeze()
            self._rest("Timer", self._stage.now_ns())
        elif self._sleep and (window := self._main()):
            with self._boundary:
                self._set_beat(_STEADY)
                self._stage.idle(window, self._will_block(window))
                self.flushes.after_callback(None)

    @interrupts.cannot_raise
    def _on_timer(self, token: int) -> None:
        if not self.is_holding and (timer := self.timers.take(token)):
            self._timer_period_s = timer.delay_ms / 1000
            try:
                self.run(Event(None, "Timer", timer.call))
            finally:
                self._timer_period_s = 0.0

    def note_pace(self) -> None:
        """Call when the game draws, or asks to. A timer that does so is its frame limiter."""
        if self._timer_period_s:
            self._stage.note_limit(max(self._timer_period_s, _USUAL_REFRESH_S))

    def present(self, window: GlutWindow, swap: Callable[[], Any]) -> Any:
        stage, since_ns, was_holding = self._stage, self._stage.now_ns(), self.is_holding
        self.wake()
        self.note_pace()
        self.overlay_has_input = False
        if not (stage.freezer.is_frozen or stage.freezer.has_triggers):
            result = stage.present(window, swap, since_ns=since_ns)
            if self.is_holding and not was_holding:
                self._resume(window)
            return result
        result = stage.present(window, swap, ends_frame=False)
        if window is stage.window:
            stage.end_frame(window, may_wait=not window.can_freeze)
            if stage.freezer.is_frozen and window.can_freeze:
                self.is_holding = True
                self._set_beat(_ONCE)
                if not self._callbacks:
                    self._freeze()
        return result

    def _freeze(self) -> None:
        window, before = self._main(), self._current()
        self.wake()
        try:
            if window:
                self._stage.wait_if_frozen(window)
        finally:
            self._resume(before)

    def _resume(self, before: GlutWindow | None) -> None:
        """Give the game what it has missed, and leave `before` as the current window."""
        self.is_holding = False
        self.timers.set_again()
        while self._held and not self.is_holding:
            self._replay(self._held.popleft())
        self.wake()
        if before and before.exists():
            self._glut.SetWindow(before.number)
            self._games_window = before.number

    def _hold(self, event: Event) -> None:
        if event.name == "Idle":
            return
        last = self._held[-1] if self._held else None
        if (
            last
            and event.name in _STATES
            and (last.window, last.name) == (event.window, event.name)
        ):
            self._held.pop()
        self._held.append(event)

    def _replay(self, event: Event) -> None:
        if window := event.window:
            if not window.exists():
                return
            self._glut.SetWindow(window.number)
        if event.name == "Display":
            self._glut.PostRedisplay()
            return
        self.replayed_modifiers = event.modifiers
        try:
            self.run(event)
        finally:
            self.replayed_modifiers = None

    def pump(self) -> None:
        self._glut.MainLoopEvent()
        if window := self._main():
            self._stage.ask(window, window.poll_input)

    def clock_stopped(self) -> AbstractContextManager[object]:
        return self.timers.clock_stopped()

    def request_close(self) -> None:
        self._must_close = True
        if self._glut.is_freeglut:
            self._glut.LeaveMainLoop()
        else:  # it has no way out of its loop
            self._stage.last_call(exits_with_0=True)
            os._exit(0)
