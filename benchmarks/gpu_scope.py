"""The CPU's time for one gpu_scope and its readback, against the same two queries in PyOpenGL.

Edges that follow each other very closely need not ask which context is current, so scopes that
hold some work have a row of their own. The last row is for a frame's results, on cold caches.
"""

import ctypes
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import glfw
from gl_window import open_window
from timing import elapsed_ns, interleave, show, show_ratio
from workloads import record_frame

import framescope as fs
from framescope.runtime import runtime

SCOPES, FRAMES = 200, 8  # our results are read every few frames
PYOPENGL = "PyOpenGL's queries"
WITH_WORK = "gpu_scope, around some work"


def frame_end_ns(window: Any, passes: int) -> float:
    """Return the mean time to end a frame of 2,000 spans, at 60 frames a second."""
    total_ns = 0
    for _ in range(60):
        due_s = time.perf_counter() + 1 / 60
        record_frame(runtime.profiler, 2000)
        for _ in range(passes):
            with fs.gpu_scope("pass"):
                pass
        glfw.swap_buffers(window)
        total_ns += elapsed_ns(runtime.profiler.end_frame)
        while time.perf_counter() < due_s:
            pass
    return total_ns / 60


def main() -> None:
    window = open_window(64, 64)
    from OpenGL import GL

    pairs = GL.glGenQueries(2 * SCOPES).reshape(-1, 2).tolist()
    result = ctypes.c_uint64()

    def stamp() -> None:
        for begin, end in pairs:
            GL.glQueryCounter(begin, GL.GL_TIMESTAMP)
            GL.glQueryCounter(end, GL.GL_TIMESTAMP)

    def read() -> None:
        for begin, end in pairs:
            GL.glGetQueryObjectui64v(begin, GL.GL_QUERY_RESULT, ctypes.byref(result))
            GL.glGetQueryObjectui64v(end, GL.GL_QUERY_RESULT, ctypes.byref(result))

    def scopes() -> None:
        for _ in pairs:
            with fs.gpu_scope("pass"):
                pass

    def work() -> None:
        for _ in pairs:
            sum(range(50))

    def scopes_with_work() -> None:
        for _ in pairs:
            with fs.gpu_scope("pass"):
                sum(range(50))

    def measure(issue: Callable[[], None], collect: Callable[[], None]) -> float:
        time_ns = 0
        for _ in range(FRAMES):
            time_ns += elapsed_ns(issue)
            glfw.swap_buffers(window)
            GL.glFinish()
            time_ns += elapsed_ns(collect)
        return time_ns / (FRAMES * SCOPES)

    # Ours includes the CPU span, and all of closing the frame.
    candidates = {
        PYOPENGL: partial(measure, stamp, read),
        "gpu_scope": partial(measure, scopes, fs.frame),
        WITH_WORK: lambda: measure(scopes_with_work, fs.frame) - measure(work, lambda: None),
    }
    rounds = interleave(candidates, 40)
    show_ratio(rounds, PYOPENGL, PYOPENGL)
    show_ratio(rounds, "gpu_scope", PYOPENGL, 0.1)
    show_ratio(rounds, WITH_WORK, PYOPENGL)
    report = fs.latest_gpu_report()
    assert report and len(report.spans) == SCOPES

    ends = {str(passes): partial(frame_end_ns, window, passes) for passes in (0, 5)}
    added_ns = statistics.median(each["5"] - each["0"] for each in interleave(ends, 3))
    show("five scopes add to the end of a frame", added_ns / 1e6, "ms")


main()
