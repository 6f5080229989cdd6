"""The parts that a frame's time is split into, and what spans alone say of them."""

import bisect
import functools
import itertools
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from framescope.core.analysis.frames.frame_table import Ints
from framescope.core.analysis.spans.excerpt import SPAN_RECORD
from framescope.core.model.frames import Frame
from framescope.core.model.records import NO_SITE, SPAN
from framescope.core.model.sites import MAX_SITES, Kind, Site, Sites
from framescope.core.stepwise import Steps

# Of blocks that are copied at a time. More would get fresh pages, which cost more than the search.
BATCH_BYTES = 64_000


class Part(IntEnum):
    WORK = 0
    GC = 1
    GIL = 2  # waiting for another thread to let go of it
    BLOCKED = 3  # by a lock, I/O or the system
    PRESENT = 4
    IDLE = 5
    OVERLAY = 6  # framescope's own time

    @property
    def label(self) -> str:
        return self.name.lower()


# The columns of a packed split, after those of the parts. native/split/split.h has the same.
UNSURE, START, SPLIT_COLUMNS = range(len(Part), len(Part) + 3)


def part_of(site: Site) -> Part:
    """Return the part that the self time of the site's spans belongs to."""
    match site.kind:
        case Kind.WAIT:
            return Part.IDLE if site.is_sleep else Part.PRESENT
        case Kind.GC:
            return Part.GC
        case Kind.OVERLAY:
            return Part.OVERLAY
    return Part.BLOCKED if site.waits_for_threads else Part.WORK


class _KnownParts:
    def __init__(self) -> None:
        self.parts, self.count = bytearray(MAX_SITES), 0


@functools.lru_cache(maxsize=2)
def _known_parts(_sites: Sites) -> _KnownParts:
    return _KnownParts()


def parts_by_site(sites: Sites) -> bytearray:
    """Return a Part for each site's number. Sites only grow, so only new ones are looked at."""
    known = _known_parts(sites)
    if known.count != len(sites):
        numbered = sites.items()
        for number, site in numbered[known.count :]:
            known.parts[number] = part_of(site)
        known.count = len(numbered)
    return known.parts


class Pauses(NamedTuple):
    """The spans of one thread that are no work."""

    spans: NDArray[np.void]
    position: Ints  # of each one's frame
    part_of_site: NDArray[np.uint8]


def pauses_in(frames: Sequence[Frame], tracks: Sequence[int], sites: Sites) -> Steps[Pauses]:
    """Return the pauses of the thread whose track in each of `frames` is in `tracks`."""
    parts = parts_by_site(sites)
    pieces, owners = [], []
    for position, (frame, track) in enumerate(zip(frames, tracks, strict=True)):
        for block in frame.blocks:
            if block.track.number == track:
                pieces.append(block.records)
                owners.append(position)
                for span in block.open:
                    if span.site != NO_SITE and parts[span.site]:
                        pieces.append(SPAN.pack(span.start_ns, frame.end_ns, span.site, 0))
                        owners.append(position)
    part_of_site = np.frombuffer(parts, np.uint8)
    spans, in_piece = yield from _not_work(pieces, part_of_site.astype(bool))
    return Pauses(spans, np.array(owners, np.int64)[in_piece], part_of_site)


def _not_work(
    pieces: list[bytes], is_no_work: NDArray[np.bool_]
) -> Steps[tuple[NDArray[np.void], Ints]]:
    """Return the packed spans whose site `is_no_work`, and the index of each one's piece."""
    spans, offsets = [], [np.empty(0, np.int64)]
    stop_bytes, first, first_byte = list(itertools.accumulate(map(len, pieces))), 0, 0
    while first < len(pieces):
        yield
        stop = max(first + 1, bisect.bisect(stop_bytes, first_byte + BATCH_BYTES))
        records = np.frombuffer(b"".join(pieces[first:stop]), SPAN_RECORD)
        (found,) = is_no_work.take(records["site"]).nonzero()
        spans.append(records.take(found).tobytes())
        offsets.append(found * SPAN.size + first_byte)
        first, first_byte = stop, stop_bytes[stop - 1]
    in_piece = np.searchsorted(stop_bytes, np.concatenate(offsets), "right")
    return np.frombuffer(b"".join(spans), SPAN_RECORD), in_piece


class Stretches:
    """One thread's time in some frames, cut wherever its part changes.

    Only spans that are no work are looked at, so a frame of many calls costs little more.
    """

    def __init__(self, frames: Sequence[Frame], pauses: Pauses) -> None:
        """`pauses` is what `pauses_in` found in `frames`."""
        spans, in_frame, part_of_site = pauses

        # Each frame counts as a span of work around its own.
        began_ns = np.array([frame.start_ns for frame in frames], np.int64)
        ended_ns = np.array([frame.end_ns for frame in frames], np.int64)
        limits_ns = began_ns[in_frame], ended_ns[in_frame]
        self.edges_ns, innermost = _innermost(
            np.append(began_ns, spans["start"].clip(*limits_ns)),
            np.append(ended_ns, spans["end"].clip(*limits_ns)),
            np.append(np.full(len(frames), -1), spans["depth"].astype(np.int64)),
        )
        # Of the stretch that begins at each edge. The last of each is for the gaps between frames.
        self.position: Ints = np.concatenate([np.arange(len(frames)), in_frame, [-1]])[innermost]
        self.site: Ints = np.concatenate([np.full(len(frames), NO_SITE), spans["site"], [NO_SITE]])[
            innermost
        ]
        self.part: Ints = np.where(self.site == NO_SITE, Part.WORK, part_of_site[self.site])
        self.length_ns: Ints = np.diff(self.edges_ns, append=self.edges_ns[-1:])
        self._frame_count = len(frames)

    def totals_ns(self) -> Ints:
        """Return a row for each frame, with a column for each Part."""
        inside = self.position >= 0
        totals_ns = np.zeros((self._frame_count, len(Part)), np.int64)
        np.add.at(totals_ns, (self.position[inside], self.part[inside]), self.length_ns[inside])
        return totals_ns

    def at(self, times_ns: Ints) -> Ints:
        """Return the index of the stretch that holds each time."""
        found: Ints = (self.edges_ns.searchsorted(times_ns, "right") - 1).clip(0)
        return found


def _innermost(start_ns: Ints, end_ns: Ints, depth: Ints) -> tuple[Ints, Ints]:
    """Return the spans' edges in order, and the innermost span after each, or -1."""
    edges_ns = np.sort(np.append(start_ns, end_ns))
    order = np.lexsort((depth, start_ns))
    firsts = edges_ns.searchsorted(start_ns[order])
    counts = (edges_ns.searchsorted(end_ns[order]) - firsts).clip(0)
    covered = np.arange(counts.sum()) + np.repeat(firsts - (counts.cumsum() - counts), counts)
    latest = np.full(len(edges_ns), -1)
    np.maximum.at(latest, covered, np.repeat(np.arange(len(order)), counts))
    return edges_ns, np.append(order, -1)[latest]
