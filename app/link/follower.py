"""The source of a view whose frames come from another process."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from framescope.core import real_time
from framescope.core.live.history import History
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame
from framescope.core.model.sites import Sites
from framescope.core.model.thumbnails import GL_PERIOD, Thumbnail
from framescope.view.source import Controls, RecorderStatus


class Follower(ABC):
    """A CaptureSource with a history of its own, which outlives whatever fed it."""

    typical_frame_ns = 0  # no game is kept waiting

    def __init__(self, path: str) -> None:
        self.path = path  # of what is followed
        self.status = ""  # what the user should know of that, in words
        self.has_ended = False  # nothing more will come
        self.is_live = True  # also after that, until the end of a pause that began earlier
        self.held: Capture | None = None
        self.frame_count = 0
        self._about = Capture((), None, b"", Sites(Counter()), {})  # all but the frames
        self._history = History(lambda frames: self._about.of_frames(frames))

    @property
    def controls(self) -> Controls | None:
        return None

    @abstractmethod
    def receive(self) -> bool:
        """Take in what has come, and return whether anything has."""

    def now_ns(self) -> int:
        return real_time.perf_counter_ns()

    def recorder_status(self) -> RecorderStatus:
        return RecorderStatus()

    def latest(self) -> Capture:
        history = self._history
        return replace(
            self._about,
            frames=tuple(history.frames),
            summaries=bytes(history.summaries),
            budget_ns=history.usual_budget_ns or self._about.budget_ns,
            kept=history.older_hitches(),
            thumbnails=history.thumbnails(),
        ).viewable()

    def hold(self, capture: Capture) -> None:
        self.held = capture

    def resume(self) -> None:
        self.is_live = not self.has_ended
        self.held = None if self.is_live else self.latest()

    def take_fired_trigger(self) -> bool:
        return False

    def _add(self, frames: Iterable[Frame], thumbnails: Iterable[Thumbnail]) -> None:
        for frame in frames:
            self._history.append(frame)
            self.frame_count += 1
        for thumbnail in thumbnails:
            self._history.add_thumbnail(thumbnail)
            # A GPU hands over those of a pause's last frames after that has begun.
            held = self.held
            if held and held.frames and abs(thumbnail.frame - held.frames[-1].number) < GL_PERIOD:
                self.held = replace(held, thumbnails=(*held.thumbnails, thumbnail))

    def _end(self, status: str) -> None:
        """No more will come. A pause stays on what the user is reading."""
        self.has_ended, self.status = True, status
        if not self.held:
            self.resume()
