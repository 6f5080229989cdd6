"""The tables of a chunk of an .fscope file. Their columns are fixed: files rely on them."""

import struct
from typing import NamedTuple

import numpy as np

from framescope.core.analysis.frames.frame_table import Ints

LENGTHS = struct.Struct("<4I")  # the bytes of the index, and the frames, blocks and spans
SPAN_COLUMNS = 3


class FrameRow(NamedTuple):
    number: int
    start_ns: int
    end_ns: int
    track: int
    wait_ns: int
    overlay_ns: int
    cpu_ns: int
    gpu_outcome: int
    gpu_busy_ns: int
    is_hitch: int
    block_count: int
    levels_bytes: int
    readings_bytes: int
    marks_bytes: int
    counts_bytes: int


class BlockRow(NamedTuple):
    track: int  # its position among all that the file has listed
    earliest_ns: int
    latest_ns: int
    dropped: int
    follows_ns: int
    cpu_ns: int
    records_bytes: int
    submissions_bytes: int
    counts_bytes: int


def to_planes(table: Ints) -> bytes:
    """Return each byte of each column together, so that the high bytes make runs of zeros."""
    return table.view(np.uint8).T.tobytes()


def from_planes(data: memoryview, rows: int, columns: int) -> Ints:
    """Return the table whose planes `data` begins with."""
    planes = np.frombuffer(data, np.uint8, 8 * columns * rows).reshape(8 * columns, rows)
    return planes.T.copy().view(np.int64)
