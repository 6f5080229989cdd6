"""The packed records that the recorders write, and their limits. native.h mirrors them."""

import struct
from typing import NamedTuple, TypeAlias

SPAN = struct.Struct("=qqII")  # start_ns, end_ns, site, depth
SUBMISSION = struct.Struct("=qq")  # of a GPU span: submit_ns, the submitting thread's track
EDGE = struct.Struct("=qiiiiq")  # issued_ns, site (or NO_SITE), depth, thread, is_counted, stamp
READING = struct.Struct("=qdq")  # of a counter: time_ns, value, site
MARK = struct.Struct("=qqq")  # time_ns, site, track

# Rows from MAX_DEPTH on are lanes, for spans that overlap others without nesting in them.
MAX_DEPTH = 256
MAX_OPEN = 1024  # a thread
MAX_SPANS = 1 << 20  # a thread and frame
MAX_STAMPS = 4096  # a GL context and frame; each costs the GPU most of a microsecond
MAX_TAGS = 32  # a span
MAX_TAGGED = 16384  # spans, a thread and frame

DETACHED = -1  # the depth of an open scope that outlived its parent, and will end in a lane
SILENT = -2  # the depth of an entry that only holds a place for its exit
NO_SITE = -1
LATEST_NS = (1 << 63) - 1
AUTOMATIC = 1 << 63  # in the token of a span that the tracer opened

TagValue: TypeAlias = str | int | float | bool | None
Tags: TypeAlias = dict[str, TagValue]


class OpenSpan(NamedTuple):
    start_ns: int
    site: int
    depth: int
    tags: Tags | None
    token: int
    from_begin: bool


class LogContents(NamedTuple):
    """What a thread's log holds."""

    records: bytes  # SPAN, in the order of their ends
    earliest_ns: int  # of their starts
    latest_ns: int  # of all times
    tags: dict[int, Tags] | None  # by record index
    open: tuple[OpenSpan, ...]
    dropped: int
    is_plain: bool  # no open span is SILENT or from begin()
