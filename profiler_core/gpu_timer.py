"""One GPU queue: issues timestamps, and frames later turns them into spans on the CPU's axis."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from framescope.core.frames import Block, Track
from framescope.core.records import MAX_DEPTH, SPAN, SUBMISSION
from framescope.core.timestamps import NoTimerError, TimestampSource

MAX_STAMPS = 4096  # a frame; each costs the GPU most of a microsecond
POOL_STEP = 128
RESYNC_NS = 1_000_000_000  # GPU clocks drift by up to 150 µs a second
SLOW_SYNC_NS = 100_000
SYNC_TRIES = 3


class Calibration(NamedTuple):
    cpu_ns: int
    gpu_ticks: int


@dataclass(slots=True, eq=False)
class GpuScope:
    site: int
    depth: int
    thread: int
    submit_ns: int
    start_ns: int | None = None  # once its first stamp has been read


@dataclass(slots=True)
class _Batch:
    """The stamps of one frame, in the order they were issued."""

    frame: int
    calibration: Calibration
    queries: list[int] = field(default_factory=list)
    scopes: list[GpuScope] = field(default_factory=list)  # each twice: its start, then its end
    issued_ns: list[int] = field(default_factory=list)
    dropped: int = 0


class GpuTimer:
    def __init__(self, source: TimestampSource, track: Track, clock: Callable[[], int]) -> None:
        self.source = source
        self.track = track
        self.in_flight: deque[_Batch] = deque()
        self.open: list[GpuScope] = []
        self.pool: list[int] = []
        self.created: list[int] = []
        self.largest_correction_ns = 0
        self._clock = clock
        self._calibration: Calibration | None = None
        self._latest_ns = 0

    def has_stamps_in(self, frame: int) -> bool:
        return bool(self.in_flight) and self.in_flight[-1].frame == frame

    def begin(self, site: int, thread: int, frame: int) -> GpuScope | None:
        batch = self._batch(frame)
        # Leave room for the end of every open scope.
        if len(batch.queries) + len(self.open) + 2 > MAX_STAMPS or len(self.open) == MAX_DEPTH:
            batch.dropped += 1
            return None
        if not self.pool:
            self._grow_pool()
        scope = GpuScope(site, len(self.open), thread, self._clock())
        self.open.append(scope)
        self._stamp(batch, scope, scope.submit_ns)
        return scope

    def end(self, scope: GpuScope, frame: int) -> None:
        if scope in self.open:
            batch = self._batch(frame)
            # A queue is one sequence of commands: what began inside `scope` cannot outlive it.
            batch.dropped += self.abandon(scope) - 1
            if not self.pool:
                self._grow_pool()
            self._stamp(batch, scope, self._clock())

    def abandon(self, scope: GpuScope) -> int:
        """Give up `scope` and those inside it, with no call to the API. Returns how many."""
        count = len(self.open) - scope.depth if scope in self.open else 0
        del self.open[len(self.open) - count :]
        return count

    def _grow_pool(self) -> None:
        queries = self.source.create(POOL_STEP)
        self.created += queries
        self.pool += queries

    def _stamp(self, batch: _Batch, scope: GpuScope, now_ns: int) -> None:
        query = self.pool.pop()
        self.source.stamp(query)
        batch.queries.append(query)
        batch.scopes.append(scope)
        batch.issued_ns.append(now_ns)

    def _batch(self, frame: int) -> _Batch:
        if not self.has_stamps_in(frame):
            if not self._calibration or self._clock() - self._calibration.cpu_ns >= RESYNC_NS:
                self._calibration = self._calibrate()
            self.in_flight.append(_Batch(frame, self._calibration))
        return self.in_flight[-1]

    def _calibrate(self) -> Calibration:
        """The CPU clock is read last, so any delay puts GPU spans late and never early."""
        readings = []
        for _ in range(SYNC_TRIES):
            before_ns = self._clock()
            ticks = self.source.clock()
            after_ns = self._clock()
            readings.append((after_ns - before_ns, Calibration(after_ns, ticks)))
            if after_ns - before_ns < SLOW_SYNC_NS:
                break
        return min(readings)[1]

    def poll(self, current_frame: int) -> list[tuple[int, Block]]:
        """Finished frames whose results have come. Asking about the current one would flush."""
        results = []
        while self.in_flight and self.in_flight[0].frame < current_frame:
            ticks = self.source.read(self.in_flight[0].queries)
            if ticks is None:
                break
            if ticks and not any(ticks):
                raise NoTimerError("the driver's timestamps are all zero")
            batch = self.in_flight.popleft()
            self.pool += batch.queries
            results.append((batch.frame, self._block(batch, ticks)))
        return results

    def _on_cpu_axis(self, batch: _Batch, ticks: list[int]) -> list[int]:
        if not ticks:
            return []
        modulus = 1 << self.source.bits
        half = modulus >> 1
        time_ns, previous = batch.calibration
        times_ns = []
        for tick in ticks:
            time_ns += (tick - previous + half) % modulus - half
            previous = tick
            times_ns.append(time_ns)

        # No command runs before it is issued, or before the previous frame's. Where drift since
        # the last resync says otherwise, move the whole frame, which keeps its durations.
        early_ns = max(map(int.__sub__, batch.issued_ns, times_ns))
        self.largest_correction_ns = max(self.largest_correction_ns, early_ns)
        shift_ns = max(0, early_ns, self._latest_ns - times_ns[0])
        latest_ns = self._latest_ns
        times_ns = [latest_ns := max(latest_ns, time_ns + shift_ns) for time_ns in times_ns]
        self._latest_ns = latest_ns
        return times_ns

    def _block(self, batch: _Batch, ticks: list[int]) -> Block:
        follows_ns = self._latest_ns
        times_ns = self._on_cpu_axis(batch, ticks)
        records, submissions = [], []
        earliest_ns = self._latest_ns
        for scope, time_ns in zip(batch.scopes, times_ns, strict=True):
            if scope.start_ns is None:
                scope.start_ns = time_ns
                continue
            earliest_ns = min(earliest_ns, scope.start_ns)
            records.append(SPAN.pack(scope.start_ns, time_ns, scope.site, scope.depth))
            submissions.append(SUBMISSION.pack(scope.submit_ns, scope.thread))
        return Block(
            self.track,
            b"".join(records),
            earliest_ns,
            self._latest_ns,
            submissions=b"".join(submissions),
            dropped=batch.dropped,
            follows_ns=follows_ns,
        )
