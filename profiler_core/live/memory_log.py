"""Keeps readings of memory over the whole run, with an estimate of our own share."""

from collections.abc import Callable

from framescope.core.live.history import History
from framescope.core.model.capture import Capture
from framescope.core.model.memory import MEMORY, MemoryReading
from framescope.core.recorder.measurement import FrameDraft
from framescope.core.recorder.state import RecordingState
from framescope.core.tracing.allocations import AllocationSampler

MAX_READINGS = 128  # then every other one goes
FIRST_PERIOD_NS = 50_000_000
LONGEST_PERIOD_NS = 800_000_000  # of the newest reading, which the next replaces until one is due
ROW_BYTES = 250  # a site or a row of a table, roughly


class MemoryLog:
    """A measurement. `held` returns the capture that a paused view holds on to."""

    def __init__(
        self,
        state: RecordingState,
        history: History,
        held: Callable[[], Capture | None],
        read_bytes: Callable[[], int],
        allocations: AllocationSampler | None = None,
    ) -> None:
        self._state, self._history, self._held = state, history, held
        self._read_bytes, self._allocations = read_bytes, allocations
        self._readings: list[MemoryReading] = []
        self._period_ns = FIRST_PERIOD_NS
        self._first_ns = self._read_at_ns = self._keep_at_ns = 0
        self._own_bytes = 0

    def add_to(self, draft: FrameDraft) -> None:
        if self._allocations:
            self._allocations.add_to(draft)
        if draft.end_ns >= self._read_at_ns:
            self._read(draft.number, draft.end_ns)

    def _read(self, frame: int, now_ns: int) -> None:
        self._read_at_ns = now_ns + min(self._period_ns, LONGEST_PERIOD_NS)
        if not (process_bytes := self._read_bytes()):
            return
        if not self._readings:
            self._first_ns = now_ns
        # What we free mostly stays with the process.
        self._own_bytes = max(self._own_bytes, self._estimate_own_bytes())
        alive_bytes = tuple(self._allocations.alive_bytes) if self._allocations else ()
        time_ms = (now_ns - self._first_ns) // 1_000_000
        reading = MemoryReading(time_ms, frame, process_bytes, self._own_bytes, alive_bytes)
        self._state.attachments[MEMORY] = {
            "readings": [*self._readings, reading],
            "grain_bytes": self._allocations.grain_bytes if self._allocations else 0,
        }
        if now_ns >= self._keep_at_ns:
            self._readings.append(reading)
            if len(self._readings) > MAX_READINGS:
                del self._readings[1::2]
                self._period_ns *= 2
            self._keep_at_ns = now_ns + self._period_ns

    def _estimate_own_bytes(self) -> int:
        history, state = self._history, self._state
        rows = len(state.sites) + sum(map(len, state.tables.copy().values()))
        if not history.frames:
            return rows * ROW_BYTES
        older = [*history.older_hitches(), *filter(None, [self._held()])]
        oldest = history.frames[0].number
        older_frames = sum(
            min(len(each.frames), max(0, oldest - each.frames[0].number))
            for each in older
            if each.frames
        )
        frames_bytes = history.size_bytes * (1 + older_frames / len(history.frames))
        return round(frames_bytes) + rows * ROW_BYTES
