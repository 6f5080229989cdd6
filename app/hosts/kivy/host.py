"""Hooks Kivy's present, its events and the sleep of its clock."""

import ctypes
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from framescope.core.recorder.call_rules import Effect, Rule
from framescope.hosts.kivy.callbacks import name_callbacks
from framescope.hosts.kivy.events import KivyEvents
from framescope.hosts.kivy.window import KivyWindow
from framescope.patching.patches import Patches
from framescope.renderers.sdl.library import Sdl
from framescope.stage.callback_spans import is_tracing
from framescope.stage.draw_calls import ALL, UNSEEN_DRAWING
from framescope.stage.idleness import IDLE_S
from framescope.stage.stage import Stage


def _load_sdl() -> Sdl:
    """Return the SDL that Kivy is linked to. Except on Windows, a handle also finds its symbols."""
    extension = sys.modules["kivy.core.window._window_sdl2"].__file__
    return Sdl(ctypes.CDLL("SDL2.dll" if sys.platform == "win32" else extension))


class _Host:
    def __init__(self, stage: Stage, module: Any) -> None:
        self._stage, self._clock = stage, module.Clock
        self._events = KivyEvents(stage, _load_sdl())
        self._window: KivyWindow | None = None
        self._names_callbacks = False
        self._turns = 0  # of Kivy's loop, since the last present
        patches, storage = stage.patches, module._WindowSDL2Storage
        self._poll_sdl = storage.poll
        patches.hook(module.WindowSDL, "flip", self._flip)
        patches.hook(module.WindowSDL, "close", self._close)
        patches.hook(storage, "poll", self._poll)
        patches.cleanups.append(partial(self._give_back_events, storage))
        patches.hook(storage, "grab_mouse", partial(self._set_cursor, "grab"))
        patches.hook(storage, "_set_cursor_state", partial(self._set_cursor, "visible"))
        # on_draw() begins with this, and so gives the GPU's span its name.
        stage.draw_calls.count(module.WindowBase, "clear", UNSEEN_DRAWING)
        stage.when_imported("kivy.graphics.fbo", self._count_fbo_draws)
        stage.time_waits(sys.modules["kivy.clock"].ClockBase, "usleep", "idle")
        if interruption := getattr(self._clock, "_event", None):  # the other clocks wait for this
            stage.time_waits(interruption, "wait", "idle")

    def _count_fbo_draws(self, module: Any) -> None:
        self._stage.draw_calls.count(module.Fbo, "draw", Rule(effects=Effect.DRAWS, hides=ALL))

    def _flip(self, real: Callable[[Any], None], window: Any) -> None:
        stage = self._stage
        if not (self._window and self._window.exists()):
            if not self._events.sdl.GL_GetCurrentWindow():  # it has been closed
                real(window)
                return
            self._events.poll_sdl = partial(self._poll_sdl, window._win)
            self._window = KivyWindow(self._events, window, self._clock)
        stage.note_limit(self._period_s())
        turns, self._turns = self._turns, 0
        if turns > 1:  # in some there was nothing to draw
            stage.profiler.closer.is_idle = True
        stage.present(self._window, partial(real, window))
        # Not earlier: in a child process, the tracer starts as the first frame ends.
        if not (self._names_callbacks or is_tracing(stage.profiler) or stage.is_closed):
            self._names_callbacks = True
            name_callbacks(stage, self._clock.__class__, type(window))

    def _period_s(self) -> float:
        """Return the pace that `maxfps` and the repeating callbacks of this tick set, or 0."""
        clock = self._clock
        tick_s, most_fps = clock.get_time(), clock._max_fps
        intervals_s = [
            event.timeout
            for event in clock.get_events()
            if event.loop and event._last_dt == tick_s and event.timeout <= IDLE_S
        ]
        return float(max(1 / most_fps if most_fps > 0 else 0, min(intervals_s, default=0)))

    def _close(self, real: Callable[[Any], None], window: Any) -> None:
        if self._window:
            self._stage.release(self._window)
        self._window = self._events.window = None
        self._events.held.clear()
        real(window)

    def _poll(self, real: Callable[[Any], Any], storage: Any) -> Any:
        if not self._window:
            return real(storage)
        if event := self._events.next_for_game():
            return event
        self._turns += 1
        self._stage.idle(self._window)
        if self._stage.freezer.is_frozen:  # a game waits at the end of a frame
            self._window.ask_for_frame()
        return False

    def _give_back_events(self, storage: type) -> None:
        """After a detach, hand over the events that a freeze has held, such as a key's release."""
        held, patches = self._events.held, Patches()

        def poll(real: Callable[[Any], Any], window: Any) -> Any:
            if held:
                return held.popleft()
            patches.undo()
            return real(window)

        if held:
            patches.hook(storage, "poll", poll)

    def _set_cursor(self, setting: str, real: Callable[..., None], storage: Any, on: bool) -> None:
        if self._events.lent:
            self._events.lent[setting] = bool(on)
        else:
            real(storage, on)


def install(stage: Stage, module: Any) -> None:
    _Host(stage, module)
