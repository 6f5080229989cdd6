"""Keeps readings of memory over the whole run, with an estimate of our own share."""

from collections.abc import Callable
from typing import Protocol

from framescope.core.live.history import History
from framescope.core.model.capture import Capture
from framescope.core.model.memory import MEMORY, MemoryReading
from framescope.core.recorder.measurement import FrameDraft
from framescope.core.recorder.state import RecordingState
from framescope.core.tracing.allocations import AllocationSampler

MAX_READINGS = 128  # then the lower of each pair stays: it has less garbage in it
FIRST_PERIOD_NS = 50_000_000
LONGEST_PERIOD_NS = 250_000_000  # between readings, of which only some are kept
ROW_BYTES = 250  # a site or a row of a table, roughly


class System(Protocol):
    """Gives the size of the process, or 0 if that is unknown."""

    def private_bytes(self) -> int: ...
    def resident_bytes(self) -> int: ...


def _games_bytes(reading: MemoryReading) -> int:
    return reading.private_bytes - reading.own_bytes


class MemoryLog:
    """A measurement. `held` returns the capture that a paused view holds on to."""

    def __init__(
        self,
        state: RecordingState,
        history: History,
        held: Callable[[], Capture | None],
        system: System,
        allocations: AllocationSampler | None = None,
    ) -> None:
        self._state, self._history, self._held = state, history, held
        self._system, self._allocations = system, allocations
        self.has_overlay = False  # whose memory nothing estimates
        self._readings: list[MemoryReading] = []
        self._lowest: MemoryReading | None = None  # since the last that was kept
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
        if not (private_bytes := self._system.private_bytes()):
            return
        if not self._readings:
            self._first_ns = now_ns
        # What we free mostly stays with the process.
        self._own_bytes = max(self._own_bytes, self._estimate_own_bytes())
        alive_bytes = tuple(self._allocations.alive_bytes) if self._allocations else ()
        time_ms = (now_ns - self._first_ns) // 1_000_000
        reading = MemoryReading(time_ms, frame, private_bytes, self._own_bytes, alive_bytes)
        self._state.attachments[MEMORY] = {
            "readings": [*self._readings, reading],
            "has_overlay": self.has_overlay,
            "resident_bytes": self._system.resident_bytes(),
            "grain_bytes": self._allocations.grain_bytes if self._allocations else 0,
        }
        self._lowest = min(self._lowest or reading, reading, key=_games_bytes)
        if now_ns >= self._keep_at_ns:
            self._keep(self._lowest)
            self._lowest, self._keep_at_ns = None, now_ns + self._period_ns

    def _keep(self, reading: MemoryReading) -> None:
        self._readings.append(reading)
        if len(self._readings) > MAX_READINGS:
            pairs = zip(self._readings[1::2], self._readings[2::2], strict=True)
            self._readings[1:] = [min(pair, key=_games_bytes) for pair in pairs]
            self._period_ns *= 2

    def _estimate_own_bytes(self) -> int:
        history, state = self._history, self._state
        rows = len(state.sites) + sum(map(len, state.tables.copy().values()))
        if not history.frames:
            return rows * ROW_BYTES
        held, pictures = self._held(), history.thumbnails()
        # They are alike, and the newest few may have no pixels yet. Visiting all of them is slow.
        picture_bytes = max([len(each.pixels) for each in pictures[-4:]], default=0)
        picture_count = len({*pictures, *held.thumbnails} if held else pictures)
        older = [*history.older_hitches(), *filter(None, [held])]
        oldest = history.frames[0].number
        older_frames = sum(
            min(len(each.frames), max(0, oldest - each.frames[0].number))
            for each in older
            if each.frames
        )
        frames_bytes = history.size_bytes * (1 + older_frames / len(history.frames))
        return round(frames_bytes) + picture_count * picture_bytes + rows * ROW_BYTES
