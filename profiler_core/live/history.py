"""The latest frames, bounded in number and in bytes, and the worst hitches from before them."""

import itertools
from collections import deque
from collections.abc import Callable

from framescope.core.analysis.hitches.detect import MAX_KEPT, TYPICAL_FRAMES
from framescope.core.gpu.pending_frames import MAX_PENDING
from framescope.core.model.capture import Capture
from framescope.core.model.frames import BUDGET_COLUMN, SUMMARY, Frame
from framescope.core.model.thumbnails import MAX_RECENT, Thumbnail
from framescope.core.notices import warn_once
from framescope.core.recorder.backend import Backend, best

DEFAULT_FRAMES = 600
MAX_BYTES = 512 << 20
MAX_KEPT_BYTES = 64 << 20


class Keeper:
    """Keeps the worst hitches, each as a small capture that ends with it."""

    def __init__(self, capture_of: Callable[[tuple[Frame, ...]], Capture]) -> None:
        self.kept: list[Capture] = []
        self.pictured: set[int] = set()  # the frames whose thumbnails may stand for those hitches
        self._capture_of = capture_of

    def add(self, frames: tuple[Frame, ...]) -> None:
        kept = [*self.kept, self._capture_of(frames)]
        while len(kept) > MAX_KEPT or (len(kept) > 1 and _size_bytes(kept) > MAX_KEPT_BYTES):
            kept.remove(min(kept, key=lambda each: each.frames[-1].duration_ns))
        self.kept = kept
        self.pictured = {each.frames[-1].number + later for each in kept for later in (0, 1)}

    def replace(self, frame: Frame) -> None:
        if self.kept and self.kept[-1].frames[-1].number >= frame.number:
            self.kept = [each.replacing(frame) for each in self.kept]


def _size_bytes(captures: list[Capture]) -> int:
    return sum(frame.size_bytes for capture in captures for frame in capture.frames)


class History:
    """Changed only under the profiler's lock, through `append` and `replace`."""

    # native/frame/history.c shares these.
    __slots__ = ("__dict__", "_latest_hitch", "max_bytes", "max_frames", "size_bytes")

    def __init__(
        self, capture_of: Callable[[tuple[Frame, ...]], Capture], backend: Backend | None = None
    ) -> None:
        backend = backend or best()
        self._summary_of, self._size_of = backend.frame_summary, backend.frame_size
        self.max_frames = DEFAULT_FRAMES
        self.max_bytes = MAX_BYTES
        self.frames: deque[Frame] = deque()
        self.summaries = bytearray()
        self.size_bytes = 0
        self._latest_hitch = -1  # the keeper has no later frame
        self.replace_listeners: list[Callable[[Frame], None]] = []  # they get each fuller copy
        self._keeper = Keeper(capture_of)
        self._budgets: dict[int, int] = {}  # how many frames have each, with 0 for none
        self.on_thumbnail: Callable[[Thumbnail], None] | None = None
        self._recent_thumbnails: deque[Thumbnail] = deque()
        self._hitch_thumbnails: list[Thumbnail] = []  # from before those
        writer = backend.native and backend.native.HistoryWriter(self)
        self.append: Callable[[Frame], None] = writer.append if writer else self.append_any
        self.replace: Callable[[Frame], None] = writer.replace if writer else self.replace_any

    def thumbnails(self) -> tuple[Thumbnail, ...]:
        """Return the thumbnails, oldest first. This needs no lock."""
        return (*self._hitch_thumbnails, *self._recent_thumbnails)

    def add_thumbnail(self, thumbnail: Thumbnail) -> None:
        self._recent_thumbnails.append(thumbnail)
        if self.on_thumbnail:
            self.on_thumbnail(thumbnail)
        if len(self._recent_thumbnails) > MAX_RECENT:
            oldest, wanted = self._recent_thumbnails.popleft(), self._keeper.pictured
            if oldest.frame in wanted:
                older = [each for each in self._hitch_thumbnails if each.frame in wanted]
                self._hitch_thumbnails = [*older, oldest]

    @property
    def usual_budget_ns(self) -> int:
        """The budget that most frames carry, or 0 if most carry none."""
        counts = self._budgets.copy()
        return max(counts, key=counts.__getitem__, default=0)

    def append_any(self, frame: Frame) -> None:
        if frame.is_hitch:
            self._latest_hitch = frame.number
            self._keeper.add((*self.newest(TYPICAL_FRAMES), frame))
        self.frames.append(frame)
        budget_ns = frame.columns.get(BUDGET_COLUMN, 0)
        self._budgets[budget_ns] = self._budgets.get(budget_ns, 0) + 1
        self.summaries += self._summary_of(frame)
        self.size_bytes += self._size_of(frame)
        while len(self.frames) > self.max_frames:
            self._evict()
        while self.size_bytes > self.max_bytes and len(self.frames) > 1:
            self._evict()
            warn_once(
                "history bytes",
                f"the history is at its limit of {self.max_bytes >> 20} MB, "
                f"so it holds fewer than {self.max_frames} frames",
            )

    def clear(self) -> None:
        """Forget every frame, hitch and thumbnail."""
        while self.frames:
            self._evict()
        self._keeper.kept, self._hitch_thumbnails, self._latest_hitch = [], [], -1
        self._recent_thumbnails.clear()

    def _evict(self) -> None:
        frame = self.frames.popleft()
        self.size_bytes -= self._size_of(frame)
        budget_ns = frame.columns.get(BUDGET_COLUMN, 0)
        self._budgets[budget_ns] -= 1
        if not self._budgets[budget_ns]:
            del self._budgets[budget_ns]
        del self.summaries[: SUMMARY.size]

    def newest(self, count: int) -> list[Frame]:
        """Return up to `count` frames, oldest first."""
        return list(itertools.islice(reversed(self.frames), count))[::-1]

    def older_hitches(self) -> tuple[Capture, ...]:
        """Return the kept hitches that the history no longer holds with all their context."""
        kept = self._keeper.kept
        return tuple([each for each in kept if each.frames[0].number < self.frames[0].number])

    def replace_any(self, frame: Frame) -> None:
        """Put a copy with more GPU results in place of a frame, wherever that is held."""
        if (position := self._position(frame.number)) is not None:
            self.size_bytes += self._size_of(frame) - self._size_of(self.frames[position])
            self.frames[position] = frame
            start = position * SUMMARY.size
            self.summaries[start : start + SUMMARY.size] = self._summary_of(frame)
        self._keeper.replace(frame)
        for listener in self.replace_listeners:
            listener(frame)

    def _position(self, number: int) -> int | None:
        # From the newest: late GPU results are the only reason to look.
        frames = self.frames
        age = frames[-1].number - number if frames else -1
        if 0 <= age < len(frames) and frames[-1 - age].number == number:  # none was left out since
            return len(frames) - 1 - age
        for age, frame in enumerate(reversed(self.frames)):
            if frame.number <= number:
                return len(self.frames) - 1 - age if frame.number == number else None
        return None

    def up_to_date(self, capture: Capture) -> Capture:
        """Return `capture` with the GPU results that have come since, or itself if none has."""
        if awaiting := [frame for frame in capture.frames[-MAX_PENDING:] if frame.gpu_awaited]:
            # One call copies the deque, so this needs no lock.
            current = {frame.number: frame for frame in tuple(self.frames)}
            for frame in awaiting:
                if (fuller := current.get(frame.number, frame)) is not frame:
                    capture = capture.replacing(fuller)
        return capture
