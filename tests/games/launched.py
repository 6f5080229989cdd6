"""A game for launchers. Arguments: a name, which it marks, then what to do after its frames."""

import os
import sys

import pygame


def busy():
    return sum(range(300_000))


def play(name, frames=1):
    pygame.display.init()
    pygame.display.set_mode((64, 64))
    for _ in range(frames):
        sys.modules["framescope"].mark(name)
        busy()
        pygame.display.flip()
    assert has_probes()  # although pygame was imported before sampling began
    pygame.quit()


def has_probes():
    profiler = sys.modules["framescope.runtime"].runtime.profiler
    return any(type(each).__name__ == "Schedule" for each in profiler.closer.measurements)


def is_measured():
    profiler = sys.modules["framescope.runtime"].runtime.profiler
    threads = len(os.listdir("/proc/self/task")) if sys.platform == "linux" else 1
    return bool(profiler.tracer) or (threads > 1 and bool(profiler.sampler))


if __name__ == "__main__":
    name, *then = sys.argv[1:]
    play(name, 99 if name == "limited" else 1)
    if then == ["restart"]:
        os.execv(sys.executable, [sys.executable, "launched.py", "restarted", "fail"])
    sys.exit(3 if then == ["fail"] else 0)
