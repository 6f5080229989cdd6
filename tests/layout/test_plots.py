import math

import numpy as np
import pytest

from framescope.core.analysis.frames.frame_table import FrameTable
from framescope.core.analysis.spans.excerpt import Series
from framescope.layout.axis import Axis
from framescope.layout.headline import headline
from framescope.layout.plots import HistoryAxis, counter_plot


def plot_of(*values):
    series = Series(None, np.arange(len(values)) * 100, np.array(values, float))
    return counter_plot(series, Axis(0, 1000, 0, 100), until_ns=100 * len(values))


def test_a_spike_survives_when_frames_share_a_pixel_and_is_what_a_click_picks():
    durations_ns = np.full(10_000, 16)
    durations_ns[7777] = 90
    axis = HistoryAxis(10_000, 0, 500)
    columns = axis.columns()
    assert sorted(columns.maxima(durations_ns).tolist())[-2:] == [16, 90]
    assert columns.worst_at(axis.x_px(7777) + 2, durations_ns, slack_px=3) == 7777


def test_values_that_are_not_finite_leave_gaps_and_a_finite_axis():
    plot = plot_of(1, math.nan, math.inf, 3, 3)
    drawn = {x for left, right in zip(*plot[:2], strict=True) for x in range(int(left), int(right))}
    assert drawn == {*range(11), *range(30, 50)}
    assert (plot.lowest, plot.highest) == (1, 3)
    assert plot_of(math.nan, math.inf) is None


@pytest.mark.parametrize("values", [(5, 5, 5), (0,), (-1.7e308, 1.7e308), (5e-324, 0)])
def test_any_range_gives_heights_from_0_to_1(values):
    plot = plot_of(*values)
    assert len(plot.low) and ((plot.low >= 0) & (plot.high <= 1)).all()


def test_headline_figures(profiler, clock):
    for ms in (900, *range(1, 101)):
        clock.advance(ms)
        profiler.end_frame()
    table = FrameTable.of(profiler.finished_frames())
    assert headline(table, None)[5:9] == (50e6, 95e6, 99e6, 100e6)
    assert headline(table, None).frame_ns == 95.5e6  # the last ten frames make a second
    assert headline(table, (19, 21))[:5] == (50, 20e6, 20e6, 0, None)
