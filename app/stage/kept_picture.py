"""A copy of the game's picture, to present again under the overlay while the game does not."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from framescope.core import real_time
from framescope.core.notices import Boundary
from framescope.renderers.picture import Backdrop
from framescope.stage.window import GameWindow

if TYPE_CHECKING:
    from framescope.ui.refresher import Refresher


class KeptPicture:
    """`fetch(window)` gets what the GPU has finished, which no frame will do meanwhile."""

    def __init__(self, fetch: Callable[[GameWindow], None]) -> None:
        self.size: tuple[int, int] | None = None  # None unless the latest frame was kept
        self.boundary = Boundary("redrawing an idle game")
        self._fetch = fetch
        self._backdrop: Backdrop | None = None
        self._shown_s = 0.0

    @property
    def age_s(self) -> float:
        """The time since it was last presented."""
        return real_time.perf_counter() - self._shown_s

    def keep(self, window: GameWindow, size: tuple[int, int], insists: bool) -> None:
        if not self.boundary.failed:
            with self.boundary:
                self._backdrop = self._backdrop or window.make_backdrop()
                self._backdrop.keep(size, insists=insists)
                self.size = size

    def present(self, window: GameWindow, refresher: "Refresher | None") -> bool:
        """Show it under the overlay. Return whether that could be done."""
        has_drawn = False

        def draw() -> bool:
            nonlocal has_drawn
            self._fetch(window)
            surface, backdrop = window.surface(), self._backdrop
            has_drawn = bool(
                backdrop and surface.is_drawable and backdrop.restore(surface.pixel_size)
            )
            if has_drawn and refresher:
                refresher.draw(surface, window.make_renderer)
            return has_drawn

        window.present_again(draw)
        self._shown_s = real_time.perf_counter()
        return has_drawn

    def close(self, window: GameWindow) -> None:
        """Free the copy, in a window that still exists."""
        backdrop = self._backdrop
        self.abandon()
        if backdrop:
            with self.boundary, window.current():
                backdrop.close()

    def abandon(self) -> None:
        self._backdrop = self.size = None
