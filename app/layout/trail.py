"""The newest frames, as the moving parts of the picture read them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from framescope.core.analysis.frames.frame_table import FrameTable
from framescope.core.analysis.pace.rolling_split import RollingSplit
from framescope.core.model.capture import Capture
from framescope.layout.headline import Headline

NO_HITCH = -1


class Trail(NamedTuple):
    """For a tick, native.recent_means() gives the fields after the first two."""

    summaries: bytes  # as in a Capture
    splits: bytes  # as RollingSplit packs them
    frame_ns: float  # this and the next two are means of the headline's frames
    gpu_ns: float | None
    parts_ns: Sequence[float]
    last_hitch: int  # the number of the last among those frames, or NO_HITCH

    @classmethod
    def of(
        cls, capture: Capture, table: FrameTable, split: RollingSplit, line: Headline
    ) -> "Trail":
        rows_ns, hitches = split.split_ns[line.frames], table.is_hitch[line.frames]
        parts_ns = [total_ns / len(rows_ns) for total_ns in np.add.reduce(rows_ns).tolist()]
        last_hitch = max(table.number[line.frames].compress(hitches).tolist(), default=NO_HITCH)
        return cls(
            capture.summaries, split.packed, line.frame_ns, line.gpu_ns, parts_ns, last_hitch
        )
