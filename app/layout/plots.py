"""The frame-time history and counter plots, as columns of pixels."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from framescope.core.excerpt import Floats, Ints, Series
from framescope.layout.axis import Axis

MIN_SLOTS = 120


class HistoryAxis(NamedTuple):
    """One slot a frame, the newest at the right."""

    frames: int
    left_px: float
    width_px: float

    @property
    def slot_px(self) -> float:
        return self.width_px / max(self.frames, MIN_SLOTS)

    def x_px(self, position: float) -> float:
        return self.left_px + self.width_px - (self.frames - position) * self.slot_px

    def columns(self) -> "Columns":
        xs_px = np.floor(self.x_px(0) + np.arange(self.frames) * self.slot_px + 1e-6)
        left_px, first = np.unique(xs_px, return_index=True)
        return Columns(left_px, np.append(left_px[1:], self.left_px + self.width_px), first)


class Columns(NamedTuple):
    left_px: Floats
    right_px: Floats
    first: Ints  # the first frame of each

    def maxima(self, values: Ints) -> Ints:
        """The worst of the frames that share a pixel, so that spikes survive."""
        return np.maximum.reduceat(values, self.first)

    def worst_at(self, x_px: float, values: Ints, slack_px: float = 0) -> int:
        """The position of the frame whose bar is at `x_px`. With slack, a spike near it wins."""
        here = self._worst(x_px, x_px, values)
        near = self._worst(x_px - slack_px, x_px + slack_px, values)
        return near if values[near] > 1.5 * values[here] else here

    def _worst(self, left_px: float, right_px: float, values: Ints) -> int:
        begin, end = (self.left_px.searchsorted([left_px, right_px], "right") - 1).clip(0)
        stop = self.first[end + 1] if end + 1 < len(self.first) else len(values)
        return int(self.first[begin] + values[self.first[begin] : stop].argmax())


class CounterPlot(NamedTuple):
    """Heights run from 0 at `lowest` to 1 at `highest`. Gaps have no column."""

    left_px: Floats
    right_px: Floats
    low: Floats
    high: Floats
    lowest: float
    highest: float


def value_at(series: Series, time_ns: int) -> float:
    index = int(series.time_ns.searchsorted(time_ns, "right")) - 1
    return float(series.value[index]) if index >= 0 else float("nan")


def counter_plot(series: Series, axis: Axis, until_ns: int) -> CounterPlot | None:
    """A value holds until the next sample, or `until_ns`. None if no finite one is in view."""
    begin, stop = series.time_ns.searchsorted([axis.start_ns, axis.end_ns], "right")
    visible = slice(max(0, begin - 1), stop)
    values = series.value[visible]
    finite: NDArray[np.bool_] = np.isfinite(values)
    if not finite.any():
        return None
    values = np.where(finite, values, np.nan)
    lowest, highest = float(np.nanmin(values)), float(np.nanmax(values))

    left_px, first = np.unique(np.floor(axis.xs_px(series.time_ns[visible])), return_index=True)
    end_px = max(left_px[-1] + 1, np.floor(min(axis.right_px, axis.x_px(until_ns))))
    right_px = np.append(left_px[1:], end_px)
    held = values[np.append(first[1:], len(values)) - 1]
    before = np.append(np.nan, held[:-1])
    # Each pixel with samples spans their range and the step into it; then the last value holds.
    low = np.append(np.fmin(np.fmin.reduceat(values, first), before), held)
    high = np.append(np.fmax(np.fmax.reduceat(values, first), before), held)
    left_px, right_px = np.append(left_px, left_px + 1), np.append(left_px + 1, right_px)
    shown = ~np.isnan(low) & (left_px < right_px)

    def heights(column: Floats) -> Floats:
        extent = highest / 2 - lowest / 2  # halved, so that the widest range stays finite
        return (column / 2 - lowest / 2) / extent if extent else np.full(len(column), 0.5)

    return CounterPlot(
        left_px[shown], right_px[shown], heights(low[shown]), heights(high[shown]), lowest, highest
    )
