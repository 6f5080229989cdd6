"""The headline figures of a run of frames."""

from typing import NamedTuple

import numpy as np

from framescope.core.analysis.calls.statistics import percentile
from framescope.core.analysis.frames.frame_table import FrameTable, Ints
from framescope.core.model.frames import GpuStatus

RECENT_NS = 1_000_000_000


class Headline(NamedTuple):
    fps: float
    frame_ns: float  # this and the next three are means
    work_ns: float
    overlay_ns: float
    gpu_ns: float | None  # None unless some frame has a whole result
    p50_ns: int
    p95_ns: int
    p99_ns: int
    max_ns: int
    frames: slice  # the positions of those that the means are of


def _mean(values: Ints) -> float:
    return int(np.add.reduce(values)) / len(values)


def headline(table: FrameTable, selection: tuple[int, int] | None) -> Headline:
    """Return the selection's figures, or else the last second's means and percentiles of all."""
    durations_ns = table.duration_ns
    if selection:
        first, last = selection
        recent = ranked = slice(first, last + 1)
    else:
        oldest = table.after_start_up
        first = int(table.start_ns.searchsorted(table.end_ns[-1] - RECENT_NS))
        recent = slice(min(max(first, oldest), len(durations_ns) - 1), None)
        ranked = slice(oldest, None)

    frame_ns = _mean(durations_ns[recent])
    overlay_ns = _mean(table.overlay_ns[recent])
    work_ns = frame_ns - _mean(table.wait_ns[recent]) - overlay_ns
    timed_ns = table.gpu_busy_ns[recent][table.gpu_status[recent] == GpuStatus.READY]
    ordered_ns = np.sort(durations_ns[ranked])
    p50, p95, p99, worst = (percentile(ordered_ns, each) for each in (50, 95, 99, 100))
    return Headline(
        1e9 / frame_ns if frame_ns else 0.0,
        frame_ns,
        work_ns,
        overlay_ns,
        _mean(timed_ns) if len(timed_ns) else None,
        p50,
        p95,
        p99,
        worst,
        recent,
    )
