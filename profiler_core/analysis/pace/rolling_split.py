"""The split of every frame of a history that keeps moving."""

from collections.abc import Iterator

import numpy as np

from framescope.core.analysis.frames.frame_table import FrameTable, Ints
from framescope.core.analysis.pace.breakdown import Breakdown
from framescope.core.analysis.pace.parts import Part
from framescope.core.model.capture import Capture

# A batch takes about a millisecond.
BATCH_FRAMES, BATCH_SPANS = 100, 100_000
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
        """Move on to the frames of `capture`, yielding after each batch of new ones."""
        known_ns = np.zeros((len(capture.frames), _UNSURE + 1), np.int64)
        if len(self._start_ns):
            before = self._start_ns.searchsorted(table.start_ns).clip(max=len(self._start_ns) - 1)
            known_ns = self._known_ns[before] * (self._start_ns[before] == table.start_ns)[:, None]
        new = np.flatnonzero(known_ns[:, :_UNSURE].sum(axis=1) != table.duration_ns).tolist()
        batch, spans = [], 0
        for position in new:
            batch.append(position)
            spans += sum([block.span_count for block in capture.frames[position].blocks])
            if len(batch) == BATCH_FRAMES or spans >= BATCH_SPANS or position == new[-1]:
                breakdown = Breakdown(capture, [capture.frames[at] for at in batch])
                known_ns[batch, :_UNSURE] = breakdown.split_ns
                known_ns[batch, _UNSURE] = breakdown.unsure_ns
                batch, spans = [], 0
                yield
        self._start_ns, self._known_ns = table.start_ns, known_ns
