"""Saving while the game runs: the history, a selection, a stream of frames, or each hitch."""

import os
import sys
import time
from collections.abc import Callable, Sequence
from typing import TypeAlias

from framescope.core import notices, real_threads, real_time
from framescope.core.formats import atomic_write
from framescope.core.formats.registry import encoder_for
from framescope.core.live.profiler import Profiler
from framescope.core.live.save_job import SaveHandle, SaveJob
from framescope.core.model.frames import Frame
from framescope.core.own_imports import own_imports

Path: TypeAlias = str | os.PathLike[str]

FRAMES_BEFORE_A_HITCH = 60
HITCH_PERIOD_NS = 1_000_000_000
MAX_HITCH_FILES = 100


def default_folder() -> str:
    """Return the folder for captures that were given no path: never the game's own."""
    return os.environ.get("FRAMESCOPE_CAPTURES") or os.path.expanduser("~/framescope-captures")


def new_stem(program: str, folder: str | None) -> str:
    """Return a path, without its suffix, for a capture of `program`. The folder is made."""
    folder = folder or default_folder()
    os.makedirs(folder, exist_ok=True)
    name = os.path.splitext(os.path.basename(program))[0].strip("-_")
    return os.path.join(folder, f"{name or 'capture'}-{time.strftime('%Y%m%d-%H%M%S')}")


class Saves:
    """Starts each save, and keeps the one stream."""

    def __init__(self, profiler: Profiler) -> None:
        self.stream: SaveJob | None = None
        self.news = "", 0.0  # the latest message, and when it came
        self.with_sources = self.with_thumbnails = False
        self.hitch_folder: str | None = None
        self.label = ""  # in the names that we choose, where other processes choose them too
        self._profiler = profiler
        self._started_at = 0
        self._jobs: list[SaveJob] = []  # that have not ended
        self._hitch_files = self._next_hitch_ns = 0
        profiler.hitch_listeners.append(self._save_hitch)

    @property
    def streamed_frames(self) -> int:
        return max(0, self._profiler.frame_number - self._started_at)

    def prepare(self, path: Path = ".fscope") -> None:
        """Import what a save to `path` needs now, or that would slow the frames after the first."""
        encoder_for(path)
        with own_imports:
            import logging  # noqa: F401  for the message at its end

    def _new_path(self, folder: str | None = None, detail: str = "") -> str:
        stem = new_stem(sys.argv[0] if sys.argv else "", folder) + self.label + detail
        while self._is_being_written(path := atomic_write.unused(stem, ".fscope")):
            stem += "+"
        return path

    def _begin(
        self,
        path: Path | None,
        frames: Sequence[Frame] | None,
        numbers: range,
        sources: bool | None,
    ) -> SaveJob:
        sources = self.with_sources if sources is None else sources
        path = self._new_path() if path is None else path
        job = SaveJob(self._profiler, path, frames, numbers, sources, self.with_thumbnails)
        self._jobs.append(job)  # first, since it may end at once
        if frames is None:
            self.stream = job
        job.start(self._ended)
        return job

    def _ended(self, job: SaveJob, message: str) -> None:
        self._jobs.remove(job)
        self.news = message, real_time.monotonic()
        if job is self.stream:
            self.stream = None

    def _is_being_written(self, path: str) -> bool:
        return any(job.path == os.path.abspath(path) for job in self._jobs[:])

    def save_frames(
        self, frames: Sequence[Frame], path: Path | None = None, sources: bool | None = None
    ) -> SaveJob:
        """Begin to write `frames`, by default to a new file in the captures folder."""
        numbers = range(frames[0].number, frames[-1].number + 1) if frames else range(0)
        return self._begin(path, frames, numbers, sources)

    def save(self, path: Path | None = None, *, sources: bool | None = None) -> SaveHandle:
        """Write the history in the background, with the GPU results that are still to come."""
        with self._profiler.lock:
            job = self.save_frames(tuple(self._profiler.history.frames), path, sources)
        if real_threads.is_exiting():  # an exit handler registered now would never run
            job.finish()
        return job.handle

    def finish_all(self) -> None:
        """Block until every file is whole, for an end at which no exit handler runs."""
        for job in self._jobs[:]:
            job.finish_at_exit()

    def start(
        self,
        path: Path | None = None,
        *,
        frames: int | None = None,
        sources: bool | None = None,
        after: int = 0,
    ) -> SaveHandle:
        """Write each frame to disk as it comes, until stop_capture(), `frames` frames or the exit.

        It begins with the frame that is being recorded, or `after` that many.
        """
        if frames is not None and not (isinstance(frames, int) and frames > 0):
            raise ValueError(f"frames must be a whole number of 1 or more, not {frames!r}")
        if not (isinstance(after, int) and after >= 0):
            raise ValueError(f"after must be a whole number of 0 or more, not {after!r}")
        if self.stream:
            raise RuntimeError(f"a capture to {self.stream.path} is being recorded already")
        self._started_at = first = self._profiler.frame_number + after
        return self._begin(path, None, range(first, first + (frames or 1 << 60)), sources).handle

    def stop(self) -> SaveHandle | None:
        """End the capture that is being recorded, if any. It is finished in the background."""
        stream, self.stream = self.stream, None
        if stream is None:
            return None
        stream.stop()
        return stream.handle

    def attempt(self, action: Callable[[], object]) -> None:
        """Call `action` for a button or a key, where a failure is news and no exception."""
        try:
            action()
        except (OSError, ValueError, RuntimeError) as error:
            self.news = f"cannot save: {error}", real_time.monotonic()
            notices.say(self.news[0])

    def _save_hitch(self, frame: Frame) -> None:
        if not self.hitch_folder or frame.end_ns < self._next_hitch_ns:
            return
        self._next_hitch_ns = frame.end_ns + HITCH_PERIOD_NS
        self._hitch_files += 1
        if self._hitch_files > MAX_HITCH_FILES:
            notices.warn_once(
                "hitch files", f"{MAX_HITCH_FILES} hitches were saved, and no more will be"
            )
            return
        frames = self._profiler.history.newest(FRAMES_BEFORE_A_HITCH + 1)
        detail = f"-hitch-{frame.number}"
        self.attempt(lambda: self.save_frames(frames, self._new_path(self.hitch_folder, detail)))
