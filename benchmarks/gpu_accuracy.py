"""Times three GPU passes whose work is 1:2:4, and checks the GPU's clock against the CPU's.

Needs a real GPU, or GALLIUM_DRIVER=softpipe with a small --size: llvmpipe's times are wrong.
"""

import argparse
import json
import statistics
import time
from typing import Any

import glfw
from known_work import FRAGMENT, VERTEX
from OpenGL import GL
from OpenGL.GL import shaders

import framescope as fs
from framescope.core.gpu.source import QueryOptions
from framescope.core.model.records import SPAN, SUBMISSION
from framescope.runtime import runtime

WORK = (1, 2, 4)


def open_scene(size: int, steps: int) -> Any:
    glfw.init()
    glfw.window_hint(glfw.CONTEXT_VERSION_MAJOR, 3)
    glfw.window_hint(glfw.CONTEXT_VERSION_MINOR, 3)
    glfw.window_hint(glfw.OPENGL_PROFILE, glfw.OPENGL_CORE_PROFILE)
    window = glfw.create_window(size, size, "GPU accuracy", None, None)
    glfw.make_context_current(window)
    GL.glBindVertexArray(GL.glGenVertexArrays(1))
    program = shaders.compileProgram(
        shaders.compileShader(VERTEX, GL.GL_VERTEX_SHADER),
        shaders.compileShader(FRAGMENT, GL.GL_FRAGMENT_SHADER),
    )
    GL.glUseProgram(program)
    GL.glUniform1i(GL.glGetUniformLocation(program, "steps"), steps)
    GL.glEnable(GL.GL_BLEND)  # or a driver might skip the draws that later ones cover
    GL.glBlendFunc(GL.GL_SRC_ALPHA, GL.GL_ONE_MINUS_SRC_ALPHA)
    return window


def draw_frame(window: Any) -> None:
    # Unscoped: the first draw after a swap pays for fetching the new back buffer.
    GL.glDrawArrays(GL.GL_TRIANGLES, 0, 3)
    for work in WORK:
        with fs.gpu_scope(f"work {work}"):
            for _ in range(work):
                GL.glDrawArrays(GL.GL_TRIANGLES, 0, 3)
    glfw.swap_buffers(window)
    # The closest call: on an idle GPU, a stamp runs as soon as it is issued.
    GL.glFinish()
    with fs.gpu_scope("idle"):
        GL.glFlush()
    fs.frame()


def analyse() -> dict[str, Any]:
    blocks = [b for frame in fs.snapshot().frames for b in frame.blocks if b.track.is_gpu]
    spans = [list(SPAN.iter_unpack(block.records)) for block in blocks]
    durations_ns = [[end - start for start, end, *_ in frame[: len(WORK)]] for frame in spans]
    durations_ns = durations_ns[len(durations_ns) // 5 :]  # a GPU speeds up under load
    delays_ns = [
        span[0] - submission[0]
        for frame, block in zip(spans, blocks, strict=True)
        for span, submission in zip(frame, SUBMISSION.iter_unpack(block.submissions), strict=True)
    ]
    columns = range(len(WORK))
    quick_ns = sorted(durations_ns, key=sum)[: len(durations_ns) // 4 + 1]
    return {
        "renderer": GL.glGetString(GL.GL_RENDERER).decode(),
        "frames": len(blocks),
        "median_us": [statistics.median(row[i] for row in durations_ns) / 1e3 for i in columns],
        "ratios": [statistics.median(row[i] / row[0] for row in durations_ns) for i in columns],
        # For a software driver, which the machine's other work interrupts.
        "ratios_in_quick_frames": [
            statistics.median(r[i] / r[0] for r in quick_ns) for i in columns
        ],
        "spans": len(delays_ns),
        "early_spans": sum(delay_ns < 0 for delay_ns in delays_ns),
        "least_delay_us": min(delays_ns) / 1e3,
        # Frames are moved so that none is early. This says by how much that was ever needed.
        "largest_correction_us": runtime.profiler.gpu.timers[0].stamps.largest_correction_ns / 1e3,
        "dropped": dict(fs.snapshot().drops),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1024, help="of the window, in pixels")
    parser.add_argument("--steps", type=int, default=500, help="of the shader's loop")
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--frames", type=int, default=10**6, help="at most")
    parser.add_argument("--timer", choices=("timestamp", "elapsed"), default="timestamp")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()

    runtime.profiler.history.max_frames = options.frames
    runtime.profiler.gpu.query_options = QueryOptions(options.timer)
    window = open_scene(options.size, options.steps)
    until_s = time.monotonic() + options.seconds
    while time.monotonic() < until_s and runtime.profiler.frame_number < options.frames:
        draw_frame(window)
    result = analyse()
    glfw.terminate()
    print(json.dumps(result) if options.json else "\n".join(f"{k}: {v}" for k, v in result.items()))


if __name__ == "__main__":
    main()
