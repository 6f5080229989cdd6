"""The split of every frame of a history that keeps moving."""

from collections.abc import Sequence

import numpy as np

from framescope.core import extension
from framescope.core.analysis.frames.frame_table import FrameTable, Ints
from framescope.core.analysis.pace.breakdown import Breakdown
from framescope.core.analysis.pace.parts import SPLIT_COLUMNS, START, UNSURE, parts_by_site
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame
from framescope.core.model.sites import Sites
from framescope.core.stepwise import Steps, finish

POOLED_FRAMES = 150  # at most, that are split together and so lend each other samples


class RollingSplit:
    """Splits only the frames that it did not see last time."""

    def __init__(self) -> None:
        self.packed = b""  # a row for each frame of the capture that update() last got
        self._followed = b""  # likewise, of the last call of follow()
        self._rows: Ints = np.empty((0, SPLIT_COLUMNS), np.int64)
        self._has_only_spans = False

    @property
    def split_ns(self) -> Ints:
        """A row for each frame, with a column for each Part."""
        return self._rows[:, :UNSURE]

    def unsure_ns(self, position: int) -> int:
        """Return how much of a frame's work may have been no work."""
        return 0 if self._has_only_spans else int(self._rows[position, UNSURE])

    def of(self, capture: Capture, table: FrameTable) -> Ints:
        """Return the `split_ns` of `capture`."""
        finish(self.update(capture, table))
        return self.split_ns

    def follow(self, summaries: bytes, frames: Sequence[Frame], sites: Sites) -> bytes:
        """Return the packed rows of `frames`, and leave `split_ns` as it is. This needs C."""
        parts = parts_by_site(sites)
        self._followed = extension.native.roll_split(summaries, frames, parts, self._followed)
        return self._followed

    def update(self, capture: Capture, table: FrameTable) -> Steps[None]:
        """Move on to the frames of `capture`."""
        if extension.native:
            self.packed = self.follow(capture.summaries, capture.frames, capture.sites)
        else:
            self.packed = yield from self._with_numpy(capture, table)
        self._rows = np.frombuffer(self.packed, np.int64).reshape(-1, SPLIT_COLUMNS)
        self._has_only_spans = not capture.machine  # see Breakdown.unsure_ns

    def _with_numpy(self, capture: Capture, table: FrameTable) -> Steps[bytes]:
        rows, known = np.zeros((len(capture.frames), SPLIT_COLUMNS), np.int64), self._rows
        if len(known):
            before = known[known[:, START].searchsorted(table.start_ns).clip(max=len(known) - 1)]
            rows = np.where((before[:, START] == table.start_ns)[:, None], before, rows)
        rows[:, START] = table.start_ns
        new = np.flatnonzero(rows[:, :UNSURE].sum(axis=1) != table.duration_ns).tolist()
        for first in range(0, len(new), POOLED_FRAMES):
            yield
            batch = new[first : first + POOLED_FRAMES]
            frames = [capture.frames[at] for at in batch]
            breakdown = yield from Breakdown.in_steps(capture, frames)
            rows[batch, :UNSURE], rows[batch, UNSURE] = breakdown.split_ns, breakdown.unsure_ns
        return rows.tobytes()
