"""The recorder in pure Python, for machines with no compiler. One suite tests both."""

import itertools
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any, cast

from framescope.core import interrupts, real_time
from framescope.core.model.records import NO_SITE
from framescope.core.model.sites import Kind
from framescope.core.recorder.fallback.log import Entry, Log
from framescope.core.recorder.fallback.stamps import Stamps
from framescope.core.recorder.protocols import Queue

_tokens = itertools.count(1)
_BESIDE_THE_GAME = object()  # in place of an encoder


class Scope:
    """A context manager that may be kept, re-entered and shared between threads."""

    def __init__(
        self,
        recorder: "Recorder",
        site: int,
        name: object = None,
        gpu_site: int = NO_SITE,
        encoder: object = None,
    ) -> None:
        self._recorder = recorder
        self._site, self._gpu_site = site, gpu_site
        self._name, self._encoder = name, encoder
        self._token = next(_tokens)
        self._entered = self._skipped = 0

    def _notify(self, is_begin: bool) -> None:
        self._recorder.notify(self._site if self._gpu_site == NO_SITE else self._gpu_site, is_begin)

    def __enter__(self) -> None:
        recorder = self._recorder
        enabled = recorder.enabled
        if not enabled and not self._entered:
            self._skipped += 1
            return
        if self._site == NO_SITE:
            self._site = recorder.locate(self._name, Kind.SCOPE, sys._getframe(1))
        self._log = log = recorder.thread_log()
        if enabled:
            self._notify(True)
        if not log.open(self._token, self._site if enabled else NO_SITE, None, recorder.clock()):
            self._skipped += 1
            return
        self._entered += 1
        if enabled and self._gpu_site != NO_SITE:
            entry, queue = log.entries[-1], self._queue(log)
            if queue and queue.begin(self._token, self._gpu_site, log.track):
                entry.queue = queue

    def _queue(self, log: Log) -> Queue | None:
        if self._encoder is _BESIDE_THE_GAME:
            stamps = log.stamps
            return stamps if isinstance(stamps, Stamps) and stamps.is_in_use() else None
        find_queue = self._recorder.find_queue
        queue = find_queue(self._gpu_site, self._encoder) if find_queue else None
        if isinstance(queue, Stamps):
            log.stamps, queue.clock = queue, self._recorder.clock
        return cast("Queue | None", queue)  # this backend's stamps are a Queue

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
            if queue := entry.queue:
                entry.queue = None
                queue.end(self._token, entry.tags)
                now_ns = self._recorder.clock()
            log.close(entry, now_ns)
            self._entered -= 1
            if entry.site != NO_SITE:
                self._notify(False)
        return entry is not None

    @interrupts.cannot_raise
    def __del__(self) -> None:
        while self._entered and (entry := self._log.find(self._token)):
            self._log.entries.remove(entry)
            if isinstance(entry.queue, Stamps):
                entry.queue.abandon(self._token)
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
        self.clock = clock or real_time.perf_counter_ns
        self.find_queue: Callable[[int, Any], object] | None = None
        self.start_run: Callable[[], object] | None = None  # only C calls it
        self.find_caller: Callable[[str, int, FrameType], tuple[int, FrameType | None]] | None
        self._bad_end = bad_end
        self._listener: Callable[[int, bool], None] | None = None

    def set_listener(self, listener: Callable[[int, bool], None] | None, /) -> None:
        self._listener = listener

    def notify(self, site: int, is_begin: bool) -> None:
        if self._listener and site != NO_SITE:
            self._listener(site, is_begin)

    def end_run(self) -> None:
        """End the calling thread's automatic GPU span. Only C has those."""

    def gpu_scope(self, name: object, encoder: object = None) -> Scope:
        """Time the commands of a `with` block on the GPU, and the block itself on the CPU."""
        site, gpu_site = (self.locate(name, k, sys._getframe(2)) for k in (Kind.SCOPE, Kind.GPU))
        return Scope(self, site, None, gpu_site, encoder)

    def gpu_scope_at(self, site: int, gpu_site: int, /) -> Scope:
        return Scope(self, site, None, gpu_site, None)

    def own_scope_at(self, site: int, /) -> Scope:
        """Return a scope that is timed on the GPU too, but only beside the game's GPU spans."""
        return Scope(self, site, None, site, _BESIDE_THE_GAME)

    def caller_site(self, name: str, kind: int, /) -> int:
        """Return a site at the line of the game that led here."""
        assert self.find_caller
        site, _ = self.find_caller(name, kind, sys._getframe(1))
        return site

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
        self.notify(site, True)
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
            self.notify(closed.site, False)
        if not match:
            self._bad_end(wanted, closed.name if closed else None, sys._getframe(1))

    def record(self, site: int, start_ns: int, /) -> None:
        """Add a span that ends now, for work that could not be inside a scope."""
        if not self.enabled:
            return
        log = self.thread_log()
        now_ns = self.clock()
        for latest in log.spans[-1:]:
            start_ns = max(start_ns, latest.end_ns)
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
