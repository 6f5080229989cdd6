"""The growth of memory in words."""

import numpy as np

from framescope.core.analysis.memory.growth import MB, Growth
from framescope.core.text import short_place

NOT_SEEN = "Memory that other native libraries and the GPU's driver allocate has no line."


def size(size_bytes: float) -> str:
    """Return a number of bytes with its unit, to two or three significant digits."""
    for unit, scale in (("GB", 1 << 30), ("MB", MB), ("KB", 1 << 10)):
        if abs(value := size_bytes / scale) >= 0.995:
            return f"{value:,.{1 if abs(value) < 9.95 else 0}f} {unit}"
    return f"{size_bytes:.0f} B"


def lasting(seconds: float) -> str:
    if seconds >= 120:
        return f"{seconds / 60:,.0f} minutes"
    return f"{seconds:.{1 if seconds < 9.95 else 0}f} s"


def sentence(growth: Growth) -> str:
    """Return what memory did, in a sentence or two."""
    readings, grown_bytes = growth.readings, growth.grown_bytes
    now = size(readings.resident_bytes)
    seconds = float(np.ptp(readings.seconds))
    span = lasting(seconds)
    if growth.bytes_per_s is None:
        return f"Memory is at {now}. The run is too short to tell whether it grows."
    pace = f"{size(60 * growth.bytes_per_s)} a minute"
    if growth.is_leak:
        return f"Memory keeps growing, by {pace}, to {now} after {span}: {_leak(growth)}"
    if abs(grown_bytes) < readings.doubt_bytes:
        change = f"changed by {size(grown_bytes)} in {span}"
        ours = ", which may be framescope's doing" if grown_bytes > MB else ""
        return f"Memory is at {now}, and {change}{ours}."
    if grown_bytes < 0:
        return f"Memory fell by {size(-grown_bytes)} in {span}, to {now}."
    grew = f"Memory grew by {size(grown_bytes)} in {span}, to {now}"
    if growth.bytes_per_s * seconds > grown_bytes / 2:
        return f"{grew}. A longer run would show whether that goes on."
    return f"{grew}, but only for a time, as in loading."


def _leak(growth: Growth) -> str:
    verdict = "it looks like a leak."
    if not growth.readings.grain_bytes:
        return f"{verdict} Run with --memory to find the line."
    leaks = [line for line in growth.lines if line.is_leak and line.place.file]
    placed = sum(line.growth_bytes_per_s or 0 for line in leaks)
    if not leaks:
        return f"{verdict} No one line of the game keeps it. {NOT_SEEN}"
    top = leaks[0]
    place = short_place(top.place.file, top.place.line)
    rest = f" {NOT_SEEN}" if placed < (growth.bytes_per_s or 0) / 2 else ""
    return f"{verdict} {size(top.kept_bytes)} made at {place} are still alive.{rest}"
