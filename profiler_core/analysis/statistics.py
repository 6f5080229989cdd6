"""Counts and times by site over some frames, flat and as a call tree, from spans and samples."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from framescope.core.analysis.breakdown import Breakdown
from framescope.core.analysis.call_counts import CallCounts
from framescope.core.analysis.estimates import Estimate, SpanPaths, estimates
from framescope.core.analysis.frame_table import Ints
from framescope.core.analysis.nesting import NO_PARENT, nestings
from framescope.core.analysis.unspanned import Unspanned
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame, Track, TrackKind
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


@dataclass
class _Tally:
    """One row as it is added up: first from spans, then from samples."""

    site: Site
    calls: int = 0
    total_ns: int = 0
    self_ns: int = 0
    calls_ns: int = 0  # the lengths of all its spans, recursive or not
    p95_ns: int = 0
    max_ns: int = 0
    sampled_ns: int = 0  # in calls that had no span
    waited_ns: int = 0
    children: dict[Site, "_Tally"] = field(default_factory=dict, init=False)

    def add_sampled(self, time_ns: int, is_recursive: bool = False) -> None:
        self.sampled_ns += time_ns
        self.total_ns += 0 if is_recursive else time_ns

    def figures(self, unspanned_calls: int | None, is_muted: bool) -> Figures:
        """Return the row, given how many calls had no span, if that is known."""
        is_counted = unspanned_calls is not None or not self.sampled_ns
        calls = max(1, self.calls + (unspanned_calls or 0))
        mean_ns = (self.calls_ns + self.sampled_ns) / calls
        # A call that a frame's edge cuts in two counts once, and one without a span has no length.
        max_ns = max(self.max_ns, math.ceil(mean_ns))
        is_estimated = is_muted or bool(self.sampled_ns)
        p95_ns = max(self.p95_ns, math.ceil(mean_ns)) if is_estimated else self.p95_ns
        times_ns = self.total_ns, self.self_ns, mean_ns, p95_ns, max_ns
        marks = is_estimated, is_muted, is_counted, self.calls
        waited_ns = self.self_ns if self.site.waits_for_threads else self.waited_ns
        return Figures(self.site, calls, *times_ns, *marks, min(waited_ns, self.self_ns))


class _Joined(NamedTuple):
    """What spans and samples say of one track, which may be a GPU's."""

    track: Track
    paths: SpanPaths | None
    estimates: list[Estimate]


def percentile(ordered: Ints, percent: int) -> int:
    """Return the percentile by nearest rank, so that it is a time that really happened."""
    return int(ordered[-(-len(ordered) * percent // 100) - 1])


def _tracks(
    capture: Capture, frames: Sequence[Frame], counts: CallCounts, every_function: bool
) -> Iterator[_Joined]:
    breakdown, spans = Breakdown(capture, frames), nestings(frames)
    unspanned = Unspanned(breakdown, counts, every_function)
    for number in sorted({*spans, *np.unique(breakdown.samples.track).tolist()}):
        paths = SpanPaths(spans[number], capture.sites) if number in spans else None
        track = paths.nesting.track if paths else Track(number, breakdown.thread_name(number))
        found = (
            [] if track.kind != TrackKind.THREAD else estimates(breakdown, number, paths, unspanned)
        )
        yield _Joined(track, paths, list(found))


def _by_key(
    keys: Ints, duration_ns: Ints, self_ns: Ints, has_ended: NDArray[np.bool_]
) -> Iterator[tuple[int, ...]]:
    """Yield each key in order, and after it the fields of a _Tally of its spans."""
    if not len(keys):
        return iter(())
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
    columns = (keys[firsts], calls, totals_ns, selves_ns, totals_ns, p95_ns, maxima_ns)
    return zip(*(column.tolist() for column in columns), strict=True)


def _span_columns(paths: SpanPaths, capture: Capture) -> list[Ints | NDArray[np.bool_]]:
    """Return what _by_key needs, but for the overlay's GPU spans, which share its CPU site."""
    spans, kinds = paths.nesting, np.frombuffer(capture.sites.kinds, np.uint8)
    kept = kinds[spans.site] != Kind.OVERLAY if spans.track.is_gpu else slice(None)
    return [each[kept] for each in (spans.site, spans.duration_ns, spans.self_ns, spans.has_ended)]


def flat(capture: Capture, frames: Sequence[Frame]) -> list[Figures]:
    """Return each site's figures over all tracks, the largest total first."""
    if not frames:
        return []
    counts, sites = CallCounts(capture, frames), capture.sites
    tracks = list(_tracks(capture, frames, counts, every_function=False))
    rows: dict[Site, _Tally] = {}
    if columns := [_span_columns(each.paths, capture) for each in tracks if each.paths]:
        for number, *fields in _by_key(*map(np.concatenate, zip(*columns, strict=True))):
            rows[sites[number]] = _Tally(sites[number], *fields)
    for _, paths, found in tracks:
        if paths and len(again := paths.recursive_spans()):
            twice_ns = np.bincount(paths.nesting.site[again], paths.nesting.duration_ns[again])
            for number in np.flatnonzero(twice_ns).tolist():
                if sites[number] in rows:
                    rows[sites[number]].total_ns -= int(twice_ns[number])
        for estimate in found:
            spans = paths.sites_of(estimate.path) if paths else ()
            for site in estimate.calls:
                rows.setdefault(site, _Tally(site)).add_sampled(estimate.time_ns, site in spans)
            _move_self_time(estimate, [rows[site] for site in (*spans[-1:], *estimate.calls)])
    figures = [
        row.figures(_unspanned_calls(row, counts), site in counts.muted)
        for site, row in rows.items()
    ]
    return sorted(figures, key=lambda each: (-each.total_ns, each.site))


def _move_self_time(estimate: Estimate, rows: list[_Tally]) -> None:
    """`rows` are the innermost span's, if there is one, and then those of the estimate's calls."""
    if rows:
        if estimate.path != NO_PARENT:
            rows[0].self_ns -= estimate.time_ns
        rows[-1].self_ns += estimate.time_ns
        rows[-1].waited_ns += estimate.waited_ns


def _unspanned_calls(row: _Tally, counts: CallCounts) -> int | None:
    span_mean_ns = row.calls_ns / row.calls if row.calls else 0
    return counts.without_spans(row.site, row.sampled_ns, span_mean_ns)


def tree(
    capture: Capture, frames: Sequence[Frame], every_function: bool = False
) -> list[tuple[Track, list[Node]]]:
    """Return each track's calls, merged by the path that leads to them.

    With `every_function`, samples also add the functions that were never traced, and libraries'.
    """
    if not frames:
        return []
    counts = CallCounts(capture, frames)
    tops = [
        (each.track, _top(each, capture))
        for each in _tracks(capture, frames, counts, every_function)
    ]
    rows = [row for _, top in tops for row in _descendants(top)]
    # A site's calls are counted as a whole, and go to its paths as its sampled time does.
    whole = {row.site: _Tally(row.site) for row in rows}
    for row in rows:
        whole[row.site].calls += row.calls
        whole[row.site].calls_ns += row.calls_ns
        whole[row.site].sampled_ns += row.sampled_ns
    calls_of = {site: _unspanned_calls(row, counts) for site, row in whole.items()}
    nodes: dict[int, Node] = {}
    for row in reversed(rows):
        calls = calls_of[row.site] if row.sampled_ns else 0
        calls = calls and max(1, round(calls * row.sampled_ns / whole[row.site].sampled_ns))
        children = [nodes[id(child)] for child in row.children.values()]
        nodes[id(row)] = Node(row.figures(calls, row.site in counts.muted), children)
    return [
        (track, [nodes[id(root)] for root in top.children.values()])
        for track, top in tops
        if top.children
    ]


def _top(joined: _Joined, capture: Capture) -> _Tally:
    """Return a row that stands for the whole track, with the roots as its children."""
    top = _Tally(Site(joined.track.name, Kind.SCOPE))
    rows = {NO_PARENT: top}
    if paths := joined.paths:
        spans = paths.nesting
        for path, *fields in _by_key(
            paths.of_span, spans.duration_ns, spans.self_ns, spans.has_ended
        ):
            site = capture.sites[int(paths.site[path])]
            rows[path] = rows[int(paths.parent[path])].children[site] = _Tally(site, *fields)
    for estimate in joined.estimates:
        chain = [rows[estimate.path]]
        for site in estimate.calls:
            chain.append(chain[-1].children.setdefault(site, _Tally(site)))
            chain[-1].add_sampled(estimate.time_ns)
        _move_self_time(estimate, chain)
    return top


def _descendants(top: _Tally) -> list[_Tally]:
    """Return the rows below `top`, parents first."""
    rows = list(top.children.values())
    for row in rows:
        rows += row.children.values()
    return rows
