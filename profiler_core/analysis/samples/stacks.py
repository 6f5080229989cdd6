"""Sampled stacks, unpacked once each and remembered."""

import functools
from typing import NamedTuple

from framescope.core.model import samples
from framescope.core.model.capture import Capture
from framescope.core.model.samples import Function, Owner, StackNode, ThreadName
from framescope.core.model.sites import Kind, Site
from framescope.core.model.tables import Table

MAX_REMEMBERED = 50_000
_INLINE = ("<listcomp>", "<dictcomp>", "<setcomp>", "<genexpr>")


class GameLine(NamedTuple):
    file: str
    line: int
    function: str


class Level(NamedTuple):
    """One call in progress in a stack."""

    name: str
    file: str
    first_line: int
    line: int
    is_game: bool

    @property
    def site(self) -> Site:
        """The site that the tracer gives its function."""
        kind = Kind.CALL if self.is_game else Kind.LIBRARY
        return Site(self.name, kind, self.file, self.first_line)

    @property
    def place(self) -> tuple[str, int]:
        return self.file, self.line

    @property
    def is_inline(self) -> bool:
        """Whether it is a comprehension, which counts as part of the function around it."""
        return self.name.endswith(_INLINE)

    @property
    def function(self) -> str:
        """The function's name, or for a comprehension that of the function around it."""
        name = self.name
        while name.endswith(_INLINE):
            name = name.rpartition(".")[0].removesuffix(".<locals>")
        return name or "<module>"


class Stacks:
    """Reads a capture's tables. A row that a damaged file lacks ends its stack."""

    def __init__(self, nodes: Table, functions: Table, threads: Table) -> None:
        self._nodes, self._functions, self._threads = nodes, functions, threads
        self.levels = functools.lru_cache(MAX_REMEMBERED)(self._levels)
        self.game_lines = functools.lru_cache(MAX_REMEMBERED)(self._game_lines)
        self._level = functools.lru_cache(MAX_REMEMBERED)(self._read_level)

    def _read_level(self, stack: int) -> Level | None:
        node = StackNode._make(self._nodes[stack])
        if not samples.UNKNOWN_ROW < node.function < len(self._functions):
            return None
        name, file, first_line, _, owner = Function._make(self._functions[node.function])
        is_ours = owner == Owner.FRAMESCOPE
        return None if is_ours else Level(name, file, first_line, node.line, owner == Owner.GAME)

    def _levels(self, stack: int) -> tuple[Level, ...]:
        """Return the stack's calls, outermost first, without framescope's own."""
        found = []
        while samples.UNKNOWN_ROW < stack < len(self._nodes):
            found.append(self._level(stack))
            stack = min(StackNode._make(self._nodes[stack]).parent, stack - 1)
        return tuple(level for level in reversed(found) if level)

    def _game_lines(self, stack: int) -> tuple[GameLine, ...]:
        """Return the game's lines in the stack, outermost first. Our own time has none."""
        levels = () if self._is_ours(stack) else self.levels(stack)
        return tuple(GameLine(*level.place, level.function) for level in levels if level.is_game)

    def _is_ours(self, stack: int) -> bool:
        """Return whether framescope ran. What a hook calls may be the call that the game made."""
        while samples.UNKNOWN_ROW < stack < len(self._nodes):
            node = StackNode._make(self._nodes[stack])
            if not 0 <= node.function < len(self._functions):
                break
            function = Function._make(self._functions[node.function])
            if function.owner == Owner.GAME:
                break
            if function.owner == Owner.FRAMESCOPE:
                return not node.is_calling or function.module.startswith("framescope.core.")
            stack = min(node.parent, stack - 1)
        return False

    def is_calling(self, stack: int) -> bool:
        """Return whether the innermost of `levels` is inside a call of native code."""
        return stack < len(self._nodes) and bool(
            StackNode._make(self._nodes[stack]).is_calling or not self._level(stack)
        )

    def columns(self, stack: int) -> tuple[int, int]:
        """Return the columns of the call that the innermost of `levels` is making, or -1s."""
        while samples.UNKNOWN_ROW < stack < len(self._nodes):
            node = StackNode._make(self._nodes[stack])
            if self._level(stack):
                return node.column, node.end_column
            stack = min(node.parent, stack - 1)
        return -1, -1

    def thread_name(self, track: int) -> str:
        names = map(ThreadName._make, reversed(self._threads.rows()))
        return next((each.name for each in names if each.track == track), f"thread {track}")


_stacks = functools.lru_cache(maxsize=2)(Stacks)


def stacks_of(capture: Capture) -> Stacks:
    """Return the reader of the capture's stacks, which the captures of one run share."""
    tables = capture.tables
    return _stacks(tables[samples.STACKS], tables[samples.FUNCTIONS], tables[samples.THREADS])
