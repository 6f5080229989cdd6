"""The measurements that add to frames, and when each of them is next due."""

from collections.abc import Iterator
from dataclasses import dataclass

from framescope.core.notices import Boundary
from framescope.core.recorder.measurement import NEVER, Due, FrameDraft, Measurement, Tap

# Occasional measurements share their occasions, since most of a call's cost is the first one's.
FIRST_FRAMES = 32  # each of these is one
OCCASION_NS = 500_000_000
OCCASION_SHARE = 16  # in a young run, the gap is its age over this

_AT_ONCE = Due(frame=0)


@dataclass(slots=True, eq=False)
class _Turn:
    measurement: Measurement
    boundary: Boundary
    is_occasional: bool
    tap: Tap | None
    due: Due = _AT_ONCE


class Measurements:
    """`due_frame` and `due_ns` say when the first of them is due."""

    __slots__ = ("_first_ns", "_occasion", "_turns", "due_frame", "due_ns", "taps")

    def __init__(self) -> None:
        self.due_frame = self.due_ns = NEVER
        self.taps: tuple[Tap, ...] = ()
        self._turns: tuple[_Turn, ...] = ()
        self._occasion, self._first_ns = _AT_ONCE, 0

    def __iter__(self) -> Iterator[Measurement]:
        return (turn.measurement for turn in self._turns)

    def add(
        self,
        measurement: Measurement,
        name: str,
        is_occasional: bool = False,
        tap: Tap | None = None,
    ) -> None:
        """Have `measurement` add to each frame, or only to two a second.

        If it fails, it alone is turned off, by `name`.
        """
        self._set((*self._turns, _Turn(measurement, Boundary(name), is_occasional, tap)))
        self.due_frame = 0

    def remove(self, measurement: Measurement) -> None:
        self._set(tuple([turn for turn in self._turns if turn.measurement is not measurement]))

    def _set(self, turns: tuple[_Turn, ...]) -> None:
        self._turns, self.taps = turns, tuple([turn.tap for turn in turns if turn.tap])

    def wake(self, sleeper: Measurement | Tap, error: BaseException | None = None) -> None:
        """Make a measurement due, or the one with that tap. `error` is what the tap raised."""
        for turn in self._turns:
            if sleeper is turn.tap or sleeper is turn.measurement:
                turn.due, self.due_frame = _AT_ONCE, 0
                if error:
                    self._fail(turn, error)

    def _fail(self, turn: _Turn, error: BaseException) -> None:
        with turn.boundary:
            raise error
        self.remove(turn.measurement)

    def run_taps(self, draft: FrameDraft) -> None:
        for tap in self.taps:
            try:
                if tap(draft.number, draft.start_ns, draft.end_ns, draft.attachments):
                    self.wake(tap)
            except Exception as error:
                self.wake(tap, error)

    def add_to(self, draft: FrameDraft) -> None:
        """Run those that are due. All see a hitch, and a frame that goes nowhere."""
        number, end_ns = draft.number, draft.end_ns
        is_for_all = draft.is_hitch or not draft.is_wanted
        if is_for_all or number >= self._occasion.frame or end_ns >= self._occasion.time_ns:
            self._occasion = self._next_occasion(number, end_ns)
        for turn in self._turns:
            frame, time_ns = turn.due
            if is_for_all or number >= frame or end_ns >= time_ns:
                try:  # free, unlike `with`
                    due = turn.measurement.add_to(draft)
                    turn.due = due or (self._occasion if turn.is_occasional else _AT_ONCE)
                except Exception as error:
                    self._fail(turn, error)
        due_frame = due_ns = NEVER
        for turn in self._turns:
            frame, time_ns = turn.due
            due_frame, due_ns = min(frame, due_frame), min(time_ns, due_ns)
        self.due_frame, self.due_ns = due_frame, due_ns

    def _next_occasion(self, number: int, end_ns: int) -> Due:
        if number < FIRST_FRAMES:
            self._first_ns = end_ns
            return _AT_ONCE
        age_ns = end_ns - self._first_ns
        return Due(time_ns=end_ns + min(age_ns // OCCASION_SHARE, OCCASION_NS))
