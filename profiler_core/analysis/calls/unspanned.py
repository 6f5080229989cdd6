"""What a sample shows inside the innermost span: the calls that got no span of their own."""

import itertools
from collections.abc import Sequence
from typing import TypeAlias

from framescope.core.analysis.calls.native_calls import NativeCalls
from framescope.core.analysis.pace.breakdown import Breakdown
from framescope.core.analysis.samples.site_index import index_of
from framescope.core.analysis.samples.stacks import Level
from framescope.core.analysis.spans.call_counts import CallCounts
from framescope.core.model.sites import Kind, Site

Path: TypeAlias = tuple[Site, ...]  # outermost first

_SEALED = (Kind.WAIT, Kind.GC, Kind.OVERLAY, Kind.IMPORT)  # nothing is looked for inside these


class Unspanned:
    """Finds muted calls, and what an engine's loop runs.

    With `every_function` it also finds the functions that were never traced, and libraries' own.
    """

    def __init__(self, breakdown: Breakdown, counts: CallCounts, every_function: bool) -> None:
        self._breakdown, self._counts, self._every_function = breakdown, counts, every_function
        self._index, self._native = index_of(breakdown.capture.sites), NativeCalls(breakdown)

    def paths(self, spans: Path, stack: int) -> list[tuple[Path, float]]:
        """Return the calls that lead on from `spans` in `stack`, and the share of each way."""
        levels = self._breakdown.stacks.levels(stack)
        first = None if spans and spans[-1].kind in _SEALED else _first_inside(spans, levels)
        if first is None:
            return [((), 1.0)]
        phases = itertools.takewhile(lambda site: site.kind == Kind.LIBRARY, reversed(spans))
        in_loop = any(site in self._breakdown.loops for site in phases)
        path: list[Site] = []
        for depth in range(first, len(levels)):
            level, caller = levels[depth], levels[depth - 1] if depth else None
            in_loop = in_loop and not level.is_game
            if level.is_game and self._index.is_traced(level) and not self._is_muted(level.site):
                return [(tuple(path), 1.0)]  # its span is about to open, or has just closed
            if site := self._site_of(level, caller, in_loop):
                if site in path:  # recursion folds into its outermost call
                    del path[path.index(site) :]
                path.append(site)
        in_library_span = bool(spans) and spans[-1].kind == Kind.LIBRARY and first == len(levels)
        if levels and levels[-1].is_game and not in_library_span:
            calls = [each for each in self._native.of(stack) if self._is_muted(each)]
            if calls:
                shares = zip(calls, self._counts.shares(calls), strict=True)
                return [((*path, call), share) for call, share in shares]
        return [(tuple(path), 1.0)]

    def _is_muted(self, site: Site) -> bool:
        return site in self._counts.muted

    def _site_of(self, level: Level, caller: Level | None, in_loop: bool) -> Site | None:
        if level.is_inline:
            return None
        if not level.is_game and caller and caller.is_game:
            calls = self._index.call_into(level, caller)
            if muted := next(filter(self._is_muted, calls), None):
                return muted
        is_wanted = (
            self._every_function or in_loop or (level.is_game and self._is_muted(level.site))
        )
        return level.site if is_wanted else None


def _first_inside(spans: Path, levels: Sequence[Level]) -> int | None:
    """Return the depth of the first level that lies inside all of `spans`.

    None if the stack is not that of the innermost span: it was read a moment after its time.
    """
    first, found = 0, None
    for site in spans:
        found = _after(site, levels, first)
        first = first if found is None else found
    return None if spans and found is None and spans[-1].kind == Kind.CALL else first


def _after(site: Site, levels: Sequence[Level], first: int) -> int | None:
    """Return the depth just inside the level that opened a span of `site`, from `first` on."""
    depths = range(first, len(levels))
    for depth in depths:
        if (levels[depth].file, levels[depth].first_line) == (site.file, site.line):
            is_function = site.kind == Kind.SCOPE or levels[depth].name == site.name
            if (is_function and levels[depth].name != "<module>") or levels[depth].site == site:
                return depth + 1
    in_file = [d for d in range(max(0, first - 1), len(levels)) if levels[d].file == site.file]
    if site.kind == Kind.LIBRARY:  # it bears the line of its call, and stands for the next level
        for depth in (d for d in in_file if levels[d].line == site.line):
            callee = levels[depth + 1] if depth + 1 < len(levels) else None
            if not callee or not callee.is_inline:
                return depth + 1 if not callee or callee.is_game else depth + 2
    elif site.kind in (Kind.SCOPE, Kind.GPU):  # in the function whose body has its line
        around = [d for d in in_file if levels[d].first_line <= site.line <= levels[d].line]
        if around:
            return max(around, key=lambda depth: levels[depth].first_line) + 1
    return None
