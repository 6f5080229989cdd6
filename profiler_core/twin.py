"""The recorder in pure Python, for machines with no compiler. One suite tests both."""

import itertools
import sys
import time
from collections.abc import Callable, Sequence
from types import FrameType
from typing import Any

from framescope.core.records import NO_SITE
from framescope.core.sites import Kind
from framescope.core.twin_log import Entry, Log, covered_ns, longest_ns

__all__ = ["GlQueries", "Log", "Recorder", "Scope", "covered_ns", "longest_ns"]

_tokens = itertools.count(1)


class Scope:
    """A context manager that may be kept, re-entered and shared between threads."""

    __slots__ = ("_entered", "_log", "_name", "_recorder", "_site", "_skipped", "_token")

    def __init__(self, recorder: "Recorder", site: int, name: object = None) -> None:
        self._recorder = recorder
        self._site = site
        self._name = name
        self._token = next(_tokens)
        self._entered = self._skipped = 0

    def __enter__(self) -> None:
        recorder = self._recorder
        enabled = recorder.enabled
        if not enabled and not self._entered:
            self._skipped += 1
            return
        if self._site == NO_SITE:
            self._site = recorder.locate(self._name, Kind.SCOPE, sys._getframe(1))
        self._log = log = recorder.thread_log()
        if log.open(self._token, self._site if enabled else NO_SITE, None, recorder.clock()):
            self._entered += 1
        else:
            self._skipped += 1

    def __exit__(self, *exception: object) -> None:
        if self._entered:
            now_ns = self._recorder.clock()
            # A generator may be finished by another thread than the one that started it.
            if self._entered == 1 and not self._skipped and self._close_in(self._log, now_ns):
                return
            if self._close_in(self._recorder.thread_log(), now_ns):
                return
        if self._skipped:
            self._skipped -= 1

    def _close_in(self, log: Log, now_ns: int) -> bool:
        entry = log.find(self._token)
        if entry:
            log.close(entry, now_ns)
            self._entered -= 1
        return entry is not None

    def __del__(self) -> None:
        while self._entered and (entry := self._log.find(self._token)):
            self._log.entries.remove(entry)
            self._log.dropped += 1


class _Builtin:
    """A callable that, like a builtin, does not become a method in a class."""

    def __init__(self, call: Callable[..., Any]) -> None:
        self._call = call

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        return self._call(*args, **keywords)

    def __reduce__(self) -> str:
        return str(self.__dict__["__qualname__"])


class Recorder:
    def __init__(
        self,
        locate: Callable[[object, int, FrameType | None], int],
        thread_log: Callable[[], Log],
        bad_end: Callable[[str | None, str | None, FrameType | None], None],
        clock: Callable[[], int] | None,
        /,
    ) -> None:
        self.enabled = True
        self.locate = locate
        self.thread_log = thread_log
        self.clock = clock or time.perf_counter_ns
        self._bad_end = bad_end

    def scope(self, name: object) -> Scope:
        """Time a `with` block, and note its file and line."""
        if not self.enabled:
            return Scope(self, NO_SITE, name)
        return Scope(self, self.locate(name, Kind.SCOPE, sys._getframe(1)))

    def scope_at(self, site: int, /) -> Scope:
        return Scope(self, site)

    def begin(self, name: object) -> None:
        """Open a scope that end() closes, on the same thread."""
        site = self.locate(name, Kind.SCOPE, sys._getframe(1)) if self.enabled else NO_SITE
        log = self.thread_log()
        if not log.open(next(_tokens), site, _text(name), self.clock()):
            log.unseen_begins += 1

    def end(self, name: object = None) -> None:
        """Close this thread's latest begin() of that name."""
        wanted = None if name is None else _text(name)
        log = self.thread_log()
        now_ns = self.clock()
        if log.unseen_begins:
            log.unseen_begins -= 1
            return
        match = _find_begin(log, wanted)
        closed = match or _find_begin(log, None)
        if closed:
            log.close(closed, now_ns)
        if not match:
            self._bad_end(wanted, closed.name if closed else None, sys._getframe(1))

    def record(self, site: int, start_ns: int, /) -> None:
        """Add a span that ends now, for work that could not be inside a scope."""
        if not self.enabled:
            return
        log = self.thread_log()
        now_ns = self.clock()
        for latest in log.spans[-1:]:
            start_ns = max(start_ns, latest[1])
        if log.open(next(_tokens), site, None, start_ns):
            log.close(log.entries[-1], now_ns)

    def wrap(self, function: Callable[..., Any], site: int, binds: bool, /) -> Callable[..., Any]:
        """Time each call. With `binds`, the result becomes a method in a class."""

        def timed(*args: Any, **keywords: Any) -> Any:
            with Scope(self, site):
                return function(*args, **keywords)

        return timed if binds else _Builtin(timed)

    def wrap_calls(
        self, function: Callable[..., Any], name: str, kind: int, binds: bool, /
    ) -> Callable[..., Any]:
        """Like wrap(), with the line of each call as its site."""

        def timed(*args: Any, **keywords: Any) -> Any:
            if not self.enabled:
                return function(*args, **keywords)
            caller = sys._getframe(0 if binds else 1).f_back
            with Scope(self, self.locate(name, kind, caller)):
                return function(*args, **keywords)

        return timed if binds else _Builtin(timed)


def _text(name: object) -> str:
    return str.__str__(name) if isinstance(name, str) else str(name)


def _find_begin(log: Log, name: str | None) -> Entry | None:
    for entry in reversed(log.entries):
        if entry.name is not None and name in (None, entry.name):
            return entry
    return None


class GlQueries:
    """Timestamp queries, given the addresses of glQueryCounter and glGetQueryObjectui64v."""

    _TIMESTAMP, _RESULT, _RESULT_AVAILABLE = 0x8E28, 0x8866, 0x8867

    def __init__(self, query_counter: int, get_query_object: int, /) -> None:
        from ctypes import POINTER, PYFUNCTYPE, c_uint, c_uint64

        self._query_counter = PYFUNCTYPE(None, c_uint, c_uint)(query_counter)
        self._get = PYFUNCTYPE(None, c_uint, c_uint, POINTER(c_uint64))(get_query_object)
        self._value = c_uint64()

    def stamp(self, query: int, /) -> None:
        self._query_counter(query, self._TIMESTAMP)

    def read(self, queries: Sequence[int], /) -> list[int] | None:
        """Every result, or None if the last is not there yet. Never waits."""
        if queries and not self._ask(queries[-1], self._RESULT_AVAILABLE):
            return None
        return [self._ask(query, self._RESULT) for query in queries]

    def _ask(self, query: int, name: int) -> int:
        self._value.value = 0
        self._get(query, name, self._value)
        return self._value.value
