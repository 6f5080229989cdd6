"""One GL context's queue: keeps each frame's stamps until their results have come."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from framescope.core.gpu.source import Probe, TimestampSource, VoidError
from framescope.core.model.frames import Block, Track
from framescope.core.model.records import SPAN, Tags
from framescope.core.notices import Boundary
from framescope.core.recorder.backend import Backend

POOL_STEP = 128
RESYNC_NS = 1_000_000_000  # GPU clocks drift by up to 150 µs a second
SLOW_SYNC_NS = 100_000
SYNC_TRIES = 3


class Calibration(NamedTuple):
    """One moment on both clocks."""

    cpu_ns: int
    gpu_ticks: int


class Batch(NamedTuple):
    """The stamps of one frame."""

    frame: int
    calibration: Calibration
    queries: list[int]  # in the order in which they were issued
    edges: bytes
    tallies: bytes
    dropped: int

    @property
    def span_count(self) -> int:
        return len(self.queries) // 2 + self.dropped


class GpuTimer:
    def __init__(
        self,
        backend: Backend,
        source: TimestampSource,
        probes: Sequence[Probe],
        track: Track,
        clock: Callable[[], int],
        is_current: Callable[[], bool],
        boundary: Boundary,
    ) -> None:
        self.source, self.probes, self.track = source, probes, track
        self.in_flight: deque[Batch] = deque()
        self.pool: list[int] = []
        self.created: list[int] = []
        self.largest_correction_ns = 0
        self._clock, self._boundary = clock, boundary
        self._calibration = Calibration(0, 0)
        self._is_calibrated = False
        # A narrow counter must not come near half a turn between a reading and a stamp.
        self._period_ns = min(RESYNC_NS, 1 << source.bits - 3)
        raw = source.raw._replace(query_counter=0) if probes else source.raw
        self.stamps = backend.Stamps(self._stamp, is_current, self.pool, self._grow_pool, raw)

    def _stamp(self, query: int, depth: int, is_begin: bool) -> None:
        if not self._boundary.failed:
            with self._boundary:
                self.source.stamp(query, depth, is_begin)
                for probe in self.probes:
                    probe.stamp(query, depth, is_begin)

    def _grow_pool(self) -> None:
        with self._boundary:
            queries = self.source.create(POOL_STEP)
            self.created += queries
            self.pool += queries

    def resync_if_due(self) -> bool:
        """Read both clocks, if the last reading is old. Returns whether it did.

        The CPU clock is read last, so any delay puts GPU spans late and never early.
        """
        if self._is_calibrated and self._clock() - self._calibration.cpu_ns < self._period_ns:
            return False
        readings = []
        for _ in range(SYNC_TRIES):
            before_ns = self._clock()
            ticks = self.source.clock()
            after_ns = self._clock()
            readings.append((after_ns - before_ns, Calibration(after_ns, ticks)))
            if after_ns - before_ns < SLOW_SYNC_NS:
                break
        _quickest_ns, self._calibration = min(readings)
        self._is_calibrated = True
        return True

    def lease(self, frames: int, now_ns: int, longest_ns: int) -> bool:
        """Let the stamps go on without us for a while. Returns whether they can."""
        until_ns = now_ns + min(longest_ns, self._period_ns)
        return self.stamps.lease(frames, until_ns, self.source.sentinel())

    def close_frame(self, frame: int) -> bool:
        """Take the stamps of `frame`, on any thread. Returns whether results are to come."""
        if taken := self.stamps.take():
            self.in_flight.append(Batch(frame, self._calibration, *taken))
        return bool(taken)

    def poll(self) -> tuple[Batch, Block | None] | None:
        """Return the oldest batch, if its results have come, and its block, if they make sense."""
        if not self.in_flight:
            return None
        batch, ticks = self.in_flight[0], None
        if not all(probe.is_ready(batch.queries) for probe in self.probes):
            return None
        try:
            if (ticks := self.source.read(batch.queries)) is None:
                return None
        except VoidError:
            pass
        measured = [probe.read(batch.queries) for probe in self.probes]
        self.in_flight.popleft()
        self.pool += batch.queries
        block = None if ticks is None else self._block(batch, ticks, measured)
        if not block:
            self.stamps.forget()
            self._is_calibrated = False
        return batch, block

    def _block(self, batch: Batch, ticks: list[int], measured: list[list[Tags]]) -> Block | None:
        stamps, follows_ns = self.stamps, self.stamps.latest_ns
        bits = self.source.bits
        resolved = stamps.resolve(batch.edges, batch.tallies, ticks, bits, batch.calibration)
        if not resolved:
            return None
        records, submissions, counts, earliest_ns, early_ns = resolved
        self.largest_correction_ns = max(self.largest_correction_ns, early_ns)
        tags: dict[int, Tags] = {}
        for found in measured:
            for index, own in enumerate(found if len(found) * SPAN.size == len(records) else ()):
                if own:
                    tags.setdefault(index, {}).update(own)
        return Block(
            self.track,
            records,
            earliest_ns if records else batch.calibration.cpu_ns,
            stamps.latest_ns if records else batch.calibration.cpu_ns,
            tags or None,
            submissions=submissions,
            dropped=batch.dropped,
            follows_ns=follows_ns,
            counts=counts,
        )

    def yield_to_game(self, target: int) -> None:
        self.source.yield_to_game(target)
        for probe in self.probes:
            probe.yield_to_game(target)

    def close(self) -> None:
        """Delete its queries. Its context must be current."""
        for probe in self.probes:
            probe.close()
        self.source.delete(self.created)
