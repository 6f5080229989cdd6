"""Finds rows for spans that come with times alone: from an encoder API, or another tool's file."""

from collections.abc import Iterable

from framescope.core.model.records import MAX_DEPTH

MAX_LANES = MAX_DEPTH


class DepthFinder:
    """For one track. A span that overlaps another without nesting in it gets a lane."""

    def __init__(self) -> None:
        self._lane_ends_ns: list[int] = []
        self._floor_ns: int | None = None

    def depths(self, spans: Iterable[tuple[int, int]]) -> list[int | None]:
        """`spans` are starts and ends: by start, the longer first. None is for no room."""
        depths: list[int | None] = []
        ends_ns: list[int] = []
        floor_ns = latest_ns = self._floor_ns  # the end of what earlier calls placed
        for start_ns, end_ns in spans:
            while ends_ns and ends_ns[-1] <= start_ns and end_ns > ends_ns[-1]:
                ends_ns.pop()
            # Spans of no length would nest in each other without end.
            while ends_ns and end_ns == start_ns == ends_ns[-1]:
                ends_ns.pop()
            fits = end_ns <= ends_ns[-1] if ends_ns else floor_ns is None or start_ns >= floor_ns
            if fits and len(ends_ns) < MAX_DEPTH:
                depths.append(len(ends_ns))
                ends_ns.append(end_ns)
                latest_ns = end_ns if latest_ns is None else max(latest_ns, end_ns)
            else:
                depths.append(self._lane(start_ns, end_ns))
        self._floor_ns = latest_ns
        return depths

    def _lane(self, start_ns: int, end_ns: int) -> int | None:
        ends_ns = self._lane_ends_ns
        lane = next((n for n, taken_ns in enumerate(ends_ns) if taken_ns <= start_ns), len(ends_ns))
        if lane == MAX_LANES:
            return None
        ends_ns[lane : lane + 1] = [end_ns]
        return MAX_DEPTH + lane
