"""Turns a view's paints into frames.

The overlay is drawn right after the game's own painting, and the frame ends at frameSwapped. The
present is what lies between: for a widget, Qt's composing of the whole window.
"""

from contextlib import suppress
from typing import Any, Protocol

from framescope.core.model.sites import Kind
from framescope.core.recorder.protocols import Scope
from framescope.hosts.qt.binding import Binding
from framescope.hosts.qt.held_events import HeldEvents
from framescope.hosts.qt.paint_hook import PaintHook
from framescope.hosts.qt.window import QtWindow, WidgetWindow
from framescope.stage.stage import Stage


class FrameOwner(Protocol):
    qt: Binding
    stage: Stage
    held: HeldEvents

    def may_take_overlay(self, window: QtWindow) -> bool: ...

    def begin_present(self) -> None: ...

    def end_present(self, window: QtWindow, ends_frame: bool) -> None: ...

    def release(self, window: QtWindow) -> None: ...


class ViewFrames:
    def __init__(self, owner: FrameOwner, window: QtWindow) -> None:
        self.window, self._owner, self._qt, self._stage = window, owner, owner.qt, owner.stage
        qt, view, events = owner.qt, window.view, owner.qt.events
        self._is_widget = isinstance(window, WidgetWindow)
        self._paints = {events.Paint}
        if not self._is_widget:
            self._paints |= {events.UpdateRequest, events.Expose}
        self._hook = PaintHook(view, lambda: self)
        self._filter = qt.event_filter(self._swallows)
        self._is_asked = False  # by a paint event. grabFramebuffer() paints without one
        self._is_painted = self._is_main = False  # since the last swap
        self._is_update_owed = False
        self._gpu_scope: Scope | None = None  # for a view whose GL calls no host sees
        self._open_scope: Scope | None = None
        self._tally: bytes | None = None
        self._disconnects = [qt.connect(view.frameSwapped, self._swapped, lambda: self._is_painted)]
        if self._is_widget:
            self._disconnects.append(
                qt.connect(view.aboutToCompose, self._composing, self._has_paint)
            )
        view.installEventFilter(self._filter)

    def _swallows(self, _: Any, event: Any) -> bool:
        kind, window = event.type(), self.window
        if kind in self._paints:
            return self._swallows_paint()
        if kind == self._qt.events.Hide and not (self._is_widget and event.spontaneous()):
            self._is_asked = self._is_painted = self._is_main = False
            self._owner.release(window)  # before a close, and before a new parent and context
        elif (
            kind == self._qt.events.Show
        ):  # ahead of a QGraphicsView's, which keeps paints to itself
            self._qt.soon(lambda: window.is_alive and window.view.installEventFilter(self._filter))
        return False

    def _swallows_paint(self) -> bool:
        window = self.window
        if window.is_presenting_again:
            return True
        if self._owner.held.is_holding:
            if not self._is_update_owed:
                self._is_update_owed = True
                self._owner.held.later(self._update)
            return True
        since_ns = self._stage.now_ns()
        self._hook.put_in_place()
        self._is_asked, window.paint_method = True, self._hook.name
        window.uncover()
        self._stage.book_own_time(since_ns)
        return False

    def _update(self) -> None:
        self._is_update_owed = False
        if self.window.is_alive:
            self.window.view.update()

    def __enter__(self) -> None:
        self._qt.call(self._before_paint)

    def __exit__(self, kind: object, *_: object) -> None:
        self._qt.call(self._after_paint)
        if kind and self._is_painted:
            # PySide will raise the exception from the next call into Qt, which must be the game's.
            self._qt.call(self._swapped)

    def _before_paint(self) -> None:
        self.window.uncover()
        if self._is_asked:
            self._tally = self._stage.profiler.threads.current_log().tally()
            if self._gpu_scope and not self._open_scope:
                self.window.make_current()
                self._open_scope = self._gpu_scope
                self._open_scope.__enter__()

    def _after_paint(self) -> None:
        if not self._is_asked:
            return
        scope, self._open_scope = self._open_scope, None
        if scope:
            scope.__exit__()
        is_unseen = self._tally == self._stage.profiler.threads.current_log().tally()
        if not is_unseen:
            self._gpu_scope = None
        elif not self._gpu_scope and self._stage.draw_calls.is_on:
            self._gpu_scope = self._make_gpu_scope()
        self._draw()
        if self._is_widget:  # Qt is about to, where the driver's time would pass for the game's
            self._stage.wait("present", self.window.flush)
        else:
            self._owner.begin_present()

    def _make_gpu_scope(self) -> Scope:
        profiler, name = self._stage.profiler, f"{type(self.window.view).__name__} (paint)"
        sites = (profiler.sites.intern(name, kind) for kind in (Kind.LIBRARY, Kind.GPU))
        return profiler.recorder.gpu_scope_at(*sites)

    def _draw(self) -> None:
        window, stage, was_painted = self.window, self._stage, self._is_painted
        self._is_asked, self._is_painted = False, True
        since_ns = stage.now_ns()
        if not window.view.isValid():
            return
        window.note_painted()
        stage.book_own_time(since_ns)
        # A resize paints twice for one swap, which must not pass for two presents.
        if window is stage.window or (not was_painted and self._owner.may_take_overlay(window)):
            self._is_main = stage.draw(window)
            window.make_current()  # Qt crashes if a collection has just left none
        stage.profiler.recorder.end_run()

    def _has_paint(self) -> bool:
        return self._is_asked or self._is_painted

    def _composing(self) -> None:
        if self._is_asked:  # no method of the game's has painted it
            self._draw()
        self._owner.begin_present()

    def _swapped(self) -> None:
        is_main, self._is_painted, self._is_main = self._is_main, False, False
        self._owner.end_present(self.window, is_main and self.window is self._stage.window)

    def close(self) -> None:
        for disconnect in self._disconnects:
            disconnect()
        self._hook.remove()
        with suppress(RuntimeError):
            if self.window.is_alive:
                self.window.view.removeEventFilter(self._filter)
