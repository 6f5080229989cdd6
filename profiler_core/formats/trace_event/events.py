"""Sorts the events of any Trace Event file into spans, frames, counters and marks."""

import math
from array import array
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from framescope.core.formats import values
from framescope.core.formats.limits import MAX_TIME_NS, CaptureError, check_counts
from framescope.core.formats.shared_rows import add_rows, sites_in
from framescope.core.formats.trace_event.site_numbers import SiteNumbers
from framescope.core.formats.trace_event.writer import RESERVED_ARGS, SHARED_ROWS
from framescope.core.model import render_counts
from framescope.core.model.records import Tags
from framescope.core.model.sites import TOO_MANY_NAMES, Kind, Site, shorten
from framescope.core.model.tables import Tables

MAX_TRACKS = 10_000
MAX_TAGGED = 2_000_000
NO_HINT = -1

_KINDS = {kind.label: kind for kind in reversed(Kind)}
_SPAN_KINDS = {label: k for label, k in _KINDS.items() if k not in (Kind.COUNTER, Kind.MARK)}
_PLACE = {"file", "line", "frame"}
_SKIPPED = {
    **dict.fromkeys("stf", "flow events"),
    **dict.fromkeys("NOD", "object events"),
    **dict.fromkeys("Tp", "steps of async events"),
    "P": "sample events",
}


class _Edge(NamedTuple):
    time_ns: int
    is_begin: bool
    name: int  # its hash, or 0 for none
    site: int
    args: dict[str, Any] | None


@dataclass
class ThreadEvents:
    """The spans of one pid and tid. Each is five numbers: start, end, site, frame and depth."""

    name: str = ""
    order: int = 0
    track: int | None = None  # our number for it, in a file of ours
    spans: "array[int]" = field(default_factory=lambda: array("q"))
    tags: dict[int, Tags] = field(default_factory=dict)
    counts: dict[int, bytes] = field(default_factory=dict)
    submissions: dict[int, tuple[int, int]] = field(default_factory=dict)
    edges: list[_Edge] = field(default_factory=list)


def nanoseconds(microseconds: Any) -> int:
    if isinstance(microseconds, str):
        microseconds = int(microseconds) if microseconds.isdigit() else float(microseconds)
    # The whole part apart, since a product near 1.7e18 would be rounded to 256 ns.
    whole = int(microseconds)
    time_ns = whole * 1000 + round((microseconds - whole) * 1000)
    if not -MAX_TIME_NS // 2 < time_ns < MAX_TIME_NS // 2:
        raise ValueError("out of range")
    return int(time_ns)


def own_tags(args: dict[str, Any], unwritable: list[str]) -> Tags:
    restored = {key: float(value) if key in unwritable else value for key, value in args.items()}
    tags = {k.removeprefix("tag."): v for k, v in restored.items() if k not in RESERVED_ARGS}
    return values.tags_from(tags)


def counts_in(args: dict[str, Any]) -> bytes:
    if not args.keys() >= set(render_counts.NAMES):
        return b""
    counts = (values.integer(args[name]) for name in render_counts.NAMES)
    return render_counts.COUNTS.pack(*(render_counts.UNKNOWN if n is None else n for n in counts))


class Events:
    def __init__(self, numbers: SiteNumbers, tables: Tables) -> None:
        self.numbers, self.sites, self.tables = numbers, numbers.sites, tables
        self.is_ours = False
        self.origin_ns = 0
        self.skipped: Counter[str] = Counter()
        self.count = 0
        self.rows: dict[tuple[str, str], ThreadEvents] = {}
        self.processes: dict[str, str] = {}
        self.frames: list[tuple[int, int, dict[str, Any], Any]] = []  # start, end, args, own
        self.readings: list[tuple[int, float, int, int]] = []  # time, value, site, frame
        self.marks: list[tuple[int, int, ThreadEvents | int, int]] = []  # time, site, track, frame
        self._rows_seen: dict[tuple[Any, Any], ThreadEvents] = {}
        self._own_rows: dict[int, ThreadEvents] = {}
        self._sites_seen: dict[tuple[Any, ...], int] = {}
        self._asynchronous: dict[tuple[str, ...], list[_Edge]] = {}
        self._spans = self._tagged = 0
        self._readers = {
            "X": self._complete,
            "C": self._counter,
            "M": self._metadata,
            **dict.fromkeys("iIRn", self._instant),
            **dict.fromkeys("BEbeSF", self._edge),
        }

    def add(self, event: Any) -> None:
        if not isinstance(event, dict) or not isinstance(phase := event.get("ph"), str):
            self.skipped["entries that are no events"] += bool(event)
            return
        self.count += 1
        if reader := self._readers.get(phase):
            try:
                reader(event)
            except CaptureError:
                raise
            except values.MALFORMED:
                self.skipped["malformed events"] += 1
        elif not (self.is_ours and phase in ("s", "f")):  # our spans say the same
            self.skipped[_SKIPPED.get(phase, "events of other kinds")] += 1

    def finish(self) -> None:
        """Begins and ends are paired only now, since a file may have them in any order."""
        for row in list(self.rows.values()):
            self._pair(row.edges, row)
        for key, edges in self._asynchronous.items():
            self._pair(edges, self._row(key[0], "async"))

    def _pair(self, edges: list[_Edge], row: ThreadEvents) -> None:
        stack: list[_Edge] = []
        open_names: Counter[int] = Counter()
        for edge in sorted(edges, key=lambda each: each.time_ns):
            if edge.is_begin:
                stack.append(edge)
                open_names[edge.name] += 1
            elif not stack or (edge.name and not open_names[edge.name]):
                self.skipped["ends with no begin"] += 1
            else:
                while edge.name and stack[-1].name != edge.name:
                    open_names[stack.pop().name] -= 1
                    self.skipped["begins with no end"] += 1
                begun = stack.pop()
                open_names[begun.name] -= 1
                self._add_span(
                    row,
                    begun.time_ns,
                    edge.time_ns,
                    begun.site,
                    {**(begun.args or {}), **(edge.args or {})},
                    None,
                )
        self.skipped["begins with no end"] += len(stack)
        edges.clear()

    def site(self, site: Site) -> int:
        number = self.numbers.number_of(site)
        if number is None:
            self.skipped["names"] += 1
            return TOO_MANY_NAMES
        return number

    def _site_of(
        self, event: dict[str, Any], args: dict[str, Any], kind: Kind | None = None
    ) -> int:
        name, category = event.get("name", ""), event.get("cat")
        file, line = args.get("file", ""), values.integer(args.get("line", 0))
        if type(file) is not str or type(line) is not int or not 0 <= line < 1 << 31:
            file, line = "", 0
        key = (name, category, file, line, kind, "library" in event)
        if not (number := self._sites_seen.get(key, TOO_MANY_NAMES)):
            kind = kind or (Kind.LIBRARY if key[-1] else _SPAN_KINDS.get(str(category), Kind.SCOPE))
            if number := self.site(Site(shorten(str(name)), kind, file, line)):
                self._sites_seen[key] = number
        return number

    def _row(self, pid: Any, tid: Any) -> ThreadEvents:
        if not (row := self._rows_seen.get((pid, tid))):
            key = str(values.integer(pid)), str(values.integer(tid))
            row = self._rows_seen[pid, tid] = self.rows.setdefault(key, ThreadEvents())
            if len(self.rows) > MAX_TRACKS:
                raise CaptureError(f"it has more than the limit of {MAX_TRACKS:,} threads")
        return row

    def _thread(self, event: dict[str, Any]) -> ThreadEvents:
        return self._row(event.get("pid", 0), event.get("tid", 0))

    def _time(self, event: dict[str, Any]) -> int:
        return values.whole(self.origin_ns + nanoseconds(event["ts"]))

    def _complete(self, event: dict[str, Any]) -> None:
        if "dur" not in event:
            self.skipped["events with no duration"] += 1
        else:
            start_ns, args = self._time(event), _args(event)
            end_ns = values.whole(start_ns + nanoseconds(event["dur"]), start_ns)
            is_frame = event.get("cat") == "frame" or event["ph"] == "M"
            site = NO_HINT if is_frame else self._site_of(event, args)
            own = event.get("own") if self.is_ours else None
            self._add_span(self._thread(event), start_ns, end_ns, site, args, own)

    def _add_span(
        self,
        row: ThreadEvents,
        start_ns: int,
        end_ns: int,
        site: int,
        args: dict[str, Any],
        own: Any,
    ) -> None:
        """With NO_HINT for a site, it is a frame."""
        if site == NO_HINT:
            self.frames.append((start_ns, end_ns, args, own))
            return
        frame, depth, submission, unwritable = NO_HINT, NO_HINT, None, []
        if own:
            if own[0] is None:  # it was still open, and its frames list it so
                return
            frame, depth = values.whole(own[0], 0), values.whole(own[1], 0, values.MAX_ROW - 1)
            submission, unwritable = own[2:] or (None, [])
        index = len(row.spans) // 5
        if submission or not args.keys() <= _PLACE:
            counts = counts_in(args) if own else b""
            if own:
                tags = own_tags(args, unwritable)
            else:  # to another tool, our reserved names are like any other
                tags = values.tags_from({k: v for k, v in args.items() if k not in _PLACE})
            if submission:
                row.submissions[index] = values.whole(submission[0]), values.whole(submission[1])
            if counts:
                row.counts[index] = counts
            if tags and self._tagged < MAX_TAGGED:
                self._tagged += 1
                row.tags[index] = tags
            elif tags:
                self.skipped["tags"] += len(tags)
        row.spans.extend((start_ns, end_ns, site, frame, depth))
        self._spans += 1
        if not self._spans % 4096:
            check_counts(len(self.frames), self._spans)

    def _edge(self, event: dict[str, Any]) -> None:
        phase, args = event["ph"], _args(event)
        is_begin, name = phase in "BbS", event.get("name")
        site = (
            NO_HINT
            if event.get("cat") == "frame"
            else self._site_of(event, args)
            if is_begin
            else 0
        )
        edge = _Edge(
            self._time(event), is_begin, hash(str(name)) if name else 0, site, args or None
        )
        if phase in "BE":
            self._thread(event).edges.append(edge)
        else:
            key = tuple(str(event.get(name, 0)) for name in ("pid", "cat", "id", "id2"))
            self._asynchronous.setdefault(key, []).append(edge)
        if not self.count % 4096:
            check_counts(0, self.count // 2)

    def _counter(self, event: dict[str, Any]) -> None:
        time_ns, args, frame = self._time(event), _args(event), NO_HINT
        if self.is_ours and "own" in event:
            if event["own"] is None:  # a level from before the first frame, which lists it
                return
            frame = values.whole(event["own"], 0)
        name = str(event.get("name", "")) + (f" {event['id']}" if "id" in event else "")
        for key, value in args.items():
            site = Site(shorten(name if len(args) == 1 else f"{name} {key}"), Kind.COUNTER)
            number = float(value)
            self.readings.append(
                (time_ns, number if math.isfinite(number) else math.nan, self.site(site), frame)
            )

    def _instant(self, event: dict[str, Any]) -> None:
        time_ns, site = self._time(event), self._site_of(event, _args(event), Kind.MARK)
        if self.is_ours and "own" in event:
            frame, track = (values.whole(number, 0) for number in event["own"])
            self.marks.append((time_ns, site, track, frame))
        else:
            self.marks.append((time_ns, site, self._thread(event), NO_HINT))

    def _metadata(self, event: dict[str, Any]) -> None:
        name, args, own = event.get("name"), _args(event), self.is_ours and event.get("own")
        if name == "process_name":
            self.processes[str(values.integer(event.get("pid", 0)))] = str(args["name"])
        elif name == "thread_sort_index":
            self._thread(event).order = int(args["sort_index"])
        elif name == SHARED_ROWS and own:
            self.numbers.keep(sites_in(own))
            add_rows(self.tables, own)
        elif name == "interval" and own:
            self._complete(event)
        elif name == "thread_name" and own and "origin_ns" in own:
            self.origin_ns = values.whole(own["origin_ns"])
        elif name == "thread_name" and own:  # the tids of our lanes are rows of one track
            track = values.whole(own["track"], 0)
            row = self._own_rows[track] = self._own_rows.get(track) or self._thread(event)
            self._rows_seen[event["pid"], event["tid"]], row.track = row, track
        elif name == "thread_name":
            self._thread(event).name = str(args["name"])


def _args(event: dict[str, Any]) -> dict[str, Any]:
    args = event.get("args")
    return args if isinstance(args, dict) else {}
