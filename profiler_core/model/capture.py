"""A Capture: the one model that the overlay and the exports read."""

import bisect
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from framescope.core.model.frames import SUMMARY, Frame
from framescope.core.model.sites import Sites
from framescope.core.model.tables import Tables
from framescope.core.model.thumbnails import Thumbnail
from framescope.core.own_imports import own_imports

DEFAULT_BUDGET_NS = 16_666_667
LOST_FRAMES = "frames that the disk was too slow for"  # a key of `drops`, which saved files hold
UNSENT_FRAMES = "frames that the second window was too slow for"  # likewise


@dataclass(frozen=True, eq=False)
class Capture:
    """Frames as they were at one moment. Its public interface is `save` and `len`."""

    frames: tuple[Frame, ...] = field(repr=False)
    unfinished: Frame | None = field(repr=False)  # what was recorded after the last frame
    summaries: bytes = field(repr=False)  # a SUMMARY for each of `frames`
    sites: Sites = field(repr=False)
    drops: Mapping[str, int]  # what hit a limit since the program began
    budget_ns: int = DEFAULT_BUDGET_NS
    refresh_ns: int = 0  # the display's period, if it is known
    kept: tuple["Capture", ...] = field(default=(), repr=False)  # each ends with an older hitch
    muted: frozenset[int] = field(default=frozenset(), repr=False)  # sites with calls missing
    # A trace without frames is cut into slices of time, which stand in for them.
    has_frames: bool = True
    machine: Mapping[str, str] = field(default_factory=dict, repr=False)
    sources: Mapping[str, str] = field(default_factory=dict, repr=False)  # the text of each file
    warnings: tuple[str, ...] = field(default=(), repr=False)  # from reading its file
    is_cut_short: bool = field(default=False, repr=False)  # its file's end is missing or damaged
    tables: Tables = field(default_factory=Tables, repr=False)  # shared, as `sites` is
    # Plain JSON data about the whole capture, by name. A value is replaced, and never changed.
    attachments: Mapping[str, Any] = field(default_factory=dict, repr=False)
    thumbnails: tuple[Thumbnail, ...] = field(default=(), repr=False)  # in the order of frames

    def __len__(self) -> int:
        """Return the number of frames."""
        return len(self.frames) if self.has_frames else 0

    def __bool__(self) -> bool:
        return True

    def save(
        self, path: str | os.PathLike[str], *, sources: bool = False, thumbnails: bool = False
    ) -> None:
        """Write the capture to `path`, whose suffix picks the format, such as .fscope or .json.

        With `sources`, the file also holds the game's source files, and with `thumbnails`, an
        .fscope file holds its pictures. This returns once it is written: in a running game, use
        fs.save().
        """
        with own_imports:
            from framescope.core.formats import registry

        registry.save(self, path, sources, thumbnails)

    @property
    def lost_frames(self) -> int:
        """The number of frames that were left out, because the disk or the window fell behind."""
        return self.drops.get(LOST_FRAMES, 0) + self.drops.get(UNSENT_FRAMES, 0)

    @property
    def is_complete(self) -> bool:
        """Whether it has every frame that it was to have. If not, the worst may be missing."""
        return not (self.is_cut_short or self.lost_frames)

    @property
    def all_frames(self) -> tuple[Frame, ...]:
        """The finished frames, and then the unfinished one if there is one."""
        return (*self.frames, self.unfinished) if self.unfinished else self.frames

    def of_frames(self, frames: Sequence[Frame], unfinished: Frame | None = None) -> "Capture":
        """Return a capture with these frames in place of its own, and no kept hitches."""
        summaries = b"".join([frame.summary() for frame in frames])
        return replace(
            self, frames=tuple(frames), unfinished=unfinished, summaries=summaries, kept=()
        )

    def viewable(self) -> "Capture":
        """Return this capture or, if no frame has ended, its run as a slice: views show frames."""
        if self.frames or not self.unfinished:
            return self
        return replace(self.of_frames([self.unfinished]), has_frames=False)

    def replacing(self, frame: Frame) -> "Capture":
        """Return a capture with `frame` in place of the one of its number, or else this one."""
        position = bisect.bisect_left(self.frames, frame.number, key=lambda each: each.number)
        if position == len(self.frames) or self.frames[position].number != frame.number:
            return self
        start, stop = position * SUMMARY.size, (position + 1) * SUMMARY.size
        return replace(
            self,
            frames=(*self.frames[:position], frame, *self.frames[position + 1 :]),
            summaries=self.summaries[:start] + frame.summary() + self.summaries[stop:],
        )
