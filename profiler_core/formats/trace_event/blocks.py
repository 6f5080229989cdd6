"""Deals the spans of a trace's threads out to its frames, as blocks."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from framescope.core.analysis.frames.frame_table import Ints
from framescope.core.analysis.spans.excerpt import SPAN_RECORD
from framescope.core.formats.trace_event import overlaps
from framescope.core.formats.trace_event.events import Events
from framescope.core.formats.trace_event.thread_events import (
    ASYNC,
    DEPTH,
    END,
    FRAME,
    NO_HINT,
    SITE,
    START,
    ThreadEvents,
)
from framescope.core.model import render_counts
from framescope.core.model.frames import Block, Frame, Track, TrackKind
from framescope.core.model.records import DETACHED, MAX_DEPTH, OpenSpan
from framescope.core.model.sites import Kind, shorten

MAX_OPEN_LISTED = 5_000_000
_UNKNOWN_COUNTS = render_counts.COUNTS.pack(*[render_counts.UNKNOWN] * len(render_counts.NAMES))


def _has_sound_depths(spans: Ints) -> bool:
    """Return whether every span has a depth, at which it overlaps no other."""
    if (spans[:, DEPTH] == NO_HINT).any():
        return False
    order = np.lexsort((spans[:, END], spans[:, START], spans[:, DEPTH]))
    starts_ns, ends_ns, depths = (spans[order, column] for column in (START, END, DEPTH))
    return not ((depths[1:] == depths[:-1]) & (starts_ns[1:] < ends_ns[:-1])).any()


class BlockMaker:
    """Gives each thread a track, and each frame its blocks. A *position* counts frames from 0."""

    def __init__(self, events: Events, frames: list[Frame], tracks: dict[int, Track]) -> None:
        self._events, self._frames, self._tracks = events, frames, tracks
        self._last_track = max(tracks, default=0)
        self._numbers = np.array([frame.number for frame in frames], np.int64)
        self._ends_ns = np.array([frame.end_ns for frame in frames], np.int64)
        self._blocks = [{block.track.number: block for block in frame.blocks} for frame in frames]
        self._open_listed = 0

    def positions(self, hints: Ints, times_ns: Ints) -> Ints:
        """Return the position of the frame that each hint names, or else that holds its time."""
        last = len(self._frames) - 1
        hinted = self._numbers.searchsorted(hints).clip(0, last)
        by_time = self._ends_ns.searchsorted(times_ns).clip(0, last)
        return np.where(self._numbers[hinted] == hints, hinted, by_time)

    def blocks(self) -> list[tuple[Block, ...]]:
        """Return the blocks of each frame."""
        threads = self._events.threads.values()
        has_processes = len({thread.pid for thread in threads if thread.spans}) > 1
        for thread in sorted(threads, key=lambda each: (len(each.pid), each.pid, each.order)):
            if thread.track in self._tracks:
                track = self._tracks[thread.track]
            else:
                track = self._track_for(thread, has_processes)
                thread.track = track.number
            if thread.spans:
                self._add_thread(track, thread)
        return [tuple(blocks.values()) for blocks in self._blocks]

    def _track_for(self, thread: ThreadEvents, has_processes: bool) -> Track:
        name = thread.name or (ASYNC if thread.tid == ASYNC else f"thread {thread.tid}")
        if has_processes:
            name += f" ({self._events.process_names.get(thread.pid, thread.pid)})"
        kinds = np.frombuffer(self._events.sites.kinds, np.uint8)
        if thread.spans and Kind.GPU in kinds[thread.table()[:, SITE]]:
            return self._new_track(name, TrackKind.GPU)
        return self._new_track(name, TrackKind.ASYNC if thread.tid == ASYNC else TrackKind.THREAD)

    def _new_track(self, name: str, kind: TrackKind) -> Track:
        self._last_track += 1
        return Track(self._last_track, shorten(name), kind)

    def _add_thread(self, track: Track, thread: ThreadEvents) -> None:
        spans = thread.table()
        if _has_sound_depths(spans):
            self._add_spans(track, thread, np.arange(len(spans)))
            return
        spans[thread.unfinished, END] = self._ends_ns[-1]
        layers, spans[:, DEPTH] = overlaps.place(spans[:, START], spans[:, END])
        has_room = spans[:, DEPTH] != overlaps.NO_ROOM
        self._events.skipped["spans that overlap too many others"] += int((~has_room).sum())
        for layer in np.unique(layers).tolist():
            own = self._new_track(f"{track.name} (overlapping)", track.kind) if layer else track
            self._add_spans(own, thread, np.flatnonzero(has_room & (layers == layer)))

    def _add_spans(self, track: Track, thread: ThreadEvents, chosen: Ints) -> None:
        """Add the spans of `thread` whose row numbers are `chosen`."""
        spans = thread.table()
        positions = self.positions(spans[chosen, FRAME], spans[chosen, END])
        has_ended = ~np.isin(chosen, thread.unfinished)
        positions[~has_ended] = len(self._frames)
        is_unhinted = spans[chosen, FRAME] == NO_HINT
        is_listed = ~has_ended if track.is_gpu else is_unhinted
        self._list_open(track, thread, chosen[is_listed], positions[is_listed])
        chosen, positions = chosen[has_ended], positions[has_ended]
        # By their ends. Among equals, our own files have the order, and else children go first.
        ties = (spans[chosen, START], -spans[chosen, DEPTH]) if is_unhinted.any() else ()
        order = np.lexsort((*ties, spans[chosen, END], positions))
        chosen, positions = chosen[order], positions[order]
        records = np.empty(len(chosen), SPAN_RECORD)
        for name, column in (("start", START), ("end", END), ("site", SITE), ("depth", DEPTH)):
            records[name] = spans[chosen, column]
        used, firsts = np.unique(positions, return_index=True)
        stops = [*firsts[1:].tolist(), len(chosen)]
        for position, first, stop in zip(used.tolist(), firsts.tolist(), stops, strict=False):
            self._fill(position, track, thread, records[first:stop], chosen[first:stop].tolist())

    def _block(self, position: int, track: Track) -> Block:
        start_ns = self._frames[position].start_ns
        return self._blocks[position].get(track.number) or Block(track, b"", start_ns, start_ns)

    def _fill(
        self,
        position: int,
        track: Track,
        thread: ThreadEvents,
        records: NDArray[np.void],
        rows: list[int],
    ) -> None:
        block = self._block(position, track)
        submissions = counts = b""
        if thread.submissions and all(row in thread.submissions for row in rows):
            submissions = b"".join([thread.submissions[row] for row in rows])
        if thread.counts and any(row in thread.counts for row in rows):
            counts = b"".join([thread.counts.get(row, _UNKNOWN_COUNTS) for row in rows])
        tags = thread.tags and {
            index: thread.tags[row] for index, row in enumerate(rows) if row in thread.tags
        }
        self._blocks[position][track.number] = block._replace(
            records=records.tobytes(),
            earliest_ns=min(block.earliest_ns, int(records["start"].min())),
            latest_ns=max(block.latest_ns, int(records["end"].max())),
            tags=tags or None,
            submissions=submissions,
            counts=counts,
        )

    def _list_open(self, track: Track, thread: ThreadEvents, rows: Ints, stops: Ints) -> None:
        """List each span in the frames that it outlasts: those before its position in `stops`."""
        spans, frame_count = thread.table(), len(self._frames)
        firsts = self._ends_ns.searchsorted(spans[rows, START], "right").clip(0, frame_count - 1)
        opened: defaultdict[int, list[OpenSpan]] = defaultdict(list)
        for row, first, stop in np.column_stack((rows, firsts, stops))[firsts < stops].tolist():
            start_ns, _, site, _, depth = spans[row].tolist()
            has_ended = stop < frame_count
            tags = None if has_ended else thread.tags.get(row)
            span = OpenSpan(
                start_ns, site, depth if depth < MAX_DEPTH else DETACHED, tags, 0, False
            )
            self._open_listed += stop - first
            if self._open_listed >= MAX_OPEN_LISTED:  # but one that never ended has no other record
                first = stop if has_ended else stop - 1
            for position in range(first, stop):
                opened[position].append(span)
        for position, found in opened.items():
            block = self._block(position, track)
            listed = sorted([*block.open, *found], key=lambda span: (span.start_ns, span.depth))
            self._blocks[position][track.number] = block._replace(open=tuple(listed))
