"""PySide6 or PyQt6, and the ways in which Qt calls us back through it."""

import sys
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from framescope.core import interrupts
from framescope.core.notices import Boundary
from framescope.patching.patches import Patches

EventHandler = Callable[[Any, Any], object]  # gets the receiver and the event; true swallows it
_FIRST = 1 << 20  # a priority above that of any event which Qt posts


def replace(patches: Patches, owner: type, name: str, make: Callable[[Any], Any]) -> None:
    """Patch a method without copying its docstring, for which PySide would parse signatures."""
    patches.replace(owner, name, make, is_proxy=True)


class Binding:
    """Qt's modules. Every callback of ours comes through here, since PyQt aborts if one raises."""

    def __init__(self, package: str) -> None:
        self.package = package
        self.core: Any = sys.modules[f"{package}.QtCore"]
        self.gui: Any = sys.modules[f"{package}.QtGui"]
        self.app = self.gui.QGuiApplication
        self.events = self.core.QEvent.Type
        self.is_closed = False
        self._boundary = Boundary("following Qt")
        self._any_call = self.core.QCoreApplication.closingDown
        self._filter_type = self._make_filter_type()
        self._due: deque[Callable[[], object]] = deque()
        self._postbox: Any = None

    @interrupts.cannot_raise
    def call(self, function: Callable[..., object], *args: Any) -> bool:
        """Call a function of ours for Qt. Return whether it ran and its result was true."""
        if self.is_closed or self._boundary.failed:
            return False
        try:
            # PySide keeps an exception of the game's for the next call into Qt, which is now ours.
            # So have it raised here. When we are done, PySide gets it back and prints it.
            self._any_call()
        finally:
            is_true = False
            with self._boundary:
                is_true = bool(function(*args))
        return is_true

    def _make_filter_type(self) -> Any:
        call = self.call

        class EventFilter(self.core.QObject):  # type: ignore[misc, name-defined]
            handle: EventHandler

            @interrupts.cannot_raise
            def eventFilter(self, receiver: Any, event: Any) -> bool:
                return call(self.handle, receiver, event)

        return EventFilter

    def event_filter(self, handle: EventHandler) -> Any:
        """Return an object for installEventFilter(). Qt drops the filter when that is deleted."""
        made = self._filter_type()
        made.handle = handle
        return made

    def connect(
        self, signal: Any, function: Callable[[], object], when: Callable[[], bool] = lambda: True
    ) -> Callable[[], None]:
        """Connect `function` to `signal`, and return what disconnects it."""

        @interrupts.cannot_raise
        def slot() -> None:
            if when():
                self.call(function)

        connection = signal.connect(slot)

        def disconnect() -> None:
            with suppress(RuntimeError, TypeError):  # its sender is gone
                self.core.QObject.disconnect(connection)

        return disconnect

    def soon(self, function: Callable[[], object]) -> None:
        """Call `function` from the event loop, ahead of all that is posted, and in no Boundary."""
        self.open_postbox()
        self._due.append(function)
        self.app.postEvent(self._postbox, self.core.QEvent(self.events.User), _FIRST)

    def open_postbox(self) -> None:
        """Call on the application's thread. From then on, any thread may call soon()."""
        if not self._postbox:
            due = self._due

            class Postbox(self.core.QObject):  # type: ignore[misc, name-defined]
                def customEvent(self, _: Any) -> None:
                    due.popleft()()

            self._postbox = Postbox()

    def forget_application(self) -> None:
        self._postbox = None
        self._due.clear()

    def dispatcher(self) -> Any:
        return self.core.QAbstractEventDispatcher.instance()
