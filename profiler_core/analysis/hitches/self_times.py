"""One track's self times in one frame, by site, and where in the game's code each was spent."""

import functools
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import median_low

import numpy as np

from framescope.core.analysis.hitches.cause import Cause
from framescope.core.analysis.hitches.sampled_lines import (
    GamePath,
    GameSample,
    game_samples,
    shared_path,
)
from framescope.core.analysis.samples.stacks import GameLine
from framescope.core.analysis.spans.nesting import NO_PARENT, Nesting, nestings
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame
from framescope.core.model.records import NO_SITE, SPAN
from framescope.core.model.sites import Kind, Site

MAX_CAUSES = 5

OUTSIDE = Site("game code", Kind.SCOPE)  # the time in no span


class SelfTimes:
    """The self times of one track in one frame."""

    def __init__(self, capture: Capture, frame: Frame, track: int) -> None:
        self.capture, self.frame, self.track, self.sites = capture, frame, track, capture.sites
        self.nesting: Nesting | None = nestings([frame], track).get(track)
        self.by_site: Counter[Site] = Counter()
        self.numbers: dict[Site, list[int]] = {}
        if track == frame.track:
            self.by_site[OUTSIDE] = self.nesting.outside_ns if self.nesting else frame.duration_ns
        if self.nesting:
            self._add_up(self.nesting)

    def _add_up(self, nesting: Nesting) -> None:
        # All that a module does as it loads is its import's.
        self.owner = np.arange(len(nesting.site))
        is_import = np.frombuffer(self.sites.kinds, np.uint8)[nesting.site] == Kind.IMPORT
        is_import &= nesting.start_ns >= self.frame.start_ns
        for level in nesting.levels if is_import.any() else ():
            parents = nesting.parent[level]
            inside = (parents != NO_PARENT) & is_import[self.owner[parents]]
            self.owner[level] = np.where(inside, self.owner[parents], self.owner[level])
        stacked = slice(nesting.stacked_count)
        totals_ns = np.bincount(nesting.site[self.owner[stacked]], nesting.self_ns[stacked])
        for number in np.flatnonzero(totals_ns).tolist():
            site = self.sites[number]
            # A collection costs the same wherever it strikes.
            key = Site(site.name, site.kind) if site.kind == Kind.GC else site
            self.by_site[key] += int(totals_ns[number])
            self.numbers.setdefault(key, []).append(number)

    def extras(self, usual: Sequence["SelfTimes"]) -> list[tuple[Site, int]]:
        """Return the sites that took most beyond their median in `usual`, and by how much."""
        extras_ns = {
            site: own_ns - median_low([each.by_site[site] for each in usual])
            for site, own_ns in self.by_site.items()
        }
        return Counter(extras_ns).most_common(MAX_CAUSES)

    def cause(self, key: Site, extra_ns: int, usual: Sequence["SelfTimes"] = ()) -> Cause:
        """Return the cause that blames `key`, at the line that ran longer than in `usual`."""
        site, around = self._longest(key)
        enclosing = around[-1] if around else Site("", Kind.SCOPE)
        weights_ns = defaultdict(float, self._stacks(key))
        for each in usual:
            for stack, weight_ns in each._stacks(key).items():
                weights_ns[stack] -= weight_ns / len(usual)
        sampled = shared_path(weights_ns, site if site.kind == Kind.CALL else None)
        own = [site] if site.kind == Kind.CALL else []
        path = sampled or tuple(GameLine(s.file, s.line, s.name) for s in (*around, *own))
        last = sampled[-1] if sampled else None
        cause = Cause(site.name, site.kind.label, site.file, site.line, extra_ns)
        cause = cause._replace(path=path, size_bytes=self._size_bytes(key))
        if last and (site.kind == Kind.CALL or key is OUTSIDE):
            is_muted = key is not OUTSIDE and last.function != site.name
            function = site.name if is_muted else ""
            return Cause(last.function, "call", last.file, last.line, extra_ns, function, path=path)
        if site.kind in (Kind.CALL, Kind.SCOPE, Kind.GPU, Kind.OVERLAY):
            return cause._replace(file=last.file, line=last.line) if last else cause
        # A function that is written in Python has its library's file, and C has the caller's.
        games_file = last.file if last else enclosing.file
        is_placed = site.file and (site.kind != Kind.LIBRARY or site.file == games_file)
        if not is_placed or site.file.startswith("<frozen"):
            place = last or (enclosing if enclosing.file else site)
            cause = cause._replace(file=place.file, line=place.line)
        if last and (last.file, last.line) == (cause.file, cause.line):
            return cause._replace(function=last.function)
        return cause._replace(function=enclosing.name)

    def _size_bytes(self, key: Site) -> int:
        """Return the sum of the "bytes" tags on the spans of a library call."""
        size_bytes = 0
        for block in self.frame.blocks if key.kind == Kind.LIBRARY else ():
            for index, tags in (
                (block.tags or {}).items() if block.track.number == self.track else ()
            ):
                _, _, site, _ = SPAN.unpack_from(block.records, index * SPAN.size)
                if site in self.numbers[key] and isinstance(size := tags.get("bytes"), int):
                    size_bytes += size
        return size_bytes

    def _longest(self, key: Site) -> tuple[Site, list[Site]]:
        """Return the site of the longest span of `key`, and the game's spans around it."""
        nesting = self.nesting
        if not nesting or key not in self.numbers:
            return key, []
        own = np.flatnonzero(np.isin(nesting.site, self.numbers[key]))
        span = int(own[nesting.duration_ns[own].argmax()])
        site, around = self.sites[int(nesting.site[span])], []
        while (span := int(nesting.parent[span])) != NO_PARENT:
            if (above := self.sites[int(nesting.site[span])]).kind in (Kind.CALL, Kind.SCOPE):
                around.append(above)
        return site, around[::-1]

    @functools.cached_property
    def _samples(self) -> list[tuple[int, GameSample]]:
        """Each sample, with the site whose self time it fell in."""
        samples = game_samples(self.capture, self.frame, self.track)
        if not self.nesting:
            return [(NO_SITE, sample) for sample in samples]
        spans = self.nesting.innermost_at(np.array([each.time_ns for each in samples], np.int64))
        sites = np.append(self.nesting.site[self.owner], NO_SITE)[spans]
        return list(zip(sites.tolist(), samples, strict=True))

    def _stacks(self, key: Site) -> dict[GamePath, float]:
        """Return the weight of each of the game's stacks in the self time of `key`."""
        wanted = [NO_SITE] if key is OUTSIDE else self.numbers.get(key, [])
        weights_ns: defaultdict[GamePath, float] = defaultdict(float)
        for site, sample in self._samples if key.kind != Kind.IMPORT else ():
            if site in wanted and sample.path:
                weights_ns[sample.path] += sample.weight_ns
        return weights_ns
