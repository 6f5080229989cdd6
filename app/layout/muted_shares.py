"""How the time between spans divides among the calls that have no spans, as samples show it.

One stretch has too few samples to go by, so those of like stretches in nearby frames are pooled.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from framescope.core.analysis.calls.unspanned import Path, Unspanned
from framescope.core.analysis.frames.frame_table import FrameTable, Ints
from framescope.core.analysis.pace.breakdown import Breakdown
from framescope.core.analysis.samples.sample_table import SampleTable
from framescope.core.analysis.spans.call_counts import CallCounts
from framescope.core.analysis.spans.excerpt import Excerpt, TrackSpans
from framescope.core.model.frames import Frame
from framescope.core.model.records import MAX_DEPTH, NO_SITE
from framescope.core.model.sites import Site
from framescope.core.stepwise import Steps

BATCH_FRAMES = 8
LEAST_SHARE = 0.01  # of the frames' time, for a call to get a row
USUAL = 3  # within this factor of its usual time, a frame is taken to have had the usual calls


class Spot(NamedTuple):
    """Like stretches: those of one row, inside one site's spans, that follow the same sibling."""

    depth: int
    caller: int  # this and the next are numbers of sites, or NO_SITE
    after: int
    in_hitch: bool


class MutedShares:
    def __init__(self) -> None:
        # By track and spot, the time of each path of calls. The empty path is the caller's own.
        self.spent_ns: defaultdict[int, defaultdict[Spot, Counter[Path]]] = defaultdict(
            lambda: defaultdict(Counter)
        )
        self.depths: dict[int, set[int]] = {}  # by track, the rows that estimates need
        self._usual: dict[Site, tuple[float, float]] = {}  # a frame's time and calls

    def gather(
        self, breakdown: Breakdown, table: FrameTable, frames: Sequence[Frame]
    ) -> Steps[None]:
        """Pool the samples of `frames`, which are neighbours in the breakdown's capture."""
        capture = breakdown.capture
        counts = CallCounts(capture, frames)
        if not len(breakdown.samples.time_ns) or not (counts.muted or breakdown.loops):
            return
        unspanned = Unspanned(breakdown, counts, every_function=False)
        for first in range(0, len(frames), BATCH_FRAMES):
            yield
            batch = frames[first : first + BATCH_FRAMES]
            excerpt = Excerpt(capture, table, batch[0].start_ns + 1, batch[-1].end_ns - 1)
            self._add(excerpt, batch, unspanned)
        yield
        self._conclude(frames, counts)

    def _add(self, excerpt: Excerpt, frames: Sequence[Frame], unspanned: Unspanned) -> None:
        samples, sites = SampleTable.of(frames), excerpt.capture.sites
        starts_ns = np.array([frame.start_ns for frame in frames])[samples.position]
        in_hitch = np.array([frame.is_hitch for frame in frames])[samples.position]
        for track in set(samples.track.tolist()):
            own = samples.track == track
            paths, after = _surroundings(
                excerpt.tracks.get(track), samples.time_ns[own], starts_ns[own]
            )
            weights_ns: Counter[tuple[tuple[int, ...], int, bool, int]] = Counter()
            keys = zip(
                paths, after, in_hitch[own].tolist(), samples.stack[own].tolist(), strict=True
            )
            for key, weight_ns in zip(keys, samples.weight_ns[own].tolist(), strict=True):
                weights_ns[key] += weight_ns
            for (path, sibling, is_hitch, stack), weight_ns in weights_ns.items():
                spot = Spot(len(path), path[-1] if path else NO_SITE, sibling, is_hitch)
                for calls, share in unspanned.paths(tuple([sites[n] for n in path]), stack):
                    self.spent_ns[track][spot][calls] += int(weight_ns * share)

    def _conclude(self, frames: Sequence[Frame], counts: CallCounts) -> None:
        least_ns = LEAST_SHARE * sum(frame.duration_ns for frame in frames)
        totals_ns: Counter[Site] = Counter()
        for track, spots in self.spent_ns.items():
            rows_ns: Counter[int] = Counter()
            for spot, spent_ns in spots.items():
                for calls, time_ns in spent_ns.items():
                    for depth, site in enumerate(calls, spot.depth):
                        totals_ns[site] += time_ns
                        rows_ns[depth] += time_ns
            self.depths[track] = {depth for depth in rows_ns if rows_ns[depth] >= least_ns}
        for site, total_ns in totals_ns.items():
            if total_ns and (count := counts.without_spans(site, total_ns, had_spans=False)):
                self._usual[site] = total_ns / len(frames), count / len(frames)

    def calls_in(self, site: Site, time_ns: float) -> int | None:
        """Return the calls of a frame in which `site` took `time_ns`. None if never counted."""
        if site not in self._usual:
            return None
        usual_ns, calls = self._usual[site]
        if 1 / USUAL < time_ns / usual_ns < USUAL:
            return max(1, round(calls))
        return max(1, round(float(f"{calls * time_ns / usual_ns:.2g}")))

    def under(self, track: int, depth: int, in_hitch: bool) -> dict[int, list[tuple[Site, float]]]:
        """Return, by caller, the calls in the row `depth` with their shares of its self time."""
        by_caller: defaultdict[int, Counter[Path]] = defaultdict(Counter)
        for spot, spent_ns in self.spent_ns.get(track, {}).items():
            if (spot.depth, spot.in_hitch) == (depth, in_hitch):
                for calls, time_ns in spent_ns.items():
                    by_caller[spot.caller][calls[:1]] += time_ns
        return {
            caller: [
                (calls[0], ns / max(1, each.total())) for calls, ns in each.most_common() if calls
            ]
            for caller, each in by_caller.items()
        }


def _surroundings(
    spans: TrackSpans | None, times_ns: Ints, since_ns: Ints
) -> tuple[list[tuple[int, ...]], list[int]]:
    """Return the sites of the spans around each time, and of the sibling that it follows."""
    after, columns = np.full(len(times_ns), NO_SITE), []
    is_inside = np.ones(len(times_ns), bool)
    for depth in range(MAX_DEPTH):
        if not spans or depth not in spans.rows or not is_inside.any():
            break
        row = spans.rows[depth]
        index = row.start_ns.searchsorted(times_ns, "right") - 1
        site, has_begun = row.site[index].astype(np.int64), is_inside & (index >= 0)
        is_inside = has_begun & (times_ns < row.end_ns[index])
        after = np.where(has_begun & ~is_inside & (row.end_ns[index] > since_ns), site, after)
        since_ns = np.maximum(since_ns, row.start_ns[index])
        columns.append(np.where(is_inside, site, NO_SITE))
    rows = np.array(columns).T.tolist() if columns else [[]] * len(times_ns)
    return [tuple([site for site in row if site != NO_SITE]) for row in rows], after.tolist()
