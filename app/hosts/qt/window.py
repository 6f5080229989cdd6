"""A view of Qt's, as the stage sees it."""

import contextlib
import gc
import math
import weakref
from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Any, Protocol

from framescope.core import real_threads
from framescope.core.gpu.gl import noted_state
from framescope.core.gpu.gl.entry_points import Gl, current_context
from framescope.core.notices import UnsupportedError
from framescope.hosts.qt.binding import Binding
from framescope.hosts.qt.cursor import QtCursor
from framescope.layout.surface import Surface
from framescope.renderers.picture import Backdrop
from framescope.stage.window import Cursor, GameWindow


class Application(Protocol):
    """What all the views of a program share."""

    qt: Binding
    cursor: QtCursor

    @property
    def windows(self) -> list["QtWindow"]: ...

    def events_held(self) -> AbstractContextManager[object]: ...

    def pump_frozen(self) -> bool: ...


class QtWindow(GameWindow):
    def __init__(self, application: Application, view: Any) -> None:
        self._application, self._qt, self._view = application, application.qt, weakref.ref(view)
        self._thread = real_threads.get_ident()
        self.context = 0  # its handle, from the first paint until it is hidden
        self.paint_method = ""  # the one after which we draw
        self.is_presenting_again = False
        self.flush: Callable[[], object] = lambda: None  # glFlush
        self._games_pixels: Backdrop | None = None
        self._covered_size: tuple[int, int] | None = None  # of the picture that holds
        self._is_drawn_on = False

    @property
    def view(self) -> Any:
        return self._view()

    @property
    def is_alive(self) -> bool:
        """Whether the view still exists, in Python and in C++."""
        try:
            return self.view is not None and self.view.width() >= 0
        except RuntimeError:
            return False

    def exists(self) -> bool:
        """To another thread it does not: Qt would abort if that made its context current."""
        is_reachable = bool(self.context) and real_threads.get_ident() == self._thread
        return is_reachable and self.is_alive and self.view.isValid()

    @abstractmethod
    def top_level(self) -> Any:
        """Return the widget or QWindow that has the close button."""

    @abstractmethod
    def input_windows(self) -> list[Any]:
        """Return the QWindows at which its input arrives from the system."""

    @abstractmethod
    def pointer_at(self, event: Any) -> tuple[float, float] | None:
        """Return a mouse event's place in the view, or None if something else is there."""

    @abstractmethod
    def _painted_framebuffer(self) -> int: ...

    @abstractmethod
    def _paints_over_last_picture(self) -> bool: ...

    def paint_pending(self) -> None:
        """Deliver an update that the game has asked for, if present_again() would use it up."""

    def surface(self) -> Surface:
        view = self.view
        width, height, ratio = view.width(), view.height(), view.devicePixelRatio()
        if not isinstance(ratio, float):  # a widget's is a whole number in some versions
            ratio = view.devicePixelRatioF()
        pixel_size = math.floor(width * ratio + 0.5), math.floor(height * ratio + 0.5)
        return Surface(pixel_size, (width, height))

    def refresh_hz(self) -> float:
        # Not view.screen(): PySide would then take the screen to die with the view.
        view, app = self.view, self._qt.app
        middle = view.mapToGlobal(self._qt.core.QPoint(view.width() // 2, view.height() // 2))
        return float((app.screenAt(middle) or app.primaryScreen()).refreshRate())

    def set_clipboard(self, text: str) -> bool:
        self._qt.app.clipboard().setText(text)
        return True

    def request_close(self) -> None:
        def close() -> None:
            if self.is_alive and self.top_level().close():
                self._qt.app.quit()  # the program may have more windows

        self._qt.soon(close)

    def make_current(self) -> None:
        if not self.context or current_context() != self.context:
            view = self.view
            if view.context().thread() is not view.thread():  # Qt would abort
                raise UnsupportedError("the program paints on a thread of its own")
            view.makeCurrent()

    @contextlib.contextmanager
    def current(self) -> Iterator[None]:
        before, collects = current_context(), gc.isenabled()
        gc.disable()  # a collected view leaves no context current
        try:
            self.make_current()
            yield
        finally:
            if collects:
                gc.enable()
            for other in self._application.windows if before != self.context else ():
                if other.context == before and other.exists():
                    other.make_current()

    def note_painted(self) -> None:
        """After each of the game's paints. A resize makes a new framebuffer."""
        self.make_current()
        if (context := current_context()) != self.context:
            self.context, self.flush = context, Gl().function("glFlush", None)
        noted_state.window_framebuffers[context] = self._painted_framebuffer()
        self.owns_context = not self._paints_over_last_picture()  # else prepare() must be called

    def prepare(self) -> None:
        """Copy the game's pixels, if its next paint begins with them."""
        self._is_drawn_on = True
        if not (self.owns_context or self._covered_size):
            with self.current():
                self._games_pixels = self._games_pixels or self.make_backdrop()
                self._covered_size = self.surface().pixel_size
                self._games_pixels.keep(self._covered_size, insists=True)

    def uncover(self) -> None:
        """Put back the pixels that prepare() has copied."""
        size, self._covered_size = self._covered_size, None
        if size and self._games_pixels and self.exists() and size == self.surface().pixel_size:
            with self.current():
                noted_state.window_framebuffers[self.context] = self._painted_framebuffer()
                self._games_pixels.restore(size)

    def leave(self) -> None:
        self.uncover()
        pixels, self._games_pixels = self._games_pixels, None
        if pixels:
            with self.current():
                pixels.close()
        if self._is_drawn_on:  # Qt would go on showing the overlay
            self._is_drawn_on = False
            self.view.update()

    def forget_context(self) -> None:
        noted_state.window_framebuffers.pop(self.context, None)
        self.context, self._games_pixels, self._covered_size = 0, None, None
        self.flush = lambda: None

    def events_held(self) -> AbstractContextManager[object]:
        return self._application.events_held()

    def pump_frozen(self) -> bool:
        return self._application.pump_frozen()

    def cursor(self) -> Cursor:
        return self._application.cursor.of(self.view)

    def lend_cursor(self, lent: bool) -> None:
        self._application.cursor.lend(lent)

    def restore_pointer(self) -> None:
        self._application.cursor.restore_pointer()


@contextlib.contextmanager
def silenced(windows: list[QtWindow]) -> Iterator[None]:
    """Keep the views from signalling. Many programs begin their next frame at frameSwapped."""
    quiet = [each for each in windows if each.is_alive and not each.view.blockSignals(True)]
    try:
        yield
    finally:
        for each in quiet:
            if each.is_alive:
                each.view.blockSignals(False)


class WidgetWindow(QtWindow):
    """A QOpenGLWidget. It paints into a framebuffer, which Qt composes with the other widgets."""

    def top_level(self) -> Any:
        return self.view.window()

    def input_windows(self) -> list[Any]:
        widgets = [self.view]
        while not widgets[-1].isWindow():
            widgets.append(widgets[-1].parentWidget())
        return [handle for widget in widgets if (handle := widget.windowHandle())]

    def pointer_at(self, event: Any) -> tuple[float, float] | None:
        view, top, place = self.view, self.top_level(), event.globalPosition()
        inside = view.mapFromGlobal(place)
        if view.rect().contains(inside.toPoint()):
            under = top.childAt(top.mapFromGlobal(place).toPoint()) or top
            if under is not view and not under.isAncestorOf(view):
                return None
        return inside.x(), inside.y()

    def _painted_framebuffer(self) -> int:
        return int(self.view.defaultFramebufferObject())

    def _paints_over_last_picture(self) -> bool:
        view = self.view  # Qt discards the picture only on its way to paintGL()
        is_partial = view.updateBehavior() == view.UpdateBehavior.PartialUpdate
        return is_partial or self.paint_method != "paintGL"

    def paint_pending(self) -> None:
        self._qt.app.sendPostedEvents(self.top_level(), self._qt.events.UpdateRequest)

    def present_again(self, draw: Callable[[], bool]) -> None:
        if self.exists():
            noted_state.window_framebuffers[self.context] = self._painted_framebuffer()
            self.prepare()
            super().present_again(draw)

    def swap(self) -> None:
        """Have Qt compose the window. The paint event that leads there is swallowed."""
        self.flush()  # it composes with another context
        self.is_presenting_again = True
        try:
            with silenced(self._application.windows):
                self.view.update()
                # repaint() would be put off, if it came soon after another.
                request = self._qt.core.QEvent(self._qt.events.UpdateRequest)
                self._qt.app.sendEvent(self.top_level(), request)
        finally:
            self.is_presenting_again = False


class NativeWindow(QtWindow):
    """A QOpenGLWindow."""

    def top_level(self) -> Any:
        window = self.view
        while (parent := window.parent()) is not None:
            window = parent
        return window

    def input_windows(self) -> list[Any]:
        return [self.view, self.top_level()]

    def pointer_at(self, event: Any) -> tuple[float, float] | None:
        inside = self.view.mapFromGlobal(event.globalPosition())
        return inside.x(), inside.y()

    def _painted_framebuffer(self) -> int:
        if self.paint_method == "paintOverGL":  # by then a partial update has been copied out
            return int(self.view.context().defaultFramebufferObject())
        return int(self.view.defaultFramebufferObject())

    def _paints_over_last_picture(self) -> bool:
        view = self.view
        is_partial = view.updateBehavior() != view.UpdateBehavior.NoPartialUpdate
        return is_partial and self.paint_method != "paintOverGL"

    def present_again(self, draw: Callable[[], bool]) -> None:
        if self.exists() and self.view.isExposed():
            shown = int(self.view.context().defaultFramebufferObject())
            noted_state.window_framebuffers[self.context] = shown
            super().present_again(draw)

    def swap(self) -> None:
        self.view.context().swapBuffers(self.view)
