"""A frame of 2,000 entities with small vector objects under each tracer, and deep recursion."""

import contextlib
import cProfile
import importlib
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

from timing import interleave, show_ratio

from framescope.core.tracing.tracer import Tracer
from framescope.runtime import runtime

# Each tracer gets a copy of its own, since Python adapts code to how it is run.
GAME = """
class Vector:
    __slots__ = ("x", "y")
    def __init__(self, x, y): self.x, self.y = x, y
    def __add__(self, other): return Vector(self.x + other.x, self.y + other.y)
    def __mul__(self, factor): return Vector(self.x * factor, self.y * factor)
    def length(self): return (self.x * self.x + self.y * self.y) ** 0.5

class Entity:
    def __init__(self, n): self.position, self.velocity = Vector(n, n), Vector(1.0, 2.0)
    def bounce(self):
        if self.position.length() > 1e4: self.velocity = self.velocity * -1
    def update(self, dt):
        self.velocity = self.velocity + GRAVITY * dt
        self.position = self.position + self.velocity * dt
        self.bounce()

GRAVITY, entities = Vector(0.0, -9.8), [Entity(n) for n in range(2000)]

def frame():
    for entity in entities: entity.update(1 / 60)
"""
RECURSION = """
def down(depth): return depth and down(depth - 1) + 1

def frame():
    for _ in range(20): down(800)
"""
WARM_FRAMES, TIMED_FRAMES = 10, 30  # enough for the frames in which muted calls are counted


@contextlib.contextmanager
def framescope() -> Iterator[None]:
    runtime.profiler.tracer = tracer = Tracer(runtime.profiler.state)
    yield
    tracer.stop()


@contextlib.contextmanager
def viztracer(module: Any) -> Iterator[None]:
    tracer = module.VizTracer(verbose=0, tracer_entries=500_000)
    tracer.start()
    yield
    tracer.stop()


def measurer(
    source: str, tracing: Callable[[], AbstractContextManager[object]]
) -> Callable[[], float]:
    game: dict[str, Any] = {"__name__": "game"}
    exec(compile(source, "game.py", "exec"), game)

    def play(frames: int) -> None:
        for _ in range(frames):
            game["frame"]()
            runtime.profiler.end_frame()

    def measure() -> float:
        with tracing():
            play(WARM_FRAMES)
            start_ns = time.thread_time_ns()
            play(TIMED_FRAMES)
            return (time.thread_time_ns() - start_ns) / TIMED_FRAMES

    return measure


def main() -> None:
    tracers: dict[str, Any] = {"untraced": contextlib.nullcontext, "automatic spans": framescope}
    tracers["cProfile"] = cProfile.Profile
    with contextlib.suppress(ImportError):
        tracers["VizTracer"] = partial(viztracer, importlib.import_module("viztracer"))
    rounds = interleave({name: measurer(GAME, each) for name, each in tracers.items()}, 15)
    for name in tracers:
        show_ratio(rounds, name, "untraced", 1.05 if name == "automatic spans" else None)
    tracers = {"untraced": contextlib.nullcontext, "recursion 800 deep": framescope}
    rounds = interleave({name: measurer(RECURSION, each) for name, each in tracers.items()}, 15)
    show_ratio(rounds, "recursion 800 deep", "untraced", 1.2)


main()
