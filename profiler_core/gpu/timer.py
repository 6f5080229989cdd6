"""One GL context's queue: keeps each frame's stamps until their results have come."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from framescope.core.gpu.source import Meter, RawReading, TimestampSource, VoidError
from framescope.core.model.frames import Block, Track
from framescope.core.model.gpu_detail import DRAW
from framescope.core.model.records import EDGE, Tags
from framescope.core.notices import Boundary
from framescope.core.recorder.backend import Backend
from framescope.core.recorder.protocols import Resolved, Stamps

POOL_STEP, LARGEST_POOL_STEP = 128, 1024  # queries
RESYNC_NS = 1_000_000_000  # GPU clocks drift by up to 150 µs a second
SLOW_SYNC_NS = 100_000
SYNC_TRIES = 3
GRACE_NS = 250_000_000  # for which stamps go on arming themselves after a poll


class Calibration(NamedTuple):
    """One moment on both clocks."""

    cpu_ns: int
    gpu_ticks: int


class Batch(NamedTuple):
    """The stamps of one frame. After the first two, its fields are those of a Taken."""

    frame: int
    calibration: Calibration
    queries: list[int]
    edges: bytes
    tallies: bytes
    dropped: int
    tags: dict[int, Tags] | None
    draws: bytes
    untimed_draws: int

    @property
    def edge_count(self) -> int:
        return len(self.edges) // EDGE.size

    @property
    def span_count(self) -> int:
        return self.edge_count // 2 + self.dropped

    @property
    def draw_count(self) -> int:
        """How many draws it has in detail, timed or not."""
        return len(self.draws) // DRAW.size + self.untimed_draws


class Result(NamedTuple):
    batch: Batch
    block: Block | None  # None if its times make no sense
    draws: bytes = b""  # DRAW records


class Lease(NamedTuple):
    """What C needs to do a timer's frames alone, in the order of Terms in collector.c."""

    stamps: Stamps
    in_flight: deque[Batch]
    launch: Callable[[Batch], None]
    land: Callable[[], Batch]
    track: Track
    calibration: Calibration
    closed: object  # the answer for a frame that has stamps
    renew: Callable[[int], None]  # it gets the time, while the context is current
    batch_type: type[Batch]
    block_type: type[Block]
    bits: int
    latency: int
    until_ns: int  # then the clocks are due to be read again
    grace_ns: int
    reading: RawReading


class GpuTimer:
    def __init__(
        self,
        backend: Backend,
        source: TimestampSource,
        meters: Sequence[Meter],
        track: Track,
        clock: Callable[[], int],
        is_current: Callable[[], bool],
        boundary: Boundary,
    ) -> None:
        self.source, self.meters, self.track = source, meters, track
        self.in_flight: deque[Batch] = deque()
        self.pool: list[int] = []
        self.created: list[int] = []
        self._reading: RawReading | None = None
        self._clock, self._boundary = clock, boundary
        self._calibration = Calibration(0, 0)
        self._is_calibrated = False
        # A narrow counter must not come near half a turn between a reading and a stamp.
        self._period_ns = min(RESYNC_NS, 1 << source.bits - 3)
        self.stamps = backend.Stamps(
            self._stamp, is_current, self.pool, self._grow_pool, source.raw
        )
        if meters:
            self.stamps.on_edge = self._tell_meters

    def _stamp(self, query: int, depth: int) -> None:
        if not self._boundary.failed:
            with self._boundary:
                self.source.stamp(query, depth)

    def _tell_meters(self, depth: int, is_begin: bool) -> None:
        if not self._boundary.failed:
            with self._boundary:
                for meter in self.meters:
                    meter.add_edge(depth, is_begin)

    def _grow_pool(self) -> None:
        with self._boundary:
            queries = self.source.create(min(max(POOL_STEP, len(self.created)), LARGEST_POOL_STEP))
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

    @property
    def can_be_leased(self) -> bool:
        self._reading = self._reading or self.source.raw_reading()
        return bool(self._reading) and not self.meters

    def lease(self, latency: int, closed: object, renew: Callable[[int], None]) -> Lease:
        """Return the terms on which C may go on without us, until the next resync."""
        assert self._reading
        return Lease(
            self.stamps,
            self.in_flight,
            self.in_flight.append,
            self.in_flight.popleft,
            self.track,
            self._calibration,
            closed,
            renew,
            Batch,
            Block,
            self.source.bits,
            latency,
            self._calibration.cpu_ns + self._period_ns,
            min(GRACE_NS, self._period_ns),
            self._reading,
        )

    def close_frame(self, frame: int) -> bool:
        """Take the stamps of `frame`, on any thread. Returns whether results are to come."""
        if taken := self.stamps.take():
            self.in_flight.append(Batch(frame, self._calibration, *taken))
        return bool(taken)

    def poll(self) -> Result | None:
        """Return the result of the oldest batch, if it has come."""
        if not self.in_flight:
            return None
        batch, ticks = self.in_flight[0], None
        if self.meters and not all(meter.is_ready(batch.edge_count) for meter in self.meters):
            return None
        try:
            if (ticks := self.source.read(batch.queries)) is None:
                return None
        except VoidError:
            pass
        measured = [meter.read(batch.edge_count) for meter in self.meters] if self.meters else []
        self.in_flight.popleft()
        self.pool += batch.queries
        if ticks is not None and (result := self._resolve(batch, ticks, measured)):
            return result
        self.stamps.forget()
        self._is_calibrated = False
        return Result(batch, None)

    def _resolve(self, batch: Batch, ticks: list[int], measured: list[list[Tags]]) -> Result | None:
        stamps, follows_ns = self.stamps, self.stamps.latest_ns
        fields = stamps.resolve(
            batch.edges, batch.tallies, batch.draws, ticks, self.source.bits, batch.calibration
        )
        if not fields:
            return None
        resolved = Resolved(*fields)
        block = Block(
            self.track,
            resolved.records,
            resolved.earliest_ns if resolved.records else batch.calibration.cpu_ns,
            stamps.latest_ns if resolved.records else batch.calibration.cpu_ns,
            _joined_tags(batch.tags, measured) if resolved.is_whole else None,
            submissions=resolved.submissions,
            dropped=batch.dropped,
            follows_ns=follows_ns,
            counts=resolved.counts,
        )
        return Result(batch, block, resolved.draws)

    def yield_to_game(self, target: int) -> None:
        self.source.yield_to_game(target)
        for meter in self.meters:
            meter.yield_to_game(target)

    def close(self) -> None:
        """Delete its queries. Its context must be current."""
        for meter in self.meters:
            meter.close()
        self.source.delete(self.created)


def _joined_tags(own: dict[int, Tags] | None, measured: list[list[Tags]]) -> dict[int, Tags] | None:
    """Return the game's tags, and what each meter found for each span, by record index."""
    if not measured:
        return own
    tags = dict(own or {})
    for found in measured:
        for index, values in enumerate(found):
            if values:
                tags[index] = tags.get(index, {}) | values
    return tags or None
