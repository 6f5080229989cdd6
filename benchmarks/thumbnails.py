"""What thumbnails cost a frame at 1080p and 60 FPS, and the memory that they take at most."""

import ctypes
import os
import statistics
import time
from collections.abc import Callable

import glfw
from gl_window import open_window
from timing import show

import framescope as fs
from framescope.core.analysis.hitches.detect import MAX_KEPT
from framescope.core.gpu.gl.entry_points import Gl
from framescope.core.model import thumbnails
from framescope.runtime import runtime
from framescope.stage.window import GameWindow

SIZE, FRAMES, FRAME_S = (1920, 1080), 600, 1 / 60


def measure(name: str, play_frame: Callable[[], object]) -> None:
    """Show the time in taking thumbnails, and check that they were had."""
    assert runtime.attachment
    taker, times_ns = runtime.attachment.stage.window_overlay.thumbnails, [0] * FRAMES
    expose, cpu_times_ns = taker.expose, [0] * FRAMES

    def timed(window: GameWindow) -> None:
        if not window.why_no_gpu and "pipe" in Gl().renderer:
            Gl().function("glFinish", None)()  # software does the frame's drawing here
        cpu_ns, start_ns = time.thread_time_ns(), time.perf_counter_ns()
        expose(window)
        took_ns, frame = time.perf_counter_ns() - start_ns, runtime.profiler.frame_number - first
        times_ns[frame], cpu_times_ns[frame] = took_ns, time.thread_time_ns() - cpu_ns

    taker.expose = timed  # type: ignore[method-assign]
    first, due_s = runtime.profiler.frame_number, time.perf_counter()
    for _ in range(FRAMES):
        play_frame()
        due_s += FRAME_S
        while time.perf_counter() < due_s:  # a busy game: a sleep would leave the CPU cold
            pass
    taker.expose = expose  # type: ignore[method-assign]
    had = [each for each in fs.snapshot().thumbnails if each.frame >= first and each.pixels]
    assert len(had) >= FRAMES // thumbnails.GL_PERIOD - 1, f"only {len(had)} thumbnails"
    steady_ms = [time_ns / 1e6 for time_ns in times_ns[20:]]
    show(f"{name}, mean", statistics.mean(steady_ms), "ms", 0.05)
    show(f"{name}, mean CPU time", statistics.mean(cpu_times_ns[20:]) / 1e6, "ms")
    show(f"{name}, p99", statistics.quantiles(steady_ms, n=100)[-1], "ms")


def with_opengl(samples: int) -> None:
    glfw.init()
    glfw.window_hint(glfw.SAMPLES, samples)
    window = open_window(*SIZE)
    clear = Gl().function("glClear", None, ctypes.c_uint)
    name = f"OpenGL, {samples} samples" if samples else "OpenGL"
    measure(name, lambda: (clear(0x4000), glfw.swap_buffers(window), glfw.poll_events()))
    glfw.destroy_window(window)


def with_pygame() -> None:
    os.environ["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"
    import pygame

    pygame.display.init()
    screen = pygame.display.set_mode(SIZE)
    measure("pygame", lambda: (pygame.event.get(), screen.fill("navy"), pygame.display.flip()))
    pygame.display.quit()


def main() -> None:
    fs.attach(overlay="hidden")
    with_opengl(0)
    with_opengl(4)
    with_pygame()
    most = 2 * (thumbnails.MAX_RECENT + 2 * MAX_KEPT)  # those of a pause, and of the running game
    largest = max(len(each.pixels) for each in fs.snapshot().thumbnails)
    show("memory, during a long pause", most * largest / 2**20, "MB", 20)


main()
