"""Bars for the calls that have no spans, in the room that their caller's other calls leave."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from framescope.core.analysis.calls.unspanned import Path
from framescope.core.analysis.spans.excerpt import Row
from framescope.core.model.frames import Frame
from framescope.core.model.records import NO_SITE
from framescope.core.model.sites import Site
from framescope.layout.muted_shares import MutedShares, Spot


class EstimateBar(NamedTuple):
    """A bar of estimated length. Its calls lie anywhere in the stretch that it begins."""

    site: Site
    depth: int
    start_ns: int
    end_ns: int
    calls: int | None = None


def estimate_bars(
    shares: MutedShares, track: int, rows: Mapping[int, Row], frames: Sequence[Frame], least_ns: int
) -> Iterator[EstimateBar]:
    """Yield the bars of one track in `frames`, but none shorter than `least_ns`."""
    spots: Mapping[Spot, Counter[Path]] = shares.spent_ns.get(track, {})
    callers: defaultdict[int, set[int]] = defaultdict(set)
    for spot, spent_ns in spots.items():
        if any(spent_ns):
            callers[spot.depth].add(spot.caller)
    for frame in frames:
        bars: list[EstimateBar] = []
        for depth, wanted in callers.items():
            for caller, start_ns, end_ns in _callers(rows, depth, frame, least_ns):
                gaps = (
                    _gaps(rows.get(depth), start_ns, end_ns, least_ns) if caller in wanted else []
                )
                for after, from_ns, until_ns in gaps:
                    if pooled_ns := spots.get(Spot(depth, caller, after, frame.is_hitch)):
                        scale = (until_ns - from_ns) / max(1, pooled_ns.total())
                        times_ns = {calls: ns * scale for calls, ns in pooled_ns.items()}
                        bars += _nested(times_ns, depth, from_ns, least_ns)
        yield from _counted(shares, bars)


def _counted(shares: MutedShares, bars: list[EstimateBar]) -> Iterator[EstimateBar]:
    """Yield one frame's bars, with each site's calls shared out among its bars."""
    totals_ns: Counter[Site] = Counter()
    for bar in bars:
        totals_ns[bar.site] += bar.end_ns - bar.start_ns
    for bar in bars:
        calls = shares.calls_in(bar.site, total_ns := totals_ns[bar.site])
        yield bar._replace(
            calls=calls and max(1, round(calls * (bar.end_ns - bar.start_ns) / total_ns))
        )


def _callers(
    rows: Mapping[int, Row], depth: int, frame: Frame, least_ns: int
) -> list[tuple[int, int, int]]:
    """Return the site, start and end of each long span above the row `depth`, cut to `frame`."""
    if not depth:
        return [(NO_SITE, frame.start_ns, frame.end_ns)]
    if not (row := rows.get(depth - 1)):
        return []
    inside = slice(row.end_ns.searchsorted(frame.start_ns), row.start_ns.searchsorted(frame.end_ns))
    start_ns = np.maximum(row.start_ns[inside], frame.start_ns)
    end_ns = np.minimum(row.end_ns[inside], frame.end_ns)
    long = np.flatnonzero(end_ns - start_ns >= least_ns)
    columns = row.site[inside][long], start_ns[long], end_ns[long]
    return list(zip(*(column.tolist() for column in columns), strict=True))


def _gaps(row: Row | None, start_ns: int, end_ns: int, least_ns: int) -> list[tuple[int, int, int]]:
    """Return a row's long gaps between two times, each after the site that it follows."""
    if not row:
        return [(NO_SITE, start_ns, end_ns)]
    inside = slice(row.end_ns.searchsorted(start_ns, "right"), row.start_ns.searchsorted(end_ns))
    from_ns = np.concatenate(([start_ns], row.end_ns[inside]))
    until_ns = np.concatenate((row.start_ns[inside], [end_ns]))
    return [
        (row.site[inside].item(n - 1) if n else NO_SITE, from_ns.item(n), until_ns.item(n))
        for n in np.flatnonzero(until_ns - from_ns >= least_ns).tolist()
    ]


def _nested(
    times_ns: Mapping[Path, float], depth: int, start_ns: int, least_ns: int
) -> Iterator[EstimateBar]:
    inner: defaultdict[Site, dict[Path, float]] = defaultdict(dict)
    for calls, time_ns in times_ns.items():
        if calls:
            inner[calls[0]][calls[1:]] = time_ns
    for site in sorted(inner, key=lambda site: (site.file, site.line)):
        if (length_ns := round(sum(inner[site].values()))) >= least_ns:
            yield EstimateBar(site, depth, start_ns, start_ns + length_ns)
            yield from _nested(inner[site], depth + 1, start_ns, least_ns)
            start_ns += length_ns
