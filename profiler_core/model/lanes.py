"""Finds depths for spans that come with times alone, as from an encoder API."""

from collections.abc import Iterable

from framescope.core.model.records import MAX_DEPTH

MAX_LANES = MAX_DEPTH


class Lanes:
    """The rows of one track for spans that overlap others without nesting in them."""

    def __init__(self) -> None:
        self._ends_ns: list[int] = []

    def take(self, start_ns: int, end_ns: int) -> int | None:
        """Return the depth of the first lane that is free from `start_ns` on, or None."""
        ends_ns = self._ends_ns
        lane = next((n for n, taken_ns in enumerate(ends_ns) if taken_ns <= start_ns), len(ends_ns))
        if lane == MAX_LANES:
            return None
        ends_ns[lane : lane + 1] = [end_ns]
        return MAX_DEPTH + lane


class DepthFinder:
    """Nests the spans of one track as they come. One that does not nest gets a lane."""

    def __init__(self) -> None:
        self._lanes = Lanes()
        self._floor_ns: int | None = None  # the end of what earlier calls placed

    def depths(self, spans: Iterable[tuple[int, int]]) -> list[int | None]:
        """Return each span's depth, or None if there is no room for it.

        `spans` are starts and ends: by start, the longer first.
        """
        depths: list[int | None] = []
        ends_ns: list[int] = []
        floor_ns = latest_ns = self._floor_ns
        for start_ns, end_ns in spans:
            while ends_ns and ends_ns[-1] <= start_ns:
                ends_ns.pop()
            fits = end_ns <= ends_ns[-1] if ends_ns else floor_ns is None or start_ns >= floor_ns
            if fits and len(ends_ns) < MAX_DEPTH:
                depths.append(len(ends_ns))
                ends_ns.append(end_ns)
                latest_ns = end_ns if latest_ns is None else max(latest_ns, end_ns)
            else:
                depths.append(self._lanes.take(start_ns, end_ns))
        self._floor_ns = latest_ns
        return depths
