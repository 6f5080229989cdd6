"""The picture for --screenshot."""

from framescope.core.live.profiler import Profiler
from framescope.core.model.sites import Kind
from framescope.core.notices import Boundary
from framescope.renderers.picture import FrameCopier, Picture
from framescope.stage.window import GameWindow

# With a known last frame, earlier exposures only serve a game that ends before it.
SPARE_EXPOSURE_NS = 1_000_000_000


class Screenshot:
    def __init__(self, profiler: Profiler, last_frame: int | None) -> None:
        self.picture: Picture | None = None
        self.frame = -1  # the number of the frame last exposed
        self._profiler = profiler
        self._last_frame = last_frame
        self._exposed_ns = 0
        self._scope = profiler.recorder.scope_at(profiler.sites.intern("screenshot", Kind.OVERLAY))
        self._boundary = Boundary("the screenshot")
        self._copier: FrameCopier | None = None

    @property
    def is_last_frame(self) -> bool:
        return self._profiler.frame_number == self._last_frame

    def expose(self, window: GameWindow) -> None:
        """Before each present."""
        now_ns = self._profiler.now_ns()
        is_due = self._last_frame is None or now_ns - self._exposed_ns > SPARE_EXPOSURE_NS
        if self._boundary.failed or not (is_due or self.is_last_frame):
            return
        with self._boundary, self._scope, window.current():
            window.prepare()
            size = window.surface().pixel_size
            if min(size) > 0:
                if not (self._copier and self._copier.is_usable()):
                    self._copier = window.make_frame_copier()
                self._copier.copy(size)
                self.frame, self._exposed_ns = self._profiler.frame_number, now_ns

    def develop(self, window: GameWindow) -> None:
        """Fetch the latest exposure, while the window still exists."""
        copier, self._copier = self._copier, None
        if copier:
            with self._boundary, window.current():
                if copier.is_usable():
                    self.picture = copier.fetch()

    def abandon(self) -> None:
        self._copier = None
