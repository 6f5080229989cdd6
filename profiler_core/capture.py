"""A Capture: the one model that the overlay and the exports read."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from framescope.core.frames import SUMMARY, Frame
from framescope.core.own_imports import own_imports
from framescope.core.sites import Sites


@dataclass(frozen=True, eq=False)
class Capture:
    """Frames as they were at one moment. Its public interface is `save` and `len`."""

    frames: tuple[Frame, ...] = field(repr=False)
    unfinished: Frame | None = field(repr=False)  # what was recorded after the last frame
    summaries: bytes = field(repr=False)  # a SUMMARY for each of `frames`
    sites: Sites = field(repr=False)
    drops: Mapping[str, int]  # what hit a limit since the program began

    def __len__(self) -> int:
        """The number of frames."""
        return len(self.frames)

    def __bool__(self) -> bool:
        return True

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the capture as Trace Event JSON, to a name that ends in .json or .json.gz."""
        with own_imports:
            from framescope.core import files

        files.save(self, path)

    def _replacing(self, position: int, frame: Frame) -> "Capture":
        start, stop = position * SUMMARY.size, (position + 1) * SUMMARY.size
        return replace(
            self,
            frames=(*self.frames[:position], frame, *self.frames[position + 1 :]),
            summaries=self.summaries[:start] + frame.summary() + self.summaries[stop:],
        )
