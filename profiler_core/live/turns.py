"""What a frame took in a program that draws on demand, and sleeps between its frames.

Its loop may wake many times before there is something to draw. A *turn* is what it does from one
sleep to the next. The longest is what its user had to wait for.
"""

from framescope.core.model.frames import Block
from framescope.core.model.records import SPAN
from framescope.core.model.sites import Kind, Sites

LEAST_GAP = 1.5  # budgets. A limiter's sleep is shorter, even in a frame that misses its tick
MOST_SPANS = 20_000  # the latest that are looked at: a loop may have been polling for hours


def longest_turn_ns(
    own: Block, sites: Sites, start_ns: int, end_ns: int, budget_ns: int
) -> int | None:
    """Return the frame's longest turn, less its waits and our time, or None if it has no gap."""
    kinds, paused = sites.kinds, (int(Kind.WAIT), int(Kind.OVERLAY))
    latest = SPAN.iter_unpack(own.records[-MOST_SPANS * SPAN.size :])
    pauses = sorted([(start, end, site) for start, end, site, _ in latest if kinds[site] in paused])
    if not pauses:
        return None
    if own.span_count > MOST_SPANS:
        start_ns = max(start_ns, min(start for start, _, _ in pauses))
    longest_ns = turn_ns = gap_ns = 0
    reached_ns = start_ns
    for began_ns, ended_ns, number in pauses:
        site = sites[number]
        turn_ns += max(0, began_ns - reached_ns)
        if site.is_sleep:
            longest_ns, turn_ns = max(longest_ns, turn_ns), 0
        if site.is_sleep or site.kind == Kind.OVERLAY:  # we redraw in place of a sleep
            gap_ns += max(0, ended_ns - max(began_ns, reached_ns))
        reached_ns = max(reached_ns, ended_ns)
    if not own.dropped:  # else the rest may have sleeps that are unknown
        turn_ns += max(0, end_ns - reached_ns)
    return max(longest_ns, turn_ns) if gap_ns > LEAST_GAP * budget_ns else None
