"""Memory: the process's size over the whole run and, with `--memory`, the lines that allocate.

A capture's attachment MEMORY has "readings" (of MemoryReading), "resident_bytes" (at the last of
them), "has_overlay" and "grain_bytes": what one sample of small allocations stands for, or 0 if
they were not sampled. The readings are thinned as the run goes on, so they reach back to its first
frame, however short the history is.

While allocations are sampled, each frame has the column ALLOCATED_COLUMN, and its attachment
ALLOCATIONS holds an ALLOCATION record for each line that was sampled in it.
"""

import struct
from collections.abc import Sequence
from typing import NamedTuple

MEMORY = "memory"
ALLOCATIONS = "allocations"
ALLOCATED_COLUMN = "allocated_bytes"  # by the game and its libraries
ALLOCATION = struct.Struct("=qq")  # a row of LINES, and bytes
LINES = "allocating lines"  # a table of AllocatingLine


class MemoryReading(NamedTuple):
    """Memory at the end of one frame."""

    time_ms: int  # since the first reading
    frame: int
    private_bytes: int  # of the process: unlike its resident size, without mapped files
    own_bytes: int  # an estimate of framescope's history, among those
    alive_bytes: Sequence[int]  # by row of LINES. Later rows have none


class AllocatingLine(NamedTuple):
    """The innermost line of the game's when something was allocated."""

    file: str
    line: int
    function: str


NO_LINE = AllocatingLine("", 0, "")  # row 0: none of the game's code was running
