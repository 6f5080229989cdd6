"""Keeps the thread that samples a late frame's stack, and turns its samples into sites."""

import _thread
import sys
import time
from types import CodeType, ModuleType
from typing import Any, TypeAlias

from framescope.core.game_code import GameCode
from framescope.core.model.frames import Stack
from framescope.core.model.sites import Kind, Sites
from framescope.core.recorder.measurement import FrameDraft

MAX_STACK = 12
_STOP_PATIENCE_S = 0.2

RawStack: TypeAlias = tuple[int, list[tuple[CodeType, int, object]]]


class Watchdog:
    def __init__(self, native: ModuleType, sites: Sites, game_code: GameCode) -> None:
        self._native, self._sites, self._game_code = native, sites, game_code
        self._running: Any = None

    def add_to(self, draft: FrameDraft) -> None:
        """Give a notable frame its stacks, and watch the one that the calling thread begins."""
        if not self._running:
            self._running = self._native.Watchdog(sys._current_frames)
            _thread.start_new_thread(self._running.run, ())  # unknown to threading.enumerate()
        samples: list[RawStack] | None = self._running.watch(
            _thread.get_ident(), draft.end_ns, draft.overdue_ns
        )
        if samples and (draft.is_hitch or draft.has_fired):
            draft.stacks = self.stacks(samples)

    def stacks(self, samples: list[RawStack]) -> tuple[Stack, ...]:
        return tuple([Stack(time_ns, self._sites_of(frames)) for time_ns, frames in samples])

    def _sites_of(self, frames: list[tuple[CodeType, int, object]]) -> tuple[int, ...]:
        """The game's frames, after the library's that the innermost of them called."""
        found: list[tuple[CodeType, Kind, int]] = []
        for code, line, module in frames:
            if module == "framescope.cli.launcher":
                break
            if self._game_code.is_game(code, module):
                found.append((code, Kind.CALL, line))
            elif not found or found[-1][1] == Kind.LIBRARY:
                found = [] if self._game_code.is_ours(module) else [(code, Kind.LIBRARY, line)]
        return tuple(
            [
                self._sites.intern(code.co_qualname, kind, code.co_filename, max(0, line))
                for code, kind, line in found[:MAX_STACK]
            ]
        )

    def stop(self) -> None:
        """The next frame starts it again. Python warns of a fork() beside any other thread."""
        running, self._running = self._running, None
        if running:
            running.stop()
            deadline_s = time.monotonic() + _STOP_PATIENCE_S
            while running.is_running and time.monotonic() < deadline_s:
                _pause()
            _pause()  # for the system to remove the thread


def _pause() -> None:
    """Not time.sleep(), which would show as a wait of the game's."""
    lock = _thread.allocate_lock()
    lock.acquire()
    lock.acquire(timeout=0.001)
