"""Converts between our nanoseconds and a trace's microseconds, without losing any."""

from decimal import Decimal
from typing import Any

from framescope.core.formats.limits import MAX_TIME_NS

EXACT_US = 1e12  # a float64 above this, such as a time since the epoch, has lost nanoseconds
_MAX_US = MAX_TIME_NS // 2000


def to_nanoseconds(microseconds: Any) -> int:
    """Return a number, or the text of one, as nanoseconds. Raises ValueError if out of range."""
    if isinstance(microseconds, str):
        microseconds = Decimal(microseconds)
    if not -_MAX_US < microseconds < _MAX_US:
        raise ValueError("out of range")
    whole = int(microseconds)  # apart, since a float near 1.7e18 would be rounded to 256 ns
    fraction_ns: int = round((microseconds - whole) * 1000)
    return whole * 1000 + fraction_ns


def to_microseconds(nanoseconds: int) -> str:
    """Return the text of a JSON number, with three decimals."""
    if nanoseconds < 0:
        return f"-{to_microseconds(-nanoseconds)}"
    return f"{nanoseconds // 1000}.{nanoseconds % 1000:03d}"
