"""What Python itself hides: calls, collections, imports, sleeps, log records and memory."""

import atexit
import gc
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from framescope.core import extension
from framescope.core.live.profiler import Profiler
from framescope.core.model.frames import Frame
from framescope.core.model.sites import Kind
from framescope.core.notices import Boundary, warn_once
from framescope.core.recorder.protocols import Scope
from framescope.core.tracing.tracer import Tracer
from framescope.core.tracing.watchdog import Watchdog
from framescope.options import Options
from framescope.stage.stage import Stage

MEMORY_PERIOD_NS = 250_000_000
MEMORY_COUNTER = "memory (MB)"
MAX_MESSAGES_PER_LINE = 50  # each distinct one is a site
MAX_MESSAGE_LENGTH = 200


class _Collections:
    def __init__(self, stage: Stage) -> None:
        self._profiler = stage.profiler
        self._boundary = Boundary("timing garbage collections")
        self._names = [f"garbage collection, generation {generation}" for generation in range(3)]
        self._youngest = self._profiler.sites.intern(self._names[0], Kind.GC)
        self._scope: Scope | None = None
        self._threads = getattr(threading, "_active", {})
        gc.callbacks.append(self)

    def __call__(self, phase: str, info: dict[str, int]) -> None:
        # In a thread that is starting or ending, asking for its Thread would invent another.
        if self._boundary.failed or threading.get_ident() not in self._threads:
            return
        with self._boundary:
            profiler, generation = self._profiler, info["generation"]
            if phase == "start":
                site = self._youngest  # too frequent and too brief to be worth a walk up the stack
                if generation and (caller := sys._getframe().f_back):
                    place = profiler.game_code.caller(caller)
                    site = profiler.sites.locate(self._names[generation], Kind.GC, place)
                self._scope = profiler.recorder.scope_at(site)
                self._scope.__enter__()
            elif self._scope:
                profiler.tag(generation=generation, freed=info["collected"])
                scope, self._scope = self._scope, None
                scope.__exit__(None, None, None)


class _LogRecords:
    """A handler would change what basicConfig() and the last resort do."""

    def __init__(self, stage: Stage, logging: Any) -> None:
        self._profiler = stage.profiler
        self._messages: Counter[tuple[str, int]] = Counter()
        if hasattr(logging, "Logger"):  # else it is the game's own logging.py
            stage.patches.hook(logging.Logger, "callHandlers", self._call_handlers)

    def _call_handlers(self, real: Callable[..., None], logger: Any, record: Any) -> None:
        profiler, now_ns = self._profiler, self._profiler.now_ns()
        real(logger, record)
        if record.name == "framescope" or not profiler.recorder.enabled:
            return
        place, known = (str(record.pathname), int(record.lineno or 0)), len(profiler.sites)
        # Only if a handler has formatted it: doing so again could have effects.
        message = getattr(record, "message", record.msg)
        if not isinstance(message, str) or self._messages[place] >= MAX_MESSAGES_PER_LINE:
            message = f"a record of {record.name}"
        name = f"{record.levelname}: {message[:MAX_MESSAGE_LENGTH]}"
        site = profiler.sites.intern(name, Kind.MARK, *place)
        self._messages[place] += len(profiler.sites) > known
        profiler.annotations.mark(site, profiler.threads.current().track.number, now_ns)


class _Memory:
    def __init__(self, stage: Stage, resident_bytes: Callable[[], int]) -> None:
        self._profiler, self._resident_bytes = stage.profiler, resident_bytes
        self._due_ns = 0
        listeners = self._profiler.frame_listeners
        listeners.append(self)
        stage.patches.cleanups.append(self._remove)

    def _remove(self) -> None:
        listeners = self._profiler.frame_listeners
        listeners[:] = [each for each in listeners if each is not self]

    def __call__(self, frame: Frame) -> None:
        if frame.end_ns >= self._due_ns or frame.is_hitch:
            self._due_ns = frame.end_ns + MEMORY_PERIOD_NS
            if size := self._resident_bytes():
                self._profiler.counter(MEMORY_COUNTER, round(size / 2**20, 1))


def install(stage: Stage, options: Options) -> None:
    profiler, patches = stage.profiler, stage.patches
    stage.time_waits(time, "sleep", "time.sleep")
    patches.rebind_imported_names()
    _Collections(stage)
    stage.when_imported("logging", lambda logging: _LogRecords(stage, logging))
    # The rest is left out without C, where it would be slow or show in the game's stack.
    if native := profiler.backend.native:
        _Memory(stage, native.resident_bytes)
        patches.replace(
            sys.modules["_frozen_importlib"],
            "_find_and_load",
            lambda real: profiler.recorder.wrap_calls(real, "import", Kind.IMPORT, False),
        )
        watchdog = Watchdog(native, profiler.sites, profiler.game_code)
        profiler.closer.add(watchdog, "sampling stacks")
        profiler.before_fork.append(watchdog.stop)
    else:
        lack = "without the C recorder, automatic tracing is off: your functions are not timed"
        warn_once("no C recorder", f"{lack}. To get it, {extension.remedy}.")
    patches.cleanups.append(partial(_stop, profiler))
    atexit.unregister(_stop)
    atexit.register(_stop, profiler)  # our callbacks must not run once modules are torn down
    if options.trace and native:
        with Boundary("automatic tracing"):
            profiler.tracer = Tracer(profiler.state, options.include, options.exclude)


def _stop(profiler: Profiler) -> None:
    gc.callbacks[:] = [each for each in gc.callbacks if not isinstance(each, _Collections)]
    profiler.recorder.start_run = None
    for watchdog in profiler.closer.measurements:
        if isinstance(watchdog, Watchdog):
            profiler.closer.remove(watchdog)
            profiler.before_fork.remove(watchdog.stop)
            watchdog.stop()
    if profiler.tracer:
        profiler.tracer.stop()
