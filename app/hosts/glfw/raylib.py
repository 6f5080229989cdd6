"""raylib and pyray. raylib fills its input state from GLFW's callbacks, so we filter those."""

import importlib
import re
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from framescope.core.notices import UnsupportedError
from framescope.hosts.glfw.window import NORMAL, Glfw, GlfwWindow
from framescope.stage.draw_calls import UNSEEN_DRAWING
from framescope.stage.stage import Stage

# raylib gathers most drawing into a batch. These are the calls that reach the GPU.
_DRAWING = (
    *("ClearBackground", "BeginTextureMode", "EndTextureMode", "EndMode2D", "EndMode3D"),
    *("BeginMode3D", "EndShaderMode", "EndBlendMode", "EndScissorMode"),
)
OVERSLEEP_S = 0.001  # raylib ends its sleep with a busy wait, so it is seldom late


class _Window(GlfwWindow):
    may_go_idle = False


class _Host:
    def __init__(self, stage: Stage, raylib: Any, pyray: Any) -> None:
        ffi, rl = raylib.ffi, raylib.rl
        if not hasattr(rl, "glfwSetKeyCallback"):
            raise UnsupportedError("they need a build of raylib on GLFW")
        self._stage, self._rl = stage, rl
        self._glfw = Glfw(lambda name: int(ffi.cast("uintptr_t", ffi.addressof(rl, name))))
        self._window: _Window | None = None
        self._limit_s = 0.0
        self._waits_for_events = False
        hooks: dict[str, Callable[..., Any]] = {
            "end_drawing": self._end_drawing,
            "set_target_fps": self._set_target_fps,
            "enable_event_waiting": partial(self._set_event_waiting, True),
            "disable_event_waiting": partial(self._set_event_waiting, False),
            "close_window": self._close_window,
            "set_mouse_position": self._set_mouse_position,
            "enable_cursor": self._show_cursor,
            "show_cursor": self._show_cursor,
        }
        for name, hook in hooks.items():
            stage.patches.hook(pyray, name, hook)
            for owner in (raylib, rl):
                stage.patches.hook(owner, name.title().replace("_", "").replace("Fps", "FPS"), hook)
        for owner, name in ((pyray, "wait_time"), (raylib, "WaitTime"), (rl, "WaitTime")):
            stage.time_waits(owner, name, "WaitTime")
        for name in _DRAWING:
            snake_case = re.sub("(?<=[a-z])(?=[A-Z0-9])", "_", name).lower()
            for owner, own_name in ((pyray, snake_case), (raylib, name), (rl, name)):
                stage.draw_calls.count(owner, own_name, UNSEEN_DRAWING)
        self._draws = stage.draw_calls.reporter(UNSEEN_DRAWING)
        stage.patches.cleanups.append(self._unhook)

    def _unhook(self) -> None:
        if self._window:
            self._window.unhook()

    def _end_drawing(self, real: Callable[[], None]) -> None:
        """Hook EndDrawing(), which swaps, sleeps for the frame rate and polls, all in C."""
        if not self._window and (handle := self._glfw.GetCurrentContext()):
            self._window = _Window(self._stage, self._glfw, handle)
        if not self._window:
            return real()
        self._draws()
        self._rl.rlDrawRenderBatchActive()  # or the game's last batch would cover the overlay
        self._stage.note_limit(self._limit_s)
        return self._stage.present(self._window, real, name_wait=self._name_wait)

    def _name_wait(self) -> str:
        """The swap cannot be timed apart. A frame that ends on time has slept for the rest."""
        if self._waits_for_events:
            self._stage.profiler.closer.is_idle = True
            return "present and wait for events"
        has_slept = self._rl.GetFrameTime() < self._limit_s + OVERSLEEP_S
        return "present and frame limiter" if self._limit_s and has_slept else "present"

    def _set_event_waiting(self, waits: bool, real: Callable[[], None]) -> None:
        real()
        self._waits_for_events = waits

    def _set_target_fps(self, real: Callable[[int], None], frame_rate: int) -> None:
        real(frame_rate)
        self._limit_s = 1 / frame_rate if frame_rate >= 1 else 0.0

    def _close_window(self, real: Callable[[], None]) -> None:
        window, self._window = self._window, None
        if window:
            self._stage.release(window)
        real()

    def _set_mouse_position(self, real: Callable[[int, int], None], x: int, y: int) -> None:
        if self._window:
            self._window.game_pointer = x, y
        if not (self._window and self._window.lent_mode):
            real(x, y)

    def _show_cursor(self, real: Callable[[], None]) -> None:
        if self._window and self._window.lent_mode:
            self._window.lent_mode = NORMAL
        real()


def install(stage: Stage, module: Any) -> None:
    if module.__name__ == "pyray":
        _Host(stage, sys.modules["raylib"], module)
    else:
        # pyray wraps raylib's functions as it loads, and takes no hook for one. So it goes first.
        importlib.import_module("pyray")
