"""The latest frames, bounded in number and in bytes."""

from collections import deque

from framescope.core.model.frames import SUMMARY, Frame
from framescope.core.notices import warn_once

DEFAULT_FRAMES = 600
MAX_BYTES = 512 << 20


class History:
    def __init__(self) -> None:
        self.max_frames = DEFAULT_FRAMES
        self.max_bytes = MAX_BYTES
        self.frames: deque[Frame] = deque()
        self.summaries = bytearray()
        self.size_bytes = 0

    def append(self, frame: Frame) -> None:
        self.frames.append(frame)
        self.summaries += frame.summary()
        self.size_bytes += frame.size_bytes
        while len(self.frames) > self.max_frames:
            self._evict()
        while self.size_bytes > self.max_bytes and len(self.frames) > 1:
            self._evict()
            warn_once(
                "history bytes",
                f"the history is at its limit of {self.max_bytes >> 20} MB, "
                f"so it holds fewer than {self.max_frames} frames",
            )

    def _evict(self) -> None:
        self.size_bytes -= self.frames.popleft().size_bytes
        del self.summaries[: SUMMARY.size]

    def position(self, number: int) -> int | None:
        """Searches from the newest: late GPU results are the only reason to look."""
        for age, frame in enumerate(reversed(self.frames)):
            if frame.number <= number:
                return len(self.frames) - 1 - age if frame.number == number else None
        return None

    def replace(self, position: int, frame: Frame) -> None:
        self.size_bytes += frame.size_bytes - self.frames[position].size_bytes
        self.frames[position] = frame
        self.summaries[position * SUMMARY.size : (position + 1) * SUMMARY.size] = frame.summary()
