"""A capture's frames as numpy columns."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame

Ints: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]


class FrameTable(NamedTuple):
    """The columns of frames.SUMMARY."""

    number: Ints
    start_ns: Ints
    end_ns: Ints
    wait_ns: Ints
    overlay_ns: Ints
    gpu_status: Ints
    gpu_busy_ns: Ints
    earliest_ns: Ints
    latest_ns: Ints
    blocked_ns: Ints
    is_hitch: Ints

    @classmethod
    def of(cls, capture: Capture) -> "FrameTable":
        rows = np.frombuffer(capture.summaries, np.int64).reshape(-1, len(cls._fields))
        return cls(*np.ascontiguousarray(rows.T))

    @property
    def duration_ns(self) -> Ints:
        return self.end_ns - self.start_ns

    @property
    def after_start_up(self) -> int:
        """The first position past frame 0, which would dwarf the others, unless that is all."""
        return 1 if len(self.number) > 1 and self.number[0] == 0 else 0


def named_column(frames: Sequence[Frame], name: str) -> Floats:
    """Return each frame's value of one of `Frame.columns`, and NaN where it is unknown."""
    return np.array([frame.columns.get(name, np.nan) for frame in frames], float)
