"""Puts a Relay in front of each signal handler that the game sets, where the game cannot see it."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from framescope.core import interrupts, real_threads
from framescope.core.interrupts import Relay
from framescope.core.own_imports import own_imports

if TYPE_CHECKING:
    from framescope.patching.patches import Patches

_signal = sys.modules["_signal"]  # `signal` looks its functions up here, at each call


def _games(handler: object) -> object:
    return handler.handler if isinstance(handler, Relay) else handler


class SignalHandlers:
    """Earlier handlers get no Relay: setting one again would reset what C code has made of it."""

    def __init__(self) -> None:
        self.on_default: Callable[[], object] = lambda: None  # after a signal is set to SIG_DFL
        self._patches: Patches | None = None
        self._set, self._get = _signal.signal, _signal.getsignal

    def install(self) -> None:
        if self._patches:
            return
        with own_imports:
            from framescope.patching.patches import Patches  # brings in ctypes

        self._patches = Patches()
        self._set, self._get = _signal.signal, _signal.getsignal
        self._patches.replace(_signal, "signal", lambda _: lambda *args: self._signal(*args))
        self._patches.replace(_signal, "getsignal", lambda get: lambda *args: _games(get(*args)))

    def relay_ctrl_c(self) -> None:
        """Cover Python's own handler too. Only for a process in which no game has run yet."""
        if self._get(_signal.SIGINT) is _signal.default_int_handler:
            self._signal(_signal.SIGINT, _signal.default_int_handler)

    def undo(self) -> None:
        """Give the game its handlers back. Only the main thread can, so others change nothing."""
        if self._patches and real_threads.is_main():
            for number in range(1, _signal.NSIG):
                with interrupts.changing_handlers:
                    if isinstance(relay := self._get(number), Relay):
                        self._set(number, relay.handler)
            self._patches.undo()
            self._patches = None

    def _signal(self, number: int, handler: Any, /) -> object:
        with interrupts.changing_handlers:
            previous = self._set(number, Relay(handler) if callable(handler) else handler)
        if not callable(handler) and handler == _signal.SIG_DFL:
            self.on_default()
        return _games(previous)
