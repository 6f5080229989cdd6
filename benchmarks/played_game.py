"""`played_game.py RESULT GAME [ARGS]`: plays a pygame game at 60 frames a second, and times it.

A frame is the time from one pygame.event.get() to the next, less the sleep between them. Its mean,
in nanoseconds, goes to the file RESULT.
"""

import os
import random
import runpy
import sys
import threading
import time
from pathlib import Path
from typing import Any

import pygame

WARM_FRAMES, TIMED_FRAMES = 110, 120  # in aliens, a player who stands still lives for 236
PERIOD_NS = 16_666_667


class NoLimiter:
    def tick(self, framerate: float = 0) -> int:
        return PERIOD_NS // 1_000_000


class Player:
    def __init__(self, result: Path) -> None:
        self._result, self._get_events = result, pygame.event.get
        self._times_ns: list[int] = []
        self._start_ns = time.perf_counter_ns()
        self._never = threading.Lock()  # no profiler hooks its timeout, as one may time.sleep
        self._never.acquire()

    def get_events(self) -> Any:
        spent_ns = time.perf_counter_ns() - self._start_ns
        self._times_ns.append(spent_ns)
        if len(self._times_ns) == WARM_FRAMES + TIMED_FRAMES:
            self._result.write_text(str(sum(self._times_ns[WARM_FRAMES:]) / TIMED_FRAMES))
            os._exit(0)  # some profilers would now spend seconds on their files
        if len(self._times_ns) >= WARM_FRAMES // 2:
            self._never.acquire(timeout=max(PERIOD_NS - spent_ns, 0) / 1e9)
        self._start_ns = time.perf_counter_ns()
        return self._get_events()


def main() -> None:
    _, result, *sys.argv = sys.argv
    random.seed(1)
    vars(pygame.event).update(get=Player(Path(result)).get_events)
    vars(pygame.time).update(Clock=NoLimiter)
    vars(pygame).update(Clock=NoLimiter)
    runpy.run_path(sys.argv[0], run_name="__main__")


main()
