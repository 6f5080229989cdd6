"""One track's self times in one frame, by site, and where in the game's code each was spent."""

from collections import Counter
from collections.abc import Sequence
from statistics import median_low

import numpy as np

from framescope.core.analysis.hitches.cause import Cause
from framescope.core.analysis.nesting import NO_PARENT, Nesting, nestings
from framescope.core.model.frames import Frame
from framescope.core.model.sites import Kind, Site, Sites

MAX_CAUSES = 5
MAJORITY = 0.7  # of the samples, for a function to be named
FIRST_SAMPLE_NS = 6_000_000  # what the first stands for: it waits 5 ms for the GIL

OUTSIDE = Site("game code", Kind.SCOPE)  # the time in no span


class SelfTimes:
    """The self times of one track in one frame."""

    def __init__(self, frame: Frame, track: int, sites: Sites) -> None:
        self.frame, self.track, self.sites = frame, track, sites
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

    def extras(self, typical: Sequence[Frame]) -> list[tuple[Site, int]]:
        """Return the sites that took most beyond their median in `typical`, and by how much."""
        usual = [SelfTimes(frame, self.track, self.sites).by_site for frame in typical]
        extras_ns = {
            site: own_ns - median_low([each[site] for each in usual])
            for site, own_ns in self.by_site.items()
        }
        return Counter(extras_ns).most_common(MAX_CAUSES)

    def cause(self, key: Site, extra_ns: int) -> Cause:
        """Return the cause that blames `key`, placed at the game's line."""
        site, enclosing = self._longest(key)
        sampled = self._sampled(key)
        if sampled and (site.kind == Kind.CALL or key is OUTSIDE):
            is_muted = key is not OUTSIDE and sampled.name != site.name
            function = site.name if is_muted else ""
            return Cause(sampled.name, "call", sampled.file, sampled.line, extra_ns, function)
        if site.kind in (Kind.CALL, Kind.SCOPE, Kind.GPU, Kind.OVERLAY):
            place = sampled or site
            return Cause(site.name, site.kind.label, place.file, place.line, extra_ns)
        # A function that is written in Python has its library's file, and C has the caller's.
        is_placed = site.file and (site.kind != Kind.LIBRARY or site.file == enclosing.file)
        place = site if is_placed and not site.file.startswith("<frozen") else sampled or enclosing
        function = enclosing.name
        if sampled and (sampled.file, sampled.line) == (place.file, place.line):
            function = sampled.name
        place = place if place.file else site
        return Cause(site.name, site.kind.label, place.file, place.line, extra_ns, function)

    def _longest(self, key: Site) -> tuple[Site, Site]:
        """The site of the longest span of `key`, and of the game's function or scope around it."""
        nesting, nowhere = self.nesting, Site("", Kind.SCOPE)
        if not nesting or key not in self.numbers:
            return key, nowhere
        own = np.flatnonzero(np.isin(nesting.site, self.numbers[key]))
        span = int(own[nesting.duration_ns[own].argmax()])
        site = self.sites[int(nesting.site[span])]
        while (span := int(nesting.parent[span])) != NO_PARENT:
            if (above := self.sites[int(nesting.site[span])]).kind in (Kind.CALL, Kind.SCOPE):
                return site, above
        return site, nowhere

    def _samples(self, key: Site) -> list[tuple[list[Site], int]]:
        """The game's frames in each sample that fell in the self time of `key`, and its weight."""
        nesting, found = self.nesting, []
        if nesting and nesting.track.number != self.frame.track:
            return []
        previous_ns = self.frame.stacks[0].time_ns - FIRST_SAMPLE_NS if self.frame.stacks else 0
        for time_ns, numbers in self.frame.stacks:
            span = nesting.innermost_at(time_ns) if nesting else NO_PARENT
            is_own = key is OUTSIDE
            if nesting and span != NO_PARENT:
                is_own = nesting.site[self.owner[span]] in self.numbers.get(key, ())
            if is_own and nesting:  # a sample just after a long child says little
                ended_ns = nesting.end_ns[nesting.end_ns <= time_ns]
                previous_ns = int(ended_ns.max(initial=previous_ns))
            stack = [site for n in numbers if (site := self.sites[n]).kind == Kind.CALL]
            if is_own and stack:
                found.append((stack, time_ns - previous_ns + 1))
            previous_ns = time_ns
        return found

    def _sampled(self, key: Site) -> Site | None:
        """The innermost function that most samples share, at its most common line."""
        samples = self._samples(key) if key.kind != Kind.IMPORT else []
        enough_ns = MAJORITY * sum(weight_ns for _, weight_ns in samples)
        stacks = sorted(samples, key=lambda sample: -sample[1])
        for candidate in (site for stack, _ in stacks[:3] for site in stack):
            lines: Counter[Site] = Counter()
            for stack, weight_ns in samples:
                same = (each for each in stack if each._replace(line=candidate.line) == candidate)
                if site := next(same, None):
                    lines[site] += weight_ns
            if lines.total() >= enough_ns and not candidate.name.endswith(("comp>", "<genexpr>")):
                return lines.most_common(1)[0][0]
        return None
