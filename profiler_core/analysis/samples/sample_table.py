"""The samples of some frames as numpy columns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from framescope.core.analysis.frames.frame_table import Floats, Ints
from framescope.core.model.frames import Frame
from framescope.core.model.samples import SAMPLE, SAMPLE_FIELDS, SAMPLES, UNKNOWN_ROW

_RECORD = np.dtype(SAMPLE_FIELDS)


class SampleTable(NamedTuple):
    """The fields of model.samples.Sample. Each thread's samples are in order of time."""

    position: Ints  # of its frame, among those given
    time_ns: Ints
    weight_ns: Floats
    stack: Ints
    track: Ints
    holder: Ints
    activity: Ints

    @classmethod
    def of(cls, frames: Sequence[Frame]) -> "SampleTable":
        pieces = [frame.attachments.get(SAMPLES, b"") for frame in frames]
        counts = [len(piece) // SAMPLE.size for piece in pieces]
        whole = (piece[: count * SAMPLE.size] for piece, count in zip(pieces, counts, strict=True))
        records = np.frombuffer(b"".join(whole), _RECORD)
        position = np.repeat(np.arange(len(frames)), counts)
        limits_ns = np.array([(frame.start_ns, frame.end_ns - 1) for frame in frames], np.int64)
        return cls(
            position,
            records["time_ns"].clip(*limits_ns.reshape(-1, 2)[position].T),
            records["weight_us"].clip(1) * 1e3,
            *(records[name].astype(np.int64) for name in ("stack", "track", "holder", "activity")),
        )

    def stacks_at(self, track: int, times_ns: Ints) -> Ints:
        """Return the stack of the sample of `track` that is nearest to each time."""
        own = np.flatnonzero(self.track == track)
        if not len(own):
            return np.full(len(times_ns), UNKNOWN_ROW)
        own_ns = self.time_ns[own]
        midpoints_ns = own_ns[:-1] + np.diff(own_ns) // 2
        stacks: Ints = self.stack[own[midpoints_ns.searchsorted(times_ns)]]
        return stacks
