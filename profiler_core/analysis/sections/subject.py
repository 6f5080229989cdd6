"""What every section of a report is given."""

import functools
from collections.abc import Sequence
from typing import Any, TypeAlias

from framescope.core.analysis.hitches.steady import steady_frames, typical_of
from framescope.core.analysis.pace.breakdown import Breakdown
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame

Report: TypeAlias = dict[str, Any]


def rounded_ms(time_ns: float) -> float:
    """Return a time as a report holds it: in milliseconds, to the nanosecond."""
    return round(time_ns / 1e6, 6)


class Subject:
    """A capture, and the work on it that sections share."""

    def __init__(self, capture: Capture) -> None:
        self.capture = capture
        # Those after start-up. In a program without frames, all that was recorded.
        self.frames: Sequence[Frame] = steady_frames(capture) or capture.all_frames

    @functools.cached_property
    def steady(self) -> Breakdown | None:
        return Breakdown(self.capture, self.frames) if self.frames else None

    @functools.cached_property
    def typical(self) -> Breakdown | None:
        """The breakdown of the steady frames that are no hitches."""
        frames = typical_of(self.capture, self.frames) if len(self.capture) else self.frames
        return self.steady if len(frames) == len(self.frames) else Breakdown(self.capture, frames)

    def ms(self, mean_ns: float) -> float:
        """Return a mean frame's time in ms. A program without frames counts as one frame."""
        return rounded_ms(mean_ns * (1 if len(self.capture) else len(self.frames)))
