"""What an ordinary frame runs of ours, with the overlay hidden, and what a hooked call costs.

A game leaves the caches cold, so each of our Python functions costs microseconds. Their count is
the same on any machine, however busy. Each library gets a process of its own.
"""

import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from timeit import Timer
from types import FrameType

from timing import interleave, show, show_ratio

import framescope as fs

FRAMES, FRAME_S, CALLS = 240, 1 / 60, 2000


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

    pygame.display.set_mode((320, 200))
    clock, bare, bare_tick = pygame.time.Clock(), polled(), pygame.time.Clock.tick
    fs.attach(overlay="hidden", trace=True, exclude=["*benchmarks*"])
    count_calls("pygame", frame, 0)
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
