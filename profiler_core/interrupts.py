"""Carries what the game's signal handlers raise, Ctrl+C included, out of our code to the game.

Python runs a handler between any two instructions. One that raised halfway through the overlay
would leave GL and ImGui half changed, and in a callback from C its exception would be lost. So a
handler runs on time, and its exception waits until our part is over. For a signal that asks the
game to end, the handler itself waits: it may destroy the window in which we are drawing.
"""

import functools
import sys
from collections import deque
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any, NamedTuple, TypeVar

from framescope.core import extension, real_threads, real_time

_F = TypeVar("_F", bound=Callable[..., Any])

PATIENCE_S = 2.0  # then the exception is raised wherever we are: Ctrl+C must end a hang of ours
_RETRY_S = 0.001

_signal = sys.modules["_signal"]
_get_handler = _signal.getsignal  # not the patched one, which hides each Relay

ENDING_SIGNALS: frozenset[int] = frozenset(
    getattr(_signal, name)
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
    if hasattr(_signal, name)
)


class _Inside(real_threads.Local):
    depth = 0  # how many Boundaries are open


class _Waiting(NamedTuple):
    action: Callable[[], object]
    since_s: float
    reminder: real_threads.Thread | None


inside = extension.native.Inside() if extension.native else _Inside()
waiting: deque[_Waiting] = deque()  # for the main thread, which runs the handlers
changing_handlers = real_threads.RLock()
_cannot_raise: set[CodeType] = set()


def after_fork_in_child() -> None:
    """Forget the parent's signals, and a lock whose holder does not exist here."""
    global changing_handlers
    changing_handlers = real_threads.RLock()
    waiting.clear()


def cannot_raise(function: _F) -> _F:
    """Mark a function whose caller, in C, would print an exception and go on."""
    _cannot_raise.add(function.__code__)
    return function


def _would_be_lost(frame: FrameType | None) -> bool:
    """Return whether a marked function led to `frame`, with none of the game's in between."""
    while frame:
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        if package != "framescope" and package not in sys.stdlib_module_names:
            return False
        if frame.f_code in _cannot_raise:
            return True
        frame = frame.f_back
    return False


def when_outside(action: Callable[[], object]) -> None:
    """Call `action` now, or on the main thread once it has left its Boundary."""
    if inside.depth and real_threads.is_main():
        waiting.append(_Waiting(action, real_time.monotonic(), None))
    else:
        action()


def release() -> None:
    """Do what has waited, up to the first that raises, if this is a safe place."""
    if not inside.depth and real_threads.is_main() and not _would_be_lost(sys._getframe()):
        while waiting:
            _release_oldest()


def _release_oldest() -> None:
    if waiting:
        oldest = waiting.popleft()
        if oldest.reminder:
            oldest.reminder.cancel()
        oldest.action()


def _raise(errors: list[BaseException]) -> None:
    raise errors.pop()  # out of the list, or the exception would hold itself through this frame


def _handle_late(handler: Callable[[int, FrameType | None], object], number: int) -> None:
    handler(number, sys._getframe())


class Relay:
    """Stands in for one of the game's signal handlers."""

    def __init__(self, handler: Callable[[int, FrameType | None], object]) -> None:
        self.handler = handler
        self._is_reminded = False  # the next signal is ours, and not for the handler

    def __call__(self, number: int, frame: FrameType | None) -> None:
        if self._is_reminded:
            self._is_reminded = False
            self._try_again(number, frame)
            return
        is_games = self.handler is not _signal.default_int_handler
        if inside.depth and is_games and number in ENDING_SIGNALS:
            self._put_off(functools.partial(_handle_late, self.handler, number), number, frame)
            return
        try:
            self.handler(number, frame)
        except BaseException as error:
            if not (inside.depth or _would_be_lost(frame)):
                raise
            self._put_off(functools.partial(_raise, [error]), number, frame)

    def _put_off(self, action: Callable[[], object], number: int, frame: FrameType | None) -> None:
        waiting.append(_Waiting(action, real_time.monotonic(), self._remind(number, frame)))

    def _try_again(self, number: int, frame: FrameType | None) -> None:
        if not waiting:
            return
        is_overdue = real_time.monotonic() - waiting[0].since_s >= PATIENCE_S
        if _would_be_lost(frame) or (inside.depth and not is_overdue):
            waiting[0] = waiting[0]._replace(reminder=self._remind(number, frame))
        else:
            _release_oldest()

    def _remind(self, number: int, frame: FrameType | None) -> real_threads.Thread | None:
        """Have the signal come again, in case no Boundary ends first. Return the timer."""
        is_in_callback = any(each.f_code in _cannot_raise for each in _callers(frame))
        resend = functools.partial(self._resend, number, real_threads.get_ident())
        timer = real_threads.Thread(
            "framescope timer", resend, _RETRY_S if is_in_callback else PATIENCE_S
        )
        try:
            timer.start()
        except RuntimeError:  # Python is exiting
            return None
        return timer

    def _resend(self, number: int, main_ident: int) -> None:
        with changing_handlers:
            relay = _get_handler(number)
            if waiting and isinstance(relay, Relay):
                relay._is_reminded = True
                if sys.platform == "win32":
                    real_threads.interrupt_main(number)
                else:
                    _signal.pthread_kill(main_ident, number)  # a real one, to wake a sleep


def _callers(frame: FrameType | None) -> list[FrameType]:
    frames = []
    while frame:
        frames.append(frame)
        frame = frame.f_back
    return frames


def is_from_a_handler(error: BaseException) -> bool:
    """Return whether a signal handler raised `error`, with or without a Relay in front of it."""
    handlers = [Relay.__call__, _raise, _handle_late, *map(_get_handler, range(1, _signal.NSIG))]
    codes = {_code_of(handler) for handler in handlers if callable(handler)}
    traceback = error.__traceback__
    while traceback and traceback.tb_frame.f_code not in codes:
        traceback = traceback.tb_next
    return traceback is not None


def _code_of(function: Any) -> CodeType | None:
    while isinstance(function, functools.partial):
        function = function.func
    return getattr(function, "__code__", None) or getattr(type(function).__call__, "__code__", None)
