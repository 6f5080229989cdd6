"""Hooks pyglet's present, its events and the sleep of its loop."""

import weakref
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

from framescope.core.recorder.protocols import Scope
from framescope.hosts.pyglet.window import PygletWindow
from framescope.options import MODIFIERS
from framescope.stage.idleness import IDLE_S
from framescope.stage.stage import Stage
from framescope.view.key_names import key_table

_UNUSUAL_KEYS = {
    "ENTER": "enter",
    "NUM_ENTER": "enter",
    **{
        side + constant: name
        for side in "LR"
        for constant, name in zip(("SHIFT", "CTRL", "ALT", "COMMAND"), MODIFIERS, strict=True)
    },
}
_INPUT_EVENTS = ("on_mouse_", "on_key_", "on_text", "on_deactivate")


class _Host:
    def __init__(self, stage: Stage, module: Any) -> None:
        import pyglet.app

        self._stage, self._pyglet = stage, pyglet
        self._sleeps_in_cocoa = False
        self._keys = key_table(module.key, "", _UNUSUAL_KEYS)
        self._windows: weakref.WeakKeyDictionary[Any, PygletWindow] = weakref.WeakKeyDictionary()
        self._idle: Scope | None = None
        self._held: deque[Callable[[], object]] = deque()  # events that came during a freeze
        patches = stage.patches
        if hasattr(module.Window, "present"):  # pyglet 3, whose loop presents through the context
            for system in ("xlib", "win32", "cocoa", "egl"):
                name = f"pyglet.graphics.api.gl.{system}.context"
                stage.when_imported(name, self._hook_contexts)
        else:
            patches.hook(module.Window, "flip", self._flip)
        patches.hook(module.Window, "dispatch_events", self._dispatch_events)
        patches.hook(module.Window, "close", self._close)
        patches.hook(module.Window, "set_exclusive_mouse", self._set_exclusive_mouse)
        # Queued events pass here once, on their way into the queue.
        patches.hook(module.BaseWindow, "dispatch_event", self._dispatch_event)
        loop = type(pyglet.app.platform_event_loop)
        patches.hook(loop, "step", self._step)
        patches.hook(loop, "nsapp_step", self._cocoa_step)
        patches.hook(loop, "nsapp_stop", self._cocoa_stop)
        patches.cleanups += [self._wake, self._replay]

    def _window(self, window: Any) -> PygletWindow:
        if window not in self._windows:
            self._windows[window] = PygletWindow(window, self._keys)
        return self._windows[window]

    def _flip(self, real: Callable[..., Any], window: Any) -> Any:
        if not window.context:
            return real(window)
        self._stage.note_limit(self._draw_interval_s(window))
        return self._stage.present(self._window(window), partial(real, window))

    def _draw_interval_s(self, window: Any) -> float:
        """Return the interval at which pyglet's clock has `window` drawn, or 0."""
        clock, loop = self._pyglet.clock.get_default(), self._pyglet.app.event_loop
        if drawing := getattr(clock, "_current_interval_item", None):
            # arcade schedules its updates, and draws in some of them.
            return float(max(drawing.interval, getattr(window, "_draw_rate", 0)))
        if hasattr(loop, "_redraw_windows") or not loop.is_running or clock._schedule_items:
            return 0.0
        # pyglet 1.5 draws after any scheduled function. A slow one is a timer, and sets no pace.
        intervals = [item.interval for item in clock._schedule_interval_items]
        return min((each for each in intervals if 0 < each <= IDLE_S), default=0.0)

    def _hook_contexts(self, module: Any) -> None:
        for kind in list(vars(module).values()):
            if isinstance(kind, type) and kind.__module__ == module.__name__:
                self._stage.patches.hook(kind, "present", self._present)

    def _present(self, real: Callable[..., Any], context: Any) -> Any:
        return self._flip(lambda _: real(context), context.window)

    def _dispatch_events(self, real: Callable[..., Any], window: Any) -> None:
        self._replay()
        real(window)
        self._stage.idle(self._windows.get(window))

    def _close(self, real: Callable[..., Any], window: Any) -> Any:
        if window.context and window in self._windows:
            self._stage.release(self._windows.pop(window))
        return real(window)

    def _set_exclusive_mouse(
        self, real: Callable[..., Any], window: Any, exclusive: bool = True
    ) -> None:
        ours = self._windows.get(window)
        if ours and ours.lent_exclusive is not None:
            ours.lent_exclusive = exclusive
        else:
            real(window, exclusive)

    def _dispatch_event(self, real: Callable[..., Any], window: Any, *args: Any) -> Any:
        if self._sleeps_in_cocoa:  # which sleeps on after the event
            self._wake()
            try:
                return self._dispatch_event(real, window, *args)
            finally:
                self._sleep_in_cocoa()
        self._wake()
        if args and str(args[0]).startswith(_INPUT_EVENTS):
            ours = self._windows.get(window)
            if ours and self._stage.ask(ours, ours.route, *args):
                return True
        if self._is_holding():
            self._hold(partial(real, window, *args), *args[:1])
            return True
        return real(window, *args)

    def _is_holding(self) -> bool:
        main = self._stage.window
        return isinstance(main, PygletWindow) and main.holds_events

    def _hold(self, dispatch: Callable[[], object], event: object = "") -> None:
        if event == "on_close" and isinstance(self._stage.window, PygletWindow):
            self._stage.window.is_closing = True
        if event != "on_expose":  # we show the picture again ourselves
            self._held.append(dispatch)

    def _replay(self) -> bool:
        """Give the game the events that it missed while frozen. Return whether there were any."""
        had_events = bool(self._held) and not self._is_holding()
        while had_events and self._held:
            self._held.popleft()()
        return had_events

    def _step(self, real: Callable[..., Any], loop: Any, timeout: float | None = None) -> Any:
        """Hook the loop's step(), which sleeps, then runs handlers. The first ends the wait."""
        self._wake()
        stage = self._stage
        if self._held and self._replay():
            timeout = 0
        if isinstance(stage.window, PygletWindow):
            stage.idle(stage.window, will_block=timeout is None or timeout >= IDLE_S)
        self._sleep()
        try:
            return real(loop, timeout)
        finally:
            self._wake()

    def _cocoa_step(self, real: Callable[[Any], None], loop: Any) -> None:
        """CocoaAlternateEventLoop sleeps in NSApp.run(), between these calls from a timer."""
        if self._is_holding():  # our own pumping has let that timer fire
            return
        self._wake()
        self._replay()
        real(loop)
        if isinstance(self._stage.window, PygletWindow):
            self._stage.idle(self._stage.window)
        self._sleep_in_cocoa()

    def _cocoa_stop(self, real: Callable[[Any], None], loop: Any) -> None:
        self._wake()
        real(loop)

    def _sleep_in_cocoa(self) -> None:
        if self._pyglet.app.event_loop.is_running and not self._stage.is_closed:
            self._sleep()
            self._sleeps_in_cocoa = True

    def _sleep(self) -> None:
        self._idle = self._stage.profiler.recorder.scope_at(self._stage.wait_site("idle"))
        self._idle.__enter__()

    def _wake(self) -> None:
        self._sleeps_in_cocoa = False
        idle, self._idle = self._idle, None
        if idle:
            idle.__exit__()


def install(stage: Stage, module: Any) -> None:
    _Host(stage, module)
