"""Finds depths for the spans of one thread of another tool's trace, which need not nest.

A span that overlaps another goes to a lane. But a lane holds no children, so a span that has some
starts a further *layer*: a stack of its own, which becomes a track.
"""

from typing import NamedTuple

import numpy as np

from framescope.core.analysis.frames.frame_table import Ints
from framescope.core.model.lanes import Lanes
from framescope.core.model.records import MAX_DEPTH

MAX_LAYERS = 64
NO_ROOM = -1
_FOR_A_LANE = -2


class Places(NamedTuple):
    layer: Ints
    depth: Ints  # or NO_ROOM


def place(starts_ns: Ints, ends_ns: Ints) -> Places:
    """Return the layer and the depth of each span."""
    order = np.lexsort((-ends_ns, starts_ns))
    starts_ns, ends_ns = starts_ns[order], ends_ns[order]
    earliest_later_end_ns = np.minimum.accumulate(ends_ns[::-1])[::-1][1:]
    has_child = np.append(earliest_later_end_ns <= ends_ns[:-1], False)
    layers = _Layers(ends_ns.tolist())
    for index, (start_ns, is_parent) in enumerate(
        zip(starts_ns.tolist(), has_child.tolist(), strict=True)
    ):
        layers.add(index, start_ns, is_parent)
    depths, lanes = np.array(layers.depths, np.int64), Lanes()
    for index in np.flatnonzero(depths == _FOR_A_LANE).tolist():
        depth = lanes.take(int(starts_ns[index]), int(ends_ns[index]))
        depths[index] = NO_ROOM if depth is None else depth
    places = Places(np.empty_like(depths), np.empty_like(depths))
    places.layer[order], places.depth[order] = layers.numbers, depths
    return places


class _Layers:
    """Takes spans by their starts, the longer first. A stack holds the indexes of open ones."""

    def __init__(self, ends_ns: list[int]) -> None:
        self.numbers = [0] * len(ends_ns)
        self.depths = [_FOR_A_LANE] * len(ends_ns)
        self._ends_ns = ends_ns
        self._has_child = bytearray(len(ends_ns))
        self._stacks: list[list[int]] = [[]]

    def add(self, index: int, start_ns: int, is_parent: bool) -> None:
        end_ns = self._ends_ns[index]
        number = self._tightest_around(start_ns, end_ns)
        if number is None and not self._stacks[0]:
            number = 0
        elif number is None and is_parent:
            number = self._for_parent(end_ns)
        if number is not None:
            stack = self._stacks[number]
            if stack:
                self._has_child[stack[-1]] = True
            self.numbers[index], self.depths[index] = number, len(stack)
            stack.append(index)

    def _tightest_around(self, start_ns: int, end_ns: int) -> int | None:
        """Close the spans that have ended, and return the layer of this one's parent, if any."""
        ends_ns, found, latest = self._ends_ns, None, -1
        for number, stack in enumerate(self._stacks):
            while stack and ends_ns[stack[-1]] <= start_ns:
                stack.pop()
            if 0 < len(stack) < MAX_DEPTH and latest < stack[-1] and end_ns <= ends_ns[stack[-1]]:
                found, latest = number, stack[-1]
        while len(self._stacks) > 1 and not self._stacks[-1]:
            self._stacks.pop()
        return found

    def _for_parent(self, end_ns: int) -> int | None:
        """Return the layer for a span with children. One without any makes way for it."""
        for number, stack in enumerate(self._stacks):
            if not stack:
                return number
            is_in_the_way = self._ends_ns[stack[-1]] < end_ns and not self._has_child[stack[-1]]
            if is_in_the_way and (len(stack) == 1 or end_ns <= self._ends_ns[stack[-2]]):
                moved = stack.pop()
                self.numbers[moved], self.depths[moved] = 0, _FOR_A_LANE
                return number
        if len(self._stacks) == MAX_LAYERS:
            return None
        self._stacks.append([])
        return len(self._stacks) - 1
