"""Saving while the game runs: the history, a selection, a stream of frames, or each hitch."""

import os
import sys
import threading
import time
from collections.abc import Callable, Sequence
from typing import TypeAlias

from framescope.core import notices
from framescope.core.formats import atomic_write
from framescope.core.formats.registry import encoder_for
from framescope.core.live.profiler import Profiler
from framescope.core.live.save_job import SaveJob
from framescope.core.model.frames import Frame
from framescope.core.own_imports import own_imports

Path: TypeAlias = str | os.PathLike[str]

FRAMES_BEFORE_A_HITCH = 60
HITCH_PERIOD_NS = 1_000_000_000
MAX_HITCH_FILES = 100


def default_folder() -> str:
    """Never the game's own."""
    return os.environ.get("FRAMESCOPE_CAPTURES") or os.path.expanduser("~/framescope-captures")


class Saves:
    def __init__(self, profiler: Profiler) -> None:
        self.stream: SaveJob | None = None
        self.news = "", 0.0  # the latest message, and when it came
        self.with_sources = False
        self.hitch_folder: str | None = None
        self._profiler = profiler
        self._started_at = 0
        self._paths: set[str] = set()  # that are being written
        self._hitch_files = self._next_hitch_ns = 0
        profiler.frame_listeners.append(self._save_if_hitch)

    @property
    def streamed_frames(self) -> int:
        return max(0, self._profiler.frame_number - self._started_at)

    def prepare(self, path: Path = ".fscope") -> None:
        """Import what a save to `path` needs now, or that would slow the frames after the first."""
        encoder_for(path)
        with own_imports:
            import logging  # noqa: F401  for the message at its end

    def _new_path(self, folder: str | None = None, detail: str = "") -> str:
        folder = folder or default_folder()
        os.makedirs(folder, exist_ok=True)
        program = os.path.splitext(os.path.basename(sys.argv[0] if sys.argv else ""))[0].strip("-_")
        stem = os.path.join(
            folder, f"{program or 'capture'}-{time.strftime('%Y%m%d-%H%M%S')}{detail}"
        )
        while os.path.abspath(path := atomic_write.unused(stem, ".fscope")) in self._paths:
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
        self._paths.add(os.path.abspath(path))  # first, since it may end at once
        try:
            return SaveJob(self._profiler, path, frames, numbers, sources, self._ended)
        except BaseException:
            self._paths.discard(os.path.abspath(path))
            raise

    def _ended(self, saving: SaveJob, message: str) -> None:
        self._paths.discard(saving.path)
        self.news = message, time.monotonic()
        if saving is self.stream:
            self.stream = None

    def save_frames(
        self, frames: Sequence[Frame], path: Path | None = None, sources: bool | None = None
    ) -> SaveJob:
        numbers = range(frames[0].number, frames[-1].number + 1) if frames else range(0)
        return self._begin(path, frames, numbers, sources)

    def save(self, path: Path | None = None, *, sources: bool | None = None) -> SaveJob:
        """Write the history in the background, with the GPU results that are still to come."""
        with self._profiler.lock:
            saving = self.save_frames(tuple(self._profiler.history.frames), path, sources)
        main = threading.main_thread()
        if main.ident == threading.get_ident() and not main.is_alive():
            saving._finish()  # this is an exit handler, and one registered now would never run
        return saving

    def start(
        self,
        path: Path | None = None,
        *,
        frames: int | None = None,
        sources: bool | None = None,
        after: int = 0,
    ) -> SaveJob:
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
        saving = self._begin(path, None, range(first, first + (frames or 1 << 60)), sources)
        self.stream = saving if saving.path in self._paths else None
        return saving

    def stop(self) -> SaveJob | None:
        """End the capture that is being recorded, if any. It is finished in the background."""
        stream, self.stream = self.stream, None
        if stream:
            stream._stop()
        return stream

    def attempt(self, action: Callable[[], object]) -> None:
        """For a button or a key, where a failure is news and no exception."""
        try:
            action()
        except (OSError, ValueError, RuntimeError) as error:
            self.news = f"cannot save: {error}", time.monotonic()
            notices.say(self.news[0])

    def _save_if_hitch(self, frame: Frame) -> None:
        if not (frame.is_hitch and self.hitch_folder) or frame.end_ns < self._next_hitch_ns:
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
