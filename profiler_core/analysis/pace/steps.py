"""The steps of a game that presents many times for each turn of its loop.

Each present ends a frame, so such a game has many quick frames, however slowly it plays. Its
Clock.tick shows where a step ends.
"""

import bisect
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from framescope.core.analysis.pace.verdict import budget_ns_of
from framescope.core.analysis.spans.excerpt import SPAN_RECORD
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame
from framescope.core.model.sites import MAX_SITES, Kind

LEAST_STEPS = 3
SPOT_CHECKS = 8
LEAST_SHARE = 0.5  # of the frames, that steps of the usual length must hold


class GameSteps(NamedTuple):
    groups: list[Sequence[Frame]]  # the frames of each step. The last one has its tick
    budget_ns: int

    @property
    def presents(self) -> int:
        """The number of frames in a typical step."""
        return round(float(np.median([len(group) for group in self.groups])))

    @property
    def durations_ns(self) -> list[int]:
        return [group[-1].end_ns - group[0].start_ns for group in self.groups]

    @property
    def typical_ns(self) -> float:
        return float(np.median(self.durations_ns))


def _has_tick(frame: Frame, is_tick: NDArray[np.bool_]) -> bool:
    own = (block for block in frame.blocks if block.track.number == frame.track)
    return any(
        is_tick.take(np.frombuffer(block.records, SPAN_RECORD)["site"]).any() for block in own
    )


def steps_of(capture: Capture, frames: Sequence[Frame]) -> GameSteps | None:
    """Return the whole steps from the first of `frames` to the last, or None if each is a step."""
    sites = capture.sites.items()
    ticks = [
        n for n, site in sites if site.kind == Kind.WAIT and site.name.startswith("Clock.tick")
    ]
    if not ticks or not frames:
        return None
    first, last = (
        bisect.bisect_left(capture.frames, frame.number, key=lambda each: each.number)
        for frame in (frames[0], frames[-1])
    )
    run = capture.frames[first : last + 1]
    is_tick = np.zeros(MAX_SITES, bool)
    is_tick[ticks] = True
    # If steps of many frames are the rule, fewer than a third of the frames are a step alone.
    spots = range(1, len(run), max(1, len(run) // SPOT_CHECKS))
    if all(_has_tick(run[at], is_tick) and _has_tick(run[at - 1], is_tick) for at in spots):
        return None
    ends = [position for position, frame in enumerate(run) if _has_tick(frame, is_tick)]
    groups: list[Sequence[Frame]] = [
        run[start + 1 : end + 1]
        for start, end in itertools.pairwise(ends)
        if run[end].number - run[start].number == end - start  # none was lost or discarded
    ]
    if len(groups) < LEAST_STEPS:
        return None
    steps = GameSteps(groups, budget_ns_of(capture, groups[len(groups) // 2][-1]))
    presents = steps.presents
    usual = sum(len(group) for group in groups if len(group) <= 4 * presents)
    return steps if presents > 1 and usual >= LEAST_SHARE * len(run) else None
