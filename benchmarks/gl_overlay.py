"""All our time in a frame of 2,000 spans at 1080p, with everything switched on.

It is measured from outside: as the time in the hooked calls, less that in GLFW itself, which a
wrapper under our hook measures, and less what the same calls take before we attach.
"""

import gc
import os
import signal
import statistics
import time
from typing import Any

import glfw
import numpy as np
from gl_window import open_window
from timing import elapsed_ns, show
from workloads import record_frame

import framescope as fs
from framescope.core.analysis.calls.statistics import flat
from framescope.core.model.sites import Kind
from framescope.runtime import runtime

SPANS, FRAMES, FRAME_S = 2000, 600, 1 / 60
in_glfw_ns: list[int] = []


def time_glfw(name: str) -> None:
    real = getattr(glfw._glfw, name)
    setattr(glfw._glfw, name, lambda *args: in_glfw_ns.append(elapsed_ns(lambda: real(*args))))


def play(window: Any, frames: int, period_s: float) -> list[int]:
    from OpenGL import GL

    outside_ns, due_s = [], time.perf_counter()
    for _ in range(frames):
        record_frame(runtime.profiler, SPANS)
        GL.glClear(GL.GL_COLOR_BUFFER_BIT)
        start_ns = time.perf_counter_ns()
        glfw.swap_buffers(window)
        glfw.poll_events()
        outside_ns.append(time.perf_counter_ns() - start_ns - in_glfw_ns.pop() - in_glfw_ns.pop())
        due_s += period_s
        while time.perf_counter() < due_s:  # a busy game: a sleep would leave the CPU cold
            pass
    return outside_ns


def show_our_spans() -> None:
    """Say where our time goes, by our own spans. One that lies in another counts in both."""
    capture = fs.snapshot()
    for row in flat(capture, capture.frames):
        if row.site.kind == Kind.OVERLAY:
            show(f"    {row.site.name}", row.total_ns / len(capture) / 1e6, "ms")


def measure(name: str, window: Any, floor_ns: float, mean_ms: float, p99_ms: float | None) -> None:
    outside_ms = (np.array(play(window, FRAMES, FRAME_S)) - floor_ns) / 1e6
    shown_ms = statistics.mean(frame.overlay_ns for frame in fs.snapshot().frames) / 1e6
    show(f"{name}, mean", outside_ms.mean(), "ms", mean_ms)
    show(f"{name}, median", float(np.median(outside_ms)), "ms")
    show(f"{name}, p99", np.percentile(outside_ms, 99), "ms", p99_ms)
    show(f"{name}, the overlay's own figure", shown_ms / outside_ms.mean(), "x that mean")
    show_our_spans()


def with_second_window(window: Any, floor_ns: float) -> None:
    fs.attach(window=True, trace=True, exclude=["*benchmarks*"])
    sender, until_s = runtime.sender, time.monotonic() + 60
    while sender and not sender.window_pid and time.monotonic() < until_s:
        play(window, 30, FRAME_S)
    assert sender and sender.window_pid, "the second window did not open"
    try:
        play(window, 60, FRAME_S)
        measure("--window", window, floor_ns, 0.10, None)
        assert not sender.status.lost_frames
    finally:
        fs.detach()
        os.kill(sender.window_pid, signal.SIGTERM)  # it would outlive us


def main() -> None:
    window = open_window(1920, 1080)
    glfw.set_cursor_pos(window, 1900, 1070)
    time_glfw("glfwSwapBuffers")
    time_glfw("glfwPollEvents")
    fs.set_enabled(False)
    floor_ns = statistics.median(play(window, 60, FRAME_S))
    show("the calls without us", floor_ns / 1e6, "ms")
    fs.set_enabled(True)
    fs.attach(trace=True, exclude=["*benchmarks*"])
    assert runtime.attachment
    refresher = runtime.attachment.stage.window_overlay.load_ui()
    assert refresher
    for mode, mean_ms, p99_ms in (("full", 0.4, 1.0), ("hud", 0.16, None), ("hidden", 0.08, None)):
        refresher.view.set_mode(mode)
        play(window, FRAMES if mode == "full" else 30, FRAME_S)
        measure(mode, window, floor_ns, mean_ms, p99_ms)

    glfw.set_window_size(window, 640, 480)  # quicker to present, and no fewer objects are made
    refresher.view.set_mode("full")
    gc.collect()
    before = gc.get_stats()[2]["collections"]
    play(window, 10_000, 0)
    collections = gc.get_stats()[2]["collections"] - before
    show("collections of generation 2", collections, "in 10,000 frames", 0)

    fs.detach()
    glfw.set_window_size(window, 1920, 1080)
    with_second_window(window, floor_ns)


main()
