"""One wgpu device's queue: what was recorded for it, and the spans that come of that."""

import sys
from collections import deque
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from wgpu.backends.wgpu_native.extras import write_timestamp

from framescope.core import interrupts
from framescope.core.gpu.alignment import Alignment
from framescope.core.gpu.pending_frames import Delivery
from framescope.core.live.profiler import Profiler
from framescope.core.model import render_counts
from framescope.core.model.frames import Block, Track
from framescope.core.model.lanes import DepthFinder
from framescope.core.model.records import SPAN, SUBMISSION, Tags
from framescope.hosts.wgpu.stamps import PAGE, Page, Readback, WgpuStamps

INSIDE_ENCODERS = "timestamp-query-inside-encoders"
FIRST_ROUND_TRIPS = 4
MAX_SUBMISSIONS = 1024  # a frame: a program may end none


@dataclass(eq=False)
class Work:
    """A pass or a scope. A scope lasts from the first to the last stamp in it."""

    site: int
    thread: int
    recorded_ns: int
    token: int = 0
    around: tuple["Work", ...] = ()
    queries: list[int] = field(default_factory=list)
    counts: list[int] | None = None
    is_pass: bool = False
    tags: Tags | None = None
    opener: int = 0  # of a scope: the address of the game's code that opened it


def opener_code(profiler: Profiler) -> int:
    """Return the address of the game's code that is running."""
    return id(profiler.game_code.caller(sys._getframe(1)).f_code)


class Recording:
    """What one command encoder holds. It is also the queue of the scopes that name the encoder."""

    def __init__(self, queue: "WgpuQueue", encoder: Any) -> None:
        self.queue, self.encoder = queue, encoder  # a weak reference, and None once it is finished
        self.work: list[Work] = []
        self.open: list[Work] = []
        self.pages: list[Page] = []
        self.in_pass = False
        self.dropped = 0
        self._callers: list[Work] = []  # of the latest pass

    def callers_of(self, work: Work, sites: list[int]) -> list[Work]:
        """Return a span for each of the functions around a pass, outermost first.

        Passes in a row share them. Those of two encoders do not: the GPU may idle in between.
        """
        callers: list[Work] = []
        for site, last in zip(sites, self._callers, strict=False):
            if (last.site, last.around) != (site, work.around):
                break
            callers.append(last)
        new = sites[len(callers) :]
        callers += [Work(site, work.thread, work.recorded_ns, around=work.around) for site in new]
        self._callers = callers
        return callers

    def take_queries(self, count: int) -> int | None:
        """Return the first of `count` queries in a row, which the caller must then have written."""
        if not self.pages or self.pages[-1].written + count > PAGE:
            try:
                self.pages.append(Page(self.queue.stamps.free_pages.pop(), 0))
            except IndexError:
                self.dropped += 1
                return None
        page, used = self.pages[-1]
        self.pages[-1] = Page(page, used + count)
        return page * PAGE + used

    def give_back(self, count: int) -> None:
        """Undo the last take_queries(), whose queries were not written after all."""
        page, used = self.pages.pop()
        if used > count:
            self.pages.append(Page(page, used - count))
        else:
            self.queue.stamps.free_pages.append(page)

    def _stamp(self, work: Work) -> None:
        """Stamp an end of a scope, or it would miss its copies. An encoder in a pass is locked."""
        is_possible = self.queue.stamps_in_encoders and self.encoder and not self.in_pass
        if is_possible and (query := self.take_queries(1)) is not None:
            with self.queue.profiler.gpu.boundary:
                write_timestamp(self.encoder(), self.queue.stamps.query_set, query)
                work.queries.append(query)

    def begin(self, token: int, site: int, thread: int, /) -> bool:
        work = Work(site, thread, self.queue.profiler.now_ns(), token, tuple(self.open))
        work.opener = opener_code(self.queue.profiler)
        self._stamp(work)
        self.open.append(work)
        self.work.append(work)
        return True

    def end(self, token: int, tags: Tags | None, /) -> None:
        if work := next((each for each in reversed(self.open) if each.token == token), None):
            self.open.remove(work)
            work.tags = tags
            self._stamp(work)

    @interrupts.cannot_raise
    def __del__(self) -> None:
        self.queue.stamps.free_pages += [page.number for page in self.pages]  # never submitted


class _Submission(NamedTuple):
    recording: Recording
    around: tuple[Work, ...]  # the scopes that were open on the submitting thread
    submit_ns: int


class _SubmittedWork(NamedTuple):
    work: Work
    around: tuple[Work, ...]
    submit_ns: int


class _Batch(NamedTuple):
    frame: int
    readback: Readback
    work: list[_SubmittedWork]
    dropped: int


class _Extent(NamedTuple):
    start_ns: int
    end_ns: int


class _Placed(NamedTuple):
    work: Work
    start_ns: int
    end_ns: int
    depth: int


class WgpuQueue:
    def __init__(self, profiler: Profiler, device: Any, track: Track) -> None:
        self.profiler, self.track = profiler, track
        self.stamps = WgpuStamps(device)
        self.stamps_in_encoders = INSIDE_ENCODERS in device.features
        self.in_flight: deque[_Batch] = deque()
        self._submitted: deque[_Submission] = deque()
        self._alignment, self._rows = Alignment(), DepthFinder()
        self._latest_ns = 0
        self.has_times = False
        for _ in range(FIRST_ROUND_TRIPS):
            before_ns, gpu_ns, after_ns = self.stamps.round_trip()
            self._alignment.observe(before_ns - gpu_ns, after_ns - gpu_ns, after_ns)
            self.has_times = self.has_times or gpu_ns != 0

    def submit(self, recording: Recording, around: tuple[Work, ...], submit_ns: int) -> None:
        """Note a submission, from any thread. `around` are the scopes that are open there."""
        if recording.pages or recording.dropped:
            self._submitted.append(_Submission(recording, around, submit_ns))
            if len(self._submitted) > MAX_SUBMISSIONS:
                self.profiler.gpu.drop(len(self._submitted.popleft().recording.work))

    def close_frame(self, frame: int) -> bool:
        """Ask for the times of what was submitted in `frame`. Returns whether any are to come."""
        submitted = [self._submitted.popleft() for _ in range(len(self._submitted))]
        work = [
            _SubmittedWork(each, (*around, *each.around), submit_ns)
            for recording, around, submit_ns in submitted
            for each in recording.work
        ]
        dropped = sum(each.recording.dropped for each in submitted)
        pages = [page for each in submitted for page in each.recording.pages]
        if not pages or len(self.in_flight) >= self.profiler.gpu.latency:
            if submitted:
                self.profiler.gpu.drop(len(work) + dropped)
            return False
        for submission in submitted:
            submission.recording.pages = []
        self.in_flight.append(_Batch(frame, self.stamps.request(pages), work, dropped))
        return True

    def poll(self, wait: bool) -> None:
        if self.in_flight:
            self.stamps.poll(wait)
        while self.in_flight:
            if (times := self.stamps.read(self.in_flight[0].readback)) is None:
                return
            batch = self.in_flight.popleft()
            block = self._block(batch, times) if times and all(times.values()) else None
            if lost := block.dropped if block else len(batch.work):
                self.profiler.drops["GPU spans"] += lost
            self.profiler.gpu.deliver(Delivery(batch.frame, self.track.number, block))

    def _block(self, batch: _Batch, times_ns: dict[int, int]) -> Block:
        extents: dict[Work, _Extent] = {}
        counts: dict[Work, list[list[int] | None]] = {}
        leads_ns = []
        for work, around, submit_ns in batch.work:
            own_ns = [times_ns[query] for query in work.queries]
            leads_ns += [submit_ns - time_ns for time_ns in own_ns[:1]]
            for each in dict.fromkeys((*around, work)) if own_ns else ():
                both_ns = (*own_ns, *extents.get(each, ()))
                extents[each] = _Extent(min(both_ns), max(both_ns))
                counts.setdefault(each, []).extend([work.counts] if work.is_pass else [])
        now_ns = self.profiler.now_ns()
        most_ns = now_ns - max(times_ns.values())
        self._alignment.observe(max(leads_ns, default=most_ns), most_ns, now_ns)
        offset_ns = self._alignment.offset_ns

        by_start = sorted(extents, key=lambda work: (extents[work].start_ns, -extents[work].end_ns))
        spans = [
            _Extent(extents[work].start_ns + offset_ns, extents[work].end_ns + offset_ns)
            for work in by_start
        ]
        placed = [
            _Placed(work, *span, depth)
            for work, span, depth in zip(by_start, spans, self._rows.depths(spans), strict=True)
            if depth is not None
        ]
        placed.sort(key=lambda span: (span.end_ns, -span.depth, span.start_ns))
        error = {"clock_error_us": round(self._alignment.error_ns / 1e3)}
        follows_ns = min([self._latest_ns, *(span.start_ns for span in spans)])
        self._latest_ns = max([self._latest_ns, *(span.end_ns for span in spans)])
        works = [span.work for span in placed]
        return Block(
            self.track,
            b"".join([SPAN.pack(s.start_ns, s.end_ns, s.work.site, s.depth) for s in placed]),
            earliest_ns=spans[0].start_ns if spans else now_ns,
            latest_ns=placed[-1].end_ns if placed else now_ns,
            tags={index: {**error, **(work.tags or {})} for index, work in enumerate(works)},
            submissions=b"".join([SUBMISSION.pack(w.recorded_ns, w.thread) for w in works]),
            dropped=batch.dropped + len(spans) - len(placed),
            follows_ns=follows_ns,
            counts=b"".join([_total(counts[work]) for work in works]),
        )


def _total(several: list[list[int] | None]) -> bytes:
    unknown = [render_counts.UNKNOWN] * len(render_counts.NAMES)
    return render_counts.total([each or unknown for each in several] or [unknown])
