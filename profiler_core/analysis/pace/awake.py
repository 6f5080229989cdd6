"""A breakdown of what the user of a program that draws on demand had to wait for."""

import copy

import numpy as np

from framescope.core.analysis.pace.breakdown import Breakdown
from framescope.core.analysis.pace.parts import Part
from framescope.core.analysis.pace.verdict import without_gap


def while_awake(whole: Breakdown) -> Breakdown:
    """Return a copy in which a frame drawn on demand has only its longest turn and its present.

    Over a long gap, a loop that only polls does more work than the slowest click.
    """
    stretches, samples = whole.stretches, whole.samples
    part, position = stretches.part, stretches.position
    turn = ((part == Part.IDLE) | (np.diff(position, prepend=-1) != 0)).cumsum()
    is_work = ~np.isin(part, (Part.IDLE, Part.PRESENT, Part.OVERLAY))
    turn_ns = np.bincount(turn, stretches.length_ns * is_work)[turn]
    longest_ns = np.zeros(len(whole.frames) + 1)  # the last is for the time between frames
    np.maximum.at(longest_ns, position, turn_ns)
    is_in_gap = ((turn_ns < longest_ns[position]) & is_work) | (part == Part.IDLE)
    has_gap = np.array([frame.is_on_demand for frame in whole.frames])
    is_left_out = is_in_gap[stretches.at(samples.time_ns)] & has_gap[samples.position]

    awake = copy.copy(whole)
    awake.sample_part = np.where(is_left_out & whole.is_frames_thread, Part.IDLE, whole.sample_part)
    each = zip(whole.frames, whole.split_ns.tolist(), strict=True)
    awake.split_ns = np.array([without_gap(f, row) if f.is_on_demand else row for f, row in each])
    awake.duration_ns = awake.split_ns.sum(axis=1)
    return awake
