"""What the stage needs to know of a game's window. The defaults suit one with a GL context."""

import contextlib
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from enum import Enum, auto
from typing import TYPE_CHECKING

from framescope.renderers.gl_camera import GlCamera
from framescope.renderers.picture import Camera
from framescope.surface import Surface

if TYPE_CHECKING:
    from framescope.input_router import InputRouter
    from framescope.renderers.renderer import Renderer


class Cursor(Enum):
    VISIBLE = auto()
    HIDDEN = auto()  # the game draws its own, which the overlay would cover
    GRABBED = auto()  # the game steers with it


class GameWindow(ABC):
    @abstractmethod
    def surface(self) -> Surface: ...

    @abstractmethod
    def request_close(self) -> None:
        """Do as the window's close button does."""

    def refresh_hz(self) -> float:
        """Of its display, or 0."""
        return 0.0

    def current(self) -> AbstractContextManager[object]:
        """Makes its GL context current for a while."""
        return contextlib.nullcontext()

    def make_renderer(self) -> "Renderer":
        from framescope.renderers.gl import GlRenderer

        return GlRenderer()

    def make_camera(self) -> Camera:
        return GlCamera()

    def poll_input(self, router: "InputRouter") -> None:  # noqa: B027
        """Before each draw, for what events did not bring."""

    @abstractmethod
    def cursor(self) -> Cursor:
        """As the game wants it, also while we have freed it."""

    @abstractmethod
    def lend_cursor(self, lent: bool) -> None:
        """Free the cursor, or put it back as the game wants it."""

    def restore_pointer(self) -> None:  # noqa: B027
        """A little after the cursor was put back: undo the movement that the game must not see."""
