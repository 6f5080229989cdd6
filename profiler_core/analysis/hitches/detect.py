"""Decides which frames are hitches."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from framescope.core.model.capture import Capture
from framescope.core.model.frames import BUDGET_COLUMN, Frame

OVER_BUDGET = 1.5
OVER_NEIGHBOURS = 1.75  # a missed vsync doubles a frame
NEIGHBOURS = 31
MEDIAN_FRAMES = 8  # their median is worked out this often, and for each slow frame
START_UP_FRAMES = 4  # shaders are compiled and caches filled

TYPICAL_FRAMES = 7  # a hitch is explained against these, and so kept with them
MAX_KEPT = 20  # hitches, from before the history


class Detector:
    """native/frame/hitches.c does the same, on these attributes."""

    __slots__ = ("_recent_ns", "_ring", "_seen", "typical_ns")

    def __init__(self) -> None:
        self.typical_ns = 0  # a few frames old, unless a verdict depends on it
        self._seen = 0
        self._ring = bytearray(8 * NEIGHBOURS)
        self._recent_ns = memoryview(self._ring).cast("q")

    def forget(self) -> None:
        """Forget the frames so far."""
        self.typical_ns = self._seen = 0

    def is_hitch(self, duration_ns: int, budget_ns: int) -> bool:
        """Give it every frame in turn."""
        self._seen += 1
        recent_ns, seen, stored = self._recent_ns, self._seen, self._seen - 2  # not the first
        is_slow = duration_ns > OVER_BUDGET * budget_ns
        if stored > 0 and (is_slow or seen < NEIGHBOURS or not seen % MEDIAN_FRAMES):
            ordered_ns = sorted(recent_ns[:stored])
            self.typical_ns = ordered_ns[(len(ordered_ns) - 1) // 2]
        is_hitch = (
            is_slow
            and duration_ns > OVER_NEIGHBOURS * self.typical_ns
            and seen > START_UP_FRAMES
            # A game that has become slow is not hitching.
            and duration_ns
            > OVER_NEIGHBOURS * min(recent_ns[(stored - age) % NEIGHBOURS] for age in (1, 2, 3))
        )
        if stored >= 0:
            recent_ns[stored % NEIGHBOURS] = int(duration_ns)
        return is_hitch


class Hitch(NamedTuple):
    capture: Capture  # the one that holds it: the whole, or a kept one
    position: int

    @property
    def frame(self) -> Frame:
        return self.capture.frames[self.position]


def hitches_of(capture: Capture) -> list[Hitch]:
    """In the order in which they happened."""
    found = {hitch.frame.number: hitch for hitch in _in_history(capture)}
    found |= {kept.frames[-1].number: Hitch(kept, len(kept) - 1) for kept in capture.kept}
    return [found[number] for number in sorted(found)]


def _games_ns(frame: Frame) -> int:
    return frame.needed_ns if frame.is_on_demand else frame.duration_ns - frame.overlay_ns


def start_up_stalls(capture: Capture) -> list[Hitch]:
    """Return the frames just after frame 0 that would be hitches, had they come later."""
    frames = capture.frames[: START_UP_FRAMES + NEIGHBOURS] if capture.has_frames else ()
    later_ns = sorted(frame.needed_ns for frame in frames if frame.number >= START_UP_FRAMES)
    if not later_ns:
        return []
    least_ns = max(OVER_BUDGET * capture.budget_ns, OVER_NEIGHBOURS * later_ns[len(later_ns) // 2])
    return [
        Hitch(capture, position)
        for position, frame in enumerate(frames[:START_UP_FRAMES])
        if 0 < frame.number < START_UP_FRAMES and _games_ns(frame) > least_ns
    ]


def _in_history(capture: Capture) -> Iterator[Hitch]:
    return (Hitch(capture, at) for at, frame in enumerate(capture.frames) if frame.is_hitch)


def judged_again(capture: Capture, budget_ns: int) -> Capture:
    """Return `capture` with its hitches detected again, with `budget_ns`."""
    before, detector, frames = Detector(), Detector(), []
    for frame in capture.frames if capture.has_frames else ():
        games_ns = _games_ns(frame)
        # Slow by the old budget too, and yet no hitch: the game was idle, and its wait is excused.
        old_budget_ns = frame.columns.get(BUDGET_COLUMN, capture.budget_ns)
        was_slow = before.is_hitch(games_ns, old_budget_ns)
        if was_slow and not (frame.is_hitch or frame.is_on_demand):
            games_ns -= frame.wait_ns
        if BUDGET_COLUMN in frame.columns:
            frame = frame.with_columns(**{BUDGET_COLUMN: budget_ns})
        frames.append(frame._replace(is_hitch=detector.is_hitch(games_ns, budget_ns)))
    kept = [each for each in capture.kept if each.frames[-1].needed_ns > OVER_BUDGET * budget_ns]
    judged = capture.of_frames(frames or capture.frames, capture.unfinished)
    return replace(judged, budget_ns=budget_ns, kept=tuple(kept))
