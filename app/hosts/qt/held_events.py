"""Keeps Qt going during a freeze, and the game's timers and input for afterwards."""

import contextlib
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any

from framescope.core import real_threads, real_time
from framescope.hosts.qt import clocks
from framescope.hosts.qt.binding import Binding, replace
from framescope.hosts.qt.input import QtInput
from framescope.patching.patches import Patches

_KEPT = ("KeyPress", "KeyRelease", "MouseButtonRelease")
# A click on a frozen program is not meant for the moment of its thaw.
_DROPPED = (
    *("MouseMove", "MouseButtonPress", "MouseButtonDblClick", "Wheel", "ContextMenu"),
    *("ShortcutOverride", "TouchBegin", "TouchUpdate", "TabletPress", "TabletMove"),
)


class HeldEvents:
    def __init__(self, qt: Binding, qt_input: QtInput) -> None:
        self.is_holding = False
        self._qt, self._input = qt, qt_input
        self._kept = {getattr(qt.events, name) for name in _KEPT}
        self._dropped = {getattr(qt.events, name) for name in _DROPPED}
        self._filter = qt.event_filter(self._holds)
        self._timers = clocks.Timers(qt)
        self._later: deque[Callable[[], object]] = deque()
        self._is_closing = False
        self._began_s = 0.0
        self._swallowed: set[int] = set()  # the ids of timers

    def begin(self) -> None:
        """Hold from the end of the frame on, or a timer might run before the wait begins."""
        self.is_holding, self._is_closing, self._began_s = True, False, real_time.perf_counter()
        self._swallowed.clear()
        self._qt.app.instance().installEventFilter(self._filter)

    @contextlib.contextmanager
    def waiting(self) -> Iterator[None]:
        core = self._qt.core
        with ExitStack() as undo:
            undo.enter_context(clocks.elapsed_timers_of(core.QElapsedTimer).stopped())
            undo.enter_context(self._timers.stopped(self._began_s, frozenset(self._swallowed)))
            # With no delay it is a queued call, which cannot be held. A chain's next link can.
            undo.callback((patches := Patches()).undo)
            replace(patches, core.QTimer, "singleShot", self._put_off)
            yield

    def _put_off(self, real: Callable[..., None]) -> Any:
        frozen_thread = real_threads.get_ident()

        def single_shot(*args: Any) -> None:
            if real_threads.get_ident() == frozen_thread:
                self.later(partial(real, *args))
            else:
                real(*args)

        return staticmethod(single_shot)

    def later(self, action: Callable[[], object]) -> None:
        self._later.append(action)

    def pump(self) -> bool:
        """Deliver the events that are not held. Return whether a window was asked to close."""
        self._qt.app.processEvents(
            self._qt.core.QEventLoop.ProcessEventsFlag.ExcludeSocketNotifiers
        )
        return self._is_closing

    def _holds(self, receiver: Any, event: Any) -> bool:
        kind, events = event.type(), self._qt.events
        if kind == events.Timer:  # it comes again
            self._swallowed.add(event.timerId())
            return True
        if not receiver.isWindowType():
            return False
        if kind == events.Close:
            self._is_closing = True
            self.later(receiver.close)
            event.ignore()
            return True
        if kind not in self._kept and kind not in self._dropped:
            return False
        is_ours = self._input.listens_to(receiver) and self._input.takes(receiver, event)
        if not is_ours and kind in self._kept:
            self.later(partial(self._replay, receiver, event.clone()))
        event.accept()
        return True

    def _replay(self, receiver: Any, event: Any) -> None:
        self._input.is_replaying = True
        try:
            self._qt.app.sendEvent(receiver, event)
        finally:
            self._input.is_replaying = False

    def end(self) -> None:
        """Give the game what it has missed. Its code runs, so no Boundary may be open."""
        if self.is_holding:
            self.is_holding = False
            self._qt.app.instance().removeEventFilter(self._filter)
        while self._later:
            try:
                self._later.popleft()()
            except Exception as error:  # PySide passes on those of the game's handlers
                is_gone = isinstance(error, RuntimeError) and "deleted" in str(error)
                if not is_gone:  # report it as its event loop would, and go on
                    sys.excepthook(type(error), error, error.__traceback__)

    def close(self) -> None:
        self._timers.close()
