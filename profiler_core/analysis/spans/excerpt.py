"""A stretch of a Capture as numpy columns, sorted for searching."""

import bisect
import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from framescope.core import extension
from framescope.core.analysis.frames.frame_table import Floats, FrameTable, Ints
from framescope.core.model import render_counts
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Block, Frame, Track
from framescope.core.model.records import MAX_DEPTH, SUBMISSION, Tags
from framescope.core.model.sites import Site

SPAN_RECORD = np.dtype([("start", "i8"), ("end", "i8"), ("site", "u4"), ("depth", "u4")])
SAMPLE_RECORD = np.dtype([("time", "i8"), ("value", "f8"), ("site", "i8")])


class Row(NamedTuple):
    """Spans that do not overlap, by start. Separate columns search 45 times faster than records."""

    start_ns: Ints
    end_ns: Ints
    site: NDArray[np.uint32]
    origin: Ints  # each span's place among its track's records


class Span(NamedTuple):
    site: Site
    track: Track
    depth: int
    start_ns: int
    end_ns: int
    frame: int | None  # None while it is still open
    tags: Tags
    submission: tuple[int, int] | None  # of a GPU span: submit_ns, the thread's track
    counts: Mapping[str, int | None]  # its render statistics

    @property
    def duration_ns(self) -> int:
        return self.end_ns - self.start_ns


@dataclass(frozen=True)
class Series:
    site: Site
    time_ns: Ints
    value: Floats


def _rows(parts: tuple[bytes, ...]) -> dict[int, Row]:
    records = np.frombuffer(b"".join(parts), SPAN_RECORD)
    depths = records["depth"].astype(np.uint16)  # numpy radix-sorts 16-bit keys
    order = np.argsort(depths, kind="stable")
    columns: list[Any] = [*(records[name][order] for name in ("start", "end", "site")), order]
    counts = np.bincount(depths)
    stops = np.cumsum(counts)
    return {
        depth: Row(*(column[stops[depth] - counts[depth] : stops[depth]] for column in columns))
        for depth in np.flatnonzero(counts).tolist()
    }


def _rows_in_c(parts: tuple[bytes, ...], count: int) -> dict[int, Row]:
    columns, sites = np.empty((3, count), np.int64), np.empty(count, np.uint32)
    return {
        depth: Row(columns[0, a:b], columns[1, a:b], sites[a:b], columns[2, a:b])
        for depth, a, b in extension.native.sort_rows(parts, columns, sites)
    }


class TrackSpans:
    def __init__(self, blocks: list[tuple[int | None, Block]]) -> None:
        """`blocks` come in order, each with its frame's number."""
        self.track = blocks[-1][1].track
        self.has_drops = any(block.dropped for _, block in blocks)
        self.blocks = blocks
        counts = [block.span_count for _, block in blocks]
        self._block_starts = [0, *itertools.accumulate(counts)]
        parts = tuple([block.records for _, block in blocks])
        self.rows = _rows_in_c(parts, sum(counts)) if extension.native else _rows(parts)

    def source(self, origin: int) -> tuple[int | None, Block, int]:
        position = bisect.bisect_right(self._block_starts, origin) - 1
        return (*self.blocks[position], origin - self._block_starts[position])


class Excerpt:
    """Everything that touches `start_ns` to `end_ns`, and some of its surroundings."""

    def __init__(
        self, capture: Capture, table: FrameTable, start_ns: int, end_ns: int, is_snug: bool = False
    ) -> None:
        """With `is_snug`, frames that only meet the stretch at one of its ends are left out."""
        self.capture = capture
        self.table = table
        self.start_ns, self.end_ns = start_ns, end_ns
        inset_ns = 1 if is_snug and end_ns > start_ns else 0
        touching = (table.earliest_ns <= end_ns - inset_ns) & (
            table.latest_ns >= start_ns + inset_ns
        )
        frames = [capture.frames[position] for position in np.flatnonzero(touching).tolist()]

        blocks: dict[int, list[tuple[int | None, Block]]] = {}
        for frame in frames:
            for block in frame.blocks:
                blocks.setdefault(block.track.number, []).append((frame.number, block))
        for newest in capture.frames[-1:]:
            for block in newest.open_blocks():
                blocks.setdefault(block.track.number, []).append((None, block))
        self.tracks = {number: TrackSpans(found) for number, found in blocks.items()}
        self.counters = self._counters(frames)

        marks = np.frombuffer(b"".join([frame.marks for frame in frames]), np.int64).reshape(-1, 3)
        marks = marks[np.argsort(marks[:, 0], kind="stable")]
        self.mark_ns, self.mark_site = marks[:, 0].copy(), marks[:, 1].copy()

    def _counters(self, frames: list[Frame]) -> dict[int, Series]:
        # Frames in the excerpt need not be neighbours, so each brings its opening levels.
        packed = b"".join([frame.levels + frame.readings for frame in frames])
        samples = np.frombuffer(packed, SAMPLE_RECORD)
        samples = samples[np.lexsort((samples["time"], samples["site"]))]
        sites, times_ns, values = (samples[name].copy() for name in ("site", "time", "value"))
        found, start = {}, 0
        while start < len(sites):
            own = slice(start, int(sites.searchsorted(site := int(sites[start]), "right")))
            found[site] = Series(self.capture.sites[site], times_ns[own], values[own])
            start = own.stop
        return found

    def covers(self, start_ns: int, end_ns: int) -> bool:
        return self.start_ns <= start_ns and end_ns <= self.end_ns

    def _around(self, start_ns: int, end_ns: int) -> "Excerpt":
        if self.covers(start_ns, end_ns):
            return self
        return Excerpt(self.capture, self.table, start_ns, end_ns)

    def span(self, track: int, depth: int, index: int) -> Span:
        spans = self.tracks[track]
        row = spans.rows[depth]
        frame, block, record = spans.source(int(row.origin[index]))
        submission = None
        if block.submissions:
            submission = SUBMISSION.unpack_from(block.submissions, record * SUBMISSION.size)
        return Span(
            self.capture.sites[int(row.site[index])],
            spans.track,
            depth,
            int(row.start_ns[index]),
            int(row.end_ns[index]),
            frame,
            (block.tags or {}).get(record, {}),
            submission,
            render_counts.named(block.counts, record),
        )

    def self_ns(self, span: Span) -> int | None:
        """Return the span's time outside its children, or None if they are not all known."""
        if span.depth >= MAX_DEPTH or not self._is_recorded(span):
            return None
        spans = self._around(span.start_ns, span.end_ns).tracks[span.track.number]
        if spans.has_drops:
            return None
        starts, ends = [np.array([span.start_ns])], [np.array([span.start_ns])]
        for depth, row in spans.rows.items():
            if span.depth < depth < MAX_DEPTH:
                first = np.searchsorted(row.start_ns, span.start_ns)
                stop = np.searchsorted(row.start_ns, span.end_ns)
                starts.append(row.start_ns[first:stop])
                ends.append(row.end_ns[first:stop])
        # Not just the next row: a child that outlived the span has left its own children here.
        start_ns, end_ns = np.concatenate(starts), np.concatenate(ends)
        order = np.argsort(start_ns, kind="stable")
        reached_ns = np.maximum.accumulate(np.minimum(end_ns[order], span.end_ns))
        covered_ns = reached_ns[1:] - np.maximum(start_ns[order][1:], reached_ns[:-1])
        return span.duration_ns - int(np.maximum(covered_ns, 0).sum())

    def _is_recorded(self, span: Span) -> bool:
        """Return whether the frames that held its children are still in the history."""
        return self.table.number[0] == 0 or span.start_ns >= int(self.table.start_ns[0])

    def submitter(self, span: Span) -> Span | None:
        """Return the CPU span during which a GPU span was submitted."""
        if not span.submission:
            return None
        submit_ns, track = span.submission
        excerpt = self._around(submit_ns, submit_ns)
        rows = excerpt.tracks[track].rows if track in excerpt.tracks else {}
        around = []
        for depth, row in sorted(rows.items(), key=lambda item: -item[0]):
            index = int(np.searchsorted(row.start_ns, submit_ns, "right")) - 1
            if index >= 0 and row.end_ns[index] >= submit_ns:
                around.append(excerpt.span(track, depth, index))
        # An automatic span has the name of the function that drew, and the line of the draw.
        same = [each for each in around if each.site._replace(kind=span.site.kind) == span.site]
        return next(
            iter(same or [each for each in around if each.site.name == span.site.name]), None
        )
