"""Each track's calls in some frames, added up by the path that leads to them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from framescope.core.analysis.calls.estimates import Estimate, SpanPaths, estimates
from framescope.core.analysis.calls.unspanned import Unspanned
from framescope.core.analysis.frames.frame_table import Ints
from framescope.core.analysis.pace.breakdown import Breakdown
from framescope.core.analysis.spans.call_counts import CallCounts
from framescope.core.analysis.spans.nesting import NO_PARENT, Nesting, nestings, runs_of
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame, Track, TrackKind
from framescope.core.model.sites import Kind, Site


@dataclass
class Tally:
    """The calls of one site by one path. A track's own tally has only children."""

    site: Site
    ended: int = 0  # spans
    still_open: int = 0
    spans_ns: int = 0
    sampled_ns: int = 0  # in calls that had no span
    self_ns: int = 0
    waited_ns: int = 0
    lengths_ns: list[NDArray[np.signedinteger]] = field(default_factory=list)  # of each span
    children: dict[Site, "Tally"] = field(default_factory=dict)

    @property
    def spans(self) -> int:
        """The spans that ended, or else those still open: one in each frame is one a frame."""
        return self.ended or self.still_open

    def child(self, site: Site) -> "Tally":
        if site not in self.children:
            self.children[site] = Tally(site)
        return self.children[site]

    def add(self, other: "Tally") -> None:
        """Add the calls of `other`, without its children."""
        self.ended += other.ended
        self.still_open += other.still_open
        self.spans_ns += other.spans_ns
        self.sampled_ns += other.sampled_ns
        self.self_ns += other.self_ns
        self.waited_ns += other.waited_ns
        self.lengths_ns += other.lengths_ns


class Tallier:
    """Tallies some frames. See Unspanned for `every_function`."""

    def __init__(self, capture: Capture, counts: CallCounts, every_function: bool) -> None:
        self._capture, self._counts, self._every_function = capture, counts, every_function
        self._found: dict[int, _TrackTally] = {}

    @property
    def tops(self) -> list[tuple[Track, Tally]]:
        """Each track's tally."""
        return [(each.track, each.top) for _, each in sorted(self._found.items())]

    def add(self, frames: Sequence[Frame], run_spans: int | None = None) -> Iterator[None]:
        """Do the work, and yield wherever it may rest."""
        capture = self._capture
        for run in runs_of(frames, run_spans):
            breakdown = yield from Breakdown.in_steps(capture, run)
            yield
            spans = nestings(run)
            yield
            unspanned = Unspanned(breakdown, self._counts, self._every_function)
            for number in {*spans, *breakdown.samples.track.tolist()}:
                yield
                paths = SpanPaths(spans[number], capture.sites) if number in spans else None
                track = (
                    paths.nesting.track if paths else Track(number, breakdown.thread_name(number))
                )
                own = self._found.setdefault(number, _TrackTally(track))
                own.track = track
                yield
                by_path = own.add_spans(paths, run, run[-1] is frames[-1]) if paths else []
                if track.kind == TrackKind.THREAD:
                    yield
                    for estimate in estimates(breakdown, number, paths, unspanned):
                        own.add_estimate(estimate, by_path)


def tallies(
    capture: Capture, frames: Sequence[Frame], counts: CallCounts, every_function: bool
) -> list[tuple[Track, Tally]]:
    """Return each track's tally, all at once."""
    tallier = Tallier(capture, counts, every_function)
    for _ in tallier.add(frames):
        pass
    return tallier.tops


def _compact(lengths_ns: Ints) -> NDArray[np.signedinteger]:
    """Return a copy, in half the room if they allow: a long capture has millions."""
    fits = np.abs(lengths_ns).max(initial=0) < 1 << 31
    return lengths_ns.astype(np.int32 if fits else np.int64)


class _TrackTally:
    """Takes one run of frames after another, so that a long capture needs little memory."""

    def __init__(self, track: Track) -> None:
        self.track, self.top = track, Tally(Site(track.name, Kind.SCOPE))
        self._so_far_ns: dict[tuple[int, int], int] = {}  # of open spans, by start and site

    def add_spans(self, paths: SpanPaths, run: Sequence[Frame], is_last: bool) -> list[Tally]:
        """Return the tally of each of the run's paths."""
        spans, count = paths.nesting, len(paths.site)
        if not count:
            return []
        # numpy radix-sorts 16-bit keys.
        keys = paths.of_span.astype(np.uint16) if count < 1 << 16 else paths.of_span
        order = np.argsort(keys, kind="stable")
        firsts = keys[order].searchsorted(np.arange(count, dtype=keys.dtype))
        sums = (spans.has_ended, ~spans.has_ended, spans.duration_ns, spans.self_ns)
        rows = np.array([np.add.reduceat(each[order], firsts, dtype=np.int64) for each in sums]).T
        lengths_ns = np.split(self._lengths_ns(spans, run[0].start_ns)[order], firsts[1:])
        found: list[Tally] = []
        for path, (ended, still_open, spans_ns, self_ns) in enumerate(rows.tolist()):
            parent = int(paths.parent[path])
            tally = (self.top if parent == NO_PARENT else found[parent]).child(paths.site_of(path))
            own_ns = lengths_ns[path]
            if still_open and not is_last:  # a later run has them whole
                own_ns = own_ns[spans.has_ended[order[firsts[path] :][: len(own_ns)]]]
                still_open = 0
            tally.add(
                Tally(tally.site, ended, still_open, spans_ns, 0, self_ns, 0, [_compact(own_ns)])
            )
            found.append(tally)
        return found

    def _lengths_ns(self, spans: Nesting, began_ns: int) -> Ints:
        """Return the spans' lengths, with what earlier runs saw of those that began in them."""
        lengths_ns, before_ns, self._so_far_ns = spans.duration_ns.copy(), self._so_far_ns, {}
        for span in np.flatnonzero(~spans.has_ended | (spans.start_ns < began_ns)).tolist():
            key = int(spans.start_ns[span]), int(spans.site[span])
            lengths_ns[span] += before_ns.get(key, 0)
            if not spans.has_ended[span]:
                self._so_far_ns[key] = int(lengths_ns[span])
        return lengths_ns

    def add_estimate(self, estimate: Estimate, by_path: list[Tally]) -> None:
        """Move the estimate's time from its span to the calls that it was spent in."""
        tally = self.top if estimate.path == NO_PARENT else by_path[estimate.path]
        tally.self_ns -= estimate.time_ns
        for site in estimate.calls:
            tally = tally.child(site)
            tally.sampled_ns += estimate.time_ns
        tally.self_ns += estimate.time_ns
        tally.waited_ns += estimate.waited_ns
