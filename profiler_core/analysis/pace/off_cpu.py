"""Corrects the split that spans give each frame, by what samples and the thread's clock know.

native/split does the same, and serves wherever it is built.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from framescope.core.analysis.frames.frame_table import Floats, Ints
from framescope.core.analysis.pace.parts import Part
from framescope.core.model.frames import Frame
from framescope.core.model.samples import Activity

_ON_CPU = np.array([part in (Part.WORK, Part.GC, Part.OVERLAY) for part in Part])


class Corrected(NamedTuple):
    split_ns: Ints  # a row for each frame and a column for each Part
    unsure_ns: Ints  # of each frame's work, how much may have been a wait


def take_out_waits(
    frames: Sequence[Frame], by_spans_ns: Ints, sampled_ns: Callable[[Activity | None], Floats]
) -> Corrected:
    """Move waits for the GIL and blocked time out of the parts that spans gave them to.

    `sampled_ns` gives the weight of one activity's samples, or of all, in the shape of the split.
    """
    all_ns = sampled_ns(None)
    cpu_ns = np.array([frame.cpu_ns for frame in frames], np.int64)
    has_clock, is_usual = cpu_ns >= 0, np.array([not frame.is_hitch for frame in frames])
    pool_ns = all_ns[is_usual].sum(axis=0)
    # A part without a sample is taken to be like that part of the other frames, or else a sampler
    # that has slowed down would hide most waits. But the thread's clock is a better guide.
    borrows = (all_ns == 0) & ~np.outer(has_clock, _ON_CPU)

    def estimate(activity: Activity) -> tuple[Ints, float]:
        """Return the time in `activity`, and its share of the work of usual frames."""
        own_ns = sampled_ns(activity)
        usual = own_ns[is_usual].sum(axis=0) / np.maximum(pool_ns, 1)
        shares = np.where(borrows, usual, own_ns / np.maximum(all_ns, 1))
        return (by_spans_ns * shares).round(3).astype(np.int64), usual[Part.WORK]

    gil_ns, usual_gil_share = estimate(Activity.GIL_WAIT)
    (blocked_ns, _), (released_ns, _) = estimate(Activity.BLOCKED), estimate(Activity.RELEASED)

    # The clock also sees what samples miss, such as being put off the CPU.
    off_cpu_ns = np.where(has_clock, by_spans_ns[:, _ON_CPU].sum(axis=1) - cpu_ns, 0).clip(0)
    unseen_ns = off_cpu_ns - (gil_ns + blocked_ns)[:, _ON_CPU].sum(axis=1)
    other_waits_ns = (blocked_ns + released_ns)[:, Part.WORK]
    is_gil = gil_ns[:, Part.WORK] > other_waits_ns
    if usual_gil_share * by_spans_ns[is_usual, Part.WORK].sum() > off_cpu_ns[is_usual].sum() / 2:
        is_gil |= other_waits_ns == 0

    gil_ns[:, Part.OVERLAY] = 0
    split_ns = by_spans_ns - gil_ns
    split_ns[:, Part.GIL] = gil_ns.sum(axis=1)
    split_ns[:, Part.WORK] -= blocked_ns[:, Part.WORK]
    split_ns[:, Part.BLOCKED] += blocked_ns[:, Part.WORK]
    is_sampled = all_ns.any(axis=1) | bool(pool_ns[Part.WORK])
    # What samples saw running was put off the CPU, which befalls the overlay as much as the game.
    works_share = split_ns[:, Part.WORK] / split_ns[:, _ON_CPU].sum(axis=1).clip(1)
    may_have_waited_ns = np.minimum(unseen_ns, released_ns[:, Part.WORK])
    own_ns = np.maximum((unseen_ns * works_share).round().astype(np.int64), may_have_waited_ns)
    unseen_ns = np.where(is_sampled, own_ns, unseen_ns).clip(0, split_ns[:, Part.WORK])
    split_ns[:, Part.WORK] -= unseen_ns
    split_ns[np.arange(len(frames)), np.where(is_gil, Part.GIL, Part.BLOCKED)] += unseen_ns

    doubt_ns = np.where(is_sampled, released_ns[:, Part.WORK], split_ns[:, Part.WORK])
    return Corrected(split_ns, np.where(has_clock, 0, doubt_ns))
