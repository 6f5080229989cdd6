"""Whether a size keeps rising, as a leak does, or only rose for a time, as in loading or a cache.

Garbage comes and goes, so a run is cut into stretches, and only the floor of each one counts.
"""

from typing import NamedTuple

import numpy as np

from framescope.core.analysis.frames.frame_table import Floats

STRETCHES = 8
LEAST_RISING = 7  # of those
LEAST_S = 10  # a shorter run may be all loading, so it is never called a leak
LEAST_LATE_S = 30  # likewise, a rise in only the last half or quarter of a run
LEAST_LATE_PACE = 0.6  # of the earlier pace. A cache slows down as it fills
LEAST_FINAL_PACE = 0.3


class Trend(NamedTuple):
    bytes_per_s: (
        float  # steadily: the largest rises and falls, such as a level's loading, are left out
    )
    risen_bytes: float  # at that pace
    keeps_rising: bool


class _Steps(NamedTuple):
    """From the floor of each stretch to that of the next."""

    sizes: Floats
    seconds: Floats
    frames: Floats

    @classmethod
    def of(cls, sizes: Floats, seconds: Floats, frames: Floats) -> "_Steps":
        parts = np.array_split(np.arange(len(sizes) - 1), min(STRETCHES, len(sizes) - 1))
        edges = [*(part[0] for part in parts), len(sizes) - 1]
        floors = [*(sizes[part].min() for part in parts), sizes[-1]]
        return cls(np.diff(floors), np.diff(seconds[edges]), np.diff(frames[edges]))

    @property
    def bytes_per_s(self) -> float:
        order = np.argsort(self.sizes / self.seconds)
        middle = order[len(order) // 4 : len(order) - len(order) // 4]
        return float(self.sizes[middle].sum() / self.seconds[middle].sum())


def _keeps_pace(paces: Floats, of_whole_run: Floats) -> bool:
    earlier = max(np.median(each[: STRETCHES // 2]) for each in (paces, of_whole_run))
    is_late_pace_kept = np.median(paces[-3:]) >= LEAST_LATE_PACE * earlier
    return bool(is_late_pace_kept and paces[-1] >= LEAST_FINAL_PACE * earlier)


def _keeps_rising(steps: _Steps, whole: _Steps) -> bool:
    if ((steps.sizes / steps.seconds) > 0.1 * abs(steps.bytes_per_s)).sum() < LEAST_RISING:
        return False
    # A leak often slows the game down, and then keeps its pace only by the frame.
    return _keeps_pace(steps.sizes / steps.seconds, whole.sizes / whole.seconds) or _keeps_pace(
        steps.sizes / steps.frames, whole.sizes / whole.frames
    )


def trend(sizes: Floats, seconds: Floats, frames: Floats) -> Trend:
    """Return the trend of two or more readings, whose `seconds` and `frames` both rise.

    It is that of the whole run, or of its last half or quarter if only that keeps rising.
    """
    whole = _Steps.of(sizes, seconds, frames)
    for share, least_s in ((1, LEAST_S), (2, LEAST_LATE_S), (4, LEAST_LATE_S)):
        late = slice(len(sizes) - len(sizes) // share, None)
        if len(sizes[late]) > STRETCHES and (span_s := float(np.ptp(seconds[late]))) >= least_s:
            steps = _Steps.of(sizes[late], seconds[late], frames[late])
            if _keeps_rising(steps, whole):
                return Trend(steps.bytes_per_s, steps.bytes_per_s * span_s, True)
    return Trend(whole.bytes_per_s, whole.bytes_per_s * float(np.ptp(seconds)), False)
