import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from framescope.core import text
from framescope.layout.axis import Axis, ticks
from framescope.layout.boxes import BUCKET_PX, Buckets, _lay_out_with_numpy, lay_out
from harness.clock import Clock

ZERO = Clock.START_NS


def boxes_of(start_ns, end_ns, axis):
    row = np.asarray(start_ns), np.asarray(end_ns), axis, Buckets.of(axis)
    boxes = lay_out(*row)
    assert [c.tolist() for c in boxes] == [c.tolist() for c in _lay_out_with_numpy(*row)]
    return boxes


@given(st.integers(0, 2**32), st.integers(1, 3000), st.integers(1000, 10**8), st.floats(0, 1))
def test_every_visible_span_is_in_one_box_and_wide_ones_are_alone(seed, count, width_ns, where):
    lengths = (np.random.default_rng(seed).pareto(0.8, 2 * count) * 100).clip(0, 1e9)
    times = ZERO + np.cumsum(lengths.astype(np.int64))
    start_ns, end_ns = times[::2], times[1::2]
    axis = Axis(ZERO + int(where * (int(times[-1]) - ZERO)) - width_ns // 2, width_ns, 10, 200)
    boxes = boxes_of(start_ns, end_ns, axis)

    visible = np.flatnonzero((end_ns >= axis.start_ns) & (start_ns <= axis.end_ns))
    ranges = [range(first, last + 1) for first, last in zip(boxes.first, boxes.last, strict=True)]
    assert [index for each in ranges for index in each] == visible.tolist()
    wide = visible[(end_ns - start_ns)[visible] > (BUCKET_PX + 0.2) * axis.ns_per_px]
    assert all(range(index, index + 1) in ranges for index in wide)
    assert len(ranges) <= 2 * 200 / BUCKET_PX + 4
    assert (
        (boxes.left_px >= 10) & (boxes.left_px < boxes.right_px) & (boxes.right_px <= 210)
    ).all()


def test_a_million_narrow_spans_are_one_box():
    start_ns = ZERO + np.arange(10**6) * 100
    boxes = boxes_of(start_ns, start_ns + 60, Axis(ZERO, 10**8, 0, 1000))
    assert (boxes.first.tolist(), boxes.last.tolist()) == ([0], [10**6 - 1])


def test_a_two_microsecond_span_holds_its_position_while_panning():
    for pan_ns in range(0, 1000, 10):
        boxes = boxes_of([ZERO + 3000], [ZERO + 5000], Axis(ZERO + pan_ns, 10_000, 0, 1000))
        assert (boxes.left_px[0], boxes.right_px[0]) == (300 - pan_ns / 10, 500 - pan_ns / 10)


@given(st.integers(-(10**11), 10**11), st.integers(1000, 10**11))
def test_ticks_are_labelled_with_their_true_time(offset_ns, width_ns):
    axis = Axis(ZERO + offset_ns, width_ns, 0, 1000)
    marks = ticks(axis, ZERO, 80)
    assert 4 <= len(marks) <= 13
    for x_px, label in marks:
        number, unit = label.split()
        time_ns = float(number) * {"s": 1e9, "ms": 1e6, "µs": 1e3, "ns": 1}[unit]
        assert axis.x_px(ZERO + round(time_ns)) == pytest.approx(x_px, abs=0.01)


@pytest.mark.parametrize(
    ("nanoseconds", "shown"),
    [
        (0, "0 ns"),
        (999, "999 ns"),
        (2000, "2.00 µs"),
        (999_700, "1.00 ms"),
        (16_666_667, "16.7 ms"),
    ],
)
def test_durations(nanoseconds, shown):
    assert text.duration(nanoseconds) == shown
