"""How evenly frames come: the 1% low, and jitter."""

from collections.abc import Sequence

import numpy as np

from framescope.core.model.frames import Frame


def low_1_percent_fps(frames: Sequence[Frame]) -> float | None:
    """Return the frame rate of the slowest hundredth of `frames`, or None if there are none."""
    ordered_ns = sorted(frame.duration_ns for frame in frames)
    slowest_ns = ordered_ns[-max(1, len(frames) // 100) :]
    return 1e9 * len(slowest_ns) / sum(slowest_ns) if sum(slowest_ns) else None


def jitter_ns(frames: Sequence[Frame]) -> float | None:
    """Return the mean difference in length between a frame and the next, if any has a next."""
    follows = np.diff([frame.number for frame in frames]) == 1
    differences_ns = np.abs(np.diff([frame.duration_ns for frame in frames]))[follows]
    return float(differences_ns.mean()) if len(differences_ns) else None
