"""What the user can ask of a running profiler, as plain values that the panes show."""

import math
from enum import IntEnum
from typing import NamedTuple


class Trigger(NamedTuple):
    """A condition on which the view pauses: a span called `name` took over `limit_ns`.

    With no name it is a frame that did, and with neither, any hitch.
    """

    name: str = ""
    limit_ns: int = 0

    @classmethod
    def parse(cls, text: str) -> "Trigger":
        """Return the trigger for "hitch", "MS" or "NAME:MS". Raises ValueError for the rest."""
        if text == "hitch":
            return cls()
        name, _, number = str(text).rpartition(":")
        try:
            limit_ms = float(number)
        except ValueError:
            limit_ms = math.nan
        if not 0.001 <= limit_ms <= 1e9:
            raise ValueError(f"cannot pause on {text!r}: use hitch, MS or NAME:MS, as in physics:5")
        return cls(name, round(limit_ms * 1e6))


class TraceState(IntEnum):
    """Whether a function gets automatic spans. The C tracer takes every odd state as muted."""

    ON_TRIAL = 0  # it has spans until it proves tiny
    TINY = 1
    PINNED = 2
    MUTED_BY_USER = 3
    TANGLED = 5  # it opens scopes that it does not close, or the reverse
    UNWATCHED = 7  # a native call from a function that is too busy for Python 3.11 to watch

    @property
    def is_muted(self) -> bool:
        return self not in (TraceState.ON_TRIAL, TraceState.PINNED)
