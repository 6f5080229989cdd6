"""Decides which frames get a thumbnail: every few, and each hitch."""

from contextlib import AbstractContextManager

from framescope.core import extension
from framescope.core.analysis.hitches.detect import OVER_BUDGET
from framescope.core.live.profiler import Profiler
from framescope.core.model import thumbnails
from framescope.core.model.sites import Kind
from framescope.core.model.thumbnails import Thumbnail
from framescope.core.notices import Boundary
from framescope.core.recorder.measurement import NEVER
from framescope.renderers.picture import Thumbnailer
from framescope.stage.window import GameWindow


class ThumbnailTaker:
    """expose() has work only from `due_frame` on, in a frame older than `late_ns`, or after a
    hitch. So the frame path in C calls it only then."""

    def __init__(self, profiler: Profiler, is_wanted: bool) -> None:
        self._profiler, self._history = profiler, profiler.history
        self._boundary = Boundary("taking thumbnails")
        self._is_wanted = is_wanted and bool(extension.native)
        self._thumbnailer: Thumbnailer | None = None
        self._taken = -1  # a frame
        self.due_frame = self.late_ns = 0 if self._is_wanted else NEVER

    def expose(self, window: GameWindow) -> None:
        """Before a present, and before the overlay is drawn."""
        if self._is_due() and self._profiler.recorder.enabled:
            with self._boundary, window.current():
                self._take(window)
            if self._boundary.failed:
                self.due_frame = self.late_ns = NEVER

    def _is_due(self) -> bool:
        profiler = self._profiler
        number = profiler.state.frame_number
        if number == self._taken or self.due_frame == NEVER:
            return False
        age_ns = profiler.now_ns() - profiler.closer.start_ns
        return number >= self.next_frame() or age_ns > self.late_ns

    def next_frame(self) -> int:
        """Return the frame from which one is due, whatever its age."""
        # One that was late only in its present is known too late, so the next stands in for it.
        frames = self._history.frames
        is_owed = frames and frames[-1].is_hitch and frames[-1].number > self._taken
        return 0 if is_owed else self.due_frame

    def _take(self, window: GameWindow) -> None:
        profiler = self._profiler
        if not (self._thumbnailer and self._thumbnailer.is_usable()):
            self._thumbnailer = window.make_thumbnailer(self._presenting)
        if not self._thumbnailer:
            self.due_frame = self.late_ns = NEVER
            return
        self._taken, typical_ns = profiler.state.frame_number, profiler.typical_frame_ns
        kept, usual_period = self._history.max_frames, self._thumbnailer.usual_period
        self.due_frame = self._taken + thumbnails.period_for(kept, usual_period, typical_ns)
        self.late_ns = int(OVER_BUDGET * max(typical_ns, profiler.budget_ns))
        size = window.picture_size()
        if min(size) > 0:
            thumbnail = Thumbnail(self._taken, *thumbnails.size_for(size))
            self._thumbnailer.expose(thumbnail, size)
            with profiler.lock:
                self._history.add_thumbnail(thumbnail)

    def _presenting(self) -> AbstractContextManager[object]:
        recorder = self._profiler.recorder
        return recorder.scope_at(recorder.caller_site("present", Kind.WAIT))

    def develop(self, window: GameWindow) -> None:
        """Fetch what the GPU has finished, while the game makes no frames."""
        if self._thumbnailer and not self._boundary.failed:
            with self._boundary, window.current():
                self._thumbnailer.develop()

    def leave(self, window: GameWindow) -> None:
        """Free what was made in a window that still exists."""
        if self._thumbnailer:
            with self._boundary, window.current():
                self._thumbnailer.close()
        self.abandon()

    def abandon(self) -> None:
        self._thumbnailer = None
        if self._is_wanted and not self._boundary.failed:
            self.due_frame = self.late_ns = 0
