"""What a comparison counts as one frame, and how it tells a shift in a series from noise."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from framescope.core.analysis.frames.frame_table import Floats
from framescope.core.analysis.hitches.steady import steady_frames
from framescope.core.analysis.pace.steps import steps_of
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame
from framescope.core.model.gpu_detail import is_detailed

STRETCHES = 10  # of frames. Those close in time are alike, so each stretch is one piece of evidence
LEAST_CHANGE = 0.06  # two runs on a quiet machine differ by a few per cent
STANDARD_ERRORS = 3.5


def turns_of(capture: Capture) -> list[Sequence[Frame]]:
    """Return each turn of the game's loop: a frame, or a step if the game presents many times."""
    frames = steady_frames(capture)
    steps = steps_of(capture, frames)
    turns = steps.groups if steps else [[frame] for frame in frames]
    return [turn for turn in turns if not any(map(is_detailed, turn))]


def totals(turns: Sequence[Sequence[Frame]], figure: Callable[[Frame], float]) -> Floats:
    """Return a figure of each turn."""
    return np.array([sum(map(figure, turn)) for turn in turns], float)


def logs_of(times_ns: Floats) -> Floats:
    return np.log(np.maximum(times_ns, 1.0))


def estimate(values: Floats, middle: Callable[[Floats], Any]) -> tuple[float, float]:
    """Return a typical value, and its standard error."""
    stretches = np.array([middle(part) for part in np.array_split(values, STRETCHES)])
    return float(middle(stretches)), float(stretches.std(ddof=1) / np.sqrt(STRETCHES))


def shift_of(before: Floats, after: Floats) -> tuple[float, bool]:
    """Return the difference of two series of logarithms, and whether it is more than noise."""
    (old, old_error), (new, new_error) = (estimate(each, np.median) for each in (before, after))
    least = max(np.log1p(LEAST_CHANGE), STANDARD_ERRORS * np.hypot(old_error, new_error))
    return new - old, bool(abs(new - old) > least)


def why_noise(shift: float) -> str:
    """Return why shift_of() found a shift to be noise."""
    if abs(shift) <= np.log1p(LEAST_CHANGE):
        return f"equal runs differ by up to {LEAST_CHANGE:.0%}"
    return "it varies as much within a run"
