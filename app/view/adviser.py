"""The advice that the panels show. For a running game it is worked out rarely, in steps."""

import statistics
from collections.abc import Iterator, Sequence

import numpy.ma  # noqa: F401  np.median() would import it in some frame, which takes 17 ms

from framescope.core import real_time
from framescope.core.analysis.advice import advise
from framescope.core.analysis.advice.case import Case, worst_hitches
from framescope.core.analysis.advice.piece import Advice
from framescope.core.analysis.hitches import steady
from framescope.core.analysis.hitches.cause import Cause
from framescope.core.analysis.hitches.explain import explain
from framescope.core.analysis.pace.breakdown import Breakdown
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame
from framescope.core.model.sites import Sites
from framescope.core.stepwise import Steps

FIRST_NS = 1_000_000_000  # after start-up
# Between looks: later while nothing changes, and soonest once a frame's work has changed so much.
SOONEST_NS, LATEST_NS = 4_000_000_000, 32_000_000_000
NEW_WORK, LEAST_NEW_WORK_NS, WORK_FRAMES = 1.25, 1_000_000, 15
MOST_FRAMES, MOST_SPANS, MOST_NS = 90, 6_000, 2_000_000_000  # that are looked at closely
MOST_NEW_HITCHES = 4  # that one look explains
# A refresh may be completed at once, as for a click, so it takes only a turn of a look.
TURN_S = 0.001
_ENDED = object()


class Adviser:
    def __init__(self) -> None:
        self.advice: list[Advice] = []
        self._sites: Sites | None = None  # they tell one run from another
        self._file: Capture | None = None
        self._look: Iterator[None] | None = None
        self._due_ns, self._period_ns = 0, SOONEST_NS // 2
        self._looked_ns, self._work_ns = 0, 0  # when the last look began, and what it found
        self._causes: dict[int, list[Cause]] = {}  # of hitches, by frame number

    def update(self, capture: Capture, is_file: bool) -> Steps[None]:
        """Bring `advice` nearer to being up to date. There must be frames."""
        if capture.sites is not self._sites:
            self.advice, self._sites, self._look, self._causes = [], capture.sites, None, {}
            self._due_ns, self._looked_ns = capture.frames[0].end_ns + FIRST_NS, 0
        if is_file:
            if capture is not self._file:
                self.advice, self._file = advise.advise(capture), capture
            return
        if not self._look and self._is_due(capture) and advise.can_advise(capture):
            self._looked_ns, self._work_ns = capture.frames[-1].end_ns, _usual_work_ns(capture)
            self._look = self._looking(capture)
        spent_s = 0.0
        while self._look and spent_s <= TURN_S:
            yield
            began_s = real_time.perf_counter()
            self.advance()
            spent_s += real_time.perf_counter() - began_s
        yield

    def _is_due(self, capture: Capture) -> bool:
        now_ns = capture.frames[-1].end_ns
        if now_ns >= self._due_ns:
            return True
        if not self._looked_ns or now_ns < self._looked_ns + SOONEST_NS:
            return False
        less_ns, more_ns = sorted((self._work_ns, _usual_work_ns(capture)))
        return more_ns > max(NEW_WORK * less_ns, less_ns + LEAST_NEW_WORK_NS)

    @property
    def is_looking(self) -> bool:
        return self._look is not None

    def advance(self) -> None:
        """Take the next step of the look that is under way."""
        if self._look and next(self._look, _ENDED) is _ENDED:
            self._look = None

    def _looking(self, capture: Capture) -> Iterator[None]:
        frames = _newest_typical(capture)
        yield
        typical = yield from Breakdown.in_steps(capture, frames)
        yield
        worst = {hitch.frame.number: hitch for hitch in worst_hitches(capture)}
        self._causes = {number: each for number, each in self._causes.items() if number in worst}
        yield
        for number in [each for each in worst if each not in self._causes][:MOST_NEW_HITCHES]:
            self._causes[number] = explain(*worst[number])
            yield
        case = Case(capture, typical, self._causes)
        yield from case.prepare()
        found: list[Advice] = []
        for pieces in advise.by_rule(case):
            found += pieces
            yield
        is_same = _places(found) == _places(self.advice)
        self._period_ns = min(2 * self._period_ns, LATEST_NS) if is_same else SOONEST_NS
        self.advice, self._due_ns = (
            advise.ranked(found),
            capture.frames[-1].end_ns + self._period_ns,
        )


def _usual_work_ns(capture: Capture) -> int:
    return statistics.median_low([frame.work_ns for frame in capture.frames[-WORK_FRAMES:]])


def _places(advice: list[Advice]) -> set[tuple[str, str, int]]:
    return {(piece.id, piece.file, piece.line) for piece in advice}


def _newest_typical(capture: Capture) -> Sequence[Frame]:
    frames = steady.steady_frames(capture)[-MOST_FRAMES:]
    spans = sum(block.span_count for block in frames[-1].blocks)
    lasting = sum(frame.end_ns > frames[-1].end_ns - MOST_NS for frame in frames)
    count = max(advise.LEAST_FRAMES, min(lasting, MOST_SPANS // max(1, spans)))
    return steady.typical_of(capture, frames)[-count:]
