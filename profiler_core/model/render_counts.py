"""Render statistics: their names and their packed form."""

import struct
from collections.abc import Sequence
from enum import IntEnum

UNKNOWN = -1  # a library hid it from us


class Count(IntEnum):
    """One render statistic. The C extension and saved files rely on these values."""

    DRAW_CALLS = 0
    VERTICES = 1
    PRIMITIVES = 2
    DISPATCHES = 3
    CLEARS = 4
    PRESENTS = 5
    TARGET_CHANGES = 6
    PIPELINE_CHANGES = 7
    PARAMETER_BINDS = 8
    VERTEX_BUFFER_BINDS = 9
    INDEX_BUFFER_BINDS = 10
    READS = 11
    READ_BYTES = 12
    WRITES = 13
    WRITE_BYTES = 14
    OBJECTS_CREATED = 15
    OBJECTS_DESTROYED = 16


NAMES = tuple(count.name.lower() for count in Count)
COUNTS = struct.Struct(f"={len(Count)}q")
TALLY = struct.Struct(f"={2 * len(Count)}q")  # running totals, then how often each was hidden
NO_TALLY = bytes(TALLY.size)


def between(start: bytes, end: bytes) -> list[int]:
    """Return the counts from one TALLY to a later one."""
    steps = list(map(int.__sub__, TALLY.unpack(end), TALLY.unpack(start)))
    return [UNKNOWN if hidden else n for n, hidden in zip(steps, steps[len(NAMES) :], strict=False)]


def total(several: Sequence[Sequence[int]]) -> bytes:
    """Return the sums as a COUNTS record. One unknown part makes its sum unknown."""
    if len(several) < 2:
        return COUNTS.pack(*several[0]) if several else b""
    return COUNTS.pack(
        *(UNKNOWN if UNKNOWN in ns else sum(ns) for ns in zip(*several, strict=True))
    )


def added(first: bytes, second: bytes) -> bytes:
    """Return the sum of two COUNTS records."""
    return total([COUNTS.unpack(first), COUNTS.unpack(second)])


def named(packed: bytes, index: int = 0) -> dict[str, int | None]:
    """Return one record's counts by name, with None for unknown. Empty if nothing was counted."""
    counts = COUNTS.unpack_from(packed, index * COUNTS.size) if packed else ()
    return {name: None if n < 0 else n for name, n in zip(NAMES, counts, strict=False)}
