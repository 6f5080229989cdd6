"""The split of every frame of a history that keeps moving."""

import numpy as np

from framescope.core.analysis.breakdown import Breakdown
from framescope.core.analysis.frame_table import FrameTable, Ints
from framescope.core.analysis.parts import Part
from framescope.core.model.capture import Capture

BATCH_FRAMES = 1000  # bounds the memory that a long capture takes


class RollingSplit:
    """Splits only the frames that it did not see last time."""

    def __init__(self) -> None:
        self._start_ns: Ints = np.empty(0, np.int64)
        self._split_ns: Ints = np.empty((0, len(Part)), np.int64)

    def of(self, capture: Capture, table: FrameTable) -> Ints:
        """Return a row for each frame, with a column for each Part."""
        split_ns = np.zeros((len(capture.frames), len(Part)), np.int64)
        before = self._start_ns.searchsorted(table.start_ns)
        is_known = before < len(self._start_ns)
        is_known[is_known] = self._start_ns[before[is_known]] == table.start_ns[is_known]
        split_ns[is_known] = self._split_ns[before[is_known]]
        new = np.flatnonzero(split_ns.sum(axis=1) != table.duration_ns).tolist()
        for first in range(0, len(new), BATCH_FRAMES):
            batch = new[first : first + BATCH_FRAMES]
            split_ns[batch] = Breakdown(capture, [capture.frames[at] for at in batch]).split_ns
        self._start_ns, self._split_ns = table.start_ns, split_ns
        return split_ns
