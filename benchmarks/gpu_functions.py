"""Automatic GPU spans and a frame in detail: how true they are, and what they cost.

It needs a real GPU. With GALLIUM_DRIVER=softpipe the first two figures still mean something.
"""

import statistics
from collections import defaultdict
from collections.abc import Callable
from ctypes import POINTER, c_int, c_uint, c_uint64
from functools import partial
from types import SimpleNamespace

import moderngl
from gl_window import open_window
from known_work import FRAGMENT, VERTEX
from timing import elapsed_ns, interleave, show

import framescope as fs
from framescope.core.gpu.gl.entry_points import Gl
from framescope.core.model.gpu_detail import detail_of
from framescope.runtime import runtime

Draw = Callable[[int, int, int], None]

DRAWS, TRIANGLES, TIMESTAMP, QUERY_RESULT = 2000, 4, 0x8E28, 0x8866


def light(draw: Draw) -> None:
    draw(TRIANGLES, 3, 3)


def medium(draw: Draw) -> None:
    for _ in range(2):
        draw(TRIANGLES, 3, 3)


def heavy(draw: Draw) -> None:
    for _ in range(4):
        draw(TRIANGLES, 3, 3)


def other(draw: Draw) -> None:
    draw(TRIANGLES, 3, 3)


def from_one_function(draw: Draw) -> None:
    for _ in range(DRAWS):
        draw(TRIANGLES, 3, 3)


def from_two_in_turn(draw: Draw) -> None:
    for _ in range(DRAWS // 2):
        light(draw)
        other(draw)


class Scene:
    """Made before we attach, so that it has each drawing function both bare and hooked."""

    def __init__(self) -> None:
        open_window(64, 64)
        from OpenGL import GL

        gl = Gl()
        self.is_software = "pipe" in gl.renderer
        self.size = (48, 48) if self.is_software else (1024, 1024)
        self.context = context = moderngl.create_context()
        self.target = context.simple_framebuffer(self.size)
        self.target.use()
        context.enable(moderngl.BLEND)  # or a driver might skip the draws that later ones cover
        self.program = context.program(VERTEX, FRAGMENT)
        array = context.vertex_array(self.program, [])
        array.render(TRIANGLES, 3)  # which leaves it bound, for the others
        self.finish = gl.function("glFinish", None)
        self.stamp = gl.function("glQueryCounter", None, c_uint, c_uint)
        self.result = gl.function("glGetQueryObjectui64v", None, c_uint, c_uint, POINTER(c_uint64))
        self.queries = (c_uint * 2)()
        gl.function("glGenQueries", None, c_int, POINTER(c_uint))(2, self.queries)

        def functions() -> SimpleNamespace:
            # After the mode, one takes a first vertex and a count, and the other the reverse.
            return SimpleNamespace(PyOpenGL=GL.glDrawArrays, moderngl=array.render)

        self.bare = functions()
        fs.attach(overlay="off")
        self.hooked = functions()

    def set_work(self, size: tuple[int, int], steps: int) -> None:
        self.target.viewport = (0, 0, *size)
        self.program["steps"] = steps

    def set_heavy_work(self) -> None:
        self.set_work(self.size, 4 if self.is_software else 200)


def accuracy(scene: Scene) -> None:
    scene.set_heavy_work()
    draw, rounds = scene.hooked.PyOpenGL, []
    for _ in range(40):
        scene.bare.PyOpenGL(
            TRIANGLES, 3, 3
        )  # the GPU is awake and has work queued, as in a GPU-bound game
        light(draw)
        medium(draw)
        heavy(draw)
        report = fs.finish_gpu()
        assert report
        times_ms, spans = defaultdict[str, float](float), list(report.spans)
        for span in spans:
            times_ms[span.name] += span.duration_ms
            spans += span.children
        rounds.append(times_ms)
    for name, work in (("medium", 2), ("heavy", 4)):
        ratio = statistics.median(each[name] / each["light"] for each in rounds[10:])
        took = f"{statistics.median(each[name] for each in rounds):.3f} ms"
        show(f"work of {work} against 1, error", 100 * abs(ratio / work - 1), "%", 2, took)


def detail(scene: Scene) -> None:
    scene.set_work((4, 4) if scene.is_software else (128, 128), 4)
    profiler, ratios, slowdowns = runtime.profiler, [], []
    for _ in range(5):
        profiler.gpu.detail.request()
        for _ in range(2):  # an ordinary frame, and then the one that was asked for
            from_two_in_turn(scene.hooked.PyOpenGL)
            fs.finish_gpu()
        ordinary, detailed = fs.snapshot().frames[-2:]
        found = detail_of(detailed, profiler.sites)
        assert found and len(found.draws) == DRAWS
        total_ns = sum(draw.duration_ns for draw in found.draws)
        ratios.append(total_ns / detailed.gpu_busy_ns)
        slowdowns.append(total_ns / ordinary.gpu_busy_ns)
    error = abs(statistics.median(ratios) - 1)
    show("draws in detail against their spans, error", 100 * error, "%", 10)
    took = f"{total_ns / 1e6:.3f} ms"
    show("draws in detail", statistics.median(slowdowns), "x an ordinary frame", None, took)


def cpu_ns(scene: Scene, frame: Callable[[Draw], None], draw: Draw) -> float:
    """Return the time for a draw, in the second of two frames that are alike."""
    for _ in range(2):
        took_ns = elapsed_ns(lambda: frame(draw))
        scene.finish()
        runtime.profiler.end_frame()
    return took_ns / DRAWS


def closing_ns(scene: Scene, frame: Callable[[Draw], None], draw: Draw) -> float:
    """Return the time to end a frame, over enough of them to include the reading of results."""
    total_ns = 0
    for _ in range(8):
        frame(draw)
        scene.finish()
        total_ns += elapsed_ns(runtime.profiler.end_frame)
    return total_ns / 8


def gpu_ns(scene: Scene, frame: Callable[[Draw], None], draw: Draw) -> float:
    """Return the time between stamps of our own. Behind a long draw, the GPU never runs dry."""
    scene.set_heavy_work()
    for _ in range(8):
        scene.bare.PyOpenGL(TRIANGLES, 3, 3)
    scene.set_work((64, 64), 1)
    first, last = scene.queries
    scene.stamp(first, TIMESTAMP)
    frame(draw)
    runtime.profiler.recorder.end_run()
    scene.stamp(last, TIMESTAMP)
    scene.result(first, QUERY_RESULT, start := c_uint64())
    scene.result(last, QUERY_RESULT, end := c_uint64())
    fs.finish_gpu()
    return end.value - start.value


def added_ns(
    measure: Callable[[Draw], float], scene: Scene, library: str, rounds: int
) -> tuple[float, float]:
    """Return what the hooks add, and the time without them."""
    candidates = {
        name: partial(measure, getattr(getattr(scene, name), library))
        for name in ("bare", "hooked")
    }
    results = interleave(candidates, rounds)
    added = statistics.median(each["hooked"] - each["bare"] for each in results)
    return added, statistics.median(each["bare"] for each in results)


def costs(scene: Scene) -> None:
    for frame in (from_one_function, from_two_in_turn):
        shape = frame.__name__.replace("_", " ")
        scene.set_work((1, 1), 1)
        for library in ("PyOpenGL", "moderngl"):
            added, bare = added_ns(partial(cpu_ns, scene, frame), scene, library, 60)
            show(f"CPU, {library}, {shape}", added / 1e3, "µs a draw", 0.5, f"+{bare / 1e3:.2f} µs")
        added, _ = added_ns(partial(closing_ns, scene, frame), scene, "PyOpenGL", 5)
        show(f"CPU, reading results, {shape}", added / 1e6, "ms a frame")
        if not scene.is_software:
            added, bare = added_ns(partial(gpu_ns, scene, frame), scene, "PyOpenGL", 30)
            target_ms = max(0.1, bare / 1e8)
            show(f"GPU, {shape}", added / 1e6, "ms a frame", target_ms, f"+{bare / 1e6:.2f} ms")


def main() -> None:
    scene = Scene()
    if "llvmpipe" in Gl().renderer:
        print("  llvmpipe's GPU times are wrong. Use a GPU, or GALLIUM_DRIVER=softpipe.")
        return
    accuracy(scene)
    detail(scene)
    costs(scene)


main()
