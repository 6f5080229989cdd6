"""Conditions on a frame, on which the view pauses by itself."""

import math
from collections.abc import Callable
from typing import NamedTuple

from framescope.core.model.frames import Frame
from framescope.core.model.sites import MAX_SITES, Sites


class Trigger(NamedTuple):
    """With neither, any hitch. With no name, a frame over the limit."""

    name: str = ""
    limit_ns: int = 0

    @classmethod
    def parse(cls, text: str) -> "Trigger":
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


class Triggers:
    def __init__(self, sites: Sites, longest_ns: Callable[[bytes, bytearray], int]) -> None:
        self.armed: tuple[Trigger, ...] = ()
        self._sites = sites
        self._longest_ns = longest_ns
        self._named: dict[str, bytearray] = {}
        self._site_count = 0

    def toggle(self, trigger: Trigger) -> None:
        others = tuple([each for each in self.armed if each != trigger])
        self.armed = others if trigger in self.armed else (*others, trigger)

    def fire(self, frame: Frame) -> bool:
        return any(self._fires(trigger, frame) for trigger in self.armed)

    def _fires(self, trigger: Trigger, frame: Frame) -> bool:
        if not trigger.name:
            return frame.duration_ns > trigger.limit_ns if trigger.limit_ns else frame.is_hitch
        wanted = self._sites_named(trigger.name)
        return any(self._longest_ns(b.records, wanted) > trigger.limit_ns for b in frame.blocks)

    def _sites_named(self, name: str) -> bytearray:
        if self._site_count != len(self._sites):
            self._site_count, self._named = len(self._sites), {}
        if name not in self._named:
            self._named[name] = wanted = bytearray(MAX_SITES)
            for number, site in self._sites.items():
                wanted[number] = site.name == name
        return self._named[name]
