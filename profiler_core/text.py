"""Numbers and users' names as they appear on a screen or a terminal."""

import functools
import math
import ntpath
import os


def duration(nanoseconds: float) -> str:
    """Return a time with its unit, to three significant digits."""
    for unit, scale in (("s", 1e9), ("ms", 1e6), ("µs", 1e3)):
        value = nanoseconds / scale
        if abs(value) >= 0.9995:
            return f"{value:.{2 if abs(value) < 9.995 else 1 if abs(value) < 99.95 else 0}f} {unit}"
    return f"{nanoseconds:.0f} ns"


def milliseconds(nanoseconds: float) -> str:
    value = nanoseconds / 1e6
    return f"{value:.{2 if value < 9.995 else 1 if value < 999.95 else 0}f}"


def size(size_bytes: float) -> str:
    """Return a number of bytes with its unit, in steps of 1,024."""
    for unit, scale in (("GB", 1 << 30), ("MB", 1 << 20), ("KB", 1 << 10)):
        if abs(value := size_bytes / scale) >= 0.9995:
            return f"{value:,.{1 if abs(value) < 9.95 else 0}f} {unit}"
    return f"{size_bytes:,.0f} B"


def number(value: float) -> str:
    if not math.isfinite(value):
        return "no value"
    return f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.5g}"


def mean_count(mean: float | None) -> str:
    """Return a count in a mean frame, or "?" for one that is unknown."""
    if mean is None:
        return "?"
    return f"{mean:,.0f}" if mean >= 9.95 else "<0.01" if 0 < mean < 0.01 else f"{mean:.2g}"


def counted(count: int, noun: str, plural: str = "s") -> str:
    return f"{count:,} {noun}{'' if count == 1 else plural}"


@functools.lru_cache(maxsize=4096)
def printable(text: str) -> str:
    """Return `text` on one line, with escapes for what has no glyph. ImGui would stop at a NUL."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def location(file: str, line: int) -> str:
    """Return the line with the file's last two parts, which tell one `main.py` from another."""
    folder, name = os.path.split(file)
    return printable(f"{os.path.join(os.path.basename(folder), name)}:{line}")


def file_name(path: str) -> str:
    """Return a path's last part. ntpath splits the paths of every system."""
    return ntpath.basename(path)


def short_place(file: str, line: int) -> str:
    """Return a line with only its file's name, such as assets.py:12."""
    return f"{file_name(file)}:{line}"


def read_failure(path: str, error: Exception) -> str:
    """Return one line that says why the capture at `path` could not be opened."""
    if isinstance(error, OSError):
        return f"cannot read {path!r}: {error.strerror}"
    if isinstance(error, MemoryError):
        return f"cannot read {path!r}: it does not fit in memory"
    return str(error)


def value(given: object) -> str:
    return "?" if given is None else f"{given:,}" if type(given) is int else printable(str(given))
