"""Runs the sampling of allocations, and gives each sample to a line of the game."""

import struct

from framescope.core import extension
from framescope.core.model import memory
from framescope.core.model.memory import AllocatingLine
from framescope.core.model.samples import Owner
from framescope.core.recorder.measurement import FrameDraft
from framescope.core.recorder.state import RecordingState
from framescope.core.tracing.owners import Owners

MAX_LINES = 4096
_CHANGE = struct.Struct("=qqq")  # an origin, the bytes that it allocated, and its change in alive
_OURS = -1  # in place of a row


class AllocationSampler:
    """Samples from when it is made until stop(). A process can have one at a time."""

    def __init__(self, state: RecordingState) -> None:
        self.alive_bytes: list[int] = [0]  # by row of the table of lines
        self.grain_bytes = 0
        self._state, self._native = state, extension.native
        self._lines = state.tables[memory.LINES]
        self._lines.intern(tuple(memory.NO_LINE))
        self._rows = {0: 0}  # by origin
        self._owners = Owners(state.game_code)
        self._native.start_allocations()

    def stop(self) -> None:
        self._native.stop_allocations()

    def add_to(self, draft: FrameDraft) -> None:
        changes, self.grain_bytes, lost = self._native.take_allocations()
        allocated: dict[int, int] = {}
        for origin, allocated_bytes, alive_bytes in _CHANGE.iter_unpack(changes):
            if (row := self._row_of(origin)) != _OURS:
                self.alive_bytes[row] += alive_bytes
                if allocated_bytes:
                    allocated[row] = allocated.get(row, 0) + allocated_bytes
        draft.columns[memory.ALLOCATED_COLUMN] = sum(allocated.values())
        if allocated:
            records = [memory.ALLOCATION.pack(*each) for each in allocated.items()]
            draft.attachments[memory.ALLOCATIONS] = b"".join(records)
        if lost:
            self._state.drops["lines of sampled allocations"] += lost

    def _row_of(self, origin: int) -> int:
        if (row := self._rows.get(origin)) is None:
            function, file, line, globals_at, outer = self._native.allocation_origin(origin)
            _, owner = self._owners.of(function, file, globals_at)
            self._native.set_allocation_owner(origin, owner)
            if owner == Owner.GAME:
                row = self._new_row(AllocatingLine(file, line, function))
            else:
                row = self._row_of(outer) if owner == Owner.LIBRARY else _OURS
            self._rows[origin] = row
        return row

    def _new_row(self, line: AllocatingLine) -> int:
        if len(self._lines) >= MAX_LINES:
            self._state.drops["allocating lines"] += 1
            return 0
        row = self._lines.intern(tuple(line)) or 0
        self.alive_bytes += [0] * (row + 1 - len(self.alive_bytes))
        return row
