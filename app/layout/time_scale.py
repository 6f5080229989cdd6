"""The history's scale: even for usual frames, and logarithmic above them, where spikes must fit."""

import math
from typing import NamedTuple

import numpy as np

from framescope.core.analysis.frames.frame_table import Floats, Ints

EVEN_SHARE = 0.62  # of the plot's height
LEAST_HEADROOM = 2.2


def _round_times_ns(low_ns: float, high_ns: float) -> list[float]:
    """Return times of 1, 2 and 5 units from `low_ns`, up to the first that reaches `high_ns`."""
    found: list[float] = []
    power = 10.0 ** math.floor(math.log10(low_ns))
    while not found or found[-1] < high_ns:
        found += [time_ns for time_ns in (power, 2 * power, 5 * power) if time_ns >= low_ns]
        power *= 10
    return found[: 1 + next(n for n, time_ns in enumerate(found) if time_ns >= high_ns)]


class TimeScale(NamedTuple):
    knee_ns: float
    marks_ns: list[float]  # round times above the knee. The last is at the plot's top

    @classmethod
    def of(cls, durations_ns: Ints, budget_ns: int) -> "TimeScale":
        usual_ns = float(np.partition(durations_ns, rank := len(durations_ns) * 9 // 10)[rank])
        steps = math.ceil(4 * usual_ns / max(1, budget_ns))  # in steps, so that it holds still
        knee_ns = max(1, budget_ns) * max(1.25, steps / 4)
        top_ns = max(float(durations_ns.max()), LEAST_HEADROOM * knee_ns)
        return cls(knee_ns, _round_times_ns(knee_ns, top_ns))

    def height(self, time_ns: float) -> float:
        """Return one of heights(), at a small part of its cost."""
        if (ratio := time_ns / self.knee_ns) <= 1:
            return EVEN_SHARE * ratio
        above = math.log(ratio) / math.log(self.marks_ns[-1] / self.knee_ns)
        return EVEN_SHARE + (1 - EVEN_SHARE) * min(above, 1)

    def heights(self, times_ns: Ints | Floats) -> Floats:
        """Return heights from 0 to 1."""
        ratios = times_ns / self.knee_ns
        above = np.log(np.maximum(ratios, 1)) / math.log(self.marks_ns[-1] / self.knee_ns)
        heights: Floats = EVEN_SHARE * np.minimum(ratios, 1) + (1 - EVEN_SHARE) * np.minimum(
            above, 1
        )
        return heights
