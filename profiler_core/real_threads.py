"""The system's own threads, locks and sleeps, whatever gevent or eventlet has patched.

Ours come only from here, and ruff bans the other ways. A green thread would run only when the game
yields, and a green lock would switch to the game's code in the middle of ours.
"""

import importlib.machinery
import importlib.util
import sys
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

__all__ = [
    "Local",
    "Lock",
    "RLock",
    "get_ident",
    "get_native_id",
    "interrupt_main",
]  # besides those below

if TYPE_CHECKING:
    from _thread import RLock, get_ident, get_native_id, interrupt_main, start_new_thread
    from _thread import allocate_lock as Lock
    from threading import local as Local
else:
    # Patching changes a module object. A second one, of the same built-in code, is untouched.
    _spec = importlib.machinery.BuiltinImporter.find_spec("_thread")
    _fresh = importlib.util.module_from_spec(_spec)
    _spec.loader.exec_module(_fresh)
    Lock, RLock, Local = _fresh.allocate_lock, _fresh.RLock, _fresh._local
    get_ident, get_native_id = _fresh.get_ident, _fresh.get_native_id
    start_new_thread, interrupt_main = _fresh.start_new_thread, _fresh.interrupt_main

# Both change whenever a thread starts or ends, and are cheaper to compare than running().
games: dict[int, threading.Thread] = getattr(threading, "_active", {})
ours: "dict[int, Thread]" = {}


def sleep(seconds: float) -> None:
    """Block the calling thread. Unlike time.sleep(), this is not recorded as the game's wait."""
    Event().wait(seconds)


class Event:
    """A flag that is set once."""

    def __init__(self) -> None:
        self.is_set = False
        self._gate = Lock()
        self._gate.acquire()

    def set(self) -> None:
        was_set, self.is_set = self.is_set, True
        if not was_set:
            self._gate.release()

    def wait(self, timeout_s: float = -1) -> bool:
        """Block until it is set, or for `timeout_s`. Return whether it is set."""
        if not self.is_set and self._gate.acquire(timeout=timeout_s):
            self._gate.release()
        return self.is_set


class Thread:
    """A daemon thread that the game's threading.enumerate() does not list."""

    def __init__(self, name: str, target: Callable[[], object], delay_s: float = 0) -> None:
        self.name = name
        self.ident: int | None = None
        self.native_id: int | None = None
        self._target, self._delay_s = target, delay_s
        self._is_started = False
        self._cancelled, self._ended = Event(), Event()

    def start(self) -> None:
        """Raises RuntimeError if Python starts no more threads, as in 3.12's exit handlers."""
        start_new_thread(self._run, ())
        self._is_started = True

    def cancel(self) -> None:
        """End the thread without calling its target, if the delay is not over."""
        self._cancelled.set()

    def is_alive(self) -> bool:
        return (self._is_started or self.ident is not None) and not self._ended.is_set

    def join(self) -> None:
        if self.is_alive():
            self._ended.wait()

    def _run(self) -> None:
        self.ident, self.native_id = get_ident(), get_native_id()
        ours[self.ident] = self
        try:
            _leave_signals_to_the_game()
            if not self._cancelled.wait(self._delay_s):
                self._target()
        finally:
            games.pop(self.ident, None)  # the stand-in that `logging` has threading make for us
            del ours[self.ident]
            self._ended.set()


class _StandIn(Local):
    """Describes a system thread for which eventlet gives only its greenlet. Ends with it."""

    def __init__(self) -> None:
        self.thread = Thread(f"Thread {get_native_id()}", lambda: None)
        self.thread.ident, self.thread.native_id = get_ident(), get_native_id()


AnyThread: TypeAlias = threading.Thread | Thread
_stand_in = _StandIn()


def _leave_signals_to_the_game() -> None:
    """Block them here: one that came to our thread would not wake the game's sleep or sigwait()."""
    signal = sys.modules["_signal"]  # the interpreter has loaded it, and a game cannot shadow it
    if sys.platform != "win32":
        crashes = {signal.SIGSEGV, signal.SIGBUS, signal.SIGFPE, signal.SIGILL, signal.SIGABRT}
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals() - crashes)


def current() -> AnyThread:
    """Return the system thread that is running, and never a greenlet's stand-in for one."""
    main = threading.main_thread()
    if main.native_id == get_native_id():
        return main
    thread = ours.get(get_ident()) or threading.current_thread()
    return thread if hasattr(thread, "native_id") else _stand_in.thread


def is_main() -> bool:
    main = threading.main_thread()
    # In a forked child, older Pythons leave the native id as the parent's.
    return main.native_id == get_native_id() or main.ident == get_ident()


def is_known() -> bool:
    """Return False in a thread that is starting or ending, for which current() would invent one."""
    return threading.get_ident() in games or get_ident() in ours or is_main()


def is_exiting() -> bool:
    """Return whether the caller is an exit handler."""
    return is_main() and not threading.main_thread().is_alive()


def running() -> list[AnyThread]:
    """Return one object for each system thread that runs Python. Green threads share theirs."""
    # Not enumerate(), whose lock may be a green one.
    threads: list[AnyThread] = [*games.copy().values(), *ours.copy().values()]
    threads.append(threading.main_thread())
    # One that has yet to start has no id, and neither has one of eventlet's.
    by_id = {getattr(thread, "native_id", None): thread for thread in threads}
    return [thread for native_id, thread in by_id.items() if native_id]
