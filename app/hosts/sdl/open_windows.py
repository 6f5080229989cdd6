"""A game's SDL windows, and which of their presents end a frame."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from framescope.core import real_time
from framescope.hosts.sdl.non_gl_windows import SurfaceWindow
from framescope.patching.pointers import address
from framescope.renderers.sdl.library import Sdl
from framescope.stage.idleness import IDLE_S
from framescope.stage.routine import Habit
from framescope.stage.sdl.window import SdlInput, SdlWindow
from framescope.stage.stage import Stage

_T = TypeVar("_T")
_W = TypeVar("_W", bound=SdlWindow)

SAME_FRAME_GAP_S = 0.004
SAME_FRAME_LIMIT_S = 0.05


class SdlWindows:
    input: SdlInput

    def __init__(self, stage: Stage, sdl: Sdl) -> None:
        self._stage, self.sdl = stage, sdl
        stage.freezer.sdl_functions.append(address(sdl.GetTicks))
        self._windows: dict[int, SdlWindow] = {}
        self._routine = stage.routine
        self._last_habits = 0  # of the frame before this one
        self._frame_call = ""
        self._frame_s = self._present_s = 0.0

    @property
    def main(self) -> SdlWindow | None:
        window: Any = self._stage.window_overlay.window
        return window if getattr(window, "sdl", None) is self.sdl else None  # ABCs check slowly

    def get(self, handle: int, kind: type[_W]) -> _W:
        window = self._windows.get(handle)
        if type(window) is not kind or not window.exists():
            self.release(handle)
            self._windows = {key: old for key, old in self._windows.items() if old.exists()}
            self._windows[handle] = window = kind(self.sdl, handle, self.input)
            if isinstance(window, SurfaceWindow):
                window.time_upload = partial(self._stage.wait, "upload")
        return window

    def release(self, handle: int | None) -> None:
        """Before the window, its renderer or its GL context is destroyed."""
        if window := self._windows.pop(handle or 0, None):
            self._stage.release(window)

    def release_all(self) -> None:
        for handle in list(self._windows):
            self.release(handle)

    def events_read(self, will_block: bool = False, since_ns: int = 0) -> None:
        self._routine.habits |= Habit.READS_EVENTS
        self._stage.idle(self.main, will_block, since_ns)

    def wait_for_event(
        self,
        timeout_ms: int | None,
        wait: Callable[[int | None], _T],
        is_ours: Callable[[_T], object],
    ) -> _T:
        """Waits on through the events that the overlay takes."""
        deadline_s = real_time.game_s() + (timeout_ms or 0) / 1000
        will_block = timeout_ms is None or timeout_ms >= 1000 * IDLE_S
        while True:
            self.events_read(will_block)
            if not is_ours(result := self._stage.wait("wait for events", wait, timeout_ms)):
                return result
            if timeout_ms:
                timeout_ms = max(1, round((deadline_s - real_time.game_s()) * 1000))

    def present(
        self,
        window: SdlWindow,
        call: str,
        real: Callable[[], Any],
        dirty: range | None = None,
        since_ns: int = 0,
    ) -> Any:
        stage = self._stage
        if isinstance(window, SurfaceWindow):
            window.dirty = dirty
        if dirty is not None:
            self._routine.habits |= Habit.PRESENTS_IN_PARTS
        habits = self._routine.habits
        may_go_on = self._is_awaited(Habit.READS_EVENTS)  # in one turn of the loop
        ends_frame = not (
            may_go_on and stage.window in (None, window) and self._is_same_frame(call, dirty)
        )
        result = stage.present(window, partial(window.present, real), ends_frame, None, since_ns)
        if stage.window_overlay.window is window:
            self._present_s = real_time.game_s()
            if ends_frame:
                self._last_habits, self._frame_call, self._frame_s = habits, call, self._present_s
            else:
                self._stage.profiler.closer.extra_presents += 1
        if since_ns:
            stage.book_own_time(since_ns)
        return result

    def _is_awaited(self, habit: int) -> bool:
        """Return whether the last frame had `habit`, and this one has not had it yet."""
        return bool(self._last_habits & habit & ~self._routine.habits)

    def _is_same_frame(self, call: str, dirty: range | None) -> bool:
        """Games show a frame rectangle by rectangle, or call both flip() and update()."""
        now_s, age_s = real_time.game_s(), self._routine.age_s
        # A loop that ticks in each turn says itself when the turn is over, however long the gap.
        is_prompt = min(now_s - self._present_s, age_s) < SAME_FRAME_GAP_S
        is_prompt = is_prompt or self._is_awaited(Habit.TICKS)
        is_prompt = is_prompt and min(now_s - self._frame_s, age_s) < SAME_FRAME_LIMIT_S
        return is_prompt and (dirty is not None or call != self._frame_call)
