"""What --memory costs on frames that allocate heavily, beside tracemalloc."""

import time
import tracemalloc
from collections.abc import Callable
from functools import partial

import numpy as np
import pygame
from timing import interleave, show_ratio

import framescope as fs

TARGET = 1.10
ROUNDS, FRAMES = 15, 12
SETTLING_S = 0.1  # for the grain to find its level
PICTURE = pygame.Surface((32, 32), depth=32)


class Particle:
    def __init__(self, x: float, y: float) -> None:
        self.position = [x, y]
        self.name = f"particle {x}"


def objects() -> None:
    particles = [Particle(number * 0.5, number * 1.5) for number in range(4000)]
    by_cell = {(int(each.position[0]), int(each.position[1])): each for each in particles}
    sorted(by_cell, reverse=True)


def numbers() -> None:
    """Next to nothing but allocation."""
    for _ in range(20):
        [number + 1000 for number in range(5000)]


def arrays_and_surfaces() -> None:
    for _ in range(400):
        pygame.transform.flip(PICTURE, True, False)
        np.ones(500) * 2 + 1


def frame_ns(work: Callable[[], None], frames: int = FRAMES) -> float:
    """Return the CPU time of a mean frame, with our work at its end."""
    start_ns = time.thread_time_ns()
    for _ in range(frames):
        work()
        fs.frame()
    return (time.thread_time_ns() - start_ns) / frames


def attached(work: Callable[[], None], memory: bool) -> float:
    fs.attach(overlay="off", sample=False, memory=memory)
    until_s = time.thread_time() + SETTLING_S
    while time.thread_time() < until_s:
        frame_ns(work, 1)
    time_ns = frame_ns(work)
    fs.detach()
    return time_ns


def traced(work: Callable[[], None]) -> float:
    tracemalloc.start()
    time_ns = frame_ns(work, 1)
    tracemalloc.stop()
    return time_ns


def main() -> None:
    for work in (objects, numbers, arrays_and_surfaces):
        print(f" {work.__name__.replace('_', ' ')}")
        candidates = {
            "without": partial(attached, work, False),
            "--memory": partial(attached, work, True),
            "tracemalloc": partial(traced, work),
        }
        rounds = interleave(candidates, ROUNDS)
        show_ratio(rounds, "--memory", "without", TARGET)
        show_ratio(rounds, "tracemalloc", "without")


main()
