"""Writes captures on a thread of their own, while the game runs."""

import atexit
import contextlib
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import BinaryIO

from framescope.core import notices
from framescope.core.formats import atomic_write, registry
from framescope.core.formats.feed import Feed, batched
from framescope.core.formats.sources import with_sources
from framescope.core.live.profiler import Profiler
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame
from framescope.core.own_imports import own_imports
from framescope.core.text import counted

# Python code holds the GIL for up to 5 ms, each time that the game lets go of it. So we work in
# small pieces, and rest this many times as long as each took.
REST = 3
PIECE_SPANS = 10_000
FLUSH_S = 0.25
GPU_PATIENCE_S = 1.0
MAX_BACKLOG_BYTES = 256 << 20


class SaveJob:
    """A capture that is being written."""

    def __init__(
        self,
        profiler: Profiler,
        path: str | os.PathLike[str],
        frames: Sequence[Frame] | None,
        numbers: range,
        sources: bool,
        on_end: Callable[["SaveJob", str], None],
    ) -> None:
        """Writes `frames`, or with None, those of `numbers` as they come."""
        registry.suffix_of(path)
        atomic_write.check_writable(path)
        self.path = os.path.abspath(path)
        if own_imports.hides_modules:  # else our thread imports the writer, which is slow
            registry.encoder_for(path)
        self._profiler, self._sources, self._on_end = profiler, sources, on_end
        self._is_stream, self._numbers = frames is None, numbers
        self._pid = os.getpid()
        self._hurry = threading.Event()
        self._is_abandoned = False
        self._error: BaseException | None = None
        self._unfinished: Frame | None = None
        self._written = self._lost = self._bytes_in = self._bytes_out = 0
        self._ready: deque[Frame] = deque()
        self._head = profiler.finished_frames()
        self._closed_s = None if self._is_stream else time.monotonic()
        with profiler.lock:
            unsettled = {frame.number for frame in profiler.pending_frames.frames}
            self._ready += (f for f in frames or () if f.number not in unsettled)
            profiler.pending_frames.listeners.append(self._take)
        self._thread = threading.Thread(target=self._run, name="framescope saver", daemon=True)
        try:
            self._thread.start()
        except RuntimeError:  # Python 3.12 starts no thread in an exit handler
            self._stop()
            self._hurry.set()
            self._run()
        else:
            atexit.register(self._finish_at_exit)

    def wait(self) -> str:
        """Block until the file is whole, and return its path. Raises what kept it from that."""
        if self._closed_s is None and self._thread.is_alive():
            raise RuntimeError("this capture is still being recorded: call fs.stop_capture() first")
        self._finish()
        if self._error:
            raise self._error
        return self.path

    def _stop(self) -> None:
        """Of a stream: take no frame after the last that has ended."""
        if self._closed_s is None:
            self._numbers = range(
                self._numbers.start, min(self._numbers.stop, self._profiler.frame_number)
            )
            self._closed_s = time.monotonic()

    def _abandon(self) -> None:
        """Of a stream: leave no file, and the one that was there as it was."""
        self._is_abandoned = True
        self._stop()
        self._finish()

    def _finish(self) -> None:
        if self._thread.is_alive():
            self._profiler.gpu.poll(wait=True)
            self._hurry.set()
            self._thread.join()

    def _finish_at_exit(self) -> None:
        if os.getpid() == self._pid:
            if self._closed_s is None and self._profiler.frame_number in self._numbers:
                self._unfinished = self._profiler.snapshot().unfinished  # where a crash came
            self._stop()
            self._finish()

    def _take(self, frame: Frame) -> None:
        if frame.number in self._numbers:
            if self._bytes_in - self._bytes_out > MAX_BACKLOG_BYTES:
                self._lost += 1
            else:
                self._bytes_in += frame.size_bytes
                self._ready.append(frame)
        if frame.number + 1 >= self._numbers.stop:
            self._stop()

    def _has_all(self) -> bool:
        if self._closed_s is None:
            return False
        with self._profiler.lock:
            late = [
                frame
                for frame in self._profiler.pending_frames.frames
                if frame.number in self._numbers
            ]
            if (
                late
                and not self._hurry.is_set()
                and time.monotonic() < self._closed_s + GPU_PATIENCE_S
            ):
                return False
            self._leave()
            self._ready += late
        return True

    def _leave(self) -> None:
        with contextlib.suppress(ValueError):
            self._profiler.pending_frames.listeners.remove(self._take)

    def _batches(self) -> Iterator[list[Frame]]:
        has_all = False
        while not has_all:
            has_all = self._has_all()
            taken = (self._ready.popleft() for _ in range(len(self._ready)))
            for batch in batched(taken, PIECE_SPANS):
                self._written += len(batch)
                self._bytes_out += sum(frame.size_bytes for frame in batch) * self._is_stream
                yield batch
            if not has_all:
                self._hurry.wait(FLUSH_S if self._closed_s is None else FLUSH_S / 10)

    def _tail(self) -> Capture:
        tail = self._profiler.finished_frames() if self._is_stream else self._head
        drops = dict(tail.drops)
        if self._lost:
            drops["frames that the disk was too slow for"] = self._lost
        is_whole_history = (
            not self._is_stream
            and len(tail.frames)
            and self._numbers.start <= tail.frames[0].number
        )
        tail = replace(
            tail,
            drops=drops,
            unfinished=self._unfinished,
            kept=tail.kept if is_whole_history else (),
        )
        return with_sources(tail) if self._sources else tail

    @contextlib.contextmanager
    def _file(self) -> Iterator[BinaryIO]:
        """A stream is written under a name that can be opened if the game is killed."""
        if not self._is_stream or (os.path.exists(self.path) and not os.path.isfile(self.path)):
            with atomic_write.replacing(self.path) as file:
                yield file
            return
        target, suffix = os.path.realpath(self.path), registry.suffix_of(self.path)
        name = (
            atomic_write.unused(f"{self.path[: -len(suffix)]}.partial", suffix)
            if os.path.exists(target)
            else target
        )
        with open(name, "xb") as file:
            yield file
        if self._is_abandoned:
            os.remove(name)
        else:
            os.replace(name, target)

    def _run(self) -> None:
        try:
            encode = registry.encoder_for(self.path)
            with self._file() as file:
                pieces = encode(Feed(self._head, self._batches(), self._tail))
                began_s = time.thread_time()
                for piece in pieces:
                    file.write(piece)
                    file.flush()
                    self._hurry.wait(max(0.0002, min(REST * (time.thread_time() - began_s), 0.02)))
                    began_s = time.thread_time()
            message = f"saved {counted(self._written, 'frame')} to {self.path}"
        except Exception as error:
            self._error = error
            message = atomic_write.failure(self.path, error)
        with self._profiler.lock:
            self._leave()
        self._ready.clear()
        self._head = self._head.of_frames(())
        atexit.unregister(self._finish_at_exit)
        if not self._is_abandoned:
            notices.say(message)
        self._on_end(self, message)
