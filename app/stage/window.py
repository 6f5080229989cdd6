"""What the stage needs to know of a game's window. The defaults suit one with a GL context."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from enum import Enum, auto
from typing import TYPE_CHECKING, TypeAlias

from framescope.core import real_time
from framescope.core.gpu.gl.entry_points import Gl, current_context
from framescope.core.own_imports import own_imports
from framescope.layout.surface import Surface
from framescope.renderers.gl import backdrop, thumbnailer
from framescope.renderers.gl.readback import GlFrameCopier
from framescope.renderers.picture import Backdrop, FrameCopier, Thumbnailer

if TYPE_CHECKING:
    from framescope.renderers.renderer import Renderer
    from framescope.view.input_router import InputRouter


class Cursor(Enum):
    VISIBLE = auto()
    HIDDEN = auto()  # the game draws its own, which the overlay would cover
    GRABBED = auto()  # the game steers with it


RECENTRING_S = 0.25
Presenting: TypeAlias = Callable[[], AbstractContextManager[object]]  # times a wait as the present


def classify_cursor(recentred_s: float, visible: bool, grab: bool, relative: bool) -> Cursor:
    """Some games steer by hiding the cursor and putting it back in the middle every frame."""
    if visible and not relative:
        return Cursor.VISIBLE
    recentres = real_time.game_s() - recentred_s < RECENTRING_S
    return Cursor.GRABBED if grab or relative or recentres else Cursor.HIDDEN


class GameWindow(ABC):
    why_no_gpu = ""  # for a window whose drawing cannot be timed
    may_go_idle = True  # its library lets a game stop presenting, and we then present for it
    may_keep_picture = True  # else not yet, and a freeze begins a frame later
    can_freeze = True  # pump_frozen() keeps it going
    owns_context = False  # if its GL context is current, all is ready for drawing on it
    needs_preparing = False  # before a paste, and then the present is not the library's own

    @property
    def is_quiet(self) -> bool:
        """Whether poll_input() and finish() have nothing to do for now.

        The host then closes the stage's routine when they have, and when the window is resized.
        """
        return False

    def takes_paste(self) -> bool:
        """Return whether the overlay's last picture can be pasted without current()."""
        return self.owns_context

    @abstractmethod
    def surface(self) -> Surface: ...

    @abstractmethod
    def request_close(self) -> None:
        """Do as the window's close button does."""

    def refresh_hz(self) -> float:
        """Return the refresh rate of the window's display, or 0."""
        return 0.0

    def current(self) -> AbstractContextManager[object]:
        """Make the window's GL context current for a while."""
        return contextlib.nullcontext()

    def make_renderer(self) -> "Renderer":
        with own_imports:
            from framescope.renderers.gl.renderer import GlRenderer

        return GlRenderer()

    def make_frame_copier(self) -> FrameCopier:
        return GlFrameCopier()

    def make_thumbnailer(self, presenting: Presenting) -> Thumbnailer | None:
        """Return None if thumbnails of it cannot be had, or only by waiting for the GPU."""
        is_possible = current_context() and thumbnailer.is_possible(gl := Gl())
        return thumbnailer.GlThumbnailer(gl, presenting) if is_possible else None

    def picture_size(self) -> tuple[int, int]:
        """Have the library issue the game's queued drawing, and return the size of its picture."""
        return self.surface().pixel_size

    def prepare(self) -> None:  # noqa: B027
        """Before we draw on a frame or copy it."""

    def finish(self) -> None:  # noqa: B027
        """After each present."""

    def leave(self) -> None:  # noqa: B027
        """The overlay is going, and the window still exists."""

    def exists(self) -> bool:
        """Return whether the window is still there. Some libraries destroy one unannounced."""
        return True

    def make_backdrop(self) -> Backdrop:
        return backdrop.make_backdrop()

    def swap(self) -> None:
        """Present, unseen by the hooks."""
        raise NotImplementedError

    def present_again(self, draw: Callable[[], bool]) -> None:
        """Outside the game's own presents: call `draw`, and present if it has drawn."""
        with self.current():
            try:
                if draw():
                    self.swap()
            finally:
                self.finish()

    def ask_for_frame(self) -> None:  # noqa: B027
        """Have an idle game present once more, if its library can be asked to."""

    def clock_stopped(self) -> AbstractContextManager[object]:
        """Hides a freeze from its library's clock, if that can be set."""
        return contextlib.nullcontext()

    def events_held(self) -> AbstractContextManager[object]:
        """Lasts for a freeze: keeps the game's callbacks from running, and its events for later."""
        return contextlib.nullcontext()

    def after_freeze(self) -> None:  # noqa: B027
        """The game's clocks and callbacks may run again."""

    @abstractmethod
    def pump_frozen(self) -> bool:
        """Answer the system, and give the overlay its input. Return whether the game must close."""

    def set_clipboard(self, text: str) -> bool:
        """False if the library cannot."""
        return False

    def poll_input(self, router: "InputRouter") -> None:  # noqa: B027
        """Before each draw, for what events did not bring."""

    @abstractmethod
    def cursor(self) -> Cursor:
        """Return the cursor as the game wants it, also while we have freed it."""

    @abstractmethod
    def lend_cursor(self, lent: bool) -> None:
        """Free the cursor, or put it back as the game wants it."""

    def restore_pointer(self) -> None:  # noqa: B027
        """A little after the cursor was put back: undo the movement that the game must not see."""
