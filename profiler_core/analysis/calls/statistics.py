"""Counts and times by site over some frames, flat and as a call tree, from spans and samples."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from framescope.core.analysis.calls.tallies import Tally, tallies
from framescope.core.analysis.frames.frame_table import Ints
from framescope.core.analysis.spans.call_counts import CallCounts
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame, Track
from framescope.core.model.sites import Kind, Site


class Figures(NamedTuple):
    site: Site
    calls: int  # those that ended, or else those still open: one in each frame is one a frame
    total_ns: int  # a recursive function's inner calls do not count again
    self_ns: int
    mean_ns: float  # this and the next two are of one call
    p95_ns: int
    max_ns: int
    is_estimated: bool = False  # some calls had no span, so samples stand in for them
    is_muted: bool = False
    is_counted: bool = True  # if not, `calls` is too low, and the times of one call too high
    spans: int = 0  # how many of `calls` were recorded
    waited_ns: int = 0  # of `self_ns`, blocked or waiting for the GIL, as far as samples tell


class Node(NamedTuple):
    figures: Figures
    children: list["Node"]


def percentile(ordered: Ints, percent: int) -> int:
    """Return the percentile by nearest rank, so that it is a time that really happened."""
    return int(ordered[-(-len(ordered) * percent // 100) - 1])


def flat(capture: Capture, frames: Sequence[Frame]) -> list[Figures]:
    """Return each site's figures over all tracks, the largest total first."""
    if not frames:
        return []
    counts = CallCounts(capture, frames)
    return flattened(tallies(capture, frames, counts, every_function=False), counts)


def flattened(tops: list[tuple[Track, Tally]], counts: CallCounts) -> list[Figures]:
    """Return what flat() does, from each track's tally."""
    by_site: dict[Site, Tally] = {}
    totals_ns: Counter[Site] = Counter()
    for track, top in tops:
        for tally, is_recursive in _descendants(top):
            site = tally.site
            if not (track.is_gpu and site.kind == Kind.OVERLAY):  # it has one site for both sides
                by_site.setdefault(site, Tally(site)).add(tally)
                totals_ns[site] += 0 if is_recursive else tally.spans_ns + tally.sampled_ns
    rows = [
        _figures(tally, _unspanned_calls(tally, counts), counts)._replace(total_ns=totals_ns[site])
        for site, tally in by_site.items()
    ]
    return sorted(rows, key=lambda row: (-row.total_ns, row.site))


def tree(
    capture: Capture, frames: Sequence[Frame], every_function: bool = False
) -> list[tuple[Track, list[Node]]]:
    """Return each track's calls, merged by the path that leads to them.

    With `every_function`, samples also add the functions that were never traced, and libraries'.
    """
    if not frames:
        return []
    counts = CallCounts(capture, frames)
    tops = tallies(capture, frames, counts, every_function)
    everything = [tally for _, top in tops for tally, _ in _descendants(top)]
    # A site's calls are counted as a whole, and go to its paths as its sampled time does.
    by_site: dict[Site, Tally] = {}
    for tally in everything:
        by_site.setdefault(tally.site, Tally(tally.site)).add(tally)
    calls_of = {site: _unspanned_calls(tally, counts) for site, tally in by_site.items()}
    nodes: dict[int, Node] = {}
    for tally in reversed(everything):
        calls = calls_of[tally.site] if tally.sampled_ns else 0
        calls = calls and max(1, round(calls * tally.sampled_ns / by_site[tally.site].sampled_ns))
        children = [nodes[id(child)] for child in tally.children.values()]
        nodes[id(tally)] = Node(_figures(tally, calls, counts), children)
    return [
        (track, [nodes[id(root)] for root in top.children.values()])
        for track, top in tops
        if top.children
    ]


def _descendants(top: Tally) -> Iterator[tuple[Tally, bool]]:
    """Yield the tallies below `top`, parents first, and whether each is a recursive call.

    Another tool's spans often have no file, and a shared name does not make them one function.
    """
    pending: list[tuple[Tally, tuple[Site, ...]]] = [(root, ()) for root in top.children.values()]
    while pending:
        tally, callers = pending.pop()
        yield tally, bool(tally.site.file) and tally.site in callers
        path = (*callers, tally.site)
        pending += [(child, path) for child in tally.children.values()]


def _unspanned_calls(tally: Tally, counts: CallCounts) -> int | None:
    return counts.without_spans(tally.site, tally.sampled_ns, had_spans=bool(tally.spans))


def _figures(tally: Tally, unspanned_calls: int | None, counts: CallCounts) -> Figures:
    """Return the tally's row, given how many calls had no span, if that is known."""
    site, total_ns = tally.site, tally.spans_ns + tally.sampled_ns
    calls = max(1, tally.spans + (unspanned_calls or 0))
    ordered_ns = np.concatenate([np.empty(0, np.int64), *tally.lengths_ns])
    ordered_ns.sort()
    p95_ns, max_ns = (percentile(ordered_ns, rank) if len(ordered_ns) else 0 for rank in (95, 100))
    is_muted, least_ns = site in counts.muted, math.ceil(total_ns / calls)
    is_estimated = is_muted or bool(tally.sampled_ns)
    return Figures(
        site,
        calls,
        total_ns,
        tally.self_ns,
        mean_ns=total_ns / calls,
        # A call that a frame's edge cuts in two counts once, and one without a span has no length.
        p95_ns=max(p95_ns, least_ns) if is_estimated else p95_ns,
        max_ns=max(max_ns, least_ns),
        is_estimated=is_estimated,
        is_muted=is_muted,
        is_counted=unspanned_calls is not None or not tally.sampled_ns,
        spans=tally.spans,
        waited_ns=tally.self_ns if site.waits_for_threads else min(tally.waited_ns, tally.self_ns),
    )
