"""How often muted sites were called, from the frames in which the tracer counted."""

import bisect
import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from framescope.core.analysis.frames.frame_table import Ints
from framescope.core.model import muted_calls
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame
from framescope.core.model.sites import Kind, Site, Sites

MAX_SEARCHED = 120  # frames on either side, for the count nearest to some that have none
_RECORD = np.dtype([("site", "=i4"), ("calls", "=i4"), ("mean_ns", "=i8")])  # MUTED_CALL
_MIN_SAMPLED_NS = 20_000_000  # for samples to say how many calls there were,
_MIN_TIMED_NS = 500  # and for a call's length to be more than that of timing it


class _Counts(NamedTuple):
    """One site's counts."""

    positions: Ints  # of their frames, in order
    calls: Ints
    mean_ns: int


class CallCounts:
    """The muted sites of some frames, and what is known of their calls."""

    def __init__(self, capture: Capture, frames: Sequence[Frame]) -> None:
        self._capture, self._last = capture, frames[-1]
        # Start-up and the time after the last frame are not like the frames that were counted.
        ordinary = [frame for frame in frames if frame.number and frame is not capture.unfinished]
        self._frame_count = max(1, len(ordinary))
        self._counts = _read(ordinary, capture.sites)
        self.muted = {capture.sites[site] for site in capture.muted} | set(self._counts)
        if not self._counts:
            self.muted |= set(self._nearby) | set(_read(frames, capture.sites))

    @functools.cached_property
    def _nearby(self) -> dict[Site, _Counts]:
        """Each site's count that is nearest to our frames, as if it were the first frame's."""
        found = _read(_nearest_listings(self._capture, self._last), self._capture.sites)
        return {
            site: _Counts(np.zeros_like(each.positions[:1]), each.calls[:1], each.mean_ns)
            for site, each in found.items()
        }

    def _of(self, site: Site) -> _Counts | None:
        counts = self._counts.get(site)
        if site not in self.muted or (counts and len(counts.calls)):
            return counts
        return self._nearby.get(site, counts)

    def _total(self, counts: _Counts, had_spans: bool) -> int:
        """Add up counts, each for the frames since the one before. The last holds to the end."""
        frames = np.diff(counts.positions, prepend=-1)
        if had_spans and len(frames):  # it was muted just before its first count
            frames[0] = min(frames[0], 2)
        frames[-1:] += self._frame_count - 1 - counts.positions[-1:]
        return int(counts.calls @ frames)

    def without_spans(self, site: Site, sampled_ns: float, had_spans: bool) -> int | None:
        """Return how many calls had no span, or None if there is nothing to go by."""
        counts = self._of(site)
        if counts and counts.calls.any():
            # Samples see every frame, where a few counts may miss the frames in which a site runs.
            is_patchy = not counts.calls.all() and len(counts.calls) < self._frame_count / 2
            is_timed = site.kind == Kind.LIBRARY and counts.mean_ns >= _MIN_TIMED_NS
            if not (is_patchy and is_timed and sampled_ns >= _MIN_SAMPLED_NS):
                return max(1, self._total(counts, had_spans))
        if counts and counts.mean_ns:
            return max(1, round(sampled_ns / counts.mean_ns)) if sampled_ns else 0
        return None

    def cost_ns(self, site: Site) -> int | None:
        """Return what the site's calls without spans took, by their count, or None if unknown."""
        if site not in self.muted:
            return 0
        counts = self._of(site)
        if not (counts and counts.mean_ns and counts.calls.any()):
            return None
        return counts.mean_ns * self._total(counts, had_spans=False)

    def shares(self, sites: Sequence[Site]) -> list[float]:
        """Return how the time of one line divides among its muted calls."""
        costs = [
            counts.mean_ns * max(1, self._total(counts, had_spans=False)) if counts else 0
            for counts in map(self._of, sites)
        ]
        if not all(costs):
            return [1 / len(sites)] * len(sites)
        return [cost / sum(costs) for cost in costs]


def _read(frames: Sequence[Frame], sites: Sites) -> dict[Site, _Counts]:
    listings = [frame.attachments.get(muted_calls.ATTACHMENT, b"") for frame in frames]
    sizes = np.array([len(listing) // _RECORD.itemsize for listing in listings], np.int64)
    records = np.frombuffer(b"".join(listings), _RECORD)
    order = np.argsort(records["site"], kind="stable")
    records, positions = records[order], np.repeat(np.arange(len(frames)), sizes)[order]
    numbers, firsts = np.unique(records["site"], return_index=True)
    found = {}
    for number, first, end in zip(numbers, firsts, [*firsts[1:], len(records)], strict=False):
        calls, means_ns = records["calls"][first:end], records["mean_ns"][first:end]
        is_counted = calls != muted_calls.UNCOUNTED
        found[sites[int(number)]] = _Counts(
            positions[first:end][is_counted],
            calls[is_counted].astype(np.int64),
            int(means_ns.max()),
        )
    return found


def _nearest_listings(capture: Capture, frame: Frame) -> list[Frame]:
    """Return the frames around `frame` that list muted calls, the nearest first."""
    position = bisect.bisect(capture.frames, frame.number, key=lambda each: each.number)
    near = capture.frames[max(0, position - MAX_SEARCHED) : position + MAX_SEARCHED]
    listings = [each for each in near if muted_calls.ATTACHMENT in each.attachments]
    return sorted(listings, key=lambda each: abs(each.number - frame.number))
