"""Names the library call in which a line of the game spent its time."""

import itertools
from collections import defaultdict
from collections.abc import Mapping

from framescope.core.analysis.calls.native_calls import NativeCalls
from framescope.core.analysis.pace.breakdown import Breakdown
from framescope.core.analysis.samples.site_index import index_of
from framescope.core.model.sites import Kind

MAJORITY = 0.7  # of the line's time, for a call to be named
MAX_NAMES = 2


def call_name(breakdown: Breakdown, native: NativeCalls, weights_ns: Mapping[int, float]) -> str:
    """Return the call that has most of these stacks' weight, or "". They all end at one line."""
    by_name: defaultdict[str, float] = defaultdict(float)
    by_call: defaultdict[str, float] = defaultdict(float)
    for stack, weight_ns in weights_ns.items():
        names = _names(breakdown, native, stack)
        for name in dict.fromkeys(names):
            by_name[name] += weight_ns
        if call := _phase(breakdown, stack) if len(names) > 1 else "".join(names):
            by_call[call] += weight_ns
    enough_ns = MAJORITY * sum(weights_ns.values())
    # Two calls, or two phases of an engine's loop, may have it between them.
    largest = sorted(by_call, key=by_call.__getitem__, reverse=True)[:MAX_NAMES]
    shares_ns = [by_call[call] for call in largest]
    if largest and max(shares_ns) < enough_ns <= sum(shares_ns):
        return " and ".join(largest)
    return next((name for name in reversed(by_name) if by_name[name] >= enough_ns), "")


def _phase(breakdown: Breakdown, stack: int) -> str:
    """Return the task or phase that an engine's loop was running, or ""."""
    index, levels = index_of(breakdown.capture.sites), breakdown.stacks.levels(stack)
    inside = list(itertools.takewhile(lambda level: not level.is_game, reversed(levels)))
    traced = (level for level in reversed(inside[:-1]) if index.is_traced(level))
    return next((level.name for level in traced if level.site not in breakdown.loops), "")


def _names(breakdown: Breakdown, native: NativeCalls, stack: int) -> list[str]:
    """Return what the line was calling. In an engine's loop, that is every level further in."""
    index, levels = index_of(breakdown.capture.sites), breakdown.stacks.levels(stack)
    last = max(depth for depth, level in enumerate(levels) if level.is_game)
    caller, inside = levels[last], levels[last + 1 :]
    if inside and inside[0].file.startswith("<frozen importlib"):
        return ["import"]
    sites = (index.call_into(inside[0], caller) or [inside[0].site]) if inside else native.of(stack)
    names = [site.name for site in sites if site.kind == Kind.LIBRARY]
    if not 0 < len(names) <= MAX_NAMES:
        return []
    further = inside[1:] if breakdown.loops.intersection(sites) else ()
    return [" and ".join(names), *(level.name for level in further if not level.is_inline)]
