"""The CPU's time for one gpu_scope and its readback, against the same two queries in PyOpenGL."""

import ctypes
from collections.abc import Callable
from functools import partial

import glfw
from gl_window import open_window
from timing import elapsed_ns, interleave, show_ratio

import framescope as fs

SCOPES, FRAMES = 200, 8  # our results are read every few frames
PYOPENGL = "PyOpenGL's queries"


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
    }
    rounds = interleave(candidates, 40)
    show_ratio(rounds, PYOPENGL, PYOPENGL)
    show_ratio(rounds, "gpu_scope", PYOPENGL, 0.1)
    report = fs.latest_gpu_report()
    assert report and len(report.spans) == SCOPES


main()
