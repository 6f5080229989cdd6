"""What one frame holds. All of it is immutable, and spans stay packed until someone looks."""

import itertools
import struct
from collections.abc import Mapping
from enum import IntEnum
from types import MappingProxyType
from typing import Any, NamedTuple

from framescope.core.model.records import DETACHED, MAX_DEPTH, SPAN, OpenSpan, Tags

SUMMARY = struct.Struct("=11q")

# A frame's own budget, where the game's limiter sets it. Without it, the capture's holds.
BUDGET_COLUMN = "budget_ns"
# Presents of the main window that ended no frame, as of single rectangles. Absent means none.
EXTRA_PRESENTS_COLUMN = "extra_presents"
# Only of a frame that was drawn on demand: the longest that the game ran between two sleeps.
TURN_COLUMN = "turn_ns"
NOTHING: Mapping[str, Any] = MappingProxyType(
    {}
)  # a frame's columns or attachments, if it has none

COLUMN_BYTES = 70
TAGS_BYTES = 400  # a small dict and its values, roughly
OPEN_SPAN_BYTES = 200
FRAME_BYTES = 1000


class TrackKind(IntEnum):
    """What a track's spans ran on. Saved files rely on these values."""

    THREAD = 0
    GPU = 1
    ASYNC = 2  # work that belongs to no one thread


class Track(NamedTuple):
    """A thread or a GPU queue. Numbered by us, since Python reuses thread idents."""

    number: int
    name: str
    kind: TrackKind = TrackKind.THREAD
    warning: str = ""  # why its times cannot be trusted
    note: str = ""

    @property
    def is_gpu(self) -> bool:
        return self.kind == TrackKind.GPU


class GpuStatus(IntEnum):
    """Whether a frame has its GPU times. Where several queues differ, the highest holds."""

    NONE = 0  # no GPU scope ran
    READY = 1
    UNSUPPORTED = 2
    DROPPED = 3
    PENDING = 4


class Block(NamedTuple):
    """One track's share of one frame."""

    track: Track
    records: bytes  # SPAN, in the order of their ends
    earliest_ns: int
    latest_ns: int
    tags: Mapping[int, Tags] | None = None  # by record index
    open: tuple[OpenSpan, ...] = ()
    submissions: bytes = b""  # on a GPU track, a SUBMISSION for each record
    dropped: int = 0
    follows_ns: int = 0  # on a GPU track, when the previous frame's last command ran
    cpu_ns: int = -1  # how long the thread was on a CPU; -1 if that is unknown
    counts: bytes = b""  # on a GPU track, render_counts.COUNTS for each record, or nothing

    @property
    def span_count(self) -> int:
        return len(self.records) // SPAN.size


class Stack(NamedTuple):
    """Where the frame's thread was at one moment, innermost first."""

    time_ns: int
    sites: tuple[int, ...]


class Frame(NamedTuple):
    """Everything recorded between two frame ends.

    A new measurement goes into `columns` or `attachments`, under a name of its own. Every full
    format keeps those, and the numbers of the sites and table rows that they refer to.
    """

    number: int
    start_ns: int
    end_ns: int
    track: int  # the thread that ended it
    blocks: tuple[Block, ...]
    levels: bytes  # a READING for each counter: its value as the frame began
    readings: bytes  # READING
    marks: bytes  # MARK
    wait_ns: int
    overlay_ns: int
    gpu_outcome: GpuStatus = GpuStatus.NONE  # of the queues that have answered
    gpu_awaited: tuple[int, ...] = ()  # the tracks of those that have not
    gpu_busy_ns: int = 0
    cpu_ns: int = -1  # of the thread that ended it
    is_hitch: bool = False
    stacks: tuple[Stack, ...] = ()
    counts: bytes = b""  # render_counts.COUNTS of all threads, or nothing
    columns: Mapping[str, int] = NOTHING  # int64. One that is absent is unknown, and not 0
    attachments: Mapping[str, bytes] = NOTHING

    @property
    def duration_ns(self) -> int:
        return self.end_ns - self.start_ns

    @property
    def is_on_demand(self) -> bool:
        """Whether it began with a gap, in which the game had nothing to show."""
        return TURN_COLUMN in self.columns

    @property
    def needed_ns(self) -> int:
        """Its duration, or its longest turn if it was drawn on demand."""
        return self.columns.get(TURN_COLUMN, self.end_ns - self.start_ns)

    @property
    def work_ns(self) -> int:
        return self.duration_ns - self.wait_ns - self.overlay_ns

    @property
    def blocked_ns(self) -> int:
        """The least part of its work that was off the CPU: the GIL, a lock, I/O or the system."""
        off_cpu_ns = self.end_ns - self.start_ns - self.wait_ns - self.cpu_ns
        return min(off_cpu_ns, self.work_ns) if self.cpu_ns >= 0 and off_cpu_ns > 0 else 0

    @property
    def gpu_status(self) -> GpuStatus:
        return GpuStatus.PENDING if self.gpu_awaited else self.gpu_outcome

    @property
    def size_bytes(self) -> int:
        """Roughly the memory that the frame takes. record/frames.c has this and summary() too."""
        size = FRAME_BYTES + len(self.levels) + len(self.readings) + len(self.marks)
        for block in self.blocks:
            size += len(block.records) + len(block.submissions) + len(block.counts)
            size += len(block.tags or ()) * TAGS_BYTES + len(block.open) * OPEN_SPAN_BYTES
        if self.columns:
            size += len(self.columns) * COLUMN_BYTES
        if self.attachments:
            size += sum(map(len, self.attachments.values()))
        return size

    def with_columns(self, **columns: int) -> "Frame":
        """Return a copy that has these columns too."""
        return self._replace(columns={**self.columns, **columns})

    def with_attachments(self, **attachments: bytes) -> "Frame":
        """Return a copy that has these attachments too."""
        return self._replace(attachments={**self.attachments, **attachments})

    def with_gpu(
        self, blocks: tuple[Block, ...], outcome: GpuStatus, awaited: tuple[int, ...], busy_ns: int
    ) -> "Frame":
        """Return a copy with these GPU results, at a fifth of the cost of _replace()."""
        fields = (*self[:4], blocks, *self[5:10], outcome, awaited, busy_ns, *self[13:])
        return tuple.__new__(Frame, fields)

    def open_blocks(self) -> list[Block]:
        """Return the spans that were still open, as if they had ended with the frame."""
        return [_closed(block, self.end_ns) for block in self.blocks if block.open]

    def summary(self) -> bytes:
        """Return a SUMMARY record, so that plots and searches need not visit every Frame."""
        # Spans reach outside their frame: long ones began earlier, and the GPU runs later.
        earliest_ns, latest_ns = self.start_ns, self.end_ns
        for block in self.blocks:
            if block.earliest_ns < earliest_ns:
                earliest_ns = block.earliest_ns
            if block.latest_ns > latest_ns:
                latest_ns = block.latest_ns
        return SUMMARY.pack(
            self.number,
            self.start_ns,
            self.end_ns,
            self.wait_ns,
            self.overlay_ns,
            self.gpu_status,
            self.gpu_busy_ns,
            earliest_ns,
            latest_ns,
            self.blocked_ns,
            self.is_hitch,
        )


def _closed(block: Block, end_ns: int) -> Block:
    """Return a block of the open spans of `block`, cut at `end_ns`."""
    end_ns = max(end_ns, block.latest_ns)
    free_lanes = itertools.count(2 * MAX_DEPTH)
    records = [
        SPAN.pack(s.start_ns, end_ns, s.site, next(free_lanes) if s.depth == DETACHED else s.depth)
        for s in block.open
    ]
    tags = {index: span.tags for index, span in enumerate(block.open) if span.tags}
    return Block(block.track, b"".join(records), block.open[0].start_ns, end_ns, tags)
