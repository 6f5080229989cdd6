"""The advice that the panels show. For a running game it is worked out rarely, in steps."""

from collections.abc import Iterator, Sequence

from framescope.core.analysis import steady
from framescope.core.analysis.advice import advise
from framescope.core.analysis.advice.case import Case, worst_hitches
from framescope.core.analysis.advice.piece import Advice
from framescope.core.analysis.breakdown import Breakdown
from framescope.core.analysis.hitches.cause import Cause
from framescope.core.analysis.hitches.explain import explain
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame
from framescope.core.model.sites import Sites
from framescope.layout.steps import Steps

FIRST_NS, RENEWAL_NS = 1_000_000_000, 5_000_000_000  # after start-up, and after the last look
MOST_FRAMES, MOST_SPANS, MOST_NS = 90, 6_000, 2_000_000_000  # that are looked at closely
MOST_NEW_HITCHES = 4  # that one look explains
# A refresh may be completed at once, as for a click, so it takes only a few steps of a look.
STEPS_A_REFRESH = 3
RULES_A_STEP = 4


class Adviser:
    def __init__(self) -> None:
        self.advice: list[Advice] = []
        self._sites: Sites | None = None  # they tell one run from another
        self._file: Capture | None = None
        self._look: Iterator[None] | None = None
        self._due_ns = 0
        self._causes: dict[int, list[Cause]] = {}  # of hitches, by frame number

    def update(self, capture: Capture, is_file: bool) -> Steps[None]:
        """Bring `advice` nearer to being up to date. There must be frames."""
        if capture.sites is not self._sites:
            self.advice, self._sites, self._look, self._causes = [], capture.sites, None, {}
            self._due_ns = capture.frames[0].end_ns + FIRST_NS
        if is_file:
            if capture is not self._file:
                self.advice, self._file = advise.advise(capture), capture
            return
        now_ns = capture.frames[-1].end_ns
        if not self._look and now_ns >= self._due_ns and advise.can_advise(capture):
            self._look, self._due_ns = self._looking(capture), now_ns + RENEWAL_NS
        for _ in range(STEPS_A_REFRESH):
            if self._look:
                yield
                if next(self._look, self) is self:
                    self._look = None

    def _looking(self, capture: Capture) -> Iterator[None]:
        typical = Breakdown(capture, _newest_typical(capture))
        yield
        worst = {hitch.frame.number: hitch for hitch in worst_hitches(capture)}
        self._causes = {number: each for number, each in self._causes.items() if number in worst}
        for number in [each for each in worst if each not in self._causes][:MOST_NEW_HITCHES]:
            self._causes[number] = explain(*worst[number])
            yield
        case = Case(capture, typical, self._causes)
        for shared in ("lines", "sites"):
            getattr(case, shared)
            yield
        found: list[Advice] = []
        for count, pieces in enumerate(advise.by_rule(case), 1):
            found += pieces
            if pieces or not count % RULES_A_STEP:
                yield
        self.advice = advise.ranked(found)


def _newest_typical(capture: Capture) -> Sequence[Frame]:
    frames = steady.steady_frames(capture)[-MOST_FRAMES:]
    spans = sum(block.span_count for block in frames[-1].blocks)
    lasting = sum(frame.end_ns > frames[-1].end_ns - MOST_NS for frame in frames)
    count = max(advise.LEAST_FRAMES, min(lasting, MOST_SPANS // max(1, spans)))
    return steady.typical_of(capture, frames)[-count:]
