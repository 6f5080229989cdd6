"""Closes a frame: gathers the logs, judges it, lets each measurement add to it, and keeps it.

native/frame/closer.c does the same for an ordinary frame, and calls the public methods here for
whatever is due. The attributes that it shares are those in `__slots__`.
"""

from collections.abc import Callable, Mapping, Sequence

from framescope.core.analysis.hitches import detect
from framescope.core.gpu.queues import GpuQueues
from framescope.core.live.budget import Budget
from framescope.core.live.history import History
from framescope.core.live.measurements import Measurements
from framescope.core.live.triggers import Triggers
from framescope.core.live.turns import longest_turn_ns
from framescope.core.model.frames import (
    BUDGET_COLUMN,
    EXTRA_PRESENTS_COLUMN,
    NOTHING,
    TURN_COLUMN,
    Block,
    Frame,
)
from framescope.core.model.gpu_detail import DRAWS_COLUMN
from framescope.core.model.sites import NOT_WORK, Kind
from framescope.core.recorder import cpu_time
from framescope.core.recorder.measurement import FrameDraft
from framescope.core.recorder.state import RecordingState


class FrameCloser:
    """The caller of close() holds the profiler's lock."""

    __slots__ = ("__dict__", "extra_presents", "is_discarded", "is_idle", "start_ns", "was_enabled")

    def __init__(
        self, state: RecordingState, gpu: GpuQueues, history: History, triggers: Triggers
    ) -> None:
        self.start_ns = state.now_ns()  # of the frame being recorded
        self.is_discarded = False
        self.is_idle = False  # the game had nothing to show, so its waits are no hitch
        self.extra_presents = 0
        self.was_enabled = True  # at some time in this frame
        self.budget = Budget()
        self.measurements = Measurements()
        self.add, self.remove = self.measurements.add, self.measurements.remove
        self.on_kept: Callable[[Frame, bool], None] = lambda frame, has_fired: None
        self._state, self._gpu, self._history, self._triggers = state, gpu, history, triggers
        self._detector, self._idle_detector = detect.Detector(), detect.Detector()

    @property
    def budget_ns(self) -> int:
        """The budget that most frames of the history had."""
        return self.budget.wanted_ns or self._history.usual_budget_ns or self.budget.unlimited_ns

    @property
    def typical_frame_ns(self) -> int:
        return self._detector.typical_ns

    def close(self, now_ns: int) -> None:
        """End the frame being recorded, and begin the next."""
        state, budget_ns = self._state, self.budget.close_frame()
        number, start_ns = state.frame_number, self.start_ns
        state.frame_number += 1
        self.start_ns = now_ns
        is_idle, self.is_idle = self.is_idle, False
        is_discarded, self.is_discarded = self.is_discarded, False
        extra_presents, self.extra_presents = self.extra_presents, 0
        was_enabled, self.was_enabled = self.was_enabled, state.recorder.enabled
        if not number:
            state.threads.reads_cpu_time = state.has_real_clock and cpu_time.is_precise()

        blocks, own, counts = state.threads.take(number, now_ns)
        gpu_outcome, gpu_awaited, detailed_draws = self._gpu.close_frame(number)
        is_wanted = not is_discarded and (
            was_enabled or bool(gpu_awaited) or any(block.records for block in blocks)
        )
        draft = FrameDraft(number, start_ns, now_ns, blocks, is_wanted)
        self.measurements.run_taps(draft)
        if not is_wanted:
            self.measurements.add_to(draft)
            if is_discarded:
                state.annotations.take()
            return

        wait_ns, overlay_ns, cpu_ns = 0, 0, cpu_time.UNKNOWN
        if own:
            kinds = state.sites.kinds
            times_ns = state.backend.kind_times_ns(own.records, kinds, NOT_WORK, start_ns)
            wait_ns, overlay_ns, cpu_ns = times_ns[Kind.WAIT], times_ns[Kind.OVERLAY], own.cpu_ns
        games_ns = now_ns - start_ns - overlay_ns
        turn_ns = None
        if is_idle and own and number:
            turn_ns = longest_turn_ns(own, state.sites, start_ns, now_ns, budget_ns)
        if detailed_draws:  # timing each has slowed the frame down
            is_hitch = False
        elif is_idle:
            awake_ns = games_ns - wait_ns if turn_ns is None else turn_ns
            is_hitch = self._idle_detector.is_hitch(awake_ns, budget_ns)
        else:
            is_hitch = self._detector.is_hitch(games_ns, budget_ns)
        columns, attachments = dict(self.columns_for(budget_ns)), draft.attachments
        if turn_ns is not None:
            columns[TURN_COLUMN] = turn_ns
        if extra_presents:
            columns[EXTRA_PRESENTS_COLUMN] = extra_presents
        has_fired = self.review(
            number, start_ns, now_ns, blocks, is_hitch, detailed_draws, columns, attachments
        )
        frame = Frame(
            number,
            start_ns,
            now_ns,
            (own or state.threads.current()).track.number,
            tuple(blocks),
            *state.annotations.take(),
            wait_ns,
            overlay_ns,
            gpu_outcome,
            gpu_awaited,
            cpu_ns=cpu_ns,
            is_hitch=is_hitch,
            counts=counts,
            columns=columns or NOTHING,
            attachments=attachments or NOTHING,
        )
        self.keep(frame, has_fired)

    def columns_for(self, budget_ns: int) -> Mapping[str, int]:
        """Return the columns of a frame to which no measurement adds any."""
        budget = {BUDGET_COLUMN: budget_ns} if self.budget.follows_limiter else {}
        return {**budget, **self._state.columns} or NOTHING

    def review(
        self,
        number: int,
        start_ns: int,
        end_ns: int,
        blocks: Sequence[Block],
        is_hitch: bool,
        detailed_draws: int,
        columns: dict[str, int],
        attachments: dict[str, bytes],
    ) -> bool:
        """Let measurements add to `columns` and `attachments`. Return whether a trigger fired."""
        draft = FrameDraft(number, start_ns, end_ns, blocks, True, is_hitch, columns, attachments)
        has_fired = False
        if detailed_draws:
            columns[DRAWS_COLUMN] = detailed_draws
        elif self._triggers.armed and number >= detect.START_UP_FRAMES:
            has_fired = self._triggers.fire(draft)
        self.measurements.add_to(draft)
        return has_fired

    def keep(self, frame: Frame, has_fired: bool) -> None:
        self._history.append(frame)
        self.on_kept(frame, has_fired)

    def forget_pace(self) -> None:
        """Judge the coming frames as those of a game that has just started."""
        self._detector.forget()  # not a new one: C is bound to this one
        self._idle_detector.forget()

    def discard_until(self, now_ns: int) -> None:
        """Drop what the frame being recorded has so far, and begin it again under its number."""
        state = self._state
        start_ns, self.start_ns = self.start_ns, now_ns
        blocks, _, _ = state.threads.take(state.frame_number, now_ns)
        draft = FrameDraft(state.frame_number, start_ns, now_ns, blocks, False)
        self.measurements.run_taps(draft)
        self.measurements.add_to(draft)
        state.annotations.take()
