"""Counts and times by site over some frames, flat and as a merged call tree."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from framescope.core.analysis.excerpt import SPAN_RECORD
from framescope.core.analysis.frame_table import Ints
from framescope.core.analysis.nesting import NO_PARENT, Nesting, nestings
from framescope.core.model.frames import Frame, Track
from framescope.core.model.sites import MAX_SITES, Kind, Sites


class Figures(NamedTuple):
    site: int
    calls: int  # those that ended, or else those still open: one in each frame is one a frame
    total_ns: int  # a recursive function's inner calls count again
    self_ns: int
    mean_ns: float
    p95_ns: int
    max_ns: int


class Node(NamedTuple):
    figures: Figures
    children: list["Node"]


def percentile(ordered: Ints, percent: int) -> int:
    """Return the percentile by nearest rank, so that it is a time that really happened."""
    return int(ordered[-(-len(ordered) * percent // 100) - 1])


def _by_key(
    keys: Ints, duration_ns: Ints, self_ns: Ints, has_ended: NDArray[np.bool_]
) -> list[Figures]:
    """Return the figures of each key in order, with the key in the place of `site`."""
    if not len(keys):
        return []
    # numpy radix-sorts 16-bit keys.
    order = np.argsort(keys.astype(np.uint16) if keys.max() < 1 << 16 else keys, kind="stable")
    keys, duration_ns = keys[order], duration_ns[order]
    firsts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
    counts = np.diff(firsts, append=len(keys))
    totals_ns = np.add.reduceat(duration_ns, firsts)
    maxima_ns = np.maximum.reduceat(duration_ns, firsts)
    p95_ns = maxima_ns.copy()
    for group in np.flatnonzero(counts >= 20).tolist():  # of fewer, it is the longest
        own_ns = duration_ns[firsts[group] : firsts[group] + counts[group]]
        p95_ns[group] = percentile(np.sort(own_ns), 95)
    selves_ns = np.add.reduceat(self_ns[order], firsts)
    ended = np.add.reduceat(has_ended[order], firsts, dtype=np.int64)
    calls = np.where(ended, ended, counts)
    columns = (keys[firsts], calls, totals_ns, selves_ns, totals_ns / calls, p95_ns, maxima_ns)
    return list(map(Figures._make, zip(*(column.tolist() for column in columns), strict=True)))


def _counted(nesting: Nesting, sites: Sites) -> slice | Ints:
    """Select all but the overlay's GPU spans, which share a site with its CPU spans."""
    if not nesting.track.is_gpu:
        return slice(None)
    return np.flatnonzero(np.frombuffer(sites.kinds, np.uint8)[nesting.site] != Kind.OVERLAY)


def flat(frames: Sequence[Frame], sites: Sites) -> list[Figures]:
    """Return each site's figures over all tracks, the largest total first."""
    parts = [
        [
            column[_counted(each, sites)]
            for column in (each.site, each.duration_ns, each.self_ns, each.has_ended)
        ]
        for each in nestings(frames).values()
    ]
    figures = _by_key(*map(np.concatenate, zip(*parts, strict=True))) if parts else []
    return sorted(figures, key=lambda each: (-each.total_ns, sites[each.site]))


def tree(frames: Sequence[Frame]) -> list[tuple[Track, list[Node]]]:
    found = [(each.track, _roots(each)) for _, each in sorted(nestings(frames).items())]
    return [(track, roots) for track, roots in found if roots]


def node_numbers(nesting: Nesting) -> tuple[Ints, list[tuple[int, int]]]:
    """Return each span's node, and each node's parent and site. Parents are numbered first."""
    nodes = np.full(len(nesting.site) + 1, NO_PARENT)  # the last is what NO_PARENT indexes
    numbers: dict[int, int] = {}
    for level in nesting.levels:
        keys = nodes[nesting.parent[level]] * MAX_SITES + nesting.site[level]
        distinct, inverse = np.unique(keys, return_inverse=True)
        known = [numbers.setdefault(key, len(numbers)) for key in distinct.tolist()]
        nodes[level] = np.array(known)[inverse]
    return nodes[:-1], [divmod(key, MAX_SITES) for key in numbers]


def _roots(nesting: Nesting) -> list[Node]:
    numbers, paths = node_numbers(nesting)
    roots: list[Node] = []
    nodes: list[Node] = []
    all_figures = _by_key(numbers, nesting.duration_ns, nesting.self_ns, nesting.has_ended)
    for (parent, site), figures in zip(paths, all_figures, strict=True):
        nodes.append(Node(figures._replace(site=site), []))
        (roots if parent == NO_PARENT else nodes[parent].children).append(nodes[-1])
    return roots


def site_history(frames: Sequence[Frame], wanted: Sequence[int]) -> tuple[Ints, Ints]:
    """Return the time of these sites in each frame, by their spans' ends, and each span's time."""
    positions = [at for at, frame in enumerate(frames) for _ in frame.blocks]
    blocks = [block for frame in frames for block in frame.blocks]
    records = np.frombuffer(b"".join([block.records for block in blocks]), SPAN_RECORD)
    found = np.flatnonzero(np.isin(records["site"], wanted))
    durations_ns = records["end"][found] - records["start"][found]
    stops = np.cumsum([block.span_count for block in blocks], dtype=np.int64)
    in_block = stops.searchsorted(found, "right")
    tracks = np.array([block.track.number for block in blocks], np.int64)[in_block]
    counted_ns = durations_ns.copy()
    for track in set(tracks.tolist()):  # a recursive call is already in its caller's time
        own = np.flatnonzero(tracks == track)
        starts_ns = records["start"][found[own]]
        later_starts_ns = np.minimum.accumulate(starts_ns[::-1])[::-1][1:]
        counted_ns[own[:-1][later_starts_ns <= starts_ns[:-1]]] = 0
    totals_ns = np.zeros(len(frames), np.int64)
    np.add.at(totals_ns, np.array(positions, np.int64)[in_block], counted_ns)
    return totals_ns, durations_ns
