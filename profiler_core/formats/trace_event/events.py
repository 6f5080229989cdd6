"""Sorts the events of any Trace Event file into spans, frames, counter readings and marks."""

import math
from collections import Counter, defaultdict
from typing import Any, NamedTuple

from framescope.core.formats import values
from framescope.core.formats.limits import CaptureError, check_counts
from framescope.core.formats.shared_rows import add_rows, sites_in
from framescope.core.formats.trace_event import args as event_args
from framescope.core.formats.trace_event.pairing import NO_NAME, Edge, Pairing, by_process_if_whole
from framescope.core.formats.trace_event.site_numbers import SiteNumbers
from framescope.core.formats.trace_event.thread_events import ASYNC, NO_HINT, ThreadEvents
from framescope.core.formats.trace_event.times import to_nanoseconds
from framescope.core.formats.trace_event.writer import SHARED_ROWS
from framescope.core.model.records import SUBMISSION
from framescope.core.model.sites import TOO_MANY_NAMES, Kind, Site, shorten
from framescope.core.model.tables import Tables

MAX_TRACKS = 10_000
MAX_TAGGED = 2_000_000

_A_FRAME = -1  # in place of a site
_CHECK_EVERY = 4096
_KINDS = {kind.label: kind for kind in reversed(Kind)}
_SPAN_KINDS = {label: k for label, k in _KINDS.items() if k not in (Kind.COUNTER, Kind.MARK)}
_SKIPPED = {
    **dict.fromkeys("stf", "flow events"),
    **dict.fromkeys("NOD", "object events"),
    **dict.fromkeys("Tp", "steps of async events"),
    "P": "sample events",
}


class FrameEvent(NamedTuple):
    start_ns: int
    end_ns: int
    args: dict[str, Any]
    own: Any


class ReadingEvent(NamedTuple):
    time_ns: int
    value: float
    site: int
    frame: int  # or NO_HINT


class MarkEvent(NamedTuple):
    time_ns: int
    site: int
    on: ThreadEvents | int  # its thread, or in a file of ours its track
    frame: int  # or NO_HINT


class Events:
    """What the events of one trace say. Whatever is left out is counted in `skipped`."""

    def __init__(self, numbers: SiteNumbers, tables: Tables) -> None:
        self.numbers, self.sites, self.tables = numbers, numbers.sites, tables
        self.is_ours = False
        self.skipped: Counter[str] = Counter()
        self.count = 0
        self.threads: dict[tuple[str, str], ThreadEvents] = {}
        self.process_names: dict[str, str] = {}
        self.frames: list[FrameEvent] = []
        self.readings: list[ReadingEvent] = []
        self.marks: list[MarkEvent] = []
        self._origin_ns = 0
        self._threads_seen: dict[tuple[Any, Any], ThreadEvents] = {}  # by the file's own values
        self._threads_by_track: dict[int, ThreadEvents] = {}
        self._sites_seen: dict[tuple[Any, ...], int] = {}
        self._async_edges: defaultdict[tuple[str, ...], list[Edge]] = defaultdict(list)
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
            if event:
                self.skipped["entries that are no events"] += 1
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
        """Pair the begins and ends, which a file may have in any order."""
        for thread in list(self.threads.values()):
            self._pair(thread.edges, thread)
            thread.edges.clear()
        for edges in self._async_edges.values():
            for group in by_process_if_whole(edges):
                self._pair(group, None)
        self._async_edges.clear()

    def _pair(self, edges: list[Edge], thread: ThreadEvents | None) -> None:
        pairing = Pairing()
        for begin, end_ns, args in pairing.pairs(edges):
            owner = thread or self._thread(begin.process, ASYNC)
            if end_ns is not None:
                self._add_span(owner, begin.time_ns, end_ns, begin.site, args, None)
            elif begin.site != _A_FRAME:  # what follows the last frame is an unfinished one anyway
                owner.unfinished.append(owner.span_count)
                self._add_span(owner, begin.time_ns, begin.time_ns, begin.site, args, None)
        self.skipped["ends with no begin"] += pairing.stray_ends

    def site(self, site: Site) -> int:
        """Return the number of `site`, or TOO_MANY_NAMES."""
        number = self.numbers.number_of(site)
        if number is None:
            self.skipped["names"] += 1
            return TOO_MANY_NAMES
        return number

    def _site_of(
        self, event: dict[str, Any], args: dict[str, Any], kind: Kind | None = None
    ) -> int:
        name, category, is_library = event.get("name", ""), event.get("cat"), "library" in event
        file = args.get("file") if self.is_ours or "file" in args else args.get("filename")
        line = values.integer(args.get("line"))
        if type(file) is not str:
            file = ""
        if type(line) is not int or not 0 <= line < 1 << 31:
            line = 0
        key = (name, category, file, line, kind, is_library)
        if not (number := self._sites_seen.get(key, TOO_MANY_NAMES)):
            if kind is None:
                kind = Kind.LIBRARY if is_library else _SPAN_KINDS.get(str(category), Kind.SCOPE)
            if number := self.site(Site(shorten(str(name)), kind, file, line)):
                self._sites_seen[key] = number
        return number

    def _thread(self, pid: Any, tid: Any) -> ThreadEvents:
        if not (thread := self._threads_seen.get((pid, tid))):
            key = _id_text(pid), _id_text(tid)
            thread = self._threads_seen[pid, tid] = self.threads.setdefault(key, ThreadEvents(*key))
            if len(self.threads) > MAX_TRACKS:
                raise CaptureError(f"it has more than the limit of {MAX_TRACKS:,} threads")
        return thread

    def _thread_of(self, event: dict[str, Any]) -> ThreadEvents:
        return self._thread(event.get("pid", 0), event.get("tid", 0))

    def _time(self, event: dict[str, Any]) -> int:
        return values.whole(self._origin_ns + to_nanoseconds(event["ts"]))

    def _complete(self, event: dict[str, Any]) -> None:
        if "dur" not in event:
            self.skipped["events with no duration"] += 1
            return
        start_ns, args = self._time(event), _args(event)
        end_ns = values.whole(start_ns + to_nanoseconds(event["dur"]), start_ns)
        is_frame = event.get("cat") == "frame" or event["ph"] == "M"
        site = _A_FRAME if is_frame else self._site_of(event, args)
        own = event.get("own") if self.is_ours else None
        self._add_span(self._thread_of(event), start_ns, end_ns, site, args, own)

    def _add_span(
        self,
        thread: ThreadEvents,
        start_ns: int,
        end_ns: int,
        site: int,
        args: dict[str, Any],
        own: Any,
    ) -> None:
        if site == _A_FRAME:
            self.frames.append(FrameEvent(start_ns, end_ns, args, own))
            return
        frame = depth = NO_HINT
        if own:
            frame, depth, *details = own
            if frame is None:  # it was still open, and its frames list it so
                return
            frame, depth = values.whole(frame, 0), values.whole(depth, 0, values.MAX_ROW - 1)
            if details or not args.keys() <= event_args.PLACE:
                self._add_own_details(thread, args, *details)
        elif not args.keys() <= event_args.FOREIGN_PLACE:
            self._add_tags(thread, event_args.foreign_tags(args))
        thread.spans.extend((start_ns, end_ns, site, frame, depth))
        self._spans += 1
        if not self._spans % _CHECK_EVERY:
            check_counts(len(self.frames), self._spans)

    def _add_own_details(
        self, thread: ThreadEvents, args: dict[str, Any], submission: Any = None, as_text: Any = ()
    ) -> None:
        """Keep what else the thread's next span has. Nothing is kept if any of it is malformed."""
        counts, tags = event_args.counts_in(args), event_args.own_tags(args, as_text)
        if submission:
            thread.submissions[thread.span_count] = SUBMISSION.pack(*map(values.whole, submission))
        if counts:
            thread.counts[thread.span_count] = counts
        self._add_tags(thread, tags)

    def _add_tags(self, thread: ThreadEvents, tags: dict[str, Any]) -> None:
        if tags and self._tagged < MAX_TAGGED:
            self._tagged += 1
            thread.tags[thread.span_count] = tags
        elif tags:
            self.skipped["tags"] += len(tags)

    def _edge(self, event: dict[str, Any]) -> None:
        phase, args, time_ns = event["ph"], _args(event), self._time(event)
        is_begin, site = phase in "BbS", _A_FRAME
        if is_begin and event.get("cat") != "frame":
            site = self._site_of(event, args)
        name = hash(str(event["name"])) if event.get("name") else NO_NAME
        if phase in "BE":
            self._thread_of(event).edges.append(Edge(time_ns, is_begin, name, site, args or None))
        else:
            process = _id_text(event.get("pid", 0))
            edge = Edge(time_ns, is_begin, name, site, args or None, process)
            self._async_edges[_async_key(event, process)].append(edge)
        if not self.count % _CHECK_EVERY:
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
            number = float(value) if math.isfinite(float(value)) else math.nan
            self.readings.append(ReadingEvent(time_ns, number, self.site(site), frame))

    def _instant(self, event: dict[str, Any]) -> None:
        time_ns, site = self._time(event), self._site_of(event, _args(event), Kind.MARK)
        if self.is_ours and "own" in event:
            frame, track = (values.whole(number, 0) for number in event["own"])
            self.marks.append(MarkEvent(time_ns, site, track, frame))
        else:
            self.marks.append(MarkEvent(time_ns, site, self._thread_of(event), NO_HINT))

    def _metadata(self, event: dict[str, Any]) -> None:
        name, args, own = event.get("name"), _args(event), self.is_ours and event.get("own")
        if name == "process_name":
            self.process_names[_id_text(event.get("pid", 0))] = str(args["name"])
        elif name == "thread_sort_index":
            self._thread_of(event).order = int(args["sort_index"])
        elif name == SHARED_ROWS and own:
            self.numbers.keep(sites_in(own))
            add_rows(self.tables, own)
        elif name == "interval" and own:
            self._complete(event)
        elif name == "thread_name" and own and "origin_ns" in own:
            self._origin_ns = values.whole(own["origin_ns"])
        elif name == "thread_name" and own:  # the tids of our lanes are rows of one track
            track = values.whole(own["track"], 0)
            thread = self._threads_by_track.get(track) or self._thread_of(event)
            thread.track = track
            self._threads_by_track[track] = self._threads_seen[event["pid"], event["tid"]] = thread
        elif name == "thread_name":
            self._thread_of(event).name = str(args["name"])


def _args(event: dict[str, Any]) -> dict[str, Any]:
    args = event.get("args")
    return args if isinstance(args, dict) else {}


def _id_text(value: Any) -> str:
    return str(values.integer(value))


def _async_key(event: dict[str, Any], process: str) -> tuple[str, ...]:
    """Return what the events of one async operation share. Only a local id names the process."""
    id2 = event.get("id2") or {}
    identity = id2.get("local", id2.get("global", event.get("id", 0)))
    owner = process if "local" in id2 else ""
    return owner, str(event.get("cat")), str(event.get("scope")), _id_text(identity)
