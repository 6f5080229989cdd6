"""Which of a capture's frames say how the game runs."""

from collections.abc import Sequence
from statistics import median_low

from framescope.core.analysis.hitches.detect import (
    NEIGHBOURS,
    OVER_NEIGHBOURS,
    START_UP_FRAMES,
    start_up_stalls,
)
from framescope.core.analysis.pace.verdict import are_on_demand, budget_ns_of
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame
from framescope.core.model.gpu_detail import is_detailed

LEAST_LOADING_NS = 1_000_000


def start_up(capture: Capture) -> Frame | None:
    """Return frame 0, which says nothing about the frame rate, unless it is all there is."""
    return capture.frames[0] if len(capture) > 1 and capture.frames[0].number == 0 else None


def steady_frames(capture: Capture) -> Sequence[Frame]:
    """Return the frames after start-up."""
    if not capture.has_frames:
        return ()
    return capture.frames[1:] if start_up(capture) else capture.frames


def _still_loading(capture: Capture) -> set[int]:
    """Return the numbers of the first frames, if they work much longer than those after them.

    A game may present once before it loads, and its limiter may hide that work.
    """
    frames = capture.frames[: START_UP_FRAMES + NEIGHBOURS]
    later_ns = [frame.work_ns for frame in frames if frame.number >= START_UP_FRAMES]
    if not later_ns:
        return set()
    most_ns = OVER_NEIGHBOURS * median_low(later_ns) + LEAST_LOADING_NS
    return {f.number for f in frames if 0 < f.number < START_UP_FRAMES and f.work_ns > most_ns}


def typical_of(capture: Capture, frames: Sequence[Frame]) -> Sequence[Frame]:
    """Return those of `frames` that are no hitch or stall, and ran under the capture's budget.

    Those drawn on demand are left out too, unless they are the rule.
    """
    stalls = {stall.frame.number for stall in start_up_stalls(capture)} | _still_loading(capture)
    smooth = [
        frame
        for frame in frames
        if not (frame.is_hitch or frame.number in stalls or is_detailed(frame))
    ]
    if not are_on_demand(smooth):
        smooth = [frame for frame in smooth if not frame.is_on_demand]
    paced = [frame for frame in smooth if budget_ns_of(capture, frame) == capture.budget_ns]
    return paced or smooth or frames
