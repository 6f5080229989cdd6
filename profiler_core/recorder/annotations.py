"""Counters, marks and tags: what a game records besides spans."""

import enum
import math
import reprlib
from collections import Counter
from collections.abc import Mapping

from framescope.core.model.records import MARK, MAX_TAGS, READING, Tags, TagValue
from framescope.core.model.sites import Kind, Sites, shorten
from framescope.core.notices import warn_once

MAX_COUNTERS = 256
MAX_SAMPLES = 65536  # a frame
MAX_MARKS = 4096  # a frame


def tag_value(value: object) -> TagValue:
    """Return a plain copy: a reference would keep the game's object alive, and show its changes."""
    if value is None or type(value) is bool:
        return value
    if isinstance(value, str):
        return shorten(str(value))
    if hasattr(value, "item") and getattr(value, "shape", None) == ():  # a numpy scalar
        value = value.item()
    if isinstance(value, float):
        return float(value)
    if isinstance(value, int) and not isinstance(value, enum.Enum):
        return value if abs(value) < 1 << 64 else "(a huge integer)"
    return shorten(reprlib.repr(value))


def add_tags(tags: Tags, values: Mapping[str, object], drops: Counter[str]) -> None:
    for key, value in values.items():
        if len(tags) < MAX_TAGS or key in tags:
            tags[shorten(key)] = tag_value(value)
        else:
            drops["tags"] += 1


class Annotations:
    """Any thread may add records: appending to a list is atomic, even with no GIL."""

    __slots__ = ("__dict__", "_levels")  # which C shares

    def __init__(self, sites: Sites, drops: Counter[str]) -> None:
        self._sites = sites
        self._drops = drops
        self._counter_sites: dict[str, int] = {}
        self._latest: dict[int, bytes] = {}
        self._levels = b""
        self._samples: list[bytes] = []
        self._marks: list[bytes] = []

    def sample(self, name: str, value: float, now_ns: int) -> None:
        site = self._counter_sites.get(name) or self._add_counter(name)
        if not site or len(self._samples) >= MAX_SAMPLES:
            self._drops["counter samples"] += 1
            return
        try:
            number = float(value)
        except (TypeError, ValueError, OverflowError):
            shown = tag_value(value)
            warn_once(("counter", name), f"counter({name!r}) needs a number, and got {shown!r}")
            number = math.nan
        self._latest[site] = record = READING.pack(now_ns, number, site)
        self._samples.append(record)

    def _add_counter(self, name: str) -> int | None:
        if len(self._counter_sites) >= MAX_COUNTERS:
            return None
        site = self._counter_sites[name] = self._sites.intern(name, Kind.COUNTER)
        return site

    def mark(self, site: int, track: int, now_ns: int) -> None:
        if len(self._marks) < MAX_MARKS:
            self._marks.append(MARK.pack(now_ns, site, track))
        else:
            self._drops["marks"] += 1

    def peek(self) -> tuple[bytes, bytes, bytes]:
        """Return levels, samples and marks, as a Frame holds them."""
        return self._levels, b"".join(self._samples[:]), b"".join(self._marks[:])

    def take(self) -> tuple[bytes, bytes, bytes]:
        if not (self._samples or self._marks):
            return self._levels, b"", b""
        _, samples, marks = taken = self.peek()
        del self._samples[: len(samples) // READING.size], self._marks[: len(marks) // MARK.size]
        if samples:
            self._levels = b"".join(self._latest.copy().values())
        return taken
