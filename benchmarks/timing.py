"""Machines drift in speed within seconds. So the candidates take turns, and each figure is the
median of per-round ratios."""

import statistics
import time
from collections.abc import Callable, Mapping
from typing import TypeAlias

Rounds: TypeAlias = list[dict[str, float]]


def elapsed_ns(function: Callable[[], object]) -> int:
    start_ns = time.perf_counter_ns()
    function()
    return time.perf_counter_ns() - start_ns


def interleave(candidates: Mapping[str, Callable[[], float]], rounds: int) -> Rounds:
    """Each candidate returns its own time."""
    return [{name: measure() for name, measure in candidates.items()} for _ in range(rounds)]


def show(name: str, value: float, unit: str, target: float | None = None, more: str = "") -> None:
    verdict = (
        "" if target is None else f"target {target:g}: {'met' if value <= target else 'MISSED'}"
    )
    print(f"  {name:<44}{value:8.3f} {unit:<29}{more:<12}{verdict}".rstrip(), flush=True)


def show_ratio(rounds: Rounds, name: str, base: str, target: float | None = None) -> None:
    ratio = statistics.median(each[name] / each[base] for each in rounds)
    time_ns = statistics.median(each[name] for each in rounds)
    absolute = f"{time_ns:.0f} ns" if time_ns < 1e4 else f"{time_ns / 1e6:.3f} ms"
    show(name, ratio, f"x {base}", target, absolute)
