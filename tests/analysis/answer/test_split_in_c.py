"""C splits frames exactly as numpy does."""

from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from framescope.core import extension
from framescope.core.analysis.frames.frame_table import FrameTable
from framescope.core.analysis.pace.breakdown import Breakdown
from framescope.core.analysis.pace.rolling_split import RollingSplit
from framescope.core.model.samples import Activity
from framescope.core.model.sites import MAX_SITES, Kind
from harness.scripted import ScriptedGame

KINDS = [Kind.WAIT, Kind.GC, Kind.OVERLAY, Kind.CALL, "leave", "end", "unsampled"]
STEPS = st.lists(
    st.tuples(st.sampled_from(KINDS), st.sampled_from(Activity), st.integers(0, 3)), max_size=30
)


def capture_of(steps, has_cpu_time, hitch):
    game, entered = ScriptedGame(has_cpu_time), []
    for kind, activity, ms in steps:
        game.run(ms, activity=activity, on_cpu=ms == 1)
        game.clock.advance(ns=333)
        if kind == "end":
            game.end_frame()
        elif kind == "unsampled":
            game.clock.advance(ms)
        elif kind != "leave":
            entered.append(game.span("present" if ms else "other", kind))
            entered[-1].__enter__()
        elif entered:
            entered.pop(-1 if ms else 0).__exit__(None, None, None)
    game.end_frame()
    capture = game.capture()
    while entered:
        entered.pop().__exit__(None, None, None)
    return capture.of_frames([f._replace(is_hitch=f.number == hitch) for f in capture.frames])


def findings(capture):
    found, rolling = Breakdown(capture, capture.frames), RollingSplit()
    for frames in (capture.frames[:2], capture.frames[1:]):
        rolling.of(part := capture.of_frames(frames), FrameTable.of(part))
    columns = found.split_ns, found.unsure_ns, found.sample_part, rolling.split_ns
    return [column.tolist() for column in columns]


@given(STEPS, st.booleans(), st.integers(0, 3))
def test_the_same_split(steps, has_cpu_time, hitch):
    assert extension.native, "both would be numpy's"
    capture = capture_of(steps, has_cpu_time, hitch)
    in_c = findings(capture)
    with mock.patch.object(extension, "native", None):
        assert findings(capture) == in_c


def test_what_is_no_frame_is_refused():
    frame = capture_of([], True, 0).frames[-1]
    for bad in (None, frame[:3], frame._replace(blocks=(1,)), frame._replace(start_ns="")):
        with pytest.raises(TypeError):
            extension.native.split_frames([bad], bytearray(MAX_SITES), bytearray())
