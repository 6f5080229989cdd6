"""Gives the overlay its input, from the QWindow at which that arrives.

There Qt has not yet picked a widget, so the view needs neither the focus nor mouse tracking.
"""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from framescope.hosts.qt.binding import Binding
from framescope.hosts.qt.window import QtWindow
from framescope.stage.stage import Stage
from framescope.view.key_names import key_table

if TYPE_CHECKING:
    from framescope.view.input_router import InputRouter

_UNUSUAL_KEYS = {
    **{name: name.lower() for name in ("Space", "Left", "Right", "Home", "End", "Backspace")},
    **{name: name.lower() for name in ("Delete", "Escape", "Insert", "Pause", "ScrollLock")},
    **{name: name.lower() for name in ("PageUp", "PageDown", "Enter", "Shift", "Alt")},
    "Return": "enter",
    "QuoteLeft": "grave",
    "Control": "ctrl",
    "Meta": "super",
}
_BUTTONS = {1: 0, 2: 1, 4: 2}  # Qt's are bits: left, right, middle
_WHEEL_NOTCH = 120

_Route = Callable[["InputRouter", QtWindow, Any], bool]


class QtInput:
    def __init__(self, qt: Binding, stage: Stage, on_input: Callable[[], None]) -> None:
        self.is_replaying = False  # those events have been routed already
        self._qt, self._stage, self._on_input = qt, stage, on_input
        self._keys = key_table(qt.core.Qt.Key, "Key_", _UNUSUAL_KEYS)
        self._held_keys: dict[int, str] = {}  # by scan code: Shift changes a held key's name
        self._filter: Any = None
        self._window: QtWindow | None = None
        events = qt.events
        self._routes: dict[Any, _Route] = {
            events.MouseMove: self._move,
            events.MouseButtonPress: self._button,
            events.MouseButtonRelease: self._button,
            events.MouseButtonDblClick: _follows_press,
            events.ContextMenu: lambda router, *_: router.hides_pointer,
            events.Wheel: self._wheel,
            events.Leave: _leave,
            events.ShortcutOverride: self._shortcut,
            events.KeyPress: self._press,
            events.KeyRelease: self._release,
            events.FocusOut: self._lose_focus,
        }

    def listen_to(self, window: QtWindow | None) -> None:
        if window is self._window:
            return
        # A new filter, since keeping the sources to remove the old one would keep them alive.
        self._window, self._filter = window, self._qt.event_filter(self.takes) if window else None
        for source in window.input_windows() if window else ():
            source.installEventFilter(self._filter)

    def listens_to(self, source: Any) -> bool:
        window = self._window
        return bool(window and window.exists() and source in window.input_windows())

    def takes(self, _: Any, event: Any) -> bool:
        """Route `event`, and return whether it was the overlay's."""
        route, window = self._routes.get(event.type()), self._window
        if not (route and window) or self.is_replaying:
            return False
        since_ns = self._stage.now_ns()
        is_ours = window.exists() and self._stage.ask(window, route, window, event)
        self._on_input()
        self._stage.book_own_time(since_ns)
        if is_ours:
            event.accept()
        return bool(is_ours)

    def _move(self, router: "InputRouter", window: QtWindow, event: Any) -> bool:
        # An open menu gets its events through the window under it.
        widgets = sys.modules.get(f"{self._qt.package}.QtWidgets")
        is_in_menu = widgets and widgets.QApplication.activePopupWidget()
        return router.mouse_move(None if is_in_menu else window.pointer_at(event))

    def _button(self, router: "InputRouter", window: QtWindow, event: Any) -> bool:
        self._move(router, window, event)
        return router.mouse_button(_button_of(event), event.isBeginEvent())

    def _wheel(self, router: "InputRouter", window: QtWindow, event: Any) -> bool:
        self._move(router, window, event)
        turn = event.angleDelta()
        return router.mouse_wheel(-turn.x() / _WHEEL_NOTCH, turn.y() / _WHEEL_NOTCH)

    def _name(self, event: Any) -> str:
        code = event.key()
        return self._keys.get(code) or f"key {code}"

    def _shortcut(self, router: "InputRouter", _: QtWindow, event: Any) -> bool:
        """Qt asks before each press whether it may be a shortcut. If it is, no press follows."""
        name = self._held_keys.setdefault(event.nativeScanCode() or event.key(), self._name(event))
        return router.key(name, True)

    def _press(self, router: "InputRouter", window: QtWindow, event: Any) -> bool:
        is_ours = self._shortcut(router, window, event)
        if is_ours and event.text():
            router.text(event.text())
        return is_ours

    def _release(self, router: "InputRouter", _: QtWindow, event: Any) -> bool:
        key = event.nativeScanCode() or event.key()
        if event.isAutoRepeat():
            return self._held_keys.get(key) in router.hidden_keys()
        return router.key(self._held_keys.pop(key, self._name(event)), False)

    def _lose_focus(self, router: "InputRouter", *_: Any) -> bool:
        self._held_keys.clear()
        router.release_all()
        return False


def _button_of(event: Any) -> int:
    return _BUTTONS.get(bit := event.button().value, bit)


def _follows_press(router: "InputRouter", _: QtWindow, event: Any) -> bool:
    return router.hides_button(_button_of(event))


def _leave(router: "InputRouter", *_: Any) -> bool:
    router.mouse_move(None)
    return False
