"""The frame-time chart as SVG paths, whose size does not grow with the number of frames."""

import math
from typing import NamedTuple

import numpy as np

from framescope.core.analysis.frames.frame_table import Floats
from framescope.core.analysis.pace.breakdown import Breakdown
from framescope.core.analysis.pace.parts import Part

MAX_COLUMNS = 600
HEIGHT = 1000  # in the paths' units. A column is one unit wide
STACKED = (Part.WORK, Part.GC, Part.GIL, Part.BLOCKED, Part.PRESENT, Part.OVERLAY, Part.IDLE)


class FrameColumn(NamedTuple):
    frame: int
    ms: float
    is_hitch: bool


class Chart(NamedTuple):
    columns: list[FrameColumn]  # each is the longest frame of its stretch
    frames_a_column: int
    layers: list[tuple[str, str]]  # a part's label and its path, to be painted in this order
    top_ms: float
    grid_ms: list[float]
    budget_ms: float


def fitting_top_ms(breakdown: Breakdown) -> float:
    """Return a height that shows the usual frames well. The worst hitches are cut off."""
    times_ms = breakdown.duration_ns / 1e6
    usual_ms = max(float(np.percentile(times_ms, 90)), breakdown.capture.budget_ns / 1e6, 0.001)
    return min(max(1.3 * usual_ms, 1.05 * float(times_ms.max())), 4 * usual_ms)


def outline(heights: Floats) -> str:
    """Return the path around columns of these heights, which lie between 0 and 1."""
    tops = np.rint(HEIGHT * (1 - heights.clip(0, 1))).astype(int).tolist()
    return f"M0 {HEIGHT}{''.join(f'V{top}h1' for top in tops)}V{HEIGHT}z"


def chart_of(breakdown: Breakdown, top_ms: float) -> Chart:
    frames, times_ns = breakdown.frames, breakdown.duration_ns
    step = math.ceil(len(frames) / MAX_COLUMNS)
    shown = [at + int(times_ns[at : at + step].argmax()) for at in range(0, len(frames), step)]
    tops = breakdown.split_ns[shown][:, list(STACKED)].cumsum(axis=1) / (top_ms * 1e6)
    layers = [(part.label, outline(tops[:, at])) for at, part in enumerate(STACKED)]
    columns = [
        FrameColumn(frames[at].number, times_ns[at] / 1e6, frames[at].is_hitch) for at in shown
    ]
    decade = 10.0 ** math.floor(math.log10(top_ms / 5))
    gap_ms = next(each * decade for each in (1, 2, 5, 10) if each * decade >= top_ms / 5)
    grid_ms = [gap_ms * count for count in range(1, math.ceil(top_ms / gap_ms))]
    return Chart(columns, step, layers[::-1], top_ms, grid_ms, breakdown.capture.budget_ns / 1e6)
