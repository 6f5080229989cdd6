"""When frames reached the screen. No API that games use tells of vblanks, so all is estimated."""

from typing import NamedTuple

import numpy as np

from framescope.core.analysis.frames.frame_table import Ints


class Refreshes(NamedTuple):
    present_ns: Ints
    missed: Ints  # before each present: refreshes that showed the previous frame again
    vblank_ns: Ints


def missed_refreshes(duration_ns: Ints, refresh_ns: int) -> Ints:
    missed: Ints = (np.rint(duration_ns / refresh_ns).astype(np.int64) - 1).clip(0)
    return missed


def refreshes(start_ns: Ints, end_ns: Ints, refresh_ns: int, most_vblanks: int) -> Refreshes:
    """Estimate the vblanks. With vsync a present returns just after one, which gives the phase."""
    angles = (end_ns - end_ns[0]) % refresh_ns * (2 * np.pi / refresh_ns)
    phase_ns = round(float(np.angle(np.exp(1j * angles).sum())) / (2 * np.pi) * refresh_ns)
    origin_ns = int(end_ns[0]) + phase_ns
    first, last = ((int(t) - origin_ns) // refresh_ns for t in (start_ns[0], end_ns[-1]))
    steps = np.arange(first, last + 2 if last - first < most_vblanks else first, dtype=np.int64)
    missed = missed_refreshes(end_ns - start_ns, refresh_ns)
    return Refreshes(end_ns, missed, origin_ns + steps * refresh_ns)
