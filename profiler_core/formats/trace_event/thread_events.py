"""The spans that a trace has for one pid and tid, while it is being read."""

from array import array
from dataclasses import dataclass, field

import numpy as np

from framescope.core.analysis.frames.frame_table import Ints
from framescope.core.formats.trace_event.pairing import Edge
from framescope.core.model.records import Tags

NO_HINT = -1  # for a frame or a depth, which only our own files give
SPAN_COLUMNS = START, END, SITE, FRAME, DEPTH = range(5)
ASYNC = "async"  # the tid that stands for a process's async events


@dataclass
class ThreadEvents:
    """Spans as rows of SPAN_COLUMNS. What only some of them have is kept by row number."""

    pid: str
    tid: str
    name: str = ""
    order: int = 0
    track: int | None = None  # our number for it
    spans: "array[int]" = field(default_factory=lambda: array("q"))
    tags: dict[int, Tags] = field(default_factory=dict)
    counts: dict[int, bytes] = field(default_factory=dict)
    submissions: dict[int, bytes] = field(default_factory=dict)
    unfinished: list[int] = field(default_factory=list)  # those that never ended
    edges: list[Edge] = field(default_factory=list)  # not paired yet

    @property
    def span_count(self) -> int:
        return len(self.spans) // len(SPAN_COLUMNS)

    def table(self) -> Ints:
        """Return a writable view of the spans. None can be added while it lives."""
        return np.frombuffer(self.spans, np.int64).reshape(-1, len(SPAN_COLUMNS))
