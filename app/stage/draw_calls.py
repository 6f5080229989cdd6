"""Wraps a library's drawing functions, for automatic GPU spans and render statistics."""

import contextlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from framescope.core.gpu.draw_paths import DrawPaths, PresentStacks
from framescope.core.live.profiler import Profiler
from framescope.core.model.gpu_resources import UNLISTED
from framescope.core.model.render_counts import Count
from framescope.core.notices import is_our_fault
from framescope.core.recorder.call_rules import Effect, Measured, Rule, mask
from framescope.patching.patches import Patches

ALL = mask(Count) & ~mask([Count.PRESENTS])
# For a library that draws from C: the span lasts until the next wait, or the present.
UNSEEN_DRAWING = Rule(effects=Effect.DRAWS | Effect.HOLDS_RUN, hides=ALL)

_nothing = type(None)  # a function that runs no Python


class DrawCalls:
    """The wrapped functions. There are none without C: in Python, each call would cost double."""

    def __init__(self, profiler: Profiler, patches: Patches, is_wanted: bool) -> None:
        self._profiler, self._patches = profiler, patches
        self._native = profiler.backend.native if is_wanted else None
        self._paths = DrawPaths(profiler.state)
        present = Rule(Count.PRESENTS, Effect.ENDS_FRAME)
        stacks = PresentStacks(profiler.state, self._paths)
        self.presented = self._counted(_nothing, present, stacks, binds=False)
        if self._native:
            profiler.recorder.start_run = profiler.gpu.find_stamps
            patches.cleanups.append(self._stop)

    @property
    def is_on(self) -> bool:
        return self._native is not None

    def _stop(self) -> None:
        self._profiler.recorder.end_run()
        self._profiler.recorder.start_run = None

    def _counted(
        self, function: Callable[..., Any], rule: Rule, paths: dict[int, bytes], *, binds: bool
    ) -> Callable[..., Any]:
        if not self._native:
            return function
        kind = self._native.CountedMethod if binds else self._native.Counted
        counted: Callable[..., Any] = kind(self._profiler.recorder, function, rule, paths)
        return counted

    def count(self, owner: Any, name: str, rule: Rule) -> None:
        """Wrap the function or method `name` of `owner`, if it has one."""
        if self._native:
            if rule.on_return:
                rule = rule._replace(on_return=partial(self._watch, rule.on_return))
            wrap = partial(
                self._counted, rule=rule, paths=self._paths, binds=isinstance(owner, type)
            )
            self._patches.replace(owner, name, wrap, is_proxy=True)

    def _watch(self, on_return: Callable[..., None], /, *args: Any, **keywords: Any) -> None:
        try:
            on_return(*args, **keywords)
        except Exception as error:  # arguments of a form that it does not know
            if not is_our_fault(error):
                raise
            self._profiler.drops[UNLISTED] += 1

    def reporter(self, rule: Rule) -> Callable[[], None]:
        """Return a function to call in place of one that cannot be wrapped."""
        return self._counted(_nothing, rule, self._paths, binds=False)

    @contextlib.contextmanager
    def unseen(self) -> Iterator[None]:
        """Leave uncounted our own calls to a library that we have hooked."""
        log = self._profiler.threads.current_log()
        log.suspended += 1
        try:
            yield
        finally:
            log.suspended -= 1


def size_of(data: Any) -> int:
    """Return the size of a buffer in bytes, or -1 if it is none."""
    try:
        return memoryview(data).nbytes
    except TypeError:
        return -1


def written(size: int) -> Measured:
    return (Count.WRITES, 1), (Count.WRITE_BYTES, size)


def read(size: int) -> Measured:
    return (Count.READS, 1), (Count.READ_BYTES, size)
