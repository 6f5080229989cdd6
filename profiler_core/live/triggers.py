"""Conditions on a frame, on which the view pauses by itself."""

from collections.abc import Callable

from framescope.core.model.capture import Capture
from framescope.core.model.conditions import Trigger
from framescope.core.model.sites import FUNCTION_NAMES, MAX_SITES, Sites, names_for
from framescope.core.model.tables import Tables
from framescope.core.recorder.measurement import FrameDraft


class Triggers:
    __slots__ = ("__dict__", "armed")  # which C shares

    def __init__(
        self, sites: Sites, tables: Tables, longest_ns: Callable[[bytes, bytearray], int]
    ) -> None:
        self.armed: tuple[Trigger, ...] = ()
        self.fired: tuple[Trigger, ...] = ()  # those that the latest frame met
        # Gets the history, which ends with the frame that fired. Without it, none fires.
        self.on_fire: Callable[[Capture], None] | None = None
        self._sites, self._tables = sites, tables
        self._longest_ns = longest_ns
        self._named: dict[str, bytearray] = {}
        self._site_count = 0

    def toggle(self, trigger: Trigger) -> None:
        others = tuple([each for each in self.armed if each != trigger])
        self.armed = others if trigger in self.armed else (*others, trigger)

    def fire(self, frame: FrameDraft) -> bool:
        """Return whether `frame` meets an armed condition."""
        armed = self.armed if self.on_fire else ()
        self.fired = tuple([trigger for trigger in armed if self._fires(trigger, frame)])
        return bool(self.fired)

    def _fires(self, trigger: Trigger, frame: FrameDraft) -> bool:
        if not trigger.name:
            duration_ns = frame.end_ns - frame.start_ns
            return duration_ns > trigger.limit_ns if trigger.limit_ns else frame.is_hitch
        wanted = self._sites_named(trigger.name)
        return any(self._longest_ns(b.records, wanted) > trigger.limit_ns for b in frame.blocks)

    def _sites_named(self, name: str) -> bytearray:
        if self._site_count != len(self._sites):
            self._site_count, self._named = len(self._sites), {}
        if name not in self._named:
            self._named[name] = wanted = bytearray(MAX_SITES)
            names = names_for(name, self._tables[FUNCTION_NAMES])
            for number, site in self._sites.items():
                wanted[number] = site.name in names
        return self._named[name]
