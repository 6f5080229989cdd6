"""Which frames are to have each of their draws timed."""

from collections.abc import Callable

from framescope.core.model.gpu_detail import KEPT_ATTACHMENT, MAX_KEPT_DETAILS, kept_entry
from framescope.core.notices import warn_once
from framescope.core.recorder.state import RecordingState


class DetailRequests:
    def __init__(self, state: RecordingState, on_request: Callable[[], None]) -> None:
        self.is_on = False  # for the frame being recorded
        self.wants_next = False  # the next frame that draws has been asked for, and has not come
        self.is_active = False  # something has been asked for, and has not come
        self._state, self._on_request = state, on_request
        self._frames: set[int] = set()
        self._kept: list[dict[str, object]] = []

    def request(self, frame: int | None = None) -> None:
        """Ask for the detail of `frame`, or of the next frame that draws. Any thread may."""
        if frame is None:
            self.wants_next = True
        elif frame == self._state.frame_number:
            self._frames.add(frame)
            self.is_on = True
        elif frame > self._state.frame_number:
            self._frames.add(frame)
        else:
            warn_once(("detail", frame), f"frame {frame} is over, so it has no GPU detail")
        self.is_active = True
        self._on_request()

    def keep(self, frame: int, draws: bytes, untimed: int, warning: str) -> None:
        """Put a frame's timed draws in every later capture, though the history moves on."""
        self._kept = [*self._kept, kept_entry(frame, draws, untimed, warning)][-MAX_KEPT_DETAILS:]
        self._state.attachments[KEPT_ATTACHMENT] = self._kept

    def close_frame(self, frame: int, draws: int) -> None:
        """Note how many draws of `frame` were seen in detail, and decide about the next."""
        if frame in self._frames and not draws:
            message = f"frame {frame} has no GPU detail: none of its OpenGL draws could be timed"
            warn_once(("detail", frame), message)
        self._frames.discard(frame)
        if draws:
            self.wants_next = False
        self.is_on = self.wants_next or frame + 1 in self._frames
        self.is_active = False  # first, since another thread may be making a request
        if self.wants_next or self._frames:
            self.is_active = True
