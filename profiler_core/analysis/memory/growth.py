"""How a game's memory grew over its whole run, and whether that looks like a leak."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from framescope.core.analysis.frames.frame_table import Floats
from framescope.core.analysis.memory.readings import Readings, readings_of
from framescope.core.analysis.memory.trend import Trend
from framescope.core.analysis.samples.stacks import Level
from framescope.core.model import memory
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame
from framescope.core.model.memory import AllocatingLine

MB = 1 << 20
LEAST_LINE_LEAK_BYTES, LEAST_LINE_LEAK_GRAINS = MB // 4, 12


class LineMemory(NamedTuple):
    place: AllocatingLine
    alive_bytes: float  # of what it allocated, at the last reading
    kept_bytes: float  # how many more that is than at the end of the first frame
    allocated_bytes: float | None  # in a mean frame, whether or not they stay alive
    growth_bytes_per_s: float | None
    is_leak: bool
    history_bytes: Floats  # alive, at each reading


class Growth(NamedTuple):
    readings: Readings
    bytes_per_s: float | None  # None for a very short run
    is_leak: bool
    lines: list[LineMemory]  # leaks first, then by what they keep
    allocated_bytes: float | None  # in a mean frame

    @property
    def grown_bytes(self) -> float:
        """The whole change since the first frame, loading included."""
        return float(self.readings.grown_bytes[-1])


def growth_of(capture: Capture, frames: Sequence[Frame]) -> Growth | None:
    """Return the growth over the run, and what `frames` allocated. None without readings."""
    if not (readings := readings_of(capture)):
        return None
    sampled = [frame for frame in frames if memory.ALLOCATED_COLUMN in frame.columns]
    allocated = _allocated_bytes(sampled)
    lines = _lines(capture, readings, allocated) if readings.grain_bytes else []
    process = readings.trend_of(readings.grown_bytes)
    is_leak = bool(process and process.keeps_rising and process.risen_bytes > readings.doubt_bytes)
    bytes_per_s = process.bytes_per_s if process else None
    if not is_leak and (leaks := [line.growth_bytes_per_s or 0 for line in lines if line.is_leak]):
        is_leak, bytes_per_s = True, sum(leaks)  # it may still be filling memory that was freed
    total = None if allocated is None else sum(allocated.values())
    return Growth(readings, bytes_per_s, is_leak, lines, total)


def _allocated_bytes(frames: list[Frame]) -> dict[int, float] | None:
    """Return the bytes that each row allocated in a mean frame."""
    if not frames:
        return None
    pieces = (frame.attachments.get(memory.ALLOCATIONS, b"") for frame in frames)
    packed = b"".join([piece for piece in pieces if not len(piece) % memory.ALLOCATION.size])
    rows, sizes = np.frombuffer(packed, np.int64).reshape(-1, 2).T
    distinct, inverse = np.unique(rows, return_inverse=True)
    means = np.bincount(inverse, sizes) / len(frames)
    return dict(zip(distinct.tolist(), means.tolist(), strict=True))


def _rows_by_place(capture: Capture) -> dict[AllocatingLine, list[int]]:
    """Return the rows of each line: before Python 3.12, a comprehension has one of its own."""
    found: dict[AllocatingLine, list[int]] = {}
    for row, cells in enumerate(capture.tables[memory.LINES].rows()):
        match cells:
            case (str(file), int(line), str(name)):
                function = Level(name, file, 0, line, True).function if file else ""
                found.setdefault(AllocatingLine(file, line, function), []).append(row)
    return found


def _lines(
    capture: Capture, readings: Readings, allocated: dict[int, float] | None
) -> list[LineMemory]:
    alive = readings.alive_bytes
    least_bytes = max(LEAST_LINE_LEAK_BYTES, LEAST_LINE_LEAK_GRAINS * readings.grain_bytes)
    found = []
    for place, rows in _rows_by_place(capture).items():
        sizes = alive[:, [row for row in rows if row < alive.shape[1]]].sum(axis=1)
        per_frame = None if allocated is None else sum(allocated.get(row, 0) for row in rows)
        if not (sizes[-1] or per_frame):
            continue
        # Most lines are too small to be worth the time that a trend takes.
        rise = readings.trend_of(sizes) if np.ptp(sizes) > least_bytes else None
        is_leak = bool(rise and _is_leak(rise, least_bytes, readings))
        kept_bytes = max(0.0, float(sizes[-1] - sizes[0]))
        pace = rise.bytes_per_s if rise else None
        found.append(
            LineMemory(place, float(sizes[-1]), kept_bytes, per_frame, pace, is_leak, sizes)
        )
    return sorted(found, key=lambda line: (not line.is_leak, -line.kept_bytes, -line.alive_bytes))


def _is_leak(rise: Trend, least_bytes: float, readings: Readings) -> bool:
    if not rise.keeps_rising or rise.risen_bytes < least_bytes:
        return False
    # One line's objects may only be taking the place of another's.
    together = readings.trend_of(readings.alive_bytes.sum(axis=1))
    return bool(together and together.bytes_per_s > rise.bytes_per_s / 2)
