"""Runs a probe now and then, on the lines that samples show to be costly, within an allowance."""

from collections.abc import Callable, Generator, Iterator, Sequence
from typing import Protocol

from framescope.core.model.findings import FINDINGS, Finding
from framescope.core.model.frames import Frame
from framescope.core.model.samples import PERIOD_NS, SAMPLE, SAMPLES
from framescope.core.recorder.measurement import Due, FrameDraft
from framescope.core.recorder.state import RecordingState
from framescope.core.tracing.probing.costly_lines import CostlyLines, Place

ALLOWANCE_NS = 8_000  # earned each frame
MAX_SAVED_NS = 3_000_000  # and the credit at the start, so that the first advice comes soon
MAX_LINES = 12  # in one probe
FIRST_SCOUTED_FRAMES, SCOUTED_FRAMES = 15, 45
SCOUTED_SAMPLES = 600  # are enough, once there are a few frames
LEAST_SCOUTED_FRAMES = 4
FIRST_PAUSE_FRAMES, MAX_PAUSE_FRAMES = 120, 1920  # before a line's next probe. It doubles


class Probe(Protocol):
    spent_ns: int  # so far, inside the game's calls

    def watch(self, places: Sequence[Place], /) -> Iterator[list[Finding]]:
        """Do a little work for each frame, and yield what it has found with that."""

    def stop(self) -> None: ...


class Schedule:
    """A measurement, which adds findings to the capture's table. `newest` is the history's."""

    def __init__(
        self,
        state: RecordingState,
        probe: Probe,
        library: str,
        newest: Callable[[int], list[Frame]],
    ) -> None:
        self.spent_ns = 0  # so far, at the ends of frames
        self._state, self._probe, self._newest = state, probe, newest
        self._costly_lines = CostlyLines(state.tables, library)
        self._pauses: dict[Place, int] = {}
        self._due: dict[Place, int] = {}  # the frame from which a line may be probed again
        self._debt_ns = self._settled_ns = 0
        self._settled_frame = state.frame_number
        self._steps = self._run()
        self._due_step = next(self._steps)

    def add_to(self, draft: FrameDraft) -> Due:
        if draft.number >= self._due_step.frame or draft.end_ns >= self._due_step.time_ns:
            start_ns = self._state.now_ns()
            try:
                self._due_step = self._steps.send(draft)
            except Exception:
                self._probe.stop()
                raise
            self.spent_ns += self._state.now_ns() - start_ns
        return self._due_step

    def _run(self) -> Generator[Due, FrameDraft, None]:
        draft = yield Due(frame=self._state.frame_number)  # the frame in progress is start-up
        wanted = FIRST_SCOUTED_FRAMES
        while True:
            scouted, draft = yield from self._scout(wanted, draft)
            wanted = SCOUTED_FRAMES
            if places := self._choose(scouted, draft.number):
                table = self._state.tables[FINDINGS]
                for findings in self._probe.watch(places):
                    for finding in findings:
                        table.intern(tuple(finding))
                    draft = yield Due(frame=0)
            if (rested := self._end_of_rest()) > draft.number + 1:
                draft = yield Due(frame=rested)

    def _scout(
        self, wanted: int, draft: FrameDraft
    ) -> Generator[Due, FrameDraft, tuple[list[bytes], FrameDraft]]:
        """Wait for the frames after `draft`. Return their samples, and the latest draft."""
        scouted: list[bytes] = []
        missing, first = SCOUTED_SAMPLES, draft.number + 1
        while len(scouted) < wanted and (missing > 0 or len(scouted) < LEAST_SCOUTED_FRAMES):
            draft = yield Due(first + wanted - len(scouted), draft.end_ns + missing * PERIOD_NS)
            for frame in self._newest(max(0, draft.number - first)):
                if frame.number >= first and not frame.is_hitch:
                    scouted.append(frame.attachments.get(SAMPLES, b""))
                    missing -= len(scouted[-1]) // SAMPLE.size
            first = draft.number
        return scouted, draft

    def _choose(self, scouted: list[bytes], number: int) -> list[Place]:
        costly = self._costly_lines.among(scouted, self._state.threads.current().track.number)
        chosen = [place for place in costly if self._due.get(place, 0) <= number][:MAX_LINES]
        for place in chosen:
            pause = self._pauses.get(place, FIRST_PAUSE_FRAMES)
            self._due[place] = number + pause
            self._pauses[place] = min(2 * pause, MAX_PAUSE_FRAMES)
        return chosen

    def _end_of_rest(self) -> int:
        """Return the frame by which the allowance has paid for what went beyond the savings."""
        number, spent_ns = self._state.frame_number, self.spent_ns + self._probe.spent_ns
        earned_ns = (number - self._settled_frame) * ALLOWANCE_NS
        self._debt_ns = max(0, self._debt_ns + spent_ns - self._settled_ns - earned_ns)
        self._settled_frame, self._settled_ns = number, spent_ns
        owed_frames = (self._debt_ns - MAX_SAVED_NS) // ALLOWANCE_NS
        # A probe that the system interrupted seems dear, and must not be the last.
        return number + min(owed_frames, MAX_PAUSE_FRAMES)
