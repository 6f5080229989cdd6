"""The cost of one empty scope, as a ratio to `with contextlib.nullcontext():`.

Machines drift in speed within seconds, so the candidates take turns, and each figure is the
median of per-round ratios. The loop's own time is taken off; ending frames is left out.
"""

import argparse
import contextlib
import platform
import statistics
import time
from collections.abc import Callable

import framescope as fs
from framescope.runtime import runtime

LOOPS = range(2000)
TARGET = 1.0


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


def calls_of(function: Callable[[], None]) -> Callable[[], None]:
    def calls() -> None:
        for _ in LOOPS:
            function()

    return calls


def nothing() -> None:
    pass


# Each candidate, and what its time is measured above.
CANDIDATES = {
    "with nullcontext()": (null_context, bare),
    "with scope()": (scope, bare),
    "begin() and end()": (begin_end, bare),
    "@profile": (calls_of(fs.profile(nothing)), calls_of(nothing)),
    "with scope(), disabled": (disabled_scope, bare),
}


def time_ns(function: Callable[[], None]) -> float:
    start_ns = time.perf_counter_ns()
    function()
    elapsed_ns = time.perf_counter_ns() - start_ns
    fs.frame()
    return elapsed_ns / len(LOOPS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=300)
    rounds = [
        [time_ns(candidate) - time_ns(base) for candidate, base in CANDIDATES.values()]
        for _ in range(parser.parse_args().rounds)
    ]
    print(f"Python {platform.python_version()}, {runtime.profiler.backend.name} recorder")
    for column, name in enumerate(CANDIDATES):
        ratio = statistics.median(row[column] / row[0] for row in rounds)
        verdict = f"  target {TARGET}: {'met' if ratio <= TARGET else 'MISSED'}" * (column == 1)
        cost_ns = statistics.median(row[column] for row in rounds)
        print(f"{name:<24}{ratio:6.2f} x {cost_ns:6.0f} ns{verdict}")


if __name__ == "__main__":
    main()
