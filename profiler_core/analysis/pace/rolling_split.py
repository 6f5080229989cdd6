"""The split of every frame of a history that keeps moving."""

from collections.abc import Iterator

import numpy as np

from framescope.core.analysis.frames.frame_table import FrameTable, Ints
from framescope.core.analysis.pace.breakdown import Breakdown
from framescope.core.analysis.pace.parts import Part
from framescope.core.model.capture import Capture

BATCH_FRAMES = 150  # each batch has a fixed cost of a millisecond, on cold caches
_UNSURE = len(Part)  # the column after those of the parts


class RollingSplit:
    """Splits only the frames that it did not see last time."""

    def __init__(self) -> None:
        self._start_ns: Ints = np.empty(0, np.int64)
        self._known_ns: Ints = np.empty((0, _UNSURE + 1), np.int64)

    @property
    def split_ns(self) -> Ints:
        """A row for each frame, with a column for each Part."""
        return self._known_ns[:, :_UNSURE]

    @property
    def unsure_ns(self) -> Ints:
        """How much of each frame's work may have been no work."""
        return self._known_ns[:, _UNSURE]

    def of(self, capture: Capture, table: FrameTable) -> Ints:
        """Return the `split_ns` of `capture`."""
        for _ in self.update(capture, table):
            pass
        return self.split_ns

    def update(self, capture: Capture, table: FrameTable) -> Iterator[None]:
        """Move on to the frames of `capture`, yielding wherever that may rest."""
        known_ns = np.zeros((len(capture.frames), _UNSURE + 1), np.int64)
        if len(self._start_ns):
            before = self._start_ns.searchsorted(table.start_ns).clip(max=len(self._start_ns) - 1)
            known_ns = self._known_ns[before] * (self._start_ns[before] == table.start_ns)[:, None]
        new = np.flatnonzero(known_ns[:, :_UNSURE].sum(axis=1) != table.duration_ns).tolist()
        for first in range(0, len(new), BATCH_FRAMES):
            yield
            batch = new[first : first + BATCH_FRAMES]
            frames = [capture.frames[at] for at in batch]
            breakdown = yield from Breakdown.in_steps(capture, frames)
            known_ns[batch, :_UNSURE] = breakdown.split_ns
            known_ns[batch, _UNSURE] = breakdown.unsure_ns
        self._start_ns, self._known_ns = table.start_ns, known_ns
