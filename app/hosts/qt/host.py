"""Finds a program's views, ends its frames, and keeps the overlay going between them."""

import atexit
import contextlib
import math
import os
import sys
import weakref
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any

from framescope.core import real_threads, real_time
from framescope.core.recorder.protocols import Scope
from framescope.hosts.qt.binding import Binding, replace
from framescope.hosts.qt.cursor import QtCursor
from framescope.hosts.qt.frames import ViewFrames
from framescope.hosts.qt.held_events import HeldEvents
from framescope.hosts.qt.input import QtInput
from framescope.hosts.qt.sleep import LoopSleep
from framescope.hosts.qt.window import NativeWindow, QtWindow, WidgetWindow, silenced
from framescope.patching.hook import MethodHook
from framescope.stage.idleness import IDLE_S
from framescope.stage.stage import Stage

PATIENCE_PAINTS = 10
_IDLE_MS = round(1000 * IDLE_S)


class _Host:
    """Made with the first view, when there is an application."""

    def __init__(self, stage: Stage, qt: Binding, cursor: QtCursor) -> None:
        self.stage, self.qt, self.cursor = stage, qt, cursor
        self._app = weakref.ref(qt.app.instance())  # a program may end one and begin another
        self.thread = real_threads.get_ident()
        qt.open_postbox()
        self._views: list[ViewFrames] = []
        self._input = QtInput(qt, stage, self._answer_input)
        self.held = HeldEvents(qt, self._input)
        self._timer = qt.core.QTimer()  # it fires only while no frames come
        self._sleep = LoopSleep(qt, stage, self._timer)
        self._passed_over: Counter[QtWindow] = Counter()  # paints since the last frame
        self._present: Scope | None = None
        self._frame_ended_s = -math.inf
        self._has_new_input = False
        self._disconnects = [
            qt.connect(self._timer.timeout, self._idle),
            qt.connect(qt.app.instance().aboutToQuit, self._release_all),
        ]

    @property
    def has_application(self) -> bool:
        return (app := self._app()) is not None and app is self.qt.app.instance()

    @property
    def windows(self) -> list[QtWindow]:
        return [each.window for each in self._views]

    def follow(self, kind: type[QtWindow], view: Any) -> None:
        for gone in [each for each in self._views if not each.window.is_alive]:
            self.release(gone.window)
            self._views.remove(gone)
        if not any(window.view is view for window in self.windows):
            self._views.append(ViewFrames(self, kind(self, view)))

    def may_take_overlay(self, window: QtWindow) -> bool:
        """Return False if a larger view shares its window, unless only this one is animated."""
        self._passed_over[window] += 1
        area, top = _area(window), window.top_level()
        return self._passed_over[window] > PATIENCE_PAINTS or not any(
            other.top_level() is top and other.view.isVisibleTo(top) and _area(other) > area
            for other in self.windows
            if isinstance(other, WidgetWindow) and other.is_alive
        )

    def begin_present(self) -> None:
        if not self._present:
            recorder = self.stage.profiler.recorder
            self._present = recorder.scope_at(self.stage.wait_site("present"))
            self._present.__enter__()

    def end_present(self, window: QtWindow, ends_frame: bool) -> None:
        present, self._present = self._present, None
        if present:
            present.__exit__()
        if not ends_frame:
            return
        stage, ended_ns = self.stage, self.stage.now_ns()
        self._passed_over.clear()
        self._sleep.close_frame()
        self._input.listen_to(window)
        self._frame_ended_s = real_time.perf_counter()
        self._timer.start(_IDLE_MS)
        with window.current():  # for the GPU's results and the overlay's next picture
            stage.end_frame(window, may_wait=False, ended_ns=ended_ns)
        if stage.freezer.is_frozen and stage.window_overlay.is_ready_to_freeze:
            # Not here: Qt is in the middle of a flush, and the game's own slots are yet to run.
            self.held.begin()
            self.qt.soon(partial(self._wait_frozen, window))

    def _wait_frozen(self, window: QtWindow) -> None:
        try:
            self.stage.wait_if_frozen(window)
        finally:
            self.held.end()

    @contextlib.contextmanager
    def events_held(self) -> Iterator[None]:
        self._sleep.wake()
        with silenced(self.windows), self.held.waiting():
            yield

    def pump_frozen(self) -> bool:
        is_closing = self.held.pump()
        for window in self.windows:
            if window.exists():
                window.paint_pending()
        return is_closing

    def _answer_input(self) -> None:
        if self.stage.window_overlay.is_unsettled and not self.held.is_holding:
            self._has_new_input = True
            if real_time.perf_counter() - self._frame_ended_s > IDLE_S:
                self._timer.start(0)

    def _idle(self) -> None:
        """The game has stopped painting, so show the overlay's news without it."""
        self._timer.start(_IDLE_MS)
        window, ended_s = self.stage.window, self._frame_ended_s
        if not (isinstance(window, QtWindow) and window.exists()):
            self._timer.stop()
            return
        window.paint_pending()
        if ended_s != self._frame_ended_s:
            return
        self.stage.idle(window, will_block=True)
        has_input, self._has_new_input = self._has_new_input, False
        if has_input and self.stage.window_overlay.is_unsettled:  # its last picture was not kept
            window.view.update()

    def release(self, window: QtWindow) -> None:
        if window is self.stage.window:
            self._input.listen_to(None)
        self.stage.release(window) if window.exists() else self.stage.forget(window)
        window.forget_context()

    def _release_all(self) -> None:
        for window in self.windows:
            self.release(window)

    def close(self) -> None:
        self._release_all()
        self._input.listen_to(None)
        if not self.has_application:  # our objects went with it
            self.qt.forget_application()
            return
        self._timer.stop()
        self.cursor.lend(False)
        self._sleep.close()
        self.held.close()
        for disconnect in self._disconnects:
            disconnect()
        while self._views:
            self._views.pop().close()


def _area(window: QtWindow) -> int:
    return int(window.view.width() * window.view.height())


class _Finder:
    """Hands each view of one binding to the host."""

    def __init__(self, stage: Stage, package: str) -> None:
        self._stage, self._qt = stage, Binding(package)
        self._cursor = QtCursor(self._qt, stage.patches)
        self._host: _Host | None = None
        self._pid = os.getpid()  # a forked child must not touch the windows
        stage.patches.cleanups.append(self._close)
        atexit.register(self._close)  # ahead of the binding's own, which destroys the application

    def watch(self, view_type: Any, kind: type[QtWindow], existing: Callable[[], Any]) -> None:
        def construct(real: Callable[..., None], view: Any, *args: Any, **keywords: Any) -> None:
            real(view, *args, **keywords)
            self._qt.call(self._follow, kind, view)

        replace(
            self._stage.patches, view_type, "__init__", partial(MethodHook, "__init__", construct)
        )
        for view in existing() if self._qt.app.instance() else ():
            if isinstance(view, view_type):
                self._follow(kind, view)

    def _follow(self, kind: type[QtWindow], view: Any) -> None:
        if self._host and not self._host.has_application:
            self._host.close()
            self._host = None
        if not self._host:
            self._host = _Host(self._stage, self._qt, self._cursor)
        self._host.follow(kind, view)

    def _close(self) -> None:
        host = self._host if os.getpid() == self._pid else None
        if host and host.has_application and host.thread != real_threads.get_ident():
            self._qt.soon(self._close)  # Qt's timers and filters belong to their thread
            return
        atexit.unregister(self._close)
        if host:
            self._qt.call(host.close)
        self._qt.is_closed = True


_finder_for = lru_cache(maxsize=2)(_Finder)  # one for both modules of a binding


def install(stage: Stage, module: Any) -> None:
    package, _, name = module.__name__.partition(".")
    finder = _finder_for(stage, package)
    if name == "QtOpenGL":
        windows = sys.modules[f"{package}.QtGui"].QGuiApplication.allWindows
        finder.watch(module.QOpenGLWindow, NativeWindow, windows)
    else:
        widgets = sys.modules[f"{package}.QtWidgets"].QApplication.allWidgets
        finder.watch(module.QOpenGLWidget, WidgetWindow, widgets)
