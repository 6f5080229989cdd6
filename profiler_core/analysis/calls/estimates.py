"""Divides each span's self time among what its samples show: this is where the two are joined."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from framescope.core.analysis.calls.unspanned import Path, Unspanned
from framescope.core.analysis.frames.frame_table import Floats, Ints
from framescope.core.analysis.pace.breakdown import Breakdown
from framescope.core.analysis.pace.parts import Part
from framescope.core.analysis.spans.nesting import NO_PARENT, Nesting
from framescope.core.model.samples import UNKNOWN_ROW
from framescope.core.model.sites import MAX_SITES, Site, Sites


class Estimate(NamedTuple):
    """A share of one path's self time."""

    path: int  # its number in SpanPaths, or NO_PARENT for the time outside all spans
    calls: Path  # those without spans that it was spent in. Empty if it is the path's own
    time_ns: int
    waited_ns: int  # of that, how long the thread was blocked or waited for the GIL


class SpanPaths:
    """One track's spans, merged by the sites that lead to them. Parents are numbered first."""

    def __init__(self, nesting: Nesting, sites: Sites) -> None:
        self.nesting, self._sites = nesting, sites
        of_span = np.full(len(nesting.site) + 1, NO_PARENT)  # the last is what NO_PARENT indexes
        numbers: dict[int, int] = {}
        for level in nesting.levels:
            keys = of_span[nesting.parent[level]] * MAX_SITES + nesting.site[level]
            distinct, inverse = np.unique(keys, return_inverse=True)
            known = [numbers.setdefault(key, len(numbers)) for key in distinct.tolist()]
            of_span[level] = np.array(known)[inverse]
        self._of_span = of_span
        self.of_span: Ints = of_span[:-1]
        self.parent, self.site = np.divmod(np.fromiter(numbers, np.int64), MAX_SITES)

    def site_of(self, path: int) -> Site:
        return self._sites[int(self.site[path])]

    def sites_of(self, path: int) -> Path:
        found = []
        while path != NO_PARENT:
            found.append(self.site_of(path))
            path = int(self.parent[path])
        return tuple(reversed(found))

    def at(self, times_ns: Ints) -> Ints:
        """Return the path of the innermost span at each time, or NO_PARENT."""
        paths: Ints = self._of_span[self.nesting.innermost_at(times_ns)]
        return paths


def estimates(
    breakdown: Breakdown, track: int, paths: SpanPaths | None, unspanned: Unspanned
) -> Iterator[Estimate]:
    """Yield the shares of each path's self time. Those of a path that has samples add up to it."""
    times_ns, weights_ns, stacks, has_waited = _samples(breakdown, track)
    if not len(times_ns):
        return
    at = paths.at(times_ns) if paths else np.full(len(times_ns), NO_PARENT)
    stack_count = int(stacks.max()) + 1
    keys, inverse = np.unique(at * stack_count + stacks, return_inverse=True)
    waits_ns = np.bincount(inverse, np.where(has_waited, weights_ns, 0))
    sums_ns = np.bincount(inverse, weights_ns)

    by_path: defaultdict[int, list[tuple[int, float, float]]] = defaultdict(list)
    for key, weight_ns, waited_ns in zip(keys.tolist(), sums_ns, waits_ns, strict=True):
        path, stack = divmod(key, stack_count)
        by_path[path].append((stack, weight_ns, waited_ns))

    exact_ns = _self_times_ns(breakdown, track, paths)
    for path, seen in by_path.items():
        sampled_ns = sum(weight_ns for _, weight_ns, _ in seen)
        scale = exact_ns.get(path, sampled_ns) / sampled_ns
        spans = paths.sites_of(path) if paths else ()
        spent: defaultdict[Path, float] = defaultdict(float)
        waited: defaultdict[Path, float] = defaultdict(float)
        for stack, weight_ns, waited_ns in seen:
            for calls, share in unspanned.paths(spans, stack):
                spent[calls] += weight_ns * share * scale
                waited[calls] += waited_ns * share * scale
        for calls, time_ns in spent.items():
            yield Estimate(path, calls, int(time_ns), int(waited[calls]))


def _samples(breakdown: Breakdown, track: int) -> tuple[Ints, Floats, Ints, NDArray[np.bool_]]:
    """Return the times, weights and stacks of a thread's samples, and whether each was a wait.

    A thread that waits through a whole frame is not sampled in it, so it gets a sample for that.
    """
    samples = breakdown.samples
    own = samples.track == track
    is_missed = np.zeros(len(breakdown.frames), bool)
    if track != breakdown.track:
        is_missed[samples.position] = True
        is_missed[samples.position[own]] = False
    missed = np.flatnonzero(is_missed)
    starts_ns = np.array([breakdown.frames[at].start_ns for at in missed.tolist()], np.int64)
    lengths_ns = breakdown.duration_ns[missed].clip(1)
    has_waited = np.isin(breakdown.sample_part[own], (Part.GIL, Part.BLOCKED))
    return (
        np.append(samples.time_ns[own], starts_ns + lengths_ns // 2),
        np.append(samples.weight_ns[own], lengths_ns),
        np.append(samples.stack[own], np.full(len(missed), UNKNOWN_ROW)),
        np.append(has_waited, np.ones(len(missed), bool)),
    )


def _self_times_ns(breakdown: Breakdown, track: int, paths: SpanPaths | None) -> dict[int, float]:
    """Return each path's self time. Outside all spans, only the frames' thread has a known one."""
    found = dict(enumerate(np.bincount(paths.of_span, paths.nesting.self_ns))) if paths else {}
    if track == breakdown.track:
        found[NO_PARENT] = paths.nesting.outside_ns if paths else breakdown.duration_ns.sum()
    return found
