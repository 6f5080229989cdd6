"""A capture's readings of memory, as numpy columns."""

from typing import NamedTuple

import numpy as np

from framescope.core.analysis.frames.frame_table import Floats
from framescope.core.analysis.memory.trend import Trend, trend
from framescope.core.model.capture import Capture
from framescope.core.model.memory import LINES, MEMORY, MemoryReading

MAX_READINGS = 1024  # of a file's, which may be anyone's
LEAST_DOUBT_BYTES = 4 << 20
OVERLAY_DOUBT_BYTES = 16 << 20  # its textures, caches and working room come as it is used
OWN_DOUBT = 0.5  # of the estimate of our history
LEAST_S = 0.5  # a shorter run says nothing about a minute


class Readings(NamedTuple):
    seconds: Floats
    frames: Floats
    grown_bytes: Floats  # the process since the first reading, without framescope's part
    doubt_bytes: float  # how much of that may still be framescope's, or the allocators' whim
    alive_bytes: Floats  # a row for each reading, and a column for each allocating line
    grain_bytes: float  # 0 if allocations were not sampled
    resident_bytes: float  # at the last reading

    def trend_of(self, sizes: Floats) -> Trend | None:
        """Return the trend of a size at each reading, or None if the run is too short for one."""
        return trend(sizes, self.seconds, self.frames) if np.ptp(self.seconds) >= LEAST_S else None


def readings_of(capture: Capture) -> Readings | None:
    """Return the capture's readings, or None if it has none, or they are damaged."""
    try:
        return _unpacked(capture)
    except (KeyError, TypeError, ValueError, OverflowError):
        return None


def _unpacked(capture: Capture) -> Readings | None:
    attachment = capture.attachments[MEMORY]
    rows = [MemoryReading._make(row) for row in attachment["readings"][-MAX_READINGS:]]
    figures = [(row.time_ms / 1e3, row.frame, row.private_bytes, row.own_bytes) for row in rows]
    columns = np.array(figures, float).reshape(len(rows), 4).T
    width = min(len(capture.tables[LINES]), max(len(row.alive_bytes) for row in rows))
    alive_bytes = np.zeros((len(rows), width))
    for into, row in zip(alive_bytes, rows, strict=True):
        into[: len(row.alive_bytes)] = row.alive_bytes[:width]
    grain_bytes, resident_bytes = (
        float(attachment[f"{key}_bytes"]) for key in ("grain", "resident")
    )
    seconds, frames, private_bytes, own_bytes = columns
    figures_read = columns, alive_bytes, grain_bytes, resident_bytes
    if not all((np.abs(each) < 2**63).all() for each in figures_read):
        return None
    if (np.diff(seconds) <= 0).any() or (np.diff(frames) <= 0).any():
        return None
    own_bytes = own_bytes - own_bytes[0]
    grown_bytes = private_bytes - private_bytes[0] - own_bytes
    doubt_bytes = LEAST_DOUBT_BYTES + OWN_DOUBT * float(np.ptp(own_bytes))
    doubt_bytes += OVERLAY_DOUBT_BYTES if attachment.get("has_overlay") else 0
    return Readings(
        seconds, frames, grown_bytes, doubt_bytes, alive_bytes, grain_bytes, resident_bytes
    )
