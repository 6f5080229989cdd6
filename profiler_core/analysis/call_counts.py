"""How often muted sites were called, from the frames in which the tracer counted."""

import bisect
from collections import defaultdict
from collections.abc import Iterable, Sequence

from framescope.core.model import muted_calls
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame
from framescope.core.model.muted_calls import MUTED_CALL, MutedCall
from framescope.core.model.sites import Site

MAX_SEARCHED = 120  # frames on either side, for the count nearest to some that have none
# Spans longer than this, such as a recursion's outermost, say nothing of the calls that were muted.
MAX_MEAN_NS = 30_000


class CallCounts:
    """The muted sites of some frames, and what is known of their calls."""

    def __init__(self, capture: Capture, frames: Sequence[Frame]) -> None:
        self._sites = capture.sites
        # Start-up and the time after the last frame are not like the frames that were counted.
        self._frame_count = max(
            1, len([f for f in frames if f.number and f is not capture.unfinished])
        )
        self._counts: defaultdict[Site, list[int]] = defaultdict(list)
        self._mean_ns: dict[Site, int] = {}
        self.muted = {capture.sites[site] for site in capture.muted}
        self._read(frames)
        for frame in () if self._counts else _nearest_listings(capture, frames[-1]):
            self._read([frame])
            if self._counts:
                break

    def _read(self, frames: Iterable[Frame]) -> None:
        for frame in frames:
            listing = frame.attachments.get(muted_calls.ATTACHMENT, b"")
            for call in map(MutedCall._make, MUTED_CALL.iter_unpack(listing)):
                self.muted.add(site := self._sites[call.site])
                if call.calls >= 0:
                    self._counts[site].append(call.calls)
                if call.mean_ns > 0:
                    self._mean_ns[site] = call.mean_ns

    def without_spans(self, site: Site, sampled_ns: float, span_mean_ns: float) -> int | None:
        """Return how many calls had no span, or None if there is nothing to go by.

        `span_mean_ns` is the mean of the spans that the site did have, or 0.
        """
        counts = self._counts.get(site, [])
        if any(counts):
            return max(1, round(sum(counts) / len(counts) * self._frame_count))
        if mean_ns := self._mean_ns.get(site, span_mean_ns if span_mean_ns < MAX_MEAN_NS else 0):
            return max(1, round(sampled_ns / mean_ns)) if sampled_ns else 0
        return None

    def shares(self, sites: Sequence[Site]) -> list[float]:
        """Return how the time of one line divides among its muted calls."""
        costs = [
            self._mean_ns.get(site, 0) * max(1, sum(self._counts.get(site, ()))) for site in sites
        ]
        if not all(costs):
            return [1 / len(sites)] * len(sites)
        return [cost / sum(costs) for cost in costs]


def _nearest_listings(capture: Capture, frame: Frame) -> list[Frame]:
    """Return the frames around `frame` that list muted calls, the nearest first."""
    position = bisect.bisect(capture.frames, frame.number, key=lambda each: each.number)
    near = capture.frames[max(0, position - MAX_SEARCHED) : position + MAX_SEARCHED]
    listings = [each for each in near if muted_calls.ATTACHMENT in each.attachments]
    return sorted(listings, key=lambda each: abs(each.number - frame.number))
