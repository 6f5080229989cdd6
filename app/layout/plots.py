"""The frame-time history and counter plots, as columns of pixels."""

import functools
import math
from typing import NamedTuple

import numpy as np

from framescope.core.analysis.frames.frame_table import Floats, Ints
from framescope.core.analysis.spans.excerpt import Series
from framescope.layout.axis import Axis


class HistoryAxis(NamedTuple):
    """One slot a frame, the newest at the right."""

    frames: int
    left_px: float
    width_px: float

    @property
    def slot_px(self) -> float:
        return self.width_px / self.frames

    def x_px(self, position: float) -> float:
        return self.left_px + self.width_px - (self.frames - position) * self.slot_px

    def columns(self) -> "Columns":
        return _columns(self.frames, self.left_px, self.width_px)


class Columns(NamedTuple):
    left_px: Floats
    right_px: Floats
    bar_right_px: Floats  # with a gap, where there is room for one
    first: Ints  # the first frame of each

    def maxima(self, values: Ints) -> Ints:
        """Return the worst of the frames that share a pixel, so that spikes survive."""
        return np.maximum.reduceat(values, self.first)

    def longest(self, durations_ns: Ints) -> Ints:
        """Return the position of the longest frame in each column."""
        count = len(durations_ns)
        if len(self.first) == count:
            return self.first
        positions: Ints = self.maxima(durations_ns // 1000 * count + np.arange(count)) % count
        return positions

    def worst_at(self, x_px: float, values: Ints, slack_px: float = 0) -> int:
        """Return the position of the frame at `x_px`, or of a spike within `slack_px`."""
        here = self._worst(x_px, x_px, values)
        near = self._worst(x_px - slack_px, x_px + slack_px, values)
        return near if values[near] > 1.5 * values[here] else here

    def _worst(self, left_px: float, right_px: float, values: Ints) -> int:
        begin, end = (self.left_px.searchsorted([left_px, right_px], "right") - 1).clip(0)
        stop = self.first[end + 1] if end + 1 < len(self.first) else len(values)
        return int(self.first[begin] + values[self.first[begin] : stop].argmax())


@functools.lru_cache(maxsize=4)  # once the history is full, they stay as they are
def _columns(frames: int, left_px: float, width_px: float) -> Columns:
    axis = HistoryAxis(frames, left_px, width_px)
    xs_px = np.floor(axis.x_px(0) + np.arange(frames) * axis.slot_px + 1e-6)
    first = _run_starts(xs_px)
    lefts_px, rights_px = xs_px[first], np.append(xs_px[first][1:], left_px + width_px)
    bar_rights_px = np.where(rights_px - lefts_px >= 4, rights_px - 1, rights_px)
    return Columns(lefts_px, rights_px, bar_rights_px, first)


def _run_starts(values: Floats) -> Ints:
    """Return where each run of equal values begins."""
    is_first = np.ones(len(values), bool)
    is_first[1:] = values[1:] != values[:-1]
    return np.flatnonzero(is_first)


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
    """Return the plot, or None with no finite value in view. The last holds until `until_ns`."""
    begin, stop = series.time_ns.searchsorted([axis.start_ns, axis.end_ns], "right")
    visible = slice(max(0, begin - 1), stop)
    values = series.value[visible]
    values = np.where(np.isfinite(values), values, np.nan)
    lowest, highest = (float(f.reduce(values, initial=np.nan)) for f in (np.fmin, np.fmax))
    if math.isnan(lowest):
        return None

    xs_px = np.floor(axis.xs_px(series.time_ns[visible]))
    first = _run_starts(xs_px)
    left_px = xs_px[first]
    end_px = max(left_px.item(-1) + 1, math.floor(min(axis.right_px, axis.x_px(until_ns))))
    held = np.concatenate((values[first[1:] - 1], values[-1:]))
    before = np.concatenate(([np.nan], held[:-1]))
    # Each pixel with samples spans their range and the step into it; then the last value holds.
    low = np.concatenate((np.fmin(np.fmin.reduceat(values, first), before), held))
    high = np.concatenate((np.fmax(np.fmax.reduceat(values, first), before), held))
    right_px = np.concatenate((left_px + 1, left_px[1:], [end_px]))
    left_px = np.concatenate((left_px, left_px + 1))
    shown = ~np.isnan(low) & (left_px < right_px)

    def heights(column: Floats) -> Floats:
        extent = highest / 2 - lowest / 2  # halved, so that the widest range stays finite
        return (column / 2 - lowest / 2) / extent if extent else np.full(len(column), 0.5)

    return CounterPlot(
        left_px[shown], right_px[shown], heights(low[shown]), heights(high[shown]), lowest, highest
    )
