"""What Python itself hides: calls, collections, imports, log records and memory."""

import atexit
import sys
from functools import partial
from typing import Any

from framescope.core import extension
from framescope.core.live.call_logger import CallLogger
from framescope.core.live.profiler import Profiler
from framescope.core.model.sites import Kind
from framescope.core.notices import Boundary, warn_once
from framescope.core.tracing.greenlets import GreenletSwitches
from framescope.core.tracing.interpreter import CollectionTimer, LogMarker, MemoryCounter
from framescope.core.tracing.tracer import Tracer
from framescope.options import Options
from framescope.patching.patches import Patches
from framescope.stage.stage import Stage


def install(stage: Stage, patches: Patches, options: Options) -> None:
    profiler = stage.profiler
    CollectionTimer(profiler.state)
    stage.when_imported("logging", partial(_mark_log_records, profiler, patches))
    # The rest is left out without C, where it would be slow or show in the game's stack.
    if native := profiler.backend.native:
        memory = MemoryCounter(profiler.state, native.resident_bytes)
        profiler.closer.add(memory, "reading memory", is_occasional=True)
        patches.cleanups.append(partial(profiler.closer.remove, memory))
        patches.replace(
            sys.modules["_frozen_importlib"],
            "_find_and_load",
            lambda real: profiler.recorder.wrap_calls(real, "import", Kind.IMPORT, False),
        )
        stage.when_imported("greenlet", partial(_follow_greenlets, profiler, patches))
        if options.sample:
            profiler.start_sampling()
    else:
        lack = "without the C recorder, automatic tracing is off: your functions are not timed"
        warn_once("no C recorder", f"{lack}. To get it, {extension.remedy}.")
    patches.cleanups.append(partial(_stop, profiler))
    atexit.unregister(_stop_at_exit)
    atexit.register(_stop_at_exit, profiler)
    if options.trace and native:
        with Boundary("automatic tracing"):
            profiler.tracer = Tracer(profiler.state, options.include, options.exclude)
    if options.advice:
        calls = CallLogger(profiler.state, profiler.history)
        profiler.closer.add(calls, "following the number of calls", is_occasional=True)
        patches.cleanups.append(partial(profiler.closer.remove, calls))


def _mark_log_records(profiler: Profiler, patches: Patches, logging: Any) -> None:
    if hasattr(logging, "Logger"):  # else it is the game's own logging.py
        marker = LogMarker(profiler.state)
        patches.hook(logging.Logger, "callHandlers", marker.call_handlers)


def _follow_greenlets(profiler: Profiler, patches: Patches, greenlet: Any) -> None:
    if hasattr(greenlet, "settrace"):  # else it is the game's own greenlet.py
        switches = GreenletSwitches(profiler.state, greenlet, lambda: profiler.tracer)
        patches.cleanups.append(switches.stop)
        atexit.register(switches.stop)


def _stop_at_exit(profiler: Profiler) -> None:
    """Our callbacks must not run once modules are torn down."""
    profiler.recorder.start_run = None
    _stop(profiler)


def _stop(profiler: Profiler) -> None:
    CollectionTimer.stop_all()
    if profiler.sampler:
        profiler.sampler.stop()
    if profiler.tracer:
        profiler.tracer.stop()
