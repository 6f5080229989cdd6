"""What an ordinary frame runs of ours, with the overlay hidden, and what a hooked call costs.

A game leaves the caches cold, so each of our Python functions costs microseconds. Their count is
the same on any machine, however busy. Each library gets a process of its own.
"""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from timeit import Timer
from types import FrameType

from timing import elapsed_ns, interleave, show, show_ratio

import framescope as fs

FRAMES, FRAME_S, CALLS = 240, 1 / 60, 2000
COLD_BYTES = 48 << 20


def count_calls(name: str, frame: Callable[[], object], target: int) -> None:
    counts: list[int] = []

    def count(called: FrameType, event: str, _: object) -> None:
        if event == "call" and called.f_globals.get("__name__", "").startswith("framescope."):
            counts[-1] += 1

    for _ in range(FRAMES):  # the first ones keep copies, and find new sites
        frame()
    for _ in range(FRAMES):
        counts.append(0)
        sys.setprofile(count)
        frame()
        sys.setprofile(None)
    show(f"{name}, an ordinary frame", sorted(counts)[FRAMES // 2], "Python calls", target)
    show(f"{name}, the mean of all frames", sum(counts) / FRAMES, "Python calls")


def time_cold(calls: Callable[[], object]) -> list[int]:
    """Return the time of `calls` in each frame of a busy game that leaves the caches cold."""
    memory, times_ns, due_s = bytearray(b"\0" * COLD_BYTES), [], time.perf_counter()
    for _ in range(FRAMES):
        memory.find(1)
        due_s += FRAME_S
        while time.perf_counter() < due_s:
            pass
        times_ns.append(elapsed_ns(calls))
    return times_ns


def compare_own_figure(calls: Callable[[], object], floor_ns: float) -> None:
    outside_ns = statistics.mean(time_cold(calls)) - floor_ns
    shown_ns = statistics.mean(frame.overlay_ns for frame in fs.snapshot().frames[-FRAMES:])
    show("pygame, our time from outside", outside_ns / 1e6, "ms")
    show("pygame, the overlay's own figure", shown_ns / outside_ns, "x that")


def compare(
    name: str, bare: Callable[..., object], hooked: Callable[..., object], *args: object
) -> None:
    def call_ns(function: Callable[..., object]) -> float:
        statement = "function(first)" if args else "function()"
        names = {"function": function, "first": args and args[0]}
        took_s = Timer(statement, globals=names).timeit(CALLS)
        fs.frame()
        return took_s * 1e9 / CALLS

    rounds = interleave({"unhooked": partial(call_ns, bare), name: partial(call_ns, hooked)}, 60)
    show_ratio(rounds, name, "unhooked", None if args else 1.5)


def with_pygame() -> None:
    import pygame

    def polled() -> dict[str, Callable[..., object]]:
        mouse, key = pygame.mouse, pygame.key
        return {
            "mouse.get_pos()": mouse.get_pos,
            "mouse.get_pressed()": mouse.get_pressed,
            "key.get_pressed()": key.get_pressed,
        }

    def frame() -> None:
        pygame.event.get()
        pygame.key.get_pressed()
        pygame.display.flip()
        clock.tick(1 / FRAME_S)

    def frame_calls() -> None:
        pygame.event.get()
        pygame.key.get_pressed()
        pygame.display.flip()
        clock.tick()

    os.environ["SDL_VIDEODRIVER"] = "dummy"  # so that a present takes no time of its own
    pygame.display.set_mode((320, 200))
    clock, bare, bare_tick = pygame.time.Clock(), polled(), pygame.time.Clock.tick
    floor_ns = statistics.mean(time_cold(frame_calls))
    fs.attach(overlay="hidden", trace=True, exclude=["*benchmarks*"])
    count_calls("pygame", frame, 0)
    compare_own_figure(frame_calls, floor_ns)
    for name, hooked in polled().items():
        compare(name, bare[name], hooked)
    compare("Clock.tick(), with its span", bare_tick, pygame.time.Clock.tick, clock)


def with_glfw() -> None:
    import glfw
    from gl_window import open_window

    window = open_window(320, 200)
    from OpenGL import GL

    def frame() -> None:
        glfw.poll_events()
        GL.glClear(GL.GL_COLOR_BUFFER_BIT)
        glfw.swap_buffers(window)
        time.sleep(FRAME_S)

    fs.attach(overlay="hidden", trace=True, exclude=["*benchmarks*"])
    count_calls("GLFW", frame, 0)


LIBRARIES = {"pygame": with_pygame, "glfw": with_glfw}

if sys.argv[1:]:
    LIBRARIES[sys.argv[1]]()
else:
    for library in LIBRARIES:
        subprocess.run([sys.executable, __file__, library], check=True)
