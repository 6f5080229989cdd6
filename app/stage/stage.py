"""What every host does around a present: draw the overlay, time the wait, end the frame."""

from collections.abc import Callable
from types import ModuleType
from typing import Any, TypeVar

from framescope.core import real_threads
from framescope.core.model.sites import Kind
from framescope.core.notices import Boundary
from framescope.options import Options
from framescope.patching.import_watch import ImportWatch
from framescope.patching.patches import Patches
from framescope.stage import frozen_wait
from framescope.stage.draw_calls import DrawCalls
from framescope.stage.input_gates import InputGates
from framescope.stage.owner import StageOwner
from framescope.stage.quick_hooks import QuickHooks
from framescope.stage.routine import Routine
from framescope.stage.window import GameWindow
from framescope.stage.window_overlay import WindowOverlay

_T = TypeVar("_T")
_WAIT = int(Kind.WAIT)  # an enum's member is slow to look up

# A game that looks at its events this often between two frames has had nothing to show.
IDLE_POLLS = 8


class Stage:
    def __init__(self, owner: StageOwner, options: Options) -> None:
        self.profiler = owner.profiler
        self._recorder = self.profiler.recorder
        self.patches = Patches()
        self.wants_probes = options.advice and options.sample  # samples say where to look
        self.draw_calls = DrawCalls(self.profiler, self.patches, options.auto_gpu)
        self.window_overlay = WindowOverlay(owner, options)
        self.gates = InputGates()
        self.now_ns = self.profiler.now_ns
        self.note_limit = self.profiler.closer.budget.limit  # call it in each frame that has one
        self.is_closed = False
        self.is_waiting = False  # a frozen game's thread is, and hosts keep its events for later
        self.freezer = owner.freezer
        # Call it when a library is about to end the process, with no exit handlers.
        self.last_call: Callable[..., None] = lambda exits_with_0=False: None
        self.use_second_window = owner.use_second_window
        self._owner = owner
        self._events_thread: int | None = None
        presented = self.draw_calls.presented
        self.routine = Routine(owner, self.window_overlay, presented, self._after_frame)
        self.quick_hooks = QuickHooks(self.patches, self.routine)
        self._own_scope = self._recorder.scope_at(self.routine.sites.before_present)
        self._hooks_site = self.routine.sites.hooks
        self.imports = ImportWatch()
        self._presented_since: set[GameWindow] = set()

    @property
    def window(self) -> GameWindow | None:
        """The one whose presents are frames."""
        return self.window_overlay.window

    def ask(self, window: GameWindow | None, question: Callable[..., _T], *args: Any) -> _T | None:
        """Return `question(router, *args)`, or None if `window` has no router."""
        self.gates.close()
        with self.window_overlay.lock:
            asker = self.routine if self.routine.is_open else self.window_overlay
            return asker.ask(window, question, *args)

    def book_own_time(self, since_ns: int) -> None:
        """Record that a hook of ours has been running since then, or since the latest span."""
        if not (
            self.is_closed or self.routine.is_presenting
        ):  # else it is part of another's present
            self._recorder.record(self._hooks_site, max(since_ns, self.profiler.closer.start_ns))

    def when_imported(self, name: str, install: Callable[[ModuleType], object]) -> None:
        def guarded(module: ModuleType) -> None:
            with Boundary(f"the hooks for {name}"):
                install(module)
                self.patches.rebind_imported_names()

        self.imports.add(name, guarded)

    def wait_site(self, name: str, kind: Kind = Kind.WAIT) -> int:
        """At the line of the game that led here. The wait must be in no automatic GPU span."""
        self._recorder.end_run()
        return self._recorder.caller_site(name, kind)

    def wait(self, name: str, function: Callable[..., _T], /, *args: Any, **keywords: Any) -> _T:
        if self.is_closed:
            return function(*args, **keywords)
        with self._recorder.scope_at(self.wait_site(name)):
            return function(*args, **keywords)

    def time_waits(self, owner: Any, attribute: str, name: str) -> None:
        """Time the game's own calls as waits. Cheaper than wait(), and not in tracebacks."""
        wrap, binds = self.profiler.recorder.wrap_calls, isinstance(owner, type)
        self.patches.replace(owner, attribute, lambda real: wrap(real, name, Kind.WAIT, binds))

    def present(
        self,
        window: GameWindow,
        swap: Callable[[], _T],
        ends_frame: bool = True,
        name_wait: Callable[[], str] | None = None,
        since_ns: int = 0,
    ) -> _T:
        """Draw the overlay, time `swap` and end the frame. Return what `swap` does.

        `name_wait` is for a swap that may also sleep: afterwards, it says what the wait was.
        `since_ns` is when the host's hook began, if it has done much since.
        """
        routine, recorder = self.routine, self._recorder
        if routine.is_presenting or self.is_closed:  # one library may present through another
            return swap()
        if ends_frame and not name_wait and routine.presenter and routine.presenter.serves(window):
            result: _T = routine.presenter.present(swap, since_ns or self.now_ns())
            return result
        routine.is_presenting, habits, number = True, routine.habits, self.profiler.frame_number
        try:
            if since_ns:
                recorder.record(self._hooks_site, since_ns)
            with self._own_scope:
                recorder.end_run()
                is_main = self._draw(window)
                recorder.end_run()  # the wait must be in no automatic GPU span
                waiting = recorder.scope_at(recorder.caller_site("present", _WAIT))
            if name_wait:
                start_ns = self.profiler.now_ns()
                result = swap()
                recorder.record(self.wait_site(name_wait()), start_ns)
            else:
                with waiting:
                    result = swap()
            swapped_ns = self.now_ns()
        finally:
            routine.is_presenting = False
            window.finish()
        if is_main and ends_frame:
            self.end_frame(window, ended_ns=swapped_ns)
            if self.profiler.frame_number > number and not name_wait:
                with self.window_overlay.lock:
                    routine.plan(window, habits)
        self.book_own_time(swapped_ns)
        return result

    def draw(self, window: GameWindow) -> bool:
        """The part of present() before the swap. Returns whether this is the main window."""
        if self.is_closed:
            return False
        self._recorder.end_run()
        with self._own_scope:
            return self._draw(window)

    def _draw(self, window: GameWindow) -> bool:
        self.routine.close()
        self.draw_calls.presented()
        if window is not self.window_overlay.window and not self._becomes_main(window):
            return False
        self._presented_since.clear()
        self.routine.thread = real_threads.get_ident()
        self.window_overlay.draw(window)
        if (refresher := self.window_overlay.refresher) and refresher.input.areas:
            self.gates.pointer.is_open = False  # it may have moved under a resting pointer
        return True

    def _becomes_main(self, window: GameWindow) -> bool:
        """The first window to present, until it closes or another presents twice in its place."""
        if self.window and self.window.exists() and window not in self._presented_since:
            self._presented_since.add(window)
            return False
        self.gates.close()
        self.window_overlay.move_to(window)
        return True

    def end_frame(self, window: GameWindow, may_wait: bool = True, ended_ns: int = 0) -> None:
        """End the frame now, or as of `ended_ns`: all since then was our work, for the next."""
        self.routine.polls = self.routine.habits = 0
        self._owner.end_frame(False, ended_ns)
        self._after_frame(window, may_wait)

    def _after_frame(self, window: GameWindow, may_wait: bool = True) -> None:
        self.window_overlay.catch_up(window)
        if may_wait and self.freezer.is_frozen:
            self.wait_if_frozen(window)

    def end_frame_with_no_window(self) -> None:
        """End the frame of a library whose window is out of our reach, as fs.frame() does."""
        self._owner.end_frame(True)

    def wait_if_frozen(self, window: GameWindow) -> None:
        """After a frame, hold a frozen game until a step or a thaw. No Boundary may be open."""
        overlay = self.window_overlay
        if not (self.freezer.is_frozen and overlay.is_ready_to_freeze and window is self.window):
            return
        with frozen_wait.thawing_at_signals(self.freezer):
            self._wait_frozen(window)
            window.after_freeze()

    def _wait_frozen(self, window: GameWindow) -> None:
        overlay = self.window_overlay
        self.is_waiting = self.routine.is_presenting = True
        try:
            if window.can_freeze:
                pumps = self._events_thread in (None, real_threads.get_ident())
                frozen_wait.wait_in_window(self.profiler, self.freezer, overlay, window, pumps)
            else:
                frozen_wait.wait(self.profiler, self.freezer)
        finally:
            self.is_waiting = self.routine.is_presenting = False
            self.gates.close()

    def idle(self, window: GameWindow | None, will_block: bool = False, since_ns: int = 0) -> None:
        """Call when the game has had all its events, or is about to wait long for more.

        `since_ns` is when the library gave them to our hook.
        """
        self._events_thread = real_threads.get_ident()
        if self._events_thread != self.routine.thread:
            return  # the thread that presents may be in the middle of a frame
        if window and window is self.window_overlay.window and not self.routine.is_presenting:
            self.routine.polls += 1
            if will_block or self.routine.polls > IDLE_POLLS:
                self.profiler.closer.is_idle, since_ns = True, 0  # its spans would fill the log
                self.gates.pointer.is_open = False  # the overlay may be drawn again
            self.routine.is_presenting = True
            try:
                if will_block:
                    with self._recorder.scope_at(self._hooks_site):
                        self._show_idle(window, will_block)
                elif self.routine.polls > 1:  # one look may be part of a slow frame
                    self._show_idle(window, will_block)
            finally:
                self.routine.is_presenting = False
            if since_ns:
                self._recorder.record(self._hooks_site, since_ns)

    def _show_idle(self, window: GameWindow, will_block: bool) -> None:
        self.window_overlay.idle(window, will_block, self.routine.age_s)
        if self.window_overlay.keeps_pictures:
            self.routine.close()

    def release(self, window: GameWindow) -> None:
        """Call before a window, or its GL context, is destroyed."""
        self.routine.close()
        self._presented_since.discard(window)
        if window is self.window:
            self.window_overlay.move_to(None)
        if self.profiler.gpu.timers and not window.why_no_gpu and not self.is_closed:
            with self.profiler.gpu.boundary, window.current():
                self.profiler.gpu.release_current()

    def forget(self, window: GameWindow) -> None:
        """Forget a window that was destroyed behind our back."""
        self.routine.close()
        self._presented_since.discard(window)
        if window is self.window:
            self.window_overlay.abandon()

    def close(self) -> None:
        self.imports.stop()
        self.window_overlay.move_to(None)
        self.disown()
        self.patches.undo()

    def disown(self) -> None:
        """From now on every hook only passes through."""
        self.is_closed = True
        self.routine.close()
        self.window_overlay.window = None
