"""What analysis says of the frames on screen. It is worked out in steps, and then kept."""

import functools
from collections.abc import Sequence
from dataclasses import replace

from framescope.core.analysis.answer.answer import Answer, answer, answer_in_steps
from framescope.core.analysis.calls import lines
from framescope.core.analysis.calls.lines import LineTime
from framescope.core.analysis.frames.frame_table import FrameTable
from framescope.core.analysis.hitches import steady
from framescope.core.analysis.pace.awake import while_awake
from framescope.core.analysis.pace.breakdown import Breakdown
from framescope.core.analysis.pace.parts import Part
from framescope.core.analysis.pace.rolling_split import RollingSplit
from framescope.core.analysis.pace.verdict import are_on_demand, budget_ns_of
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame
from framescope.core.model.samples import SAMPLES
from framescope.core.stepwise import Steps
from framescope.layout.muted_shares import MutedShares
from framescope.layout.scene import MAX_ESTIMATED_FRAMES

# With no selection, a running game is judged by its newest frames: anew after RENEWAL_NS, or once
# its pace has changed by the factor NEW_PACE.
RECENT_NS, RENEWAL_NS, NEW_PACE = 1_500_000_000, 3_000_000_000, 1.15
LEAST_FRAMES, MOST_FRAMES, MOST_SPANS = 3, 120, 150_000
MOST_UNSAMPLED_SPANS = 10_000  # with no samples the answer comes from spans, which costs more
# At most, on each side of the frames in view: the timeline's estimates pool their samples.
NEARBY_FRAMES, NEARBY_SPANS = 16, 20_000


class Findings:
    """The analysis of some frames. Each part is worked out when it is first asked for."""

    def __init__(self, capture: Capture, frames: Sequence[Frame]) -> None:
        self.capture, self.frames = capture, frames
        self._lines: dict[Part, list[LineTime]] = {}

    @functools.cached_property
    def breakdown(self) -> Breakdown:
        return Breakdown(self.capture, self.frames)

    @functools.cached_property
    def answer(self) -> Answer:
        return answer(self.breakdown)

    @property
    def is_sampled(self) -> bool:
        return bool(len(self.breakdown.samples.time_ns))

    @property
    def busy_lines(self) -> list[LineTime]:
        """The lines that worked or blocked the frame. One that did both is there twice."""
        return [
            *self.lines(Part.WORK),
            *[each for each in self.lines(Part.BLOCKED) if each.is_frames_thread],
        ]

    def lines(self, part: Part = Part.WORK) -> list[LineTime]:
        """Return the lines that spent time in `part`. For the GIL, those that held it."""
        if part not in self._lines:
            found = while_awake(self.breakdown) if are_on_demand(self.frames) else self.breakdown
            self._lines[part] = (
                lines.gil_holders(found) if part == Part.GIL else lines.game_lines(found, part)
            )
        return self._lines[part]


def _span_count(frame: Frame) -> int:
    return max(1, sum([block.span_count for block in frame.blocks]))


def recent_frames(capture: Capture, table: FrameTable) -> Sequence[Frame]:
    """Return the newest frames: enough for steady figures, and few enough to be cheap."""
    stop = len(capture.frames)
    first = int(table.start_ns.searchsorted(table.end_ns[-1] - RECENT_NS))
    most = MOST_SPANS if SAMPLES in capture.frames[-1].attachments else MOST_UNSAMPLED_SPANS
    affordable = max(1, most // _span_count(capture.frames[-1]))
    count = min(max(LEAST_FRAMES, stop - first), MOST_FRAMES, affordable)
    return capture.frames[max(table.after_start_up, stop - count) :]


class Analyst:
    """Keeps the findings of one view up to date. Its attributes hold once the updates have run."""

    def __init__(self) -> None:
        self.split = RollingSplit()
        self.chosen: Findings  # of the selection; else of the newest frames, or of a whole file
        self.nearby: Findings  # of the frames around those in view
        self.shares = MutedShares()
        self._split_of: FrameTable | None = None
        self._chosen_for: object = None
        self._nearby_for: object = None
        self._renewal_ns = 0

    @property
    def has_chosen(self) -> bool:
        return self._chosen_for is not None

    def update_split(self, capture: Capture, table: FrameTable) -> Steps[None]:
        if table is not self._split_of:
            yield from self.split.update(capture, table)
            self._split_of = table

    def update_chosen(
        self,
        capture: Capture,
        table: FrameTable,
        selected: range | None,
        is_live: bool,
        is_file: bool,
    ) -> Steps[None]:
        """`is_live` is whether `capture` follows a game, and `selected` has positions in it."""
        key = (capture.sites, "live") if is_live else (capture, selected)
        if key == self._chosen_for and not (is_live and self._is_outdated(table)):
            return
        if selected:
            frames: Sequence[Frame] = capture.frames[selected.start : selected.stop]
        elif is_file:
            frames = steady.steady_frames(capture) or capture.frames
        else:
            frames = recent_frames(capture, table)
        if selected or not is_file:
            capture = replace(capture, budget_ns=budget_ns_of(capture, frames[-1]))
        covered_ns = frames[-1].end_ns - frames[0].start_ns
        found = Findings(capture, frames if selected else steady.typical_of(capture, frames))
        yield
        found.breakdown = yield from Breakdown.in_steps(capture, found.frames)
        yield
        found.answer = yield from answer_in_steps(found.breakdown)
        yield
        self.chosen, self._chosen_for = found, key
        # The first few frames are soon outdated.
        is_young = frames[0].number <= 1
        wait_ns = min(covered_ns // 2, RENEWAL_NS) if is_young else RENEWAL_NS
        self._renewal_ns = frames[-1].end_ns + (wait_ns if frames[-1].number else 0)

    def _is_outdated(self, table: FrameTable) -> bool:
        since_ns = self.chosen.frames[-1].end_ns
        if table.end_ns[-1] >= self._renewal_ns:
            return True
        if table.end_ns[-1] - since_ns < RECENT_NS // 2:
            return False
        durations_ns = table.duration_ns[(table.start_ns >= since_ns) & (table.is_hitch == 0)]
        pace = durations_ns.mean() / max(1, self.chosen.answer.frame_ns) if len(durations_ns) else 1
        return not 1 / NEW_PACE < pace < NEW_PACE

    def update_nearby(
        self, capture: Capture, table: FrameTable, in_view: range, is_live: bool
    ) -> Steps[None]:
        """Pool the samples around the frames in view. Call it after update_chosen()."""
        if is_live:
            key: object = self.chosen
            frames = recent_frames(capture, table)[-2 * NEARBY_FRAMES :]
        elif len(in_view) > MAX_ESTIMATED_FRAMES:  # too narrow for estimates
            self.nearby, self.shares, self._nearby_for = self.chosen, MutedShares(), None
            return
        else:  # in blocks, so that a pan seldom changes them
            middle = min((in_view.start + in_view.stop) // 2, len(capture.frames) - 1)
            block = max(1, min(NEARBY_FRAMES, NEARBY_SPANS // _span_count(capture.frames[middle])))
            oldest = 0 if in_view.start == 0 else table.after_start_up
            first = max(oldest, min(in_view.start, (middle // block - 1) * block))
            stop = max(in_view.stop, (middle // block + 2) * block)
            key, frames = (capture, first, stop), capture.frames[first:stop] or capture.frames[-1:]
        if key != self._nearby_for:
            nearby, shares = self.chosen if is_live else Findings(capture, frames), MutedShares()
            yield from shares.gather(nearby.breakdown, table, frames)
            self.nearby, self.shares, self._nearby_for = nearby, shares, key
