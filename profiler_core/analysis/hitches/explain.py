"""Why a frame took longer than those before it: its self times against theirs, site by site."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from framescope.core.analysis.hitches.detect import TYPICAL_FRAMES
from framescope.core.analysis.nesting import NO_PARENT, Nesting, nestings
from framescope.core.analysis.verdict import trusted_gpu_ns
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame
from framescope.core.model.sites import Kind, Site, Sites

_Number = TypeVar("_Number", int, float)

MAX_CAUSES = 5
LEAST_SHARE, LEAST_NS = 0.05, 200_000
MAJORITY = 0.7  # of the samples, for a function to be named
FIRST_SAMPLE_NS = 6_000_000  # what the first stands for: it waits 5 ms for the GIL

OUTSIDE = Site("game code", Kind.SCOPE)  # the time in no span


class Cause(NamedTuple):
    name: str
    kind: str
    file: str  # with the line, the place in the game's code to look at
    line: int
    extra_ns: int
    function: str = ""  # the game's function in which it happened, if that is not `name`
    note: str = ""

    @property
    def what(self) -> str:
        place = f"({os.path.basename(self.file)}:{self.line})" if self.file else ""
        words = f"{self.name}, in {self.function}" if self.function else self.name
        return f"{words} {place}".rstrip() + (f", {self.note}" if self.note else "")

    def __str__(self) -> str:
        extra_ms = self.extra_ns / 1e6
        return f"+{extra_ms:.{0 if extra_ms >= 9.95 else 1}f} ms: {self.what}"


def _median(values: Iterable[_Number]) -> _Number:
    ordered = sorted(values)
    return ordered[(len(ordered) - 1) // 2]


def typical_frames(capture: Capture, position: int) -> list[Frame]:
    """Those just before it. Near the start of a capture, those after it help out."""
    reach = 4 * TYPICAL_FRAMES
    before = capture.frames[max(0, position - reach) : position][::-1]
    near = [*before, *capture.frames[position + 1 : position + reach]]
    return [frame for frame in near if frame.number and not frame.is_hitch][:TYPICAL_FRAMES]


class _Times:
    """The self times of one track in one frame."""

    def __init__(self, frame: Frame, track: int, sites: Sites) -> None:
        self.frame, self.sites = frame, sites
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

    def cause(self, key: Site, extra_ns: int) -> Cause:
        site, enclosing = self._longest(key)
        sampled = self._sampled(key)
        if sampled and (site.kind == Kind.CALL or key is OUTSIDE):
            is_hidden = key is not OUTSIDE and sampled.name != site.name  # a muted function
            return Cause(sampled.name, "call", *sampled[2:], extra_ns, site.name * is_hidden)
        if site.kind in (Kind.CALL, Kind.SCOPE, Kind.GPU, Kind.OVERLAY):
            return Cause(site.name, site.kind.label, *(sampled or site)[2:], extra_ns)
        # A function that is written in Python has its library's file, and C has the caller's.
        is_placed = site.file and (site.kind != Kind.LIBRARY or site.file == enclosing.file)
        place = site if is_placed and not site.file.startswith("<frozen") else sampled or enclosing
        function = sampled.name if sampled and sampled[2:] == place[2:] else enclosing.name
        return Cause(
            site.name, site.kind.label, *(place if place.file else site)[2:], extra_ns, function
        )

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
                if site := next((each for each in stack if each[:3] == candidate[:3]), None):
                    lines[site] += weight_ns
            if lines.total() >= enough_ns and not candidate.name.endswith(("comp>", "<genexpr>")):
                return lines.most_common(1)[0][0]
        return None


def _extras(
    frame: Frame, typical: Sequence[Frame], track: int, sites: Sites
) -> tuple[_Times, list[tuple[Site, int]]]:
    times = _Times(frame, track, sites)
    usual = [_Times(each, track, sites).by_site for each in typical]
    extras = Counter(
        {
            site: own_ns - _median([each[site] for each in usual])
            for site, own_ns in times.by_site.items()
        }
    )
    return times, extras.most_common(MAX_CAUSES)


def explain(capture: Capture, position: int) -> list[Cause]:
    """Largest first. Empty for a frame that is like its neighbours."""
    frame, typical = capture.frames[position], typical_frames(capture, position)
    if not typical:
        return []

    def extra(measure: Callable[[Frame], int]) -> int:
        return measure(frame) - _median(map(measure, typical))

    late_ns = extra(lambda each: each.duration_ns)
    least_ns = max(LEAST_NS, LEAST_SHARE * late_ns)
    times, extras = _extras(frame, typical, frame.track, capture.sites)
    causes = [times.cause(site, extra_ns) for site, extra_ns in extras if extra_ns >= least_ns]
    if not causes or late_ns < LEAST_NS:
        return causes

    first = causes[0]
    if first.kind == "wait" and (on_gpu := _gpu_cause(capture, position, typical, first)):
        return [on_gpu, *causes[1:]]
    off_cpu_ns = extra(lambda each: each.duration_ns - each.cpu_ns) if frame.cpu_ns >= 0 else 0
    if off_cpu_ns >= late_ns / 2 and (rival := _rival(frame, typical, capture.sites, off_cpu_ns)):
        return _blaming(rival, causes, least_ns)
    if first.kind != "wait" and extra(lambda each: each.blocked_ns) >= first.extra_ns / 2:
        causes[0] = first._replace(note="blocked: a lock, I/O or the system kept it off the CPU")
    return causes


def _gpu_cause(
    capture: Capture, position: int, typical: Sequence[Frame], wait: Cause
) -> Cause | None:
    """The driver makes the CPU wait a frame or two after the GPU's slow one."""
    usual_ns = _median(trusted_gpu_ns(each) or 0 for each in typical)
    recent = capture.frames[max(0, position - 2) : position + 1]
    slowest = max(recent, key=lambda each: trusted_gpu_ns(each) or 0)
    if (trusted_gpu_ns(slowest) or 0) - usual_ns < wait.extra_ns / 2:
        return None
    found = [
        (extra_ns, site)
        for block in slowest.blocks
        if block.track.is_gpu
        for site, extra_ns in _extras(slowest, typical, block.track.number, capture.sites)[1]
    ]
    extra_ns, site = max(found)
    note = f"on the GPU, for which {wait.name} waited"
    return Cause(site.name, "gpu", site.file, site.line, min(extra_ns, wait.extra_ns), note=note)


def _busy_ns(frame: Frame, track: int, sites: Sites) -> int:
    block = next((each for each in frame.blocks if each.track.number == track), None)
    if not block or block.cpu_ns >= 0:
        return block.cpu_ns if block else 0
    times = _Times(frame, track, sites).by_site  # its clock went with the thread
    return sum(time_ns for site, time_ns in times.items() if site.kind != Kind.WAIT)


def _rival(frame: Frame, typical: Sequence[Frame], sites: Sites, off_cpu_ns: int) -> Cause | None:
    """Another thread that ran much more than it usually does, and what it ran."""
    rivals = []
    for track in (block.track for block in frame.blocks):
        if not track.is_gpu and track.number != frame.track:
            shares = [_busy_ns(f, track.number, sites) / max(1, f.duration_ns) for f in typical]
            usual_ns = _median(shares) * frame.duration_ns
            rivals.append((_busy_ns(frame, track.number, sites) - usual_ns, track))
    if not rivals or max(rivals)[0] < 0.4 * off_cpu_ns:
        return None
    track = max(rivals)[1]
    times, extras = _extras(frame, typical, track.number, sites)
    note = f"on thread {track.name}"
    if extras := [each for each in extras if each[0].kind != Kind.WAIT]:
        return times.cause(extras[0][0], off_cpu_ns)._replace(note=note)
    return Cause(track.name, "thread", "", 0, off_cpu_ns, note="another thread")


def _blaming(rival: Cause, causes: list[Cause], least_ns: float) -> list[Cause]:
    first = causes[0]
    if Site(first.name, Kind.LIBRARY).waits_for_threads:
        return [first._replace(note=f"blocked while {rival.what} ran"), *causes[1:]]
    # The time off the CPU is in our own spans too, wherever the GIL happened to be lost.
    total_ns = sum(cause.extra_ns for cause in causes)
    extra_ns = min(rival.extra_ns, total_ns)
    note = f"{rival.note}, while this one was blocked in {first.what}"
    left = [c._replace(extra_ns=c.extra_ns * (total_ns - extra_ns) // total_ns) for c in causes]
    merged = [rival._replace(extra_ns=extra_ns, note=note), *left]
    return sorted((c for c in merged if c.extra_ns >= least_ns), key=lambda c: -c.extra_ns)
