"""One empty scope, less the loop's own time. Also closing a frame, and the history's size."""

import contextlib
import importlib
import os
import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any

from timing import elapsed_ns, interleave, show, show_ratio
from workloads import record_frame

import framescope as fs
from framescope.runtime import runtime

SPANS = 2000
LOOPS = range(SPANS)
NULL, TRACY = "with nullcontext()", "Tracy's ScopedZone"


def bare() -> None:
    for _ in LOOPS:
        pass


def null_context() -> None:
    for _ in LOOPS:
        with contextlib.nullcontext():
            pass


def scope() -> None:
    for _ in LOOPS:
        with fs.scope("work"):
            pass


def disabled_scope() -> None:
    fs.set_enabled(False)
    scope()
    fs.set_enabled(True)


def begin_end() -> None:
    for _ in LOOPS:
        fs.begin("work")
        fs.end("work")


def entering(make: Callable[[str], Any]) -> None:
    for _ in LOOPS:
        with make("work"):
            pass


def calling(function: Callable[[], None]) -> None:
    for _ in LOOPS:
        function()


def nothing() -> None:
    pass


def added_ns(loop: Callable[[], None], base: Callable[[], None] = bare) -> float:
    time_ns = elapsed_ns(loop) - elapsed_ns(base)
    fs.frame()
    return time_ns / SPANS


def closing_ns() -> float:
    scope()
    return elapsed_ns(fs.frame) / SPANS


def viztracer_ns(module: Any) -> float:
    tracer = module.VizTracer(verbose=0, tracer_entries=10 * SPANS, log_sparse=True)
    tracer.enable = True  # its events alone, with no tracing of calls
    return added_ns(partial(entering, tracer.log_event))


def history_bytes() -> float:
    tracemalloc.start()
    for _ in range(frames := runtime.profiler.history.max_frames):
        record_frame(runtime.profiler, SPANS)
        fs.frame()
    return tracemalloc.get_traced_memory()[0] / (frames * SPANS)


def main() -> None:
    candidates: dict[str, Callable[[], float]] = {
        NULL: partial(added_ns, null_context),
        "with scope()": partial(added_ns, scope),
        "begin() and end()": partial(added_ns, begin_end),
        "@profile": partial(
            added_ns, partial(calling, fs.profile(nothing)), partial(calling, nothing)
        ),
        "with scope(), disabled": partial(added_ns, disabled_scope),
        "closing a frame, per span": closing_ns,
    }
    with contextlib.suppress(ImportError):
        os.environ.update(TRACY_ONLY_LOCALHOST="1", TRACY_NO_INVARIANT_CHECK="1")
        zone = importlib.import_module("tracy_client").ScopedZone
        candidates[TRACY] = partial(added_ns, partial(entering, zone))
    rounds = interleave(candidates, 300)
    targets = dict(zip(list(candidates)[1:], (0.7, None, 0.3, 0.45, 0.15), strict=False))
    for name in candidates:
        show_ratio(rounds, name, NULL, targets.get(name))
    if TRACY in candidates:
        show_ratio(rounds, "with scope()", TRACY, 0.1)
    with contextlib.suppress(ImportError):  # apart, since its garbage would slow the others
        peer = {
            "VizTracer's log_event": partial(viztracer_ns, importlib.import_module("viztracer"))
        }
        show_ratio(interleave({NULL: candidates[NULL], **peer}, 30), next(iter(peer)), NULL)
    show("history", history_bytes(), "bytes a span", 32)


main()
