"""The contents of one chunk of an .fscope file: some frames, as columns."""

import io
import itertools
import json
import struct
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from framescope.core.analysis.frame_table import Ints
from framescope.core.formats import values
from framescope.core.formats.limits import MAX_TIME_NS
from framescope.core.formats.shared_rows import SharedRows, add_rows, sites_in
from framescope.core.model.frames import NOTHING, Block, Frame, GpuStatus, Stack, Track
from framescope.core.model.records import READING, SPAN, SUBMISSION
from framescope.core.model.render_counts import COUNTS
from framescope.core.model.sites import MAX_SITES, Sites
from framescope.core.model.tables import Tables

_LENGTHS = struct.Struct("<4I")  # the bytes of the index, and the frames, blocks and spans
_FRAME_COLUMNS, _BLOCK_COLUMNS = 15, 9


def _planes(rows: Ints) -> bytes:
    """Each byte of each column together, so that the high bytes make runs of zeros."""
    return rows.view(np.uint8).T.tobytes()


def _rows(data: memoryview, count: int, columns: int) -> Ints:
    planes = np.frombuffer(data, np.uint8, 8 * columns * count).reshape(8 * columns, count)
    return planes.T.copy().view(np.int64)


def _columns_of(frames: Sequence[Frame]) -> dict[str, list[int | None]]:
    names = dict.fromkeys(name for frame in frames for name in frame.columns)
    return {name: [frame.columns.get(name) for frame in frames] for name in names}


class Packer:
    def __init__(self, shared_rows: SharedRows) -> None:
        self._shared_rows = shared_rows
        self._tracks: dict[Track, int] = {}

    def pack(self, frames: Sequence[Frame]) -> bytes:
        blocks, tracks = [block for frame in frames for block in frame.blocks], self._tracks
        new_tracks = list(dict.fromkeys(b.track for b in blocks if b.track not in tracks))
        tracks.update(zip(new_tracks, itertools.count(len(tracks))))
        index = {
            **self._shared_rows.take_new(),
            "tracks": new_tracks,
            "tags": [(n, list(b.tags.items())) for n, b in enumerate(blocks) if b.tags],
            "open": [(n, [span[:4] for span in b.open]) for n, b in enumerate(blocks) if b.open],
            "stacks": [(n, frame.stacks) for n, frame in enumerate(frames) if frame.stacks],
            "awaited": [(n, f.gpu_awaited) for n, f in enumerate(frames) if f.gpu_awaited],
            "columns": _columns_of(frames),
            "attachments": [
                (n, name, len(data))
                for n, frame in enumerate(frames)
                for name, data in frame.attachments.items()
            ],
        }
        frame_rows = [
            (
                *(f.number, f.start_ns, f.end_ns, f.track, f.wait_ns, f.overlay_ns, f.cpu_ns),
                *(f.gpu_outcome, f.gpu_busy_ns, f.is_hitch, len(f.blocks)),
                *(len(f.levels), len(f.readings), len(f.marks), len(f.counts)),
            )
            for f in frames
        ]
        block_rows = [
            (
                *(tracks[b.track], b.earliest_ns, b.latest_ns, b.dropped, b.follows_ns, b.cpu_ns),
                *(len(b.records), len(b.submissions), len(b.counts)),
            )
            for b in blocks
        ]
        spans = np.frombuffer(bytearray().join([b.records for b in blocks]), np.int64).reshape(
            -1, 3
        )
        spans[:, 0] = spans[:, 1] - spans[:, 0]
        spans[1:, 1] = np.diff(spans[:, 1])
        text = json.dumps(index, separators=(",", ":")).encode()
        parts = [
            _LENGTHS.pack(len(text), len(frames), len(blocks), len(spans)),
            text,
            _planes(np.array(frame_rows, np.int64).reshape(-1, _FRAME_COLUMNS)),
            _planes(np.array(block_rows, np.int64).reshape(-1, _BLOCK_COLUMNS)),
            _planes(spans),
            *(b.submissions + b.counts for b in blocks),
            *(f.levels + f.readings + f.marks + f.counts for f in frames),
        ]
        return b"".join(parts)


def _require(condition: object, what: str) -> None:
    if not condition:
        raise ValueError(f"bad {what}")


def _is_within(values: Ints, least: int, most: int) -> bool:
    return not values.size or bool(least <= values.min() and values.max() <= most)


def _columns_in(index: dict[str, Any]) -> dict[int, dict[str, int]]:
    by_frame: defaultdict[int, dict[str, int]] = defaultdict(dict)
    for name, cells in index.get("columns", {}).items():
        for position, cell in enumerate(cells):
            if cell is not None:
                by_frame[position][name] = values.int64(cell)
    return by_frame


def _attachments_in(index: dict[str, Any], attached: bytes) -> dict[int, dict[str, bytes]]:
    by_frame: defaultdict[int, dict[str, bytes]] = defaultdict(dict)
    start = 0
    for position, name, size in index.get("attachments", ()):
        by_frame[position][str(name)] = attached[start : start + values.whole(size, 0)]
        start += size
    _require(start == len(attached), "attachments")
    return by_frame


class Unpacker:
    def __init__(self) -> None:
        self.sites = Sites(Counter())
        self.tables = Tables()
        self.span_count = 0
        self._is_site = np.zeros(MAX_SITES, bool)
        self._tracks: list[Track] = []

    def add_shared_rows(self, listed: dict[str, Any]) -> None:
        for number, site in sites_in(listed).items():
            self.sites.restore(number, site)
            self._is_site[number] = True
        add_rows(self.tables, listed)

    def site(self, number: Any) -> int:
        _require(self._is_site[values.whole(number, 0)], "site")
        return int(number)

    def unpack(self, data: bytes, attached: bytes, previous: Frame | None) -> list[Frame]:
        text_bytes, frame_count, block_count, span_count = _LENGTHS.unpack_from(data)
        rest = memoryview(data)[_LENGTHS.size :]
        index, rest = json.loads(bytes(rest[:text_bytes])), rest[text_bytes:]
        self.add_shared_rows(index)
        self._tracks += itertools.starmap(values.track_from, index["tracks"])
        tables = []
        shapes = (frame_count, _FRAME_COLUMNS), (block_count, _BLOCK_COLUMNS), (span_count, 3)
        for count, columns in shapes:
            tables.append(_rows(rest, count, columns))
            rest = rest[8 * count * columns :]
        frame_rows, block_rows, spans = tables
        _require(_is_within(frame_rows[:, 10:], 0, len(data)), "lengths")
        _require(_is_within(block_rows[:, 6:], 0, len(data)), "lengths")
        _require(block_rows[:, 6].sum() == SPAN.size * span_count, "lengths")
        _require(frame_rows[:, 10].sum() == block_count, "lengths")
        _require(block_rows[:, 7:].sum() + frame_rows[:, 11:].sum() == len(rest), "lengths")
        self.span_count += span_count
        others = io.BytesIO(rest)
        blocks = self._blocks(index, block_rows, io.BytesIO(self._records(spans)), others)
        return self._frames(index, frame_rows, blocks, others, attached, previous)

    def _records(self, spans: Ints) -> bytes:
        _require(_is_within(spans[:, 0], 0, MAX_TIME_NS), "durations")
        spans[:, 1] = spans[:, 1].cumsum()
        spans[:, 0] = spans[:, 1] - spans[:, 0]
        _require(_is_within(spans[:, :2], -MAX_TIME_NS, MAX_TIME_NS), "times")
        halves = spans.view(np.uint32)
        _require(
            self._is_site[halves[:, 4]].all() and (halves[:, 5] < values.MAX_ROW).all(), "spans"
        )
        return spans.tobytes()

    def _blocks(
        self, index: dict[str, Any], rows: Ints, records: io.BytesIO, others: io.BytesIO
    ) -> list[Block]:
        counts = rows[:, 6] // SPAN.size
        _require(
            (rows[:, 6] % SPAN.size == 0).all() and _is_within(rows[:, 0], 0, 1 << 31), "blocks"
        )
        for column, size in ((7, SUBMISSION.size), (8, COUNTS.size)):
            _require(((rows[:, column] == 0) | (rows[:, column] == counts * size)).all(), "blocks")
        tags = {
            n: {int(at): values.tags_from(own) for at, own in found} for n, found in index["tags"]
        }
        opened = {
            n: tuple([values.open_span_from(s[0], self.site(s[1]), *s[2:]) for s in spans])
            for n, spans in index["open"]
        }
        return [
            Block(
                self._tracks[track],
                records.read(sizes[0]),
                earliest_ns,
                latest_ns,
                tags.get(n),
                opened.get(n, ()),
                others.read(sizes[1]),
                dropped,
                follows_ns,
                cpu_ns,
                others.read(sizes[2]),
            )
            for n, (
                track,
                earliest_ns,
                latest_ns,
                dropped,
                follows_ns,
                cpu_ns,
                *sizes,
            ) in enumerate(rows.tolist())
        ]

    def _frames(
        self,
        index: dict[str, Any],
        rows: Ints,
        blocks: list[Block],
        others: io.BytesIO,
        attached: bytes,
        previous: Frame | None,
    ) -> list[Frame]:
        before = [[previous.number, previous.end_ns, previous.end_ns]] if previous else []
        timing = np.concatenate([np.array(before, np.int64).reshape(-1, 3), rows[:, :3]])
        _require(_is_within(rows, -MAX_TIME_NS, MAX_TIME_NS), "frames")
        _require((np.diff(timing[:, 0]) > 0).all(), "order of frames")
        _require((np.diff(timing[:, 1:].ravel()) >= 0).all(), "order of frames")
        _require(not (rows[:, 11:14] % READING.size).any(), "lengths")
        _require(np.isin(rows[:, 14], (0, COUNTS.size)).all(), "lengths")
        awaited = {n: tuple(map(values.whole, tracks)) for n, tracks in index["awaited"]}
        stacks = {
            n: tuple([Stack(values.whole(at), tuple(map(self.site, sites))) for at, sites in found])
            for n, found in index["stacks"]
        }
        columns, attachments = _columns_in(index), _attachments_in(index, attached)
        frames, remaining, statuses = [], iter(blocks), list(GpuStatus)
        for n, row in enumerate(rows.tolist()):
            number, start_ns, end_ns, track, wait_ns, overlay_ns, cpu_ns, status, busy_ns = row[:9]
            own = tuple(itertools.islice(remaining, row[10]))
            levels, readings, marks, counts = map(others.read, row[11:])
            frames.append(
                Frame(
                    *(number, start_ns, end_ns, track, own, levels, readings, marks),
                    *(wait_ns, overlay_ns, statuses[status], awaited.get(n, ()), busy_ns, cpu_ns),
                    *(bool(row[9]), stacks.get(n, ()), counts),
                    *(columns.get(n, NOTHING), attachments.get(n, NOTHING)),
                )
            )
        read = np.frombuffer(b"".join([f.levels + f.readings for f in frames]), np.int64)[2::3]
        marked = np.frombuffer(b"".join([f.marks for f in frames]), np.int64)[1::3]
        sites = np.concatenate([read, marked])
        _require(_is_within(sites, 0, MAX_SITES - 1) and self._is_site[sites].all(), "site")
        return frames
