"""The time axis. Times stay integers until the axis's start has been taken off them."""

import functools
import math
from typing import NamedTuple

import numpy as np

from framescope.core.analysis.frames.frame_table import Floats, Ints


class Squeeze(NamedTuple):
    """A wait that is drawn narrower than its time."""

    start_ns: int
    end_ns: int
    left_px: float
    right_px: float


class Axis(NamedTuple):
    start_ns: int
    width_ns: int
    left_px: float
    width_px: float
    squeezes: tuple[Squeeze, ...] = ()  # in order. Outside them, the scale is even

    @property
    def end_ns(self) -> int:
        return self.start_ns + self.width_ns

    @property
    def right_px(self) -> float:
        return self.left_px + self.width_px

    @property
    def ns_per_px(self) -> float:
        """The scale outside the squeezes."""
        width_ns, width_px = self.width_ns, self.width_px
        for squeeze in self.squeezes:
            width_ns -= squeeze.end_ns - squeeze.start_ns
            width_px -= squeeze.right_px - squeeze.left_px
        return width_ns / width_px

    def unsqueezed(self) -> "Axis":
        """Return an axis of the same scale on which waits have their whole width, from pixel 0."""
        return Axis(self.start_ns, self.width_ns, 0, self.width_ns / self.ns_per_px)

    def x_px(self, time_ns: int) -> float:
        if self.squeezes:
            return float(self.xs_px_after(np.array(time_ns - self.start_ns)))
        return self.left_px + (time_ns - self.start_ns) / self.ns_per_px

    def xs_px(self, times_ns: Ints) -> Floats:
        """Return positions, clamped: ImGui's float32 cannot hold a far end of a zoomed-in span."""
        offsets_ns: Ints = np.minimum(np.maximum(times_ns - self.start_ns, 0), self.width_ns)
        if self.squeezes:
            return self.xs_px_after(offsets_ns)
        return self.left_px + offsets_ns / self.ns_per_px

    def xs_px_after(self, offsets_ns: Ints | Floats) -> Floats:
        """Return the positions of times that count from the axis's start, clamped."""
        xs_px: Floats = np.interp(offsets_ns, *_knots(self))
        return xs_px

    def times_ns(self, xs_px: Floats) -> Ints:
        """Return the times at some positions, clamped."""
        offsets_ns, knots_px = _knots(self)
        times_ns: Ints = self.start_ns + np.interp(xs_px, knots_px, offsets_ns).astype(np.int64)
        return times_ns

    def time_ns(self, x_px: float) -> int:
        if self.squeezes:
            return int(self.times_ns(np.array(x_px)))
        return self.start_ns + round((x_px - self.left_px) * self.ns_per_px)


@functools.lru_cache(maxsize=2)
def _knots(axis: Axis) -> tuple[Floats, Floats]:
    """Return the offsets from the axis's start at which its scale changes, and their positions."""
    offsets_ns, xs_px = [0], [axis.left_px]
    for squeeze in axis.squeezes:
        offsets_ns += [squeeze.start_ns - axis.start_ns, squeeze.end_ns - axis.start_ns]
        xs_px += [squeeze.left_px, squeeze.right_px]
    return np.array([*offsets_ns, axis.width_ns], float), np.array([*xs_px, axis.right_px], float)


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
    times_ns = zero_ns + np.arange(first, last + 1) * step_ns
    for squeeze in axis.squeezes:
        times_ns = times_ns[(times_ns < squeeze.start_ns) | (times_ns > squeeze.end_ns)]
    return [
        (x_px, f"{(time_ns - zero_ns) / 10**exponent:.{decimals}f} {unit}")
        for x_px, time_ns in zip(axis.xs_px(times_ns).tolist(), times_ns.tolist(), strict=True)
    ]
