"""The time axis. Times stay integers until the axis's start has been taken off them."""

import math
from typing import NamedTuple

import numpy as np

from framescope.core.analysis.frame_table import Floats, Ints


class Axis(NamedTuple):
    start_ns: int
    width_ns: int
    left_px: float
    width_px: float

    @property
    def end_ns(self) -> int:
        return self.start_ns + self.width_ns

    @property
    def right_px(self) -> float:
        return self.left_px + self.width_px

    @property
    def ns_per_px(self) -> float:
        return self.width_ns / self.width_px

    def x_px(self, time_ns: int) -> float:
        return self.left_px + (time_ns - self.start_ns) / self.ns_per_px

    def xs_px(self, times_ns: Ints) -> Floats:
        """Return positions, clamped: ImGui's float32 cannot hold a far end of a zoomed-in span."""
        offsets_ns: Ints = np.minimum(np.maximum(times_ns - self.start_ns, 0), self.width_ns)
        return self.left_px + offsets_ns / self.ns_per_px

    def time_ns(self, x_px: float) -> int:
        return self.start_ns + round((x_px - self.left_px) * self.ns_per_px)


def ticks(axis: Axis, zero_ns: int, spacing_px: float) -> list[tuple[float, str]]:
    """Return round times after `zero_ns`, at least `spacing_px` apart, each with its label."""
    least_ns = max(1.0, spacing_px * axis.ns_per_px)
    power = 10 ** math.floor(math.log10(least_ns))
    step_ns = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least_ns)
    first, last = -((zero_ns - axis.start_ns) // step_ns), (axis.end_ns - zero_ns) // step_ns

    farthest_ns = max(abs(first), abs(last)) * step_ns
    units = (("s", 9), ("ms", 6), ("µs", 3), ("ns", 0))
    unit, exponent = next((name, n) for name, n in units if max(1, farthest_ns) >= 10**n)
    decimals = max(0, exponent - (len(str(step_ns)) - 1))
    return [
        (axis.x_px(zero_ns + n * step_ns), f"{n * step_ns / 10**exponent:.{decimals}f} {unit}")
        for n in range(first, last + 1)
    ]
