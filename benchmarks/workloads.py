"""Frames of spans for the benchmarks to record."""

import random
from collections.abc import Callable

from framescope.core.live.profiler import Profiler
from framescope.core.model.capture import Capture

SYSTEMS = ("input", "physics", "ai", "animation", "particles", "sound", "culling", "draw")


def record_frame(profiler: Profiler, spans: int, tick: Callable[[], object] = int) -> None:
    """Three rows deep, in eight systems."""
    scope = profiler.recorder.scope
    for system in SYSTEMS:
        with scope(system):
            for _ in range((spans // len(SYSTEMS) - 1) // 3):
                with scope("entity"):
                    with scope("think"):
                        tick()
                    with scope("move"):
                        tick()
                    tick()
            for _ in range((spans // len(SYSTEMS) - 1) % 3):
                with scope("rest"):
                    tick()
    profiler.counter("entities", spans)


class Simulation:
    """Frames of about 12 ms of work, on a clock with jitter in its last digits."""

    def __init__(self) -> None:
        self._now_ns, self._random = 10**15, random.Random(1)
        self.profiler = Profiler(clock=lambda: self._now_ns)
        self.profiler.history.max_frames = 10**6

    def play(self, frames: int, spans: int) -> Capture:
        def tick() -> None:
            self._now_ns += int(self._random.expovariate(spans / 12e6)) + 40

        for _ in range(frames):
            record_frame(self.profiler, spans, tick)
            self._now_ns += 4_000_000
            self.profiler.end_frame()
        return self.profiler.finished_frames()
