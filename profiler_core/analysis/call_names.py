"""Names the library call in which a line of the game spent its time."""

from collections import defaultdict
from collections.abc import Mapping

from framescope.core.analysis.breakdown import Breakdown
from framescope.core.analysis.native_calls import NativeCalls
from framescope.core.analysis.site_index import index_of
from framescope.core.analysis.stacks import GameLine
from framescope.core.model.sites import Kind

MAJORITY = 0.7  # of the line's time, for a call to be named
MAX_NAMES = 2


def call_name(
    breakdown: Breakdown, native: NativeCalls, line: GameLine, weights_ns: Mapping[int, float]
) -> str:
    """Return the call that has most of these stacks' weight, or "". They all end at `line`."""
    by_name: defaultdict[str, float] = defaultdict(float)
    for stack, weight_ns in weights_ns.items():
        for name in dict.fromkeys(_names(breakdown, native, line, stack)):
            by_name[name] += weight_ns
    enough_ns = MAJORITY * sum(weights_ns.values())
    return next((name for name in reversed(by_name) if by_name[name] >= enough_ns), "")


def _names(breakdown: Breakdown, native: NativeCalls, line: GameLine, stack: int) -> list[str]:
    """Return what the line was calling. In an engine's loop, that is every level further in."""
    index, levels = index_of(breakdown.capture.sites), breakdown.stacks.levels(stack)
    last = max(depth for depth, level in enumerate(levels) if level.is_game)
    caller, inside = levels[last], levels[last + 1 :]
    if inside and inside[0].file.startswith("<frozen importlib"):
        return ["import"]
    if inside:
        sites = index.call_into(inside[0], caller) or [inside[0].site]
    else:
        sites = native.at(line.file, line.line) if breakdown.stacks.is_calling(stack) else []
    names = [site.name for site in sites if site.kind == Kind.LIBRARY]
    if not 0 < len(names) <= MAX_NAMES:
        return []
    further = inside[1:] if breakdown.loops.intersection(sites) else ()
    return [" and ".join(names), *(level.name for level in further if not level.is_inline)]
