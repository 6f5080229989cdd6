"""Closes a frame: gathers the logs, judges it, lets each measurement add to it, and keeps it."""

from collections.abc import Callable

from framescope.core.analysis.hitches import detect
from framescope.core.gpu.queues import GpuQueues
from framescope.core.live.budget import Budget
from framescope.core.live.history import History
from framescope.core.live.triggers import Triggers
from framescope.core.model.frames import (
    BUDGET_COLUMN,
    EXTRA_PRESENTS_COLUMN,
    NOTHING,
    Frame,
)
from framescope.core.model.gpu_detail import DRAWS_COLUMN
from framescope.core.model.sites import NOT_WORK, Kind
from framescope.core.notices import Boundary
from framescope.core.recorder import cpu_time
from framescope.core.recorder.measurement import FrameDraft, Measurement
from framescope.core.recorder.state import RecordingState

_WAIT, _OVERLAY = int(Kind.WAIT), int(Kind.OVERLAY)  # an enum's member is slow to look up

# An occasional measurement sees the first frames, each hitch, and at least these many of the rest.
FIRST_FRAMES = 32
OCCASIONAL_FRAMES, OCCASIONAL_NS = 8, 150_000_000


class FrameCloser:
    """The caller of close() holds the profiler's lock."""

    def __init__(
        self, state: RecordingState, gpu: GpuQueues, history: History, triggers: Triggers
    ) -> None:
        self.start_ns = state.now_ns()  # of the frame being recorded
        self.is_discarded = False
        self.is_idle = False  # the game had nothing to show, so its waits are no hitch
        self.extra_presents = 0
        self.was_enabled = True  # at some time in this frame
        self.budget = Budget()
        self.on_closed: Callable[[Frame, bool], None] = lambda frame, has_fired: None
        self._state, self._gpu, self._history, self._triggers = state, gpu, history, triggers
        # Replaced, and never changed. The second lacks the occasional ones.
        self._measurements: dict[Measurement, Boundary] = {}
        self._of_each_frame: dict[Measurement, Boundary] = {}
        self._occasion_ns = 0
        self._detector, self._idle_detector = detect.Detector(), detect.Detector()

    @property
    def budget_ns(self) -> int:
        """The budget that most frames of the history had."""
        return self.budget.wanted_ns or self._history.usual_budget_ns or self.budget.unlimited_ns

    @property
    def typical_frame_ns(self) -> int:
        return self._detector.typical_ns

    @property
    def measurements(self) -> list[Measurement]:
        return list(self._measurements)

    def add(self, measurement: Measurement, name: str, is_occasional: bool = False) -> None:
        """Have `measurement` add to each frame, or only to one every so often.

        If it fails, it alone is turned off, by `name`.
        """
        added = {measurement: Boundary(name)}
        self._measurements = self._measurements | added
        if not is_occasional:
            self._of_each_frame = self._of_each_frame | added

    def remove(self, measurement: Measurement) -> None:
        self._measurements, self._of_each_frame = (
            {other: boundary for other, boundary in group.items() if other is not measurement}
            for group in (self._measurements, self._of_each_frame)
        )

    def close(self, now_ns: int) -> None:
        """End the frame being recorded, and begin the next."""
        state, budget_ns = self._state, self.budget.close_frame()
        number, start_ns = state.frame_number, self.start_ns
        state.frame_number += 1
        self.start_ns = now_ns
        is_idle, self.is_idle = self.is_idle, False
        is_discarded, self.is_discarded = self.is_discarded, False
        was_enabled, self.was_enabled = self.was_enabled, state.recorder.enabled
        if not number:
            state.threads.reads_cpu_time = state.has_real_clock and cpu_time.is_precise()

        blocks, own, counts = state.threads.take(number, now_ns)
        gpu_outcome, gpu_awaited, detailed_draws = self._gpu.close_frame(number)
        is_wanted = not is_discarded and (
            was_enabled or bool(gpu_awaited) or any(block.records for block in blocks)
        )
        draft = FrameDraft(number, start_ns, now_ns, blocks, is_wanted)
        if self.extra_presents:
            draft.columns[EXTRA_PRESENTS_COLUMN], self.extra_presents = self.extra_presents, 0
        if not is_wanted:
            self._measure(draft)
            if is_discarded:
                state.annotations.take()
            return

        wait_ns, overlay_ns, cpu_ns = 0, 0, cpu_time.UNKNOWN
        if own:
            kinds = state.sites.kinds
            times_ns = state.backend.kind_times_ns(own.records, kinds, NOT_WORK, start_ns)
            wait_ns, overlay_ns, cpu_ns = times_ns[_WAIT], times_ns[_OVERLAY], own.cpu_ns
        if self.budget.follows_limiter:
            draft.columns[BUDGET_COLUMN] = budget_ns
        games_ns = now_ns - start_ns - overlay_ns
        if detailed_draws:  # timing each has slowed the frame down
            draft.columns[DRAWS_COLUMN] = detailed_draws
        elif is_idle:
            draft.is_hitch = self._idle_detector.is_hitch(games_ns - wait_ns, budget_ns)
        else:
            draft.is_hitch = self._detector.is_hitch(games_ns, budget_ns)
        if self._triggers.armed and number >= detect.START_UP_FRAMES and not detailed_draws:
            draft.has_fired = self._triggers.fire(draft)
        self._measure(draft)

        fields = (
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
            0,
            cpu_ns,
            draft.is_hitch,
            (),
            counts,
            draft.columns or NOTHING,
            draft.attachments or NOTHING,
        )
        frame = tuple.__new__(Frame, fields)  # spares the Python call in Frame()
        self._history.append(frame)
        self.on_closed(frame, draft.has_fired)

    def forget_pace(self) -> None:
        """Judge the coming frames as those of a game that has just started."""
        self._detector, self._idle_detector = detect.Detector(), detect.Detector()

    def discard_until(self, now_ns: int) -> None:
        """Drop what the frame being recorded has so far, and begin it again under its number."""
        state = self._state
        start_ns, self.start_ns = self.start_ns, now_ns
        blocks, _, _ = state.threads.take(state.frame_number, now_ns)
        self._measure(FrameDraft(state.frame_number, start_ns, now_ns, blocks, False))
        state.annotations.take()

    def _measure(self, draft: FrameDraft) -> None:
        number, due = draft.number, self._of_each_frame
        is_turn = number < FIRST_FRAMES or not number % OCCASIONAL_FRAMES
        if is_turn or draft.is_hitch or draft.end_ns >= self._occasion_ns:
            due, self._occasion_ns = self._measurements, draft.end_ns + OCCASIONAL_NS
        for measurement, boundary in due.items():
            if not boundary.failed:
                try:  # free, unlike `with`
                    measurement.add_to(draft)
                except Exception:
                    with boundary:
                        raise
