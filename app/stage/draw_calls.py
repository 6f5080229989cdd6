"""Wraps a library's drawing functions, for automatic GPU spans and render statistics."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from framescope.core.live.profiler import Profiler
from framescope.core.model.render_counts import Count
from framescope.core.recorder.call_rules import Effect, Rule, mask
from framescope.patching.patches import Patches

ALL = mask(Count) & ~mask([Count.PRESENTS])
# For a library that draws from C: the span lasts until the next wait, or the present.
UNSEEN_DRAWING = Rule(effects=Effect.DRAWS | Effect.HOLDS_RUN, hides=ALL)


def _nothing() -> None:
    pass


class DrawCalls:
    """Does nothing without the C recorder: Python wrappers would double the cost of each call."""

    def __init__(self, profiler: Profiler, patches: Patches, is_wanted: bool) -> None:
        self._profiler, self._patches = profiler, patches
        self._native = profiler.backend.native if is_wanted else None
        self.presented = self.reporter(Rule(Count.PRESENTS, Effect.NEVER_ALONE))
        if self._native:
            profiler.recorder.start_run = profiler.gpu.find_stamps
            patches.cleanups.append(self._stop)

    @property
    def is_on(self) -> bool:
        return self._native is not None

    def _stop(self) -> None:
        self._profiler.recorder.end_run()
        self._profiler.recorder.start_run = None

    def _counted(self, function: Any, rule: Rule, binds: bool) -> Callable[..., Any]:
        native, recorder = self._native, self._profiler.recorder
        counted: Callable[..., Any] = (
            native.Counted(recorder, function, rule, binds) if native else function
        )
        return counted

    def count(self, owner: Any, name: str, rule: Rule) -> None:
        if self._native:
            binds = isinstance(owner, type)
            self._patches.replace(owner, name, lambda f: self._counted(f, rule, binds), True)

    def reporter(self, rule: Rule) -> Callable[[], None]:
        """A function to call in place of one that cannot be wrapped."""
        return self._counted(_nothing, rule, False)

    @contextlib.contextmanager
    def unseen(self) -> Iterator[None]:
        """For our own calls to a library that we have hooked."""
        log = self._profiler.threads.current_log()
        log.suspended += 1
        try:
            yield
        finally:
            log.suspended -= 1


def size_of(data: Any) -> int:
    """In bytes, or -1."""
    try:
        return memoryview(data).nbytes
    except TypeError:
        return -1


def written(size: int) -> tuple[tuple[Count, int], ...]:
    return (Count.WRITES, 1), (Count.WRITE_BYTES, size)


def read(size: int) -> tuple[tuple[Count, int], ...]:
    return (Count.READS, 1), (Count.READ_BYTES, size)
