"""Puts a trace's spans, readings and marks into its frames."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from framescope.core.analysis.excerpt import SPAN_RECORD
from framescope.core.analysis.frame_table import Ints
from framescope.core.analysis.hitches.detect import Detector
from framescope.core.formats.limits import MAX_TIME_NS
from framescope.core.formats.trace_event.events import NO_HINT, Events, ThreadEvents
from framescope.core.formats.trace_event.frames import FrameMaker, bare, slices
from framescope.core.model import render_counts
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Block, Frame, GpuStatus, Track, TrackKind
from framescope.core.model.lanes import DepthFinder
from framescope.core.model.records import DETACHED, MARK, MAX_DEPTH, READING, SUBMISSION, OpenSpan
from framescope.core.model.sites import NOT_WORK, Kind, shorten
from framescope.core.recorder import backend

MAX_OPEN_LISTED = 5_000_000
_START, _END, _SITE, _FRAME, _DEPTH = range(5)
_UNKNOWN_COUNTS = render_counts.COUNTS.pack(*[render_counts.UNKNOWN] * len(render_counts.NAMES))


def _table(row: ThreadEvents) -> Ints:
    return np.frombuffer(row.spans, np.int64).reshape(-1, 5)


def _has_sound_depths(spans: Ints) -> bool:
    order = np.lexsort((spans[:, _END], spans[:, _START], spans[:, _DEPTH]))
    starts_ns, ends_ns, depths = (spans[order, column] for column in (_START, _END, _DEPTH))
    overlaps = (depths[1:] == depths[:-1]) & (starts_ns[1:] < ends_ns[:-1])
    return not overlaps.any() and not (depths == NO_HINT).any()


class _Assembly:
    def __init__(self, events: Events, frames: list[Frame], maker: FrameMaker) -> None:
        self._events, self._maker, self.frames = events, maker, frames
        self._numbers = np.array([frame.number for frame in frames], np.int64)
        self._ends_ns = np.array([frame.end_ns for frame in frames], np.int64)
        self._blocks = [{block.track.number: block for block in frame.blocks} for frame in frames]
        self._kinds = np.frombuffer(events.sites.kinds, np.uint8)
        self._kind_times_ns = backend.best().kind_times_ns
        self._open_listed = 0

    def _positions(self, hints: Ints, times_ns: Ints) -> Ints:
        last = len(self.frames) - 1
        hinted = self._numbers.searchsorted(hints).clip(0, last)
        by_time = self._ends_ns.searchsorted(times_ns).clip(0, last)
        return np.where(self._numbers[hinted] == hints, hinted, by_time)

    def tracks(self) -> Iterator[tuple[Track, ThreadEvents]]:
        events, known = self._events, self._maker.tracks
        is_one_process = len({pid for (pid, _), row in events.rows.items() if row.spans}) < 2
        rows = sorted(
            events.rows.items(), key=lambda item: (len(item[0][0]), item[0][0], item[1].order)
        )
        number = max(known, default=0)
        for (pid, tid), row in rows:
            if row.track not in known:
                row.track = number = number + 1
                name = row.name or (tid if tid == "async" else f"thread {tid}")
                name += "" if is_one_process else f" ({events.processes.get(pid, pid)})"
                is_gpu = bool(row.spans) and Kind.GPU in self._kinds[_table(row)[:, _SITE]]
                kind = TrackKind.ASYNC if tid == "async" else TrackKind.THREAD
                known[number] = Track(number, shorten(name), TrackKind.GPU if is_gpu else kind)
            yield known[row.track], row

    def add_spans(self, track: Track, row: ThreadEvents) -> None:
        spans = _table(row)
        if not _has_sound_depths(spans):
            order = np.lexsort((-spans[:, _END], spans[:, _START]))
            depths = DepthFinder().depths(zip(*spans[order, :2].T.tolist(), strict=True))
            spans[order, _DEPTH] = [NO_HINT if depth is None else depth for depth in depths]
        kept = np.flatnonzero(spans[:, _DEPTH] != NO_HINT)
        self._events.skipped["spans that overlap too many others"] += len(spans) - len(kept)
        positions = self._positions(spans[:, _FRAME], spans[:, _END])
        # By their ends. Among equals, our own files have the order, and else children go first.
        ties = (spans[kept, _START], -spans[kept, _DEPTH]) * bool(
            (spans[:, _FRAME] == NO_HINT).any()
        )
        order = kept[np.lexsort((*ties, spans[kept, _END], positions[kept]))]
        records = np.empty(len(order), SPAN_RECORD)
        for name, column in (("start", _START), ("end", _END), ("site", _SITE), ("depth", _DEPTH)):
            records[name] = spans[order, column]
        used, firsts = np.unique(positions[order], return_index=True)
        stops = [*firsts[1:].tolist(), len(order)]
        for position, first, stop in zip(used.tolist(), firsts.tolist(), stops, strict=False):
            self._fill(position, track, row, records[first:stop], order[first:stop].tolist())
        if not track.is_gpu:
            self._list_open(track, row, order[spans[order, _FRAME] == NO_HINT], positions)

    def _block(self, position: int, track: Track) -> Block:
        frame = self.frames[position]
        return self._blocks[position].get(track.number) or Block(
            track, b"", frame.start_ns, frame.start_ns
        )

    def _fill(
        self,
        position: int,
        track: Track,
        row: ThreadEvents,
        records: np.ndarray,
        origins: list[int],
    ) -> None:
        block = self._block(position, track)
        submissions = counts = b""
        if row.submissions and all(n in row.submissions for n in origins):
            submissions = b"".join([SUBMISSION.pack(*row.submissions[n]) for n in origins])
        if row.counts and any(n in row.counts for n in origins):
            counts = b"".join([row.counts.get(n, _UNKNOWN_COUNTS) for n in origins])
        tags = row.tags and {at: row.tags[n] for at, n in enumerate(origins) if n in row.tags}
        self._blocks[position][track.number] = block._replace(
            records=records.tobytes(),
            earliest_ns=min(block.earliest_ns, int(records["start"].min())),
            latest_ns=max(block.latest_ns, int(records["end"].max())),
            tags=tags or None,
            submissions=submissions,
            counts=counts,
        )

    def _list_open(self, track: Track, row: ThreadEvents, unhinted: Ints, positions: Ints) -> None:
        """A frame lists the spans that go on past its end."""
        spans = _table(row)
        firsts = self._ends_ns.searchsorted(spans[unhinted, _START], "right")
        is_long = firsts < positions[unhinted]
        opened: defaultdict[int, list[OpenSpan]] = defaultdict(list)
        for index, first in zip(unhinted[is_long].tolist(), firsts[is_long].tolist(), strict=True):
            start_ns, _, site, _, depth = spans[index].tolist()
            span = OpenSpan(
                start_ns, site, depth if depth < MAX_DEPTH else DETACHED, None, 0, False
            )
            self._open_listed += int(positions[index]) - first
            for position in (
                range(first, positions[index]) if self._open_listed < MAX_OPEN_LISTED else ()
            ):
                opened[position].append(span)
        for position, found in opened.items():
            block = self._block(position, track)
            listed = tuple(sorted([*block.open, *found], key=lambda span: span.start_ns))
            self._blocks[position][track.number] = block._replace(open=listed)

    def _by_frame(self, items: list[tuple[int, int, bytes]]) -> defaultdict[int, list[bytes]]:
        """`items` are a frame hint, a time and a record."""
        items = sorted(items, key=lambda item: item[1] if item[0] == NO_HINT else 0)
        hints, times_ns = np.array([item[:2] for item in items], np.int64).reshape(-1, 2).T
        found = defaultdict(list)
        for position, item in zip(self._positions(hints, times_ns).tolist(), items, strict=True):
            found[position].append(item[2])
        return found

    def finish(self, budget_ns: int, has_frames: bool) -> list[Frame]:
        events, maker = self._events, self._maker
        readings = self._by_frame([(s[3], s[0], READING.pack(*s[:3])) for s in events.readings])
        marks = self._by_frame(
            [
                (frame, time_ns, MARK.pack(time_ns, site, on if isinstance(on, int) else on.track))
                for time_ns, site, on, frame in events.marks
            ]
        )
        frames, levels, detector, main = [], dict[bytes, bytes](), Detector(), self._main_track()
        for position, frame in enumerate(self.frames):
            if (given := maker.levels.get(frame.number)) is not None:
                each = (given[at : at + READING.size] for at in range(0, len(given), READING.size))
                levels = {reading[-8:]: reading for reading in each}
            for index, reading in maker.gaps.get(frame.number, ()):
                readings[position].insert(index, reading)
            frame = frame._replace(
                blocks=tuple(self._blocks[position].values()),
                levels=b"".join(levels.values()),
                readings=b"".join(readings[position]),
                marks=b"".join(marks[position]),
            )
            levels |= {reading[-8:]: reading for reading in readings[position]}  # by site
            if frame.number not in maker.own_numbers:
                frame = (
                    self._with_figures(frame, main) if has_frames else frame._replace(track=main)
                )
                games_ns = frame.duration_ns - frame.overlay_ns
                frame = frame._replace(
                    is_hitch=has_frames and detector.is_hitch(games_ns, budget_ns)
                )
            frames.append(frame)
        return frames

    def _main_track(self) -> int:
        """The thread that waits most often, or else the one with the most spans."""
        weights: Counter[tuple[bool, int]] = Counter()
        for blocks in self._blocks:
            for number, block in blocks.items():
                if not block.track.is_gpu and block.records:
                    kinds = self._kinds[np.frombuffer(block.records, SPAN_RECORD)["site"]]
                    weights[bool((kinds == Kind.WAIT).any()), number] += 1
        return max(weights, key=lambda key: (key[0], weights[key]), default=(False, 0))[1]

    def _with_figures(self, frame: Frame, main: int) -> Frame:
        kinds, since_ns = self._events.sites.kinds, frame.start_ns
        own = b"".join([block.records for block in frame.blocks if block.track.number == main])
        times_ns = self._kind_times_ns(own, kinds, NOT_WORK, since_ns)
        on_gpu = np.frombuffer(
            b"".join([b.records for b in frame.blocks if b.track.is_gpu]), SPAN_RECORD
        )
        by_end = on_gpu[on_gpu["end"].argsort()].tobytes()
        return frame._replace(
            track=main,
            wait_ns=times_ns[Kind.WAIT],
            overlay_ns=times_ns[Kind.OVERLAY],
            gpu_outcome=GpuStatus.READY if by_end else GpuStatus.NONE,
            gpu_busy_ns=self._kind_times_ns(by_end, kinds, 1 << Kind.GPU, -MAX_TIME_NS)[Kind.GPU],
        )


def assemble(events: Events, empty: Capture) -> Capture:
    maker = FrameMaker(events)
    frames, has_frames = maker.frames(), empty.has_frames
    times_ns = np.concatenate(
        [
            np.array([each[0] for each in (*events.readings, *events.marks)], np.int64),
            *(_table(row)[:, :2].ravel() for row in events.rows.values()),
        ]
    )
    if not frames and not len(times_ns):
        return replace(empty, has_frames=events.is_ours and has_frames)
    if not frames:
        frames, has_frames = slices(times_ns), False
    elif not maker.own_numbers and len(times_ns) and times_ns.max() > frames[-1].end_ns:
        frames.append(bare(frames[-1].number + 1, frames[-1].end_ns, int(times_ns.max())))
        maker.has_unfinished = True
    del times_ns
    assembly = _Assembly(events, frames, maker)
    for track, row in assembly.tracks():
        if row.spans:
            assembly.add_spans(track, row)
    frames = assembly.finish(empty.budget_ns, has_frames)
    unfinished = frames.pop()._replace(is_hitch=False) if maker.has_unfinished else None
    return replace(empty.of_frames(frames, unfinished), has_frames=has_frames)
