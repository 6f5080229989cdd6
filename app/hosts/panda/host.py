"""Panda3D, and so ursina. It draws from C++, and calls us back after the game's last region."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from typing import TYPE_CHECKING, Any

from framescope.core.model.sites import Kind
from framescope.core.notices import Boundary, UnsupportedError
from framescope.core.recorder.protocols import Scope
from framescope.hosts.panda.input import PandaInput
from framescope.hosts.panda.regions import RegionTimer
from framescope.layout.surface import Surface
from framescope.stage.draw_calls import UNSEEN_DRAWING
from framescope.stage.stage import Stage
from framescope.stage.window import Cursor, GameWindow

if TYPE_CHECKING:
    from framescope.renderers.renderer import Renderer

_LAST = 2**31 - 1


class _Window(GameWindow):
    may_go_idle = False

    def __init__(self, stage: Stage, core: Any, window: Any, on_draw: Callable[[], None]) -> None:
        self._core, self.window = core, window
        self._ask = partial(stage.ask, self)
        self.input = PandaInput(core, window, self._ask)
        self.draw_frozen: Callable[[], object] | None = None  # in place of the game's frame
        self._region = window.make_mono_display_region()
        self._region.set_sort(_LAST)
        self._region.set_draw_callback(core.PythonCallbackObject(lambda _: on_draw()))

    def exists(self) -> bool:
        return bool(self.window.is_valid())

    def surface(self) -> Surface:
        size = self.window.get_x_size(), self.window.get_y_size()
        return Surface(size, size)

    def request_close(self) -> None:
        base = getattr(sys.modules["builtins"], "base", None)
        if not base:
            raise SystemExit(0)
        base.taskMgr.add(lambda _: base.userExit(), "exit", sort=-100)

    def make_renderer(self) -> "Renderer":
        if (api := self.window.get_pipe().get_interface_name()) != "OpenGL":
            raise UnsupportedError(f"it needs Panda3D to draw with OpenGL, not {api}")
        return super().make_renderer()

    @contextlib.contextmanager
    def clock_stopped(self) -> Iterator[None]:
        """Stop Panda3D's clock and its count of frames, and keep the engine from drawing."""
        clock = self._core.ClockObject.get_global_clock()
        with contextlib.ExitStack() as undo:
            undo.callback(clock.set_real_time, clock.get_real_time())
            undo.callback(clock.set_mode, clock.get_mode())
            clock.set_mode(clock.M_slave)
            interval_s = clock.get_average_frame_rate_interval()
            undo.callback(clock.set_average_frame_rate_interval, interval_s)
            clock.set_average_frame_rate_interval(0)
            others = [each for each in self._engine.get_windows() if each != self.window]
            regions = [each for each in self.window.display_regions if each != self._region]
            for each in (*others, *regions):
                if each.is_active():
                    each.set_active(False)
                    undo.callback(each.set_active, True)
            yield

    @property
    def _engine(self) -> Any:
        return self.window.get_engine()

    def events_held(self) -> AbstractContextManager[object]:
        return self.input.held()

    def pump_frozen(self) -> bool:
        """Panda3D takes events only as it renders, which an inactive window is spared."""
        self.window.set_active(False)
        try:
            self._engine.render_frame()
        finally:
            self.window.set_active(True)
        if not self.exists():
            return True
        self._ask(self.input.route)
        self.input.hold_events()
        return self._has_close_request()

    def _has_close_request(self) -> bool:
        """Look for the event that a game may ask for, in place of having its window closed."""
        if not (name := self.window.get_close_request_event()):
            return False
        queue, events = self._core.EventQueue.get_global_event_queue(), []
        while not queue.is_queue_empty():
            events.append(queue.dequeue_event())
        for event in events:
            queue.queue_event(event)
        return any(event.name == name for event in events)

    def present_again(self, draw: Callable[[], bool]) -> None:
        self.draw_frozen = draw
        try:
            self._engine.render_frame()
            self._engine.flip_frame()
        finally:
            self.draw_frozen = None

    def cursor(self) -> Cursor:
        return self.input.cursor()

    def lend_cursor(self, lent: bool) -> None:
        self.input.lend_cursor(lent)

    def restore_pointer(self) -> None:
        self.input.restore_pointer()

    def remove(self) -> None:
        self._region.clear_draw_callback()
        self.window.remove_display_region(self._region)


class _Host:
    def __init__(self, stage: Stage, core: Any) -> None:
        self._stage, self._core = stage, core
        self._window: _Window | None = None
        self._boundary = Boundary("the hooks for Panda3D")
        self._span: Scope | None = None
        self._draws = stage.draw_calls.reporter(UNSEEN_DRAWING)
        self._regions = RegionTimer(stage, core, self._interrupt)
        self._is_threaded = False
        self._interruption: BaseException | None = None
        self._limit_s = 0.0  # the clock has no getter for it
        hooks: list[tuple[Any, tuple[str, ...], Callable[..., Any]]] = [
            (core.GraphicsEngine, ("render_frame", "renderFrame"), self._render_frame),
            (core.GraphicsEngine, ("remove_window", "removeWindow"), self._remove_window),
            (core.GraphicsEngine, ("remove_all_windows", "removeAllWindows"), self._remove_window),
            (core.ClockObject, ("set_frame_rate", "setFrameRate"), self._set_frame_rate),
            (core.ClockObject, ("set_dt", "setDt"), self._set_dt),
            *(
                (core.GraphicsWindow, names, self._for_input(names[0]))
                for names in PandaInput.HOOKED
            ),
        ]
        for owner, names, hook in hooks:
            for name in names:
                stage.patches.hook(owner, name, hook)
        stage.patches.cleanups.append(self._release)

    def _for_input(self, name: str) -> Callable[..., Any]:
        def hook(real: Callable[..., Any], window: Any, *args: Any, **keywords: Any) -> Any:
            ours = self._window
            if not ours or ours.window.this != window.this:
                return real(window, *args, **keywords)
            return getattr(ours.input, name)(real, *args, **keywords)

        return hook

    def _set_frame_rate(self, real: Callable[..., None], clock: Any, frame_rate: float) -> None:
        real(clock, frame_rate)
        if frame_rate > 0 and clock.this == clock.get_global_clock().this:
            self._limit_s = 1 / frame_rate

    def _set_dt(self, real: Callable[..., None], clock: Any, dt: float) -> None:
        real(clock, dt)
        if clock.this == clock.get_global_clock().this and clock.mode != clock.M_slave:
            self._limit_s = dt

    def _note_limit(self) -> None:
        clock = self._core.ClockObject.get_global_clock()
        if clock.mode in (clock.M_limited, clock.M_integer_limited, clock.M_forced):
            if not self._limit_s:
                configured = self._core.ConfigVariableDouble("clock-frame-rate").value
                self._limit_s = 1 / configured if configured > 1 else 0.0  # 1 is the default
            self._stage.note_limit(self._limit_s)

    def _find_window(self, engine: Any) -> _Window | None:
        if self._window and not self._window.exists():
            self._stage.forget(self._window)
            self._window = None
        if not self._window:
            for window in engine.get_windows():
                if isinstance(window, self._core.GraphicsWindow) and window.is_valid():
                    self._is_threaded = not engine.get_threading_model().is_single_threaded()
                    self._window = _Window(self._stage, self._core, window, self._on_draw)
                    break
        return self._window

    def _begin(self, name: str, kind: Kind) -> None:
        self._end()
        self._span = self._stage.profiler.recorder.scope_at(self._stage.wait_site(name, kind))
        self._span.__enter__()

    def _end(self) -> None:
        span, self._span = self._span, None
        if span:
            span.__exit__()

    def _render_frame(self, real: Callable[[Any], None], engine: Any) -> None:
        if self._stage.is_waiting:
            real(engine)
            return self._raise_interruption()
        if not (window := self._find_window(engine)):
            return real(engine)
        if not self._is_threaded:
            # The call below would first show the last frame. Done apart, the wait is not work.
            self._stage.wait("present", engine.flip_frame)
        self._begin("render_frame", Kind.SCOPE)
        try:
            if not (self._is_threaded or self._regions.begin(engine, window.window)):
                self._draws()
            real(engine)
        finally:
            self._regions.end()
            self._end()
        self._raise_interruption()
        if self._is_threaded:
            with Boundary("the overlay"):
                raise UnsupportedError("it needs Panda3D's single-threaded pipeline")
        if window is self._window:
            # The window's events have just come, and the game's next task will read them.
            self._stage.ask(window, window.input.route)
        self._note_limit()
        return self._stage.end_frame(window)

    def _raise_interruption(self) -> None:
        interruption, self._interruption = self._interruption, None
        if interruption:
            raise interruption

    def _on_draw(self) -> None:
        if self._stage.is_waiting:
            try:
                if self._window and self._window.draw_frozen:
                    self._window.draw_frozen()
            except BaseException as error:
                self._interrupt(error)
        elif self._window and not self._is_threaded and not self._boundary.failed:
            try:
                with self._boundary:
                    self._regions.end_phase()
                    self._end()
                    self._stage.draw(self._window)
                    self._begin("frame limiter", Kind.WAIT)  # the clock's tick, and a flip if due
            except BaseException as interruption:  # Panda3D would print it and go on
                self._interrupt(interruption)

    def _interrupt(self, interruption: BaseException) -> None:
        self._interruption = interruption

    def _remove_window(self, real: Callable[..., Any], engine: Any, *window: Any) -> Any:
        if self._window and (not window or window[0].this == self._window.window.this):
            self._release()
        return real(engine, *window)

    def _release(self) -> None:
        window, self._window = self._window, None
        if window:
            self._stage.release(window)
            window.remove()


def install(stage: Stage, core: Any) -> None:
    _Host(stage, core)
