"""One thread's open scopes and finished spans: native/record/log.c in Python."""

from dataclasses import dataclass
from typing import NamedTuple

from framescope.core.model.records import (
    DETACHED,
    LATEST_NS,
    MAX_DEPTH,
    MAX_OPEN,
    MAX_TAGGED,
    NO_SITE,
    SILENT,
    SPAN,
    LogContents,
    OpenSpan,
    Tags,
)
from framescope.core.recorder.protocols import Queue


@dataclass(slots=True, eq=False)
class Entry:
    start_ns: int
    token: int
    name: str | None  # only for begin()
    site: int
    depth: int
    tags: Tags | None = None
    queue: Queue | None = None


class Span(NamedTuple):
    start_ns: int
    end_ns: int
    site: int
    depth: int
    tags: Tags | None


class Log:
    """Python code can lose the GIL anywhere, so take() only removes what it has already read."""

    def __init__(
        self, limit: int, open_span_type: type[OpenSpan], contents_type: type[LogContents], /
    ) -> None:
        self._open_span_type, self._contents_type = open_span_type, contents_type
        self.entries: list[Entry] = []
        self.spans: list[Span] = []
        self.track = 0
        self.stamps: Queue | None = None  # of the context that it last timed in
        self.suspended = 0  # while set, calls to a graphics API are not counted
        self.unseen_begins = 0
        self.dropped = 0
        self._dropped_taken = 0
        self._tagged = 0
        self._limit = limit
        self._lane_ends_ns: list[int] = []

    def open(self, token: int, site: int, name: str | None, now_ns: int) -> bool:
        if len(self.entries) >= MAX_OPEN:
            if site != NO_SITE:
                self.dropped += 1
            return False
        depth = 0
        for entry in reversed(self.entries):
            if entry.depth >= 0:
                depth = entry.depth + 1
                break
        if site == NO_SITE or depth == MAX_DEPTH:
            if site != NO_SITE:
                self.dropped += 1
            depth = SILENT
        self.entries.append(Entry(now_ns, token, name, site, depth))
        return True

    def find(self, token: int) -> Entry | None:
        for entry in reversed(self.entries):
            if entry.token == token:
                return entry
        return None

    def close(self, entry: Entry, now_ns: int) -> None:
        if entry is not self.entries[-1] and entry.depth >= 0:
            self._untangle(entry)
        self.entries.remove(entry)
        if entry.depth == SILENT:
            return
        depth = entry.depth if entry.depth >= 0 else self._claim_lane(entry.start_ns, now_ns)
        if depth is None or len(self.spans) >= self._limit:
            self.dropped += 1
            return
        if entry.tags is not None:
            self._tagged += 1
        # The constructor of a NamedTuple would add a Python call to each scope.
        fields = entry.start_ns, now_ns, entry.site, depth, entry.tags
        self.spans.append(tuple.__new__(Span, fields))

    def _untangle(self, entry: Entry) -> None:
        later = self.entries[self.entries.index(entry) + 1 :]
        stacked = [other for other in later if other.depth >= 0]
        if entry.name is not None and any(other.name is None for other in stacked):
            stacked = [entry]
        for leaving in stacked:
            leaving.depth = DETACHED

    def _claim_lane(self, start_ns: int, end_ns: int) -> int | None:
        ends_ns = self._lane_ends_ns
        lane = next((i for i, taken_ns in enumerate(ends_ns) if taken_ns <= start_ns), len(ends_ns))
        if lane == MAX_DEPTH:
            return None
        ends_ns[lane : lane + 1] = [end_ns]
        return MAX_DEPTH + lane

    def discard(self, token: int, /) -> None:
        """Forget a begin() whose end() will never come."""
        if entry := self.find(token):
            self.entries.remove(entry)
        self.unseen_begins = 0

    def innermost_tags(self) -> Tags | None:
        """Return the running scope's dict of tags. None without one, or past MAX_TAGGED."""
        if not self.entries:
            return None
        running = (entry for entry in reversed(self.entries) if entry.depth != DETACHED)
        entry = next(running, self.entries[-1])
        if entry.tags is None and self._tagged < MAX_TAGGED:
            entry.tags = {}
        return entry.tags

    def tally(self) -> bytes | None:
        """Return None: only C counts render statistics."""
        return None

    def take_counts(self) -> bytes | None:
        """Return None, as tally() does."""
        return None

    def peek(self) -> LogContents | None:
        # In this order, a span that ends meanwhile is missed once and not seen twice.
        spans, entries = self.spans[:], self.entries[:]
        dropped = self.dropped - self._dropped_taken
        if not (spans or entries or dropped):
            return None
        return self._contents_type(
            b"".join([SPAN.pack(s.start_ns, s.end_ns, s.site, s.depth) for s in spans]),
            min((span.start_ns for span in spans), default=LATEST_NS),
            max([-LATEST_NS - 1, *(s.end_ns for s in spans[-1:]), *(e.start_ns for e in entries)]),
            {index: span.tags for index, span in enumerate(spans) if span.tags is not None} or None,
            tuple(
                self._open_span_type(
                    e.start_ns, e.site, e.depth, _copy(e.tags), e.token, e.name is not None
                )
                for e in entries
            ),
            dropped,
            all(e.name is None and e.depth != SILENT for e in entries),
        )

    def take(self) -> LogContents | None:
        contents = self.peek()
        if contents:
            del self.spans[: len(contents.records) // SPAN.size]
            self._dropped_taken += contents.dropped
            self._tagged = 0
        return contents


def _copy(tags: Tags | None) -> Tags | None:
    return None if tags is None else dict(tags)
