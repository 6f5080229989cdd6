"""A GLUT window or sub-window."""

import contextlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Protocol

from framescope.core.gpu.gl import entry_points
from framescope.hosts.glut.input import GlutInput
from framescope.hosts.glut.library import CURSOR, HEIGHT, PARENT, WIDTH, Glut
from framescope.layout.surface import Surface
from framescope.stage.window import Cursor, GameWindow

if TYPE_CHECKING:
    from framescope.view.input_router import InputRouter

_CURSOR_INHERIT, _CURSOR_NONE = 100, 101


class SharedLoop(Protocol):
    """What a window leaves to the one loop that GLUT has for all of them."""

    is_holding: bool  # the game's callbacks and timers wait
    overlay_has_input: bool  # since the last present

    def request_close(self) -> None: ...

    def clock_stopped(self) -> AbstractContextManager[object]: ...

    def pump(self) -> None: ...


class GlutWindow(GameWindow):
    """Make it while it is GLUT's current window."""

    owns_context = True

    def __init__(self, glut: Glut, loop: SharedLoop) -> None:
        self._glut, self._loop = glut, loop
        self.number: int = glut.GetWindow()
        self.parent: int = glut.Get(PARENT)
        self.gl = entry_points.Gl()
        self.can_freeze = glut.is_freeglut
        self.theirs: dict[str, Callable[..., object] | None] = {}  # the game's callbacks
        self.input = GlutInput()
        self.is_gone = False  # GLUT may have shut down too
        self.wants_display = False
        self._games_cursor: int = glut.Get(CURSOR)
        self._is_lent = False
        self._warped_to: tuple[int, int] | None = None
        self.resize(glut.Get(WIDTH), glut.Get(HEIGHT))

    def resize(self, width: int, height: int) -> None:
        self._surface = Surface((width, height), (width, height))

    def fit_viewport(self, width: int, height: int) -> None:
        """Do as GLUT does for a window with no reshape callback."""
        self.gl.function("glViewport", None)(0, 0, width, height)

    def surface(self) -> Surface:
        return self._surface  # on X11, asking would be a round trip to the server

    def events_held(self) -> AbstractContextManager[object]:
        # The loop holds already, unless another thread froze the game in the middle of a present.
        self._loop.is_holding = self.can_freeze
        return contextlib.nullcontext()

    def exists(self) -> bool:
        return not self.is_gone

    def is_current(self) -> bool:
        """While a menu is, GLUT names the menu's parent as its current window."""
        return self._glut.GetWindow() == self.number and self.gl.is_current()

    @contextlib.contextmanager
    def current(self) -> Iterator[None]:
        before = self._glut.GetWindow()
        # With no context at all, this is not GLUT's thread.
        switch = not (self.is_gone or self.is_current()) and entry_points.current_context()
        if switch:
            self._glut.SetWindow(self.number)
        try:
            yield
        finally:
            if switch and before:
                self._glut.SetWindow(before)

    def swap(self) -> None:
        self._glut.SwapBuffers()

    def ask_for_frame(self) -> None:
        """To the game it is as if its window were uncovered. Still, only a user may cause that."""
        if self._loop.overlay_has_input:
            self._glut.PostWindowRedisplay(self.number)

    def request_close(self) -> None:
        self._loop.request_close()

    def clock_stopped(self) -> AbstractContextManager[object]:
        return self._loop.clock_stopped()

    def pump_frozen(self) -> bool:
        self._loop.pump()
        return self.is_gone

    def poll_input(self, router: "InputRouter") -> None:
        self.input.settle(router)

    def set_cursor(self, shape: int) -> bool:
        """Note the game's wish. Return whether to grant it now."""
        if shape != _CURSOR_NONE:
            self._warped_to = None
        self._games_cursor = shape
        return not self._is_lent

    def warp_pointer(self, x: int, y: int) -> bool:
        """Note the game's wish. Return whether to grant it now."""
        self._warped_to = x, y
        return not self._is_lent

    def cursor(self) -> Cursor:
        """A game that steers may warp the pointer only when it has moved, so once is enough."""
        if self._games_cursor != _CURSOR_NONE:
            return Cursor.VISIBLE
        return Cursor.GRABBED if self._warped_to else Cursor.HIDDEN

    def lend_cursor(self, lent: bool) -> None:
        self._is_lent = lent
        with self.current():
            is_freed = lent and self._games_cursor == _CURSOR_NONE
            self._glut.SetCursor(_CURSOR_INHERIT if is_freed else self._games_cursor)

    def restore_pointer(self) -> None:
        if self._warped_to:
            with self.current():
                self._glut.WarpPointer(*self._warped_to)
