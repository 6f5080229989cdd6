"""A report's growth of memory, and the lines that allocate and keep it."""

from framescope.core.analysis.memory import growth_text
from framescope.core.analysis.memory.growth import MB, Growth, LineMemory, growth_of
from framescope.core.analysis.sections.subject import Report, Subject

MAX_LINES = 100  # by what they keep, and as many by what they allocate


def _mb(size_bytes: float | None, seconds: float = 1) -> float | None:
    return None if size_bytes is None else round(size_bytes * seconds / MB, 4)


def _whole(size_bytes: float | None) -> int | None:
    return None if size_bytes is None else round(size_bytes)


def _line(line: LineMemory) -> Report:
    return {
        **line.place._asdict(),
        "kept_mb": _mb(line.kept_bytes),
        "alive_mb": _mb(line.alive_bytes),
        "bytes_per_frame": _whole(line.allocated_bytes),
        "growth_mb_per_min": _mb(line.growth_bytes_per_s, 60),
        "leak": line.is_leak,
    }


def _lines(lines: list[LineMemory]) -> list[Report]:
    busiest = sorted(lines[MAX_LINES:], key=lambda line: -(line.allocated_bytes or 0))
    return [_line(line) for line in (*lines[:MAX_LINES], *busiest[:MAX_LINES]) if line.place.file]


def as_data(growth: Growth | None) -> Report:
    """Return the value of a report's key `memory`."""
    if not growth:
        figures = (
            "growth_mb_per_min",
            "size_mb",
            "grown_mb",
            "doubt_mb",
            "seconds",
            "bytes_per_frame",
        )
        words = "This capture has no readings of memory."
        return {**dict.fromkeys(figures), "leak": False, "text": words, "grain_kb": 0, "lines": []}
    readings = growth.readings
    return {
        "growth_mb_per_min": _mb(growth.bytes_per_s, 60),
        "size_mb": _mb(readings.resident_bytes),
        "grown_mb": _mb(growth.grown_bytes),
        "doubt_mb": _mb(readings.doubt_bytes),
        "seconds": float(readings.seconds[-1] - readings.seconds[0]),
        "bytes_per_frame": _whole(growth.allocated_bytes),
        "leak": growth.is_leak,
        "text": growth_text.sentence(growth),
        "grain_kb": readings.grain_bytes / 1024,
        "lines": _lines(growth.lines),
    }


def section(subject: Subject) -> Report:
    return {"memory": as_data(growth_of(subject.capture, subject.frames))}
