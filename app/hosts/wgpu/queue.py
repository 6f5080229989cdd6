"""One wgpu device's queue: what was recorded for it, and the spans that come of that."""

from collections import deque
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from wgpu.backends.wgpu_native.extras import write_timestamp

from framescope.core.gpu.alignment import Alignment
from framescope.core.live.profiler import Profiler
from framescope.core.model import render_counts
from framescope.core.model.frames import Block, Track
from framescope.core.model.lanes import DepthFinder
from framescope.core.model.records import SPAN, SUBMISSION
from framescope.hosts.wgpu.stamps import PAGE, Reading, WgpuStamps

INSIDE_ENCODERS = "timestamp-query-inside-encoders"
FIRST_ROUND_TRIPS = 4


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


class Recording:
    """What one command encoder holds. It is also the queue of the scopes that name the encoder."""

    def __init__(self, queue: "WgpuQueue", encoder: Any) -> None:
        self.queue, self.encoder = queue, encoder  # a weak reference, and None once it is finished
        self.work: list[Work] = []
        self.open: list[Work] = []
        self.pages: list[tuple[int, int]] = []
        self.in_pass = False
        self.dropped = 0

    def take_queries(self, count: int) -> int | None:
        """The first of `count` in a row, which the caller must then have written."""
        if not self.pages or self.pages[-1][1] + count > PAGE:
            try:
                self.pages.append((self.queue.stamps.free_pages.pop(), 0))
            except IndexError:
                self.dropped += 1
                return None
        page, used = self.pages[-1]
        self.pages[-1] = page, used + count
        return page * PAGE + used

    def give_back(self, count: int) -> None:
        page, used = self.pages.pop()
        if used > count:
            self.pages.append((page, used - count))
        else:
            self.queue.stamps.free_pages.append(page)

    def _stamp(self, work: Work) -> None:
        """Without these, a scope would miss the copies in it. An encoder in a pass is locked."""
        is_possible = self.queue.stamps_in_encoders and self.encoder and not self.in_pass
        if is_possible and (query := self.take_queries(1)) is not None:
            with self.queue.profiler.gpu.boundary:
                write_timestamp(self.encoder(), self.queue.stamps.query_set, query)
                work.queries.append(query)

    def begin(self, token: int, site: int, thread: int, /) -> bool:
        work = Work(site, thread, self.queue.profiler.now_ns(), token, tuple(self.open))
        self._stamp(work)
        self.open.append(work)
        self.work.append(work)
        return True

    def end(self, token: int, /) -> None:
        if work := next((each for each in reversed(self.open) if each.token == token), None):
            self.open.remove(work)
            self._stamp(work)

    def __del__(self) -> None:
        self.queue.stamps.free_pages += [page for page, _ in self.pages]  # never submitted


class _Batch(NamedTuple):
    frame: int
    reading: Reading
    work: list[tuple[Work, tuple[Work, ...], int]]  # with the scopes around it, and its submit_ns
    dropped: int


class WgpuQueue:
    def __init__(self, profiler: Profiler, device: Any, track: Track) -> None:
        self.profiler, self.track = profiler, track
        self.stamps = WgpuStamps(device)
        self.stamps_in_encoders = INSIDE_ENCODERS in device.features
        self.in_flight: deque[_Batch] = deque()
        self._submitted: deque[tuple[Recording, tuple[Work, ...], int]] = deque()
        self._alignment, self._rows = Alignment(), DepthFinder()
        self._latest_ns = 0
        self.has_times = False
        for _ in range(FIRST_ROUND_TRIPS):
            before_ns, gpu_ns, after_ns = self.stamps.round_trip()
            self._alignment.observe(before_ns - gpu_ns, after_ns - gpu_ns, after_ns)
            self.has_times |= bool(gpu_ns)

    def submit(self, recording: Recording, around: tuple[Work, ...], submit_ns: int) -> None:
        """From any thread. `around` are the scopes that are open there."""
        if recording.pages or recording.dropped:
            self._submitted.append((recording, around, submit_ns))
            if len(self._submitted) > 1024:  # a program that ends no frames
                self.profiler.gpu.drop(len(self._submitted.popleft()[0].work))

    def close_frame(self, frame: int) -> bool:
        submitted = [self._submitted.popleft() for _ in range(len(self._submitted))]
        work = [
            (each, (*around, *each.around), submit_ns)
            for recording, around, submit_ns in submitted
            for each in recording.work
        ]
        dropped = sum(recording.dropped for recording, _, _ in submitted)
        pages = [page for recording, _, _ in submitted for page in recording.pages]
        if not pages or len(self.in_flight) >= self.profiler.gpu.latency:
            if submitted:
                self.profiler.gpu.drop(len(work) + dropped)
            return False
        for recording, _, _ in submitted:
            recording.pages = []
        self.in_flight.append(_Batch(frame, self.stamps.request(pages), work, dropped))
        return True

    def poll(self, wait: bool) -> None:
        if self.in_flight:
            self.stamps.poll(wait)
        while self.in_flight and (times := self.stamps.read(self.in_flight[0].reading)) is not None:
            batch = self.in_flight.popleft()
            block = self._block(batch, times) if times and all(times.values()) else None
            if lost := block.dropped if block else len(batch.work):
                self.profiler.drops["GPU spans"] += lost
            self.profiler.gpu.deliver(batch.frame, self.track.number, block)

    def _block(self, batch: _Batch, times_ns: dict[int, int]) -> Block:
        extents: dict[Work, tuple[int, int]] = {}
        counts: dict[Work, list[list[int] | None]] = {}
        leads_ns = []
        for work, around, submit_ns in batch.work:
            own_ns = [times_ns[query] for query in work.queries]
            leads_ns += [submit_ns - time_ns for time_ns in own_ns[:1]]
            for each in dict.fromkeys((*around, work)) if own_ns else ():
                both_ns = (*own_ns, *extents.get(each, ()))
                extents[each] = min(both_ns), max(both_ns)
                counts.setdefault(each, []).extend([work.counts] * work.is_pass)
        now_ns = self.profiler.now_ns()
        most_ns = now_ns - max(times_ns.values())
        self._alignment.observe(max(leads_ns, default=most_ns), most_ns, now_ns)
        offset_ns = self._alignment.offset_ns

        by_start = sorted(extents, key=lambda work: (extents[work][0], -extents[work][1]))
        spans = [(extents[w][0] + offset_ns, extents[w][1] + offset_ns) for w in by_start]
        placed = [
            (end_ns, -depth, start_ns, work)
            for (start_ns, end_ns), depth, work in zip(
                spans, self._rows.depths(spans), by_start, strict=True
            )
            if depth is not None
        ]
        placed.sort(key=lambda span: span[:3])
        error = {"clock_error_us": round(self._alignment.error_ns / 1e3)}
        follows_ns = min([self._latest_ns, *(span[0] for span in spans[:1])])
        self._latest_ns = max([self._latest_ns, *(span[1] for span in spans)])
        return Block(
            self.track,
            b"".join(
                [SPAN.pack(start, end, work.site, -depth) for end, depth, start, work in placed]
            ),
            spans[0][0] if spans else now_ns,
            placed[-1][0] if placed else now_ns,
            {index: dict(error) for index in range(len(placed))},
            (),
            b"".join([SUBMISSION.pack(work.recorded_ns, work.thread) for *_, work in placed]),
            batch.dropped + len(spans) - len(placed),
            follows_ns,
            counts=b"".join([_total(counts[work]) for *_, work in placed]),
        )


def _total(several: list[list[int] | None]) -> bytes:
    unknown = [render_counts.UNKNOWN] * len(render_counts.NAMES)
    return render_counts.total([each or unknown for each in several] or [unknown])
