"""Writes captures on a thread of their own, while the game runs."""

import atexit
import contextlib
import os
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import BinaryIO

from framescope.core import notices, real_threads
from framescope.core.formats import atomic_write, registry
from framescope.core.formats.feed import Feed
from framescope.core.formats.sources import with_sources
from framescope.core.live.profiler import Profiler
from framescope.core.live.save_queue import SaveQueue
from framescope.core.model.capture import LOST_FRAMES, Capture
from framescope.core.model.frames import Frame
from framescope.core.model.thumbnails import Thumbnail
from framescope.core.own_imports import own_imports
from framescope.core.text import counted

# Python code holds the GIL for up to 5 ms, each time that the game lets go of it. So we work in
# small pieces, and rest this many times as long as each took.
REST = 3
MIN_REST_S, MAX_REST_S = 0.0002, 0.02


class SaveHandle:
    """A capture that is being written, as the game sees it."""

    def __init__(self, path: str, wait: Callable[[], None]) -> None:
        self.path = path
        self._wait = wait

    def wait(self) -> str:
        """Block until the file is whole, and return its path. Raises what kept it from that."""
        self._wait()
        return self.path


class SaveJob:
    """Writes `frames`, or with None, those of `numbers` as they come."""

    def __init__(
        self,
        profiler: Profiler,
        path: str | os.PathLike[str],
        frames: Sequence[Frame] | None,
        numbers: range,
        sources: bool,
        thumbnails: bool = False,
    ) -> None:
        registry.suffix_of(path)
        atomic_write.check_writable(path)
        if own_imports.hides_modules:  # else our thread imports the writer, which is slow
            registry.encoder_for(path)
        self.path = os.path.abspath(path)
        self.handle = SaveHandle(self.path, self._wait)
        self.error: Exception | None = None
        self._profiler, self._sources = profiler, sources
        self._pid = os.getpid()
        self._is_abandoned = False
        self._unfinished: Frame | None = None
        self._head = profiler.finished_frames()
        self._queue = SaveQueue(profiler, frames, numbers)
        self._has_thumbnails = thumbnails

    @property
    def lost_frames(self) -> int:
        """How many frames of a stream came while the disk was too far behind."""
        return self._queue.lost

    def start(self, on_end: Callable[["SaveJob", str], None]) -> None:
        """Begin to write. `on_end` gets a message for the user, on the writing thread."""
        self._thread = real_threads.Thread("framescope saver", lambda: self._run(on_end))
        atexit.register(self.finish_at_exit)
        try:
            self._thread.start()
        except RuntimeError:  # Python 3.12 starts no thread in an exit handler
            self.stop()
            self._queue.hurry.set()
            self._run(on_end)

    def stop(self) -> None:
        """End a stream with the last frame that has ended."""
        self._queue.close()

    def abandon(self) -> None:
        """End a stream and leave no file, or the one that was there as it was."""
        self._is_abandoned = True
        self.stop()
        self.finish()

    def finish(self) -> None:
        """Block until the file is written, at full speed. A stream must have been stopped."""
        if self._thread.is_alive() and os.getpid() == self._pid:
            self._profiler.gpu.poll(wait=True)
            self._queue.hurry.set()
            self._thread.join()

    def finish_at_exit(self) -> None:
        """Stop and finish. A stream gets the unfinished frame too: a crash came there."""
        if os.getpid() == self._pid:
            if self._queue.is_open and self._profiler.frame_number in self._queue.numbers:
                self._unfinished = self._profiler.snapshot().unfinished
            self.stop()
            self.finish()

    def _wait(self) -> None:
        if self._queue.is_open and self._thread.is_alive() and not self.error:
            raise RuntimeError("this capture is still being recorded: call fs.stop_capture() first")
        self.finish()
        if self.error:
            raise self.error

    def _tail(self) -> Capture:
        """Return what is written after the frames: sites, drops and older hitches."""
        queue = self._queue
        tail = self._profiler.finished_frames() if queue.is_stream else self._head
        drops = dict(tail.drops)
        if queue.lost:
            drops[LOST_FRAMES] = queue.lost
        is_whole_history = (
            not queue.is_stream and tail.frames and queue.numbers.start <= tail.frames[0].number
        )
        kept = tail.kept if is_whole_history else ()
        tail = replace(tail, drops=drops, unfinished=self._unfinished, kept=kept)
        return with_sources(tail) if self._sources else tail

    def _thumbnails(self) -> Sequence[Thumbnail]:
        if not self._has_thumbnails:
            return ()
        is_stream = self._queue.is_stream
        return self._profiler.history.thumbnails() if is_stream else self._head.thumbnails

    @contextlib.contextmanager
    def _file(self) -> Iterator[BinaryIO]:
        """Open the file. A stream gets a name that can be opened if the game is killed."""
        is_device = os.path.exists(self.path) and not os.path.isfile(self.path)
        if not self._queue.is_stream or is_device:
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
        elif name != target:
            atomic_write.put_in_place(name, target)

    def _write(self) -> None:
        encode = registry.encoder_for(self.path)
        with self._file() as file:
            pieces = encode(Feed(self._head, self._queue.batches(), self._tail, self._thumbnails))
            began_s = time.thread_time()
            for piece in pieces:
                file.write(piece)
                file.flush()
                rest_s = REST * (time.thread_time() - began_s)
                self._queue.hurry.wait(max(MIN_REST_S, min(rest_s, MAX_REST_S)))
                began_s = time.thread_time()

    def _run(self, on_end: Callable[["SaveJob", str], None]) -> None:
        try:
            self._write()
            message = f"saved {counted(self._queue.taken, 'frame')} to {self.path}"
            if self.lost_frames:
                message += f", but lost {self.lost_frames:,} that the disk was too slow for"
        except Exception as error:
            self.error = error
            message = atomic_write.failure(self.path, error)
        self._queue.release()
        self._head = replace(self._head.of_frames(()), thumbnails=())
        atexit.unregister(self.finish_at_exit)
        if not self._is_abandoned:
            notices.say(message)
        on_end(self, message)
