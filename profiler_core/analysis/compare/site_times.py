"""Each site's time in each frame of a capture, under keys that match between captures."""

import functools
import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np

from framescope.core.analysis import statistics
from framescope.core.analysis.frame_table import Floats, Ints
from framescope.core.analysis.nesting import NO_PARENT, nestings
from framescope.core.analysis.steady import steady_frames
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame
from framescope.core.model.sites import MAX_SITES, Kind, Site

MAX_FRAMES = 1200  # of each capture, evenly spread
STRETCHES = 10  # of frames. Those close in time are alike, so each stretch is one piece of evidence

Key: TypeAlias = tuple[str, str, str]


def site_keys(*captures: Capture) -> Callable[[Site], Key]:
    """Return a function that gives a site its key.

    Lines and folders move, so a file's name counts only where two files share a site's name.
    """
    is_shared = set()
    for capture in captures:
        files = defaultdict(set)
        for _, site in capture.sites.items():
            files[site.name, site.kind.label].add(_base_name(site.file))
        is_shared |= {name for name, found in files.items() if len(found) > 1}

    def key(site: Site) -> Key:
        name = site.name, site.kind.label
        return (*name, _base_name(site.file) if name in is_shared and site.kind != Kind.GC else "")

    return key


def _base_name(path: str) -> str:
    return os.path.basename(path.replace("\\", "/"))


def _unspanned(
    capture: Capture,
    frames: list[Frame],
    key: Callable[[Site], Key],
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
        key: Callable[[Site], Key],
        muted: set[Key],
        estimated: set[Key],
        by_frame: bool,
    ) -> None:
        """A `muted` site's time is its caller's, unless it is to be `estimated`.

        Without `by_frame`, the whole capture counts as one.
        """
        frames = steady_frames(capture) if by_frame else ()
        frames = frames[:: -(-len(frames) // MAX_FRAMES)] if frames else ()
        groups = [[frame] for frame in frames] or [list(capture.all_frames)]
        self.frame_ns = np.array([frame.duration_ns for frame in frames], float)
        self.work_ns = np.array([frame.work_ns for frame in frames], float)
        self.blocked_ns = np.array([frame.blocked_ns for frame in frames], float)
        self.sites: dict[Key, Site] = {}
        self.series: defaultdict[Key, Floats] = defaultdict(lambda: np.zeros(len(groups)))
        folded = muted - estimated
        keys, is_folded = {}, np.zeros(MAX_SITES, bool)
        for number, site in capture.sites.items():
            keys[number] = key(site)
            is_sleep = site.kind == Kind.WAIT and site.name == "time.sleep"
            is_folded[number] = site.kind == Kind.LIBRARY or is_sleep or keys[number] in folded
        for column, group in enumerate(groups):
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
            return len(self.sites) > 1
        rest_ns = self._all_work_ns - own_ns
        return bool(own_ns.std() and rest_ns.std() and np.corrcoef(own_ns, rest_ns)[0, 1] < -0.7)
