"""Samples: where each thread was, about once a millisecond, and what it was doing there.

A frame's attachment SAMPLES holds the SAMPLE records of all threads that were taken during it.
Those of one thread are in order of time. They refer to rows of the capture's tables.

A sample stands for the `weight_us` before its `time_ns`. Always add weights, and never count
samples: the rate falls on a busy machine, an enormous frame is thinned, and samples of one
unbroken wait (BLOCKED or RELEASED) are joined into one. A thread that spends a whole frame in a
wait that began earlier has no sample in it, unless it is the thread that ends the frame.
"""

import struct
from enum import IntEnum
from typing import NamedTuple

from framescope.core.model.frames import Frame
from framescope.core.model.tables import Tables

SAMPLES = "samples"  # a frame's attachment
# A capture's attachment: {"period_ns": the usual time between samples, "problem": why sampling is
# off, or ""}. A capture that was never sampled lacks it.
SAMPLING = "sampling"
FUNCTIONS, STACKS, THREADS = "functions", "stacks", "threads"  # Function, StackNode, ThreadName

PERIOD_NS = 1_000_000
SAMPLE = struct.Struct("=qIIIHH")  # the fields of Sample
SAMPLE_FIELDS = [  # the same, as a numpy dtype
    ("time_ns", "=i8"),
    ("weight_us", "=u4"),
    ("stack", "=u4"),
    ("track", "=u4"),
    ("holder", "=u2"),
    ("activity", "=u2"),
]

NO_PARENT = -1
UNKNOWN_ROW = 0  # in FUNCTIONS and STACKS: what could not be read, or found its table full
MAX_REPEATS = 4  # of one function in a stack: its outermost calls, and its innermost


class Activity(IntEnum):
    """What a thread was doing. Saved files rely on these values."""

    RUNNING = 0  # it held the GIL
    NATIVE = 1  # it had released the GIL, and was running native code
    GIL_WAIT = 2  # it was waiting for the GIL
    BLOCKED = 3  # it was off the CPU for anything else, even if it kept the GIL
    RELEASED = 4  # it lacked the GIL, and the system does not tell which of the last three holds


class Owner(IntEnum):
    """Whose code a function is. Saved files rely on these values."""

    GAME = 0
    LIBRARY = 1  # Python's own modules too
    FRAMESCOPE = 2


class Sample(NamedTuple):
    time_ns: int
    weight_us: int
    stack: int  # the row of STACKS for its innermost call
    track: int
    holder: int  # for GIL_WAIT and RELEASED, the track that held the GIL; 0 for none or unknown
    activity: int


class Function(NamedTuple):
    """A row of FUNCTIONS. Its first three cells are those of the site that the tracer gives it."""

    name: str  # qualified
    file: str
    first_line: int
    module: str  # "" if it is in none
    owner: int


class StackNode(NamedTuple):
    """A row of STACKS: one call in progress, and the expression that it was evaluating.

    While it `is_calling`, the columns are the call's, as in code.co_positions(), and tell two calls
    on one line apart. Otherwise they are -1. In an innermost node, the callee is native code.
    """

    parent: int  # its caller's row, which is an earlier one, or NO_PARENT
    function: int
    line: int
    column: int
    end_column: int
    is_calling: int  # 0 or 1


class ThreadName(NamedTuple):
    """A row of THREADS, for a sampled thread that may have no block to name it. The last holds."""

    track: int
    name: str


UNKNOWN_FUNCTION = Function("(unknown)", "", 0, "", int(Owner.LIBRARY))
UNKNOWN_STACK = StackNode(NO_PARENT, UNKNOWN_ROW, 0, -1, -1, 0)


def samples_of(frame: Frame) -> list[Sample]:
    """Return a frame's samples, unpacked. For many frames, use numpy and SAMPLE_FIELDS."""
    return list(map(Sample._make, SAMPLE.iter_unpack(frame.attachments.get(SAMPLES, b""))))


def calls_of(tables: Tables, stack: int) -> list[tuple[Function, StackNode]]:
    """Return the calls of a stack, outermost first."""
    calls = []
    while stack != NO_PARENT:
        node = StackNode._make(tables[STACKS][stack])
        calls.append((Function._make(tables[FUNCTIONS][node.function]), node))
        stack = node.parent if node.parent < stack else NO_PARENT  # a damaged file may loop
    return calls[::-1]
