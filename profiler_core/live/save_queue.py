"""The frames on their way to one file: the game's thread puts them in, and the saver takes them."""

import contextlib
from collections import deque
from collections.abc import Iterator, Sequence

from framescope.core import real_threads, real_time
from framescope.core.formats.feed import batched
from framescope.core.live.profiler import Profiler
from framescope.core.model.frames import Frame

PIECE_SPANS = 10_000
FLUSH_S = 0.25
GPU_PATIENCE_S = 1.0
MAX_BACKLOG_BYTES = 256 << 20


class SaveQueue:
    """Holds `frames`, or with None, those of `numbers` as they come, with their GPU results."""

    def __init__(self, profiler: Profiler, frames: Sequence[Frame] | None, numbers: range) -> None:
        self.is_stream, self.numbers = frames is None, numbers
        self.hurry = real_threads.Event()  # once set, nothing more is waited for
        self.taken = self.lost = 0  # frames
        self._profiler = profiler
        self._bytes_in = self._bytes_out = 0  # apart, since two threads count them
        self._ready: deque[Frame] = deque()
        self._closed_s = None if self.is_stream else real_time.monotonic()
        with profiler.lock:
            unsettled = {frame.number for frame in profiler.pending_frames.frames}
            self._ready += (frame for frame in frames or () if frame.number not in unsettled)
            profiler.pending_frames.listeners.append(self._put)

    @property
    def is_open(self) -> bool:
        """Whether frames that have yet to end will be let in."""
        return self._closed_s is None

    def close(self) -> None:
        """Let in no frame after the last that has ended."""
        if self.is_open:
            stop = min(self.numbers.stop, self._profiler.frame_number)
            self.numbers = range(self.numbers.start, stop)
            self._closed_s = real_time.monotonic()

    def batches(self) -> Iterator[list[Frame]]:
        """Yield the frames in order, and wait for more until the queue is closed."""
        has_all = False
        while not has_all:
            has_all = self._has_all()
            ready = (self._ready.popleft() for _ in range(len(self._ready)))
            for batch in batched(ready, PIECE_SPANS):
                self.taken += len(batch)
                if self.is_stream:
                    self._bytes_out += sum(frame.size_bytes for frame in batch)
                yield batch
            if not has_all:
                self.hurry.wait(FLUSH_S if self.is_open else FLUSH_S / 10)

    def release(self) -> None:
        """Let go of the profiler, and of the frames that were not taken."""
        with self._profiler.lock:
            self._stop_listening()
        self._ready.clear()

    def _put(self, frame: Frame) -> None:
        if frame.number in self.numbers:
            if self._bytes_in - self._bytes_out > MAX_BACKLOG_BYTES:
                self.lost += 1
            else:
                self._bytes_in += frame.size_bytes
                self._ready.append(frame)
        if frame.number + 1 >= self.numbers.stop:
            self.close()

    def _has_all(self) -> bool:
        if self._closed_s is None:
            return False
        with self._profiler.lock:
            pending = self._profiler.pending_frames.frames
            late = [frame for frame in pending if frame.number in self.numbers]
            may_wait = (
                not self.hurry.is_set and real_time.monotonic() < self._closed_s + GPU_PATIENCE_S
            )
            if late and may_wait:
                return False
            self._stop_listening()
            self._ready += late
        return True

    def _stop_listening(self) -> None:
        with contextlib.suppress(ValueError):
            self._profiler.pending_frames.listeners.remove(self._put)
