"""Kivy's window, as the stage sees it."""

import contextlib
from collections.abc import Iterator
from typing import Any

from framescope.hosts.kivy.events import KivyEvents
from framescope.stage.sdl.event_filter import FilteredWindow

_KEEP_EVENT = 1


class KivyWindow(FilteredWindow):
    owns_context = True

    def __init__(self, events: KivyEvents, window: Any, clock: Any) -> None:
        super().__init__(events)
        self._window, self._clock = window, clock
        self._read_time = clock.time

    def ask_for_frame(self) -> None:
        self._window.canvas.ask_update()

    def leave(self) -> None:
        # Kivy raises KeyError at the release of a button whose press it did not get.
        self._window._mouse_buttons_down.update(self.events.held_buttons())
        self.ask_for_frame()  # or a still app would keep the overlay's last picture

    @contextlib.contextmanager
    def clock_stopped(self) -> Iterator[None]:
        """On Linux, Kivy reads the system's clock through ctypes, past those that we stop."""
        read, stopped_s = self._read_time, self._clock.time()
        self._clock.time = lambda: stopped_s
        try:
            yield
        finally:
            hidden_s = read() - stopped_s
            self._clock.time = lambda: read() - hidden_s

    @contextlib.contextmanager
    def events_held(self) -> Iterator[None]:
        """Kivy's own filter would run a turn of its loop at each resize, from inside SDL."""
        storage = self._window._win
        storage.set_event_filter(lambda *_: _KEEP_EVENT)
        try:
            yield
        finally:
            storage.set_event_filter(self._window._event_filter)
