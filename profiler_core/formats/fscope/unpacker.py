"""Unpacks the frames of one chunk of an .fscope file, and checks all that it finds."""

import io
import itertools
import json
from collections import Counter, defaultdict
from typing import Any

import numpy as np

from framescope.core.analysis.frames.frame_table import Ints
from framescope.core.analysis.spans.excerpt import SPAN_RECORD
from framescope.core.formats import values
from framescope.core.formats.fscope.chunk_layout import (
    LENGTHS,
    SPAN_COLUMNS,
    BlockRow,
    FrameRow,
    from_planes,
)
from framescope.core.formats.limits import MAX_TIME_NS
from framescope.core.formats.shared_rows import add_rows, sites_in
from framescope.core.model.frames import NOTHING, Block, Frame, GpuStatus, Stack, Track
from framescope.core.model.records import MARK, READING, SPAN, SUBMISSION
from framescope.core.model.render_counts import COUNTS
from framescope.core.model.sites import MAX_SITES, Sites
from framescope.core.model.tables import Tables

_STATUSES = {int(status): status for status in GpuStatus}


class Unpacker:
    """Unpacks the chunks of one file, in order. A bad one raises one of values.MALFORMED."""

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
        """Return `number` if the file has listed that site."""
        _require(self._is_site[values.whole(number, 0)], "site")
        return int(number)

    def unpack(self, chunk: bytes, attached: bytes, previous: Frame | None) -> list[Frame]:
        """Return the frames of `chunk`, which must follow `previous`, with their attachments."""
        index_bytes, frame_count, block_count, span_count = LENGTHS.unpack_from(chunk)
        rest = memoryview(chunk)[LENGTHS.size :]
        index, rest = json.loads(bytes(rest[:index_bytes])), rest[index_bytes:]
        self.add_shared_rows(index)
        self._tracks += itertools.starmap(values.track_from, index["tracks"])
        frame_rows = from_planes(rest, frame_count, len(FrameRow._fields))
        block_rows = from_planes(
            rest := rest[frame_rows.nbytes :], block_count, len(BlockRow._fields)
        )
        spans = from_planes(rest := rest[block_rows.nbytes :], span_count, SPAN_COLUMNS)
        rest = rest[spans.nbytes :]
        _check_lengths(FrameRow._make(frame_rows.T), BlockRow._make(block_rows.T), spans, len(rest))
        _check_order(frame_rows, previous)
        self.span_count += span_count
        others = io.BytesIO(rest)
        records = self._records(spans)
        blocks = self._blocks(index, block_rows, io.BytesIO(records), others)
        return self._frames(index, frame_rows, blocks, others, attached)

    def _records(self, table: Ints) -> bytes:
        """Turn the span table back into SPAN records, in place."""
        records = table.view(SPAN_RECORD)
        durations_ns, steps_ns, _ = table.T
        _require(_is_within(durations_ns, 0, MAX_TIME_NS), "durations")
        ends_ns = steps_ns.cumsum()
        starts_ns = ends_ns - durations_ns
        for times_ns in (starts_ns, ends_ns):
            _require(_is_within(times_ns, -MAX_TIME_NS, MAX_TIME_NS), "times")
        records["start"][:, 0], records["end"][:, 0] = starts_ns, ends_ns
        _require(self._is_site[records["site"]].all(), "site")
        _require((records["depth"] < values.MAX_ROW).all(), "depth")
        return table.tobytes()

    def _blocks(
        self, index: dict[str, Any], rows: Ints, records: io.BytesIO, others: io.BytesIO
    ) -> list[Block]:
        tags = {
            n: {int(at): values.tags_from(own) for at, own in found} for n, found in index["tags"]
        }
        opened = {
            n: [values.open_span_from(at, self.site(site), *rest) for at, site, *rest in spans]
            for n, spans in index["open"]
        }
        return [
            Block(
                self._tracks[row.track],
                records.read(row.records_bytes),
                row.earliest_ns,
                row.latest_ns,
                tags.get(n),
                tuple(opened.get(n, ())),
                others.read(row.submissions_bytes),
                row.dropped,
                row.follows_ns,
                row.cpu_ns,
                others.read(row.counts_bytes),
            )
            for n, row in enumerate(map(BlockRow._make, rows.tolist()))
        ]

    def _frames(
        self,
        index: dict[str, Any],
        rows: Ints,
        blocks: list[Block],
        others: io.BytesIO,
        attached: bytes,
    ) -> list[Frame]:
        awaited = {n: tuple(map(values.whole, tracks)) for n, tracks in index["awaited"]}
        stacks = {
            n: tuple([Stack(values.whole(at), tuple(map(self.site, sites))) for at, sites in found])
            for n, found in index["stacks"]
        }
        columns, attachments = _columns_in(index), _attachments_in(index, attached)
        remaining = iter(blocks)
        frames = [
            Frame(
                row.number,
                row.start_ns,
                row.end_ns,
                row.track,
                tuple(itertools.islice(remaining, row.block_count)),
                others.read(row.levels_bytes),
                others.read(row.readings_bytes),
                others.read(row.marks_bytes),
                row.wait_ns,
                row.overlay_ns,
                _STATUSES[row.gpu_outcome],
                awaited.get(n, ()),
                row.gpu_busy_ns,
                row.cpu_ns,
                bool(row.is_hitch),
                stacks.get(n, ()),
                others.read(row.counts_bytes),
                columns.get(n, NOTHING),
                attachments.get(n, NOTHING),
            )
            for n, row in enumerate(map(FrameRow._make, rows.tolist()))
        ]
        _, _, counters = _three_columns([frame.levels + frame.readings for frame in frames])
        _, marked, _ = _three_columns([frame.marks for frame in frames])
        for sites in (counters, marked):
            _require(_is_within(sites, 0, MAX_SITES - 1) and self._is_site[sites].all(), "site")
        return frames


def _require(condition: object, what: str) -> None:
    if not condition:
        raise ValueError(f"bad {what}")


def _is_within(numbers: Any, least: int, most: int) -> bool:
    return not numbers.size or bool(least <= numbers.min() and numbers.max() <= most)


def _three_columns(records: list[bytes]) -> Ints:
    return np.frombuffer(b"".join(records), np.int64).reshape(-1, 3).T


def _check_lengths(frames: Any, blocks: Any, spans: Ints, other_bytes: int) -> None:
    """Check that the parts add up. `frames` is a FrameRow of arrays, and `blocks` a BlockRow."""

    def add_up(total: int, *columns: Ints) -> bool:
        are_sane = all(_is_within(column, 0, total) for column in columns)
        return are_sane and sum(int(column.sum()) for column in columns) == total

    of_frames = frames.levels_bytes, frames.readings_bytes, frames.marks_bytes, frames.counts_bytes
    of_blocks = blocks.submissions_bytes, blocks.counts_bytes
    _require(add_up(other_bytes, *of_frames, *of_blocks), "lengths")
    _require(add_up(len(blocks.track), frames.block_count), "lengths")
    _require(add_up(spans.nbytes, blocks.records_bytes), "lengths")
    _require(_is_within(blocks.track, 0, 1 << 31), "track")
    for column, record in (
        (blocks.records_bytes, SPAN),
        (frames.levels_bytes, READING),
        (frames.readings_bytes, READING),
        (frames.marks_bytes, MARK),
    ):
        _require(not (column % record.size).any(), "lengths")
    span_counts = blocks.records_bytes // SPAN.size
    for column, size in (
        (blocks.submissions_bytes, span_counts * SUBMISSION.size),
        (blocks.counts_bytes, span_counts * COUNTS.size),
        (frames.counts_bytes, COUNTS.size),
    ):
        _require(((column == 0) | (column == size)).all(), "lengths")


def _check_order(rows: Ints, previous: Frame | None) -> None:
    _require(_is_within(rows, -MAX_TIME_NS, MAX_TIME_NS), "frames")
    numbers, starts_ns, ends_ns, *_ = rows.T
    is_in_order = (np.diff(numbers) > 0).all() and (starts_ns[1:] >= ends_ns[:-1]).all()
    _require(is_in_order and (ends_ns >= starts_ns).all(), "order of frames")
    if previous and len(rows):
        _require(
            numbers[0] > previous.number and starts_ns[0] >= previous.end_ns, "order of frames"
        )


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
