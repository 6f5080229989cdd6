"""What the interpreter does unasked: garbage collections, log records and the growth of memory."""

import gc
import sys
from collections import Counter
from collections.abc import Callable
from typing import Any

from framescope.core import interrupts, real_threads
from framescope.core.model.sites import Kind
from framescope.core.notices import Boundary
from framescope.core.recorder.annotations import add_tags
from framescope.core.recorder.measurement import FrameDraft
from framescope.core.recorder.protocols import Scope
from framescope.core.recorder.state import RecordingState

MEMORY_PERIOD_NS = 250_000_000
MEMORY_COUNTER = "memory (MB)"
MAX_MESSAGES_PER_LINE = 50  # each distinct one is a site
MAX_MESSAGE_LENGTH = 200


def _is_due(generation: int) -> bool:
    """Return whether Python would collect by itself now. It does not say if gc.collect() ran."""
    counts, thresholds = gc.get_count(), gc.get_threshold()
    is_full = counts[0] > 0.9 * thresholds[0]  # a few may have been freed since it was
    return gc.isenabled() and is_full and counts[generation] > thresholds[generation]


class CollectionTimer:
    """Gives each garbage collection a span, from when it is made until stop_all()."""

    def __init__(self, state: RecordingState) -> None:
        self._state = state
        self._boundary = Boundary("timing garbage collections")
        self._names = [f"garbage collection, generation {generation}" for generation in range(3)]
        self._youngest = self._state.sites.intern(self._names[0], Kind.GC)
        self._scope: Scope | None = None
        self._is_asked = False
        gc.callbacks.append(self)

    @classmethod
    def stop_all(cls) -> None:
        gc.callbacks[:] = [each for each in gc.callbacks if not isinstance(each, cls)]

    @interrupts.cannot_raise
    def __call__(self, phase: str, info: dict[str, int]) -> None:
        # In a thread that is starting or ending, asking for its Thread would invent another.
        if self._boundary.failed or not real_threads.is_known():
            return
        with self._boundary:
            state, generation = self._state, info["generation"]
            if phase == "start":
                self._is_asked = False
                site = self._youngest  # too frequent and too brief to be worth a walk up the stack
                if generation and (caller := sys._getframe().f_back):
                    self._is_asked = "collect" in caller.f_code.co_names and not _is_due(generation)
                    place = state.game_code.caller(caller)
                    site = state.sites.locate(self._names[generation], Kind.GC, place)
                self._scope = state.recorder.scope_at(site)
                self._scope.__enter__()
            elif self._scope:
                if state.recorder.enabled:
                    tags: dict[str, object] = {"generation": generation, "freed": info["collected"]}
                    self._tag(tags | {"asked": True} if self._is_asked else tags)
                scope, self._scope = self._scope, None
                scope.__exit__(None, None, None)

    def _tag(self, tags: dict[str, object]) -> None:
        if (target := self._state.threads.current_log().innermost_tags()) is not None:
            add_tags(target, tags, self._state.drops)
        else:
            self._state.drops["tags"] += len(tags)


class LogMarker:
    """Makes a mark of each log record. A handler would change what basicConfig() does."""

    def __init__(self, state: RecordingState) -> None:
        self._state = state
        self._messages: Counter[tuple[str, int]] = Counter()

    def call_handlers(self, real: Callable[..., None], logger: Any, record: Any) -> None:
        """The hook for Logger.callHandlers()."""
        state, now_ns = self._state, self._state.now_ns()
        real(logger, record)
        if record.name == "framescope" or not state.recorder.enabled:
            return
        place, known = (str(record.pathname), int(record.lineno or 0)), len(state.sites)
        # Only if a handler has formatted it: doing so again could have effects.
        message = getattr(record, "message", record.msg)
        if not isinstance(message, str) or self._messages[place] >= MAX_MESSAGES_PER_LINE:
            message = f"a record of {record.name}"
        name = f"{record.levelname}: {message[:MAX_MESSAGE_LENGTH]}"
        site = state.sites.intern(name, Kind.MARK, *place)
        if len(state.sites) > known:
            self._messages[place] += 1
        state.annotations.mark(site, state.threads.current().track.number, now_ns)


class MemoryCounter:
    """Reads the process's size at most four times a second, and after each hitch."""

    def __init__(self, state: RecordingState, resident_bytes: Callable[[], int]) -> None:
        self._state, self._resident_bytes = state, resident_bytes
        self._due_ns = 0

    def add_to(self, draft: FrameDraft) -> None:
        if self._state.recorder.enabled and (draft.end_ns >= self._due_ns or draft.is_hitch):
            self._due_ns = draft.end_ns + MEMORY_PERIOD_NS
            if size := self._resident_bytes():
                self._state.annotations.sample(MEMORY_COUNTER, round(size / 2**20, 1), draft.end_ns)
