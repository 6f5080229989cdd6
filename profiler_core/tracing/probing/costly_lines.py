"""Finds the game's costly lines in fresh samples, without numpy."""

from collections.abc import Sequence
from typing import TypeAlias

from framescope.core.model import samples
from framescope.core.model.samples import Activity, Function, Owner, StackNode
from framescope.core.model.tables import Tables

Place: TypeAlias = tuple[str, int]

COSTLY_US = 80  # a frame. Well under the bar of advice, since a few samples are a rough guide
MAX_REMEMBERED = 20_000
_GIL_WAIT = int(Activity.GIL_WAIT)


class CostlyLines:
    """Time inside the `library`'s own Python code counts for the game's line that called it."""

    def __init__(self, tables: Tables, library: str) -> None:
        self._stacks, self._functions = tables[samples.STACKS], tables[samples.FUNCTIONS]
        self._library = library
        self._places: dict[int, Place | None] = {}

    def among(self, frames: Sequence[bytes], track: int) -> list[Place]:
        """Return a thread's costly lines, the costliest first. `frames` are packed samples."""
        by_stack: dict[int, int] = {}
        for _, weight_us, stack, own, _, activity in samples.SAMPLE.iter_unpack(b"".join(frames)):
            if own == track and activity != _GIL_WAIT:
                by_stack[stack] = by_stack.get(stack, 0) + weight_us
        if len(self._places) > MAX_REMEMBERED:
            self._places.clear()
        by_place: dict[Place, int] = {}
        for stack, weight_us in by_stack.items():
            if stack not in self._places:
                self._places[stack] = self._place_of(stack)
            if place := self._places[stack]:
                by_place[place] = by_place.get(place, 0) + weight_us
        costly = [place for place, us in by_place.items() if us >= COSTLY_US * len(frames)]
        return sorted(costly, key=by_place.__getitem__, reverse=True)

    def _place_of(self, stack: int) -> Place | None:
        while samples.UNKNOWN_ROW < stack < len(self._stacks):
            node = StackNode._make(self._stacks[stack])
            function = Function._make(self._functions[node.function])
            if function.owner == Owner.GAME:
                return function.file, node.line
            if function.module.partition(".")[0] != self._library:
                return None
            stack = node.parent
        return None
