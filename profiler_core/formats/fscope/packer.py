"""Packs some frames into one chunk of an .fscope file."""

import json
from collections.abc import Sequence
from itertools import chain, count
from typing import Any

import numpy as np

from framescope.core.analysis.frames.frame_table import Ints
from framescope.core.formats.fscope.chunk_layout import (
    LENGTHS,
    SPAN_COLUMNS,
    BlockRow,
    FrameRow,
    to_planes,
)
from framescope.core.formats.shared_rows import SharedRows
from framescope.core.model.frames import Block, Frame, Track

_as_json = json.JSONEncoder(separators=(",", ":")).encode


class Packer:
    """Packs the chunks of one file, in order. Each lists only what is new to the file."""

    def __init__(self, shared_rows: SharedRows) -> None:
        self._shared_rows = shared_rows
        self._tracks: dict[Track, int] = {}

    def pack(self, frames: Sequence[Frame]) -> bytes:
        """Return the chunk for `frames`. It gives only the sizes of their attachments."""
        blocks = [block for frame in frames for block in frame.blocks]
        index = _as_json(self._index(frames, blocks)).encode()
        frame_rows = np.fromiter(chain.from_iterable(map(_frame_row, frames)), np.int64)
        block_rows = np.fromiter(chain.from_iterable(map(self._block_row, blocks)), np.int64)
        spans = _span_table(blocks)
        return b"".join(
            [
                LENGTHS.pack(len(index), len(frames), len(blocks), len(spans)),
                index,
                to_planes(frame_rows.reshape(-1, len(FrameRow._fields))),
                to_planes(block_rows.reshape(-1, len(BlockRow._fields))),
                to_planes(spans),
                *_others(frames, blocks),
            ]
        )

    def _index(self, frames: Sequence[Frame], blocks: list[Block]) -> dict[str, Any]:
        tracks = self._tracks
        new_tracks = list(dict.fromkeys(b.track for b in blocks if b.track not in tracks))
        tracks.update(zip(new_tracks, count(len(tracks))))
        column_names = dict.fromkeys(name for frame in frames for name in frame.columns)
        return {
            **self._shared_rows.take_new(),
            "tracks": new_tracks,
            "tags": [(n, list(b.tags.items())) for n, b in enumerate(blocks) if b.tags],
            "open": [
                (n, [(span.start_ns, span.site, span.depth, span.tags) for span in block.open])
                for n, block in enumerate(blocks)
                if block.open
            ],
            "stacks": [(n, frame.stacks) for n, frame in enumerate(frames) if frame.stacks],
            "awaited": [(n, f.gpu_awaited) for n, f in enumerate(frames) if f.gpu_awaited],
            "columns": {name: [f.columns.get(name) for f in frames] for name in column_names},
            "attachments": [
                (n, name, len(data))
                for n, frame in enumerate(frames)
                for name, data in frame.attachments.items()
            ],
        }

    def _block_row(self, block: Block) -> BlockRow:
        return BlockRow(
            self._tracks[block.track],
            block.earliest_ns,
            block.latest_ns,
            block.dropped,
            block.follows_ns,
            block.cpu_ns,
            len(block.records),
            len(block.submissions),
            len(block.counts),
        )


def _others(frames: Sequence[Frame], blocks: list[Block]) -> list[bytes]:
    return [
        *[block.submissions + block.counts for block in blocks],
        *[frame.levels + frame.readings + frame.marks + frame.counts for frame in frames],
    ]


def _frame_row(frame: Frame) -> FrameRow:
    return FrameRow(
        frame.number,
        frame.start_ns,
        frame.end_ns,
        frame.track,
        frame.wait_ns,
        frame.overlay_ns,
        frame.cpu_ns,
        frame.gpu_outcome,
        frame.gpu_busy_ns,
        frame.is_hitch,
        len(frame.blocks),
        len(frame.levels),
        len(frame.readings),
        len(frame.marks),
        len(frame.counts),
    )


def _span_table(blocks: list[Block]) -> Ints:
    """Return the spans with small numbers for times: a duration, and the step from end to end."""
    records = bytearray().join([block.records for block in blocks])
    table = np.frombuffer(records, np.int64).reshape(-1, SPAN_COLUMNS)
    starts_ns, ends_ns, _ = table.T
    starts_ns[:] = ends_ns - starts_ns
    ends_ns[1:] = np.diff(ends_ns)
    return table
