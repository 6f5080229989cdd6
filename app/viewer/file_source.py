"""A saved capture, as the source of a view."""

from collections import Counter

from framescope.core import notices, real_time, text
from framescope.core.formats import registry
from framescope.core.formats.limits import CaptureError
from framescope.core.model.capture import Capture
from framescope.core.model.sites import Sites
from framescope.view.source import RecorderStatus


def read_capture(path: str) -> Capture:
    """Return the capture in a file. Raises CaptureError, worded for the user."""
    try:
        capture = registry.load(path)
    except (OSError, MemoryError) as error:
        raise CaptureError(text.read_failure(path, error)) from None
    for warning in capture.warnings:
        notices.say(text.printable(f"{path}: {warning}"))
    return capture


class FileSource:
    """The CaptureSource of the viewer. It has no frames until a file is opened."""

    is_live = False
    controls = None
    typical_frame_ns = 0  # no game is kept waiting

    def __init__(self) -> None:
        self.open("", Capture((), None, b"", Sites(Counter()), {}))

    def open(self, path: str, capture: Capture) -> None:
        """Make `capture`, which was read from `path`, the one to show."""
        self.path = path
        self.held = self._capture = capture

    @property
    def frame_count(self) -> int:
        return len(self._capture.frames)

    def now_ns(self) -> int:
        return real_time.perf_counter_ns()

    def recorder_status(self) -> RecorderStatus:
        return RecorderStatus()

    def latest(self) -> Capture:
        return self._capture

    def hold(self, capture: Capture) -> None:
        self.held = capture

    def resume(self) -> None:
        """Go back to the whole file, from a hitch that it kept."""
        self.held = self._capture

    def take_fired_trigger(self) -> bool:
        return False
