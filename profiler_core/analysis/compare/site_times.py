"""Each site's time in each frame of a capture, under keys that match between captures."""

import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from framescope.core.analysis.calls import statistics
from framescope.core.analysis.compare.gaps import without_gaps
from framescope.core.analysis.compare.series import STRETCHES, totals, turns_of
from framescope.core.analysis.compare.site_keys import Key, KeyOf
from framescope.core.analysis.frames.frame_table import Floats, Ints
from framescope.core.analysis.pace.verdict import are_on_demand, trusted_gpu_ns
from framescope.core.analysis.spans.nesting import NO_PARENT, nestings
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame
from framescope.core.model.sites import MAX_SITES, Kind, Site

MAX_FRAMES = 1200  # of each capture, evenly spread


def _unspanned(
    capture: Capture,
    frames: list[Frame],
    key: KeyOf,
    estimated: set[Key],
    folded: set[Key],
) -> Iterator[tuple[Site, Site, int]]:
    """Yield a site that has spans, a muted function inside them, and that function's own time."""
    roots = [root for _, found in statistics.tree(capture, frames) for root in found]
    pending: list[tuple[statistics.Node, Site | None, Site | None]]
    pending = [(root, None, None) for root in roots]
    while pending:
        (figures, children), caller, callee = pending.pop()
        site = figures.site
        if site.kind != Kind.LIBRARY and key(site) not in folded:
            is_sampled = key(site) in estimated and not figures.spans
            caller, callee = (caller, site) if is_sampled else (site, None)
        if caller and callee:
            yield caller, callee, figures.self_ns
        pending += [(child, caller, callee) for child in children]


class SiteTimes:
    """Each site's time in each frame: its own, with its library calls and sleeps."""

    def __init__(
        self,
        capture: Capture,
        key: KeyOf,
        muted: set[Key],
        estimated: set[Key],
        by_frame: bool,
    ) -> None:
        """A `muted` site's time is its caller's, unless it is to be `estimated`.

        Without `by_frame`, the whole capture counts as one.
        """
        turns = turns_of(capture) if by_frame else []
        self.is_on_demand = are_on_demand([turn[-1] for turn in turns])
        awake = [without_gaps(capture, turn) for turn in turns]
        self.every_frame_ns = totals(awake, lambda frame: frame.duration_ns)
        stride = max(1, -(-len(turns) // MAX_FRAMES))
        turns, awake = turns[::stride], awake[::stride]
        groups: list[Sequence[Frame]] = turns or [capture.all_frames]
        self.frame_ns = totals(awake, lambda frame: frame.duration_ns)
        self.work_ns = totals(awake, lambda frame: frame.work_ns)
        self.blocked_ns = totals(awake, lambda frame: frame.blocked_ns)
        timed = [turn for turn in turns if all(map(trusted_gpu_ns, turn))]
        self.gpu_ns = totals(timed, lambda frame: frame.gpu_busy_ns)  # of the frames that have it
        self.sites: dict[Key, Site] = {}
        self.series: defaultdict[Key, Floats] = defaultdict(lambda: np.zeros(len(groups)))
        folded = muted - estimated
        keys, is_folded = {}, np.zeros(MAX_SITES, bool)
        for number, site in capture.sites.items():
            keys[number] = key(site)
            is_sleep = site.kind == Kind.WAIT and site.name == "time.sleep"
            is_folded[number] = site.kind == Kind.LIBRARY or is_sleep or keys[number] in folded
        for column, group in enumerate(awake or groups):
            for nesting in nestings(group).values() if group else ():
                owner = nesting.site.copy()
                for level in nesting.levels:
                    parents = nesting.parent[level]
                    moves = is_folded[owner[level]] & (parents != NO_PARENT)
                    # What outlasts a frame is the game's loop, and its sleep the frame limiter.
                    moves &= (nesting.start_ns[parents] >= group[0].start_ns) | (
                        np.frombuffer(capture.sites.kinds, np.uint8)[owner[level]] != Kind.WAIT
                    )
                    owner[level] = np.where(moves, owner[parents], owner[level])
                numbers, inverse = np.unique(owner, return_inverse=True)
                totals_ns = np.bincount(inverse, nesting.self_ns, len(numbers))
                for number, total_ns in zip(numbers.tolist(), totals_ns.tolist(), strict=True):
                    if capture.sites[number].kind != Kind.OVERLAY:
                        self.sites.setdefault(keys[number], capture.sites[number])
                        self.series[keys[number]][column] += total_ns
        for columns in np.array_split(np.arange(len(groups)), STRETCHES) if estimated else ():
            stretch = [frame for column in columns for frame in groups[column]]
            for caller, callee, time_ns in _unspanned(capture, stretch, key, estimated, folded):
                self._move(key(caller), callee, key(callee), columns, time_ns)

    def _move(self, caller: Key, callee: Site, key: Key, columns: Ints, time_ns: int) -> None:
        """Take time from `caller` evenly: one frame has too few samples to tell its own share."""
        own_ns = self.series[caller][columns]
        moved_ns = own_ns * min(1, time_ns / max(1, own_ns.sum()))
        self.series[caller][columns] -= moved_ns
        self.series[key][columns] += moved_ns
        self.sites.setdefault(key, callee)

    @functools.cached_property
    def _all_work_ns(self) -> Floats:
        work = (self.series[key] for key, site in self.sites.items() if site.kind != Kind.WAIT)
        return sum(work, np.zeros(len(self.frame_ns)))

    def fills_the_frame(self, key: Key) -> bool:
        """Return whether the site takes what time is left, as a limiter or a busy thread does."""
        own_ns = self.series[key]
        if np.median(np.abs(own_ns - self.frame_ns)) < 0.002 * np.median(self.frame_ns):
            # Unless another thread has the frame's time too, this site is the frame.
            return bool(np.median(sum(self.series.values()) - own_ns) > 0.01 * np.median(own_ns))
        rest_ns = self._all_work_ns - own_ns
        return bool(own_ns.std() and rest_ns.std() and np.corrcoef(own_ns, rest_ns)[0, 1] < -0.7)

    def is_limiter(self, key: Key) -> bool:
        """Return whether the site spins away what time is left, on the thread that ends frames."""
        own_ns = self.series[key]
        if (
            self.sites[key].kind not in (Kind.CALL, Kind.SCOPE)
            or (own_ns > self.work_ns).mean() > 0.1
        ):
            return False
        rest_ns = self.work_ns - own_ns
        return bool(rest_ns.std() > 2 * self.work_ns.std() and self.fills_the_frame(key))
