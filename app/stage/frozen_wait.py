"""Where the thread of a frozen game waits, between two of its frames."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from types import FrameType

from framescope.core import interrupts, real_threads, real_time
from framescope.core.live.profiler import Profiler
from framescope.core.notices import Boundary
from framescope.patching import game_clocks
from framescope.stage.freezer import Freezer
from framescope.stage.window import GameWindow
from framescope.stage.window_overlay import WindowOverlay

TURN_S = 1 / 120
DISCARD_PERIOD_S = 0.25  # what other threads record meanwhile must not fill their logs

_signal = sys.modules["_signal"]


def wait(profiler: Profiler, freezer: Freezer) -> None:
    """Return at a step or a thaw. For a game that has no window which we can keep going."""
    with _outside_time(profiler, freezer):
        _take_turns(profiler, freezer, lambda: None)


def wait_in_window(
    profiler: Profiler, freezer: Freezer, overlay: WindowOverlay, window: GameWindow, pumps: bool
) -> None:
    """Like wait(), and keep `window` going. Without `pumps`, another thread reads its events."""
    boundary, undo = Boundary("freezing"), ExitStack()

    def turn() -> None:
        is_closing = True
        with boundary:
            is_closing = (pumps and window.pump_frozen()) or window is not overlay.window
            if not is_closing:
                overlay.show_frozen(window)
        if is_closing or boundary.failed:  # only the game can act on a request to close
            freezer.thaw()

    with _outside_time(profiler, freezer):
        try:
            with boundary:
                undo.enter_context(window.clock_stopped())
                if pumps:
                    undo.enter_context(window.events_held())
            if boundary.failed:
                freezer.thaw()
            _take_turns(profiler, freezer, turn)
            if window is overlay.window and window.exists() and not boundary.failed:
                with boundary:
                    overlay.settle(window)
        finally:
            with boundary:
                undo.close()


@contextlib.contextmanager
def _outside_time(profiler: Profiler, freezer: Freezer) -> Iterator[None]:
    """What happens inside is on none of the game's clocks, and in no frame."""
    with game_clocks.stopped(freezer.sdl_functions):
        try:
            yield
        except BaseException:  # such as Ctrl+C. The game may have frames to show on its way out
            freezer.thaw()
            raise
        finally:
            profiler.discard_interval()


def _take_turns(profiler: Profiler, freezer: Freezer, turn: Callable[[], None]) -> None:
    freezer.on_stop()
    discarded_s = real_time.perf_counter()
    while freezer.holds():
        turn()
        if real_time.perf_counter() - discarded_s > DISCARD_PERIOD_S:
            discarded_s = real_time.perf_counter()
            profiler.discard_interval()
        real_threads.sleep(TURN_S)


@contextlib.contextmanager
def thawing_at_signals(freezer: Freezer) -> Iterator[None]:
    """Around a wait: a signal that asks the game to end thaws it, and its handler runs afterwards.

    The handler may only set a flag, which a frozen game would never look at. Or it may destroy the
    window, which we must have let go of by then.
    """
    calls: list[Callable[[], object]] = []

    def handle(handler: Callable[..., object], number: int, frame: FrameType | None) -> None:
        freezer.thaw()
        calls.append(partial(handler, number, frame))

    def run_handlers() -> None:
        while calls:
            calls.pop(0)()

    def put_back(number: int, ours: object, handler: object) -> None:
        if _signal.getsignal(number) is ours:
            _signal.signal(number, handler)

    with ExitStack() as undo:
        undo.callback(run_handlers)
        for number in interrupts.ENDING_SIGNALS if real_threads.is_main() else ():
            handler = _signal.getsignal(number)
            if callable(handler) and handler is not _signal.default_int_handler:
                _signal.signal(number, ours := partial(handle, handler))
                undo.callback(put_back, number, ours, handler)
        yield
