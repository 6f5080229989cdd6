import json
import sys
import threading
from pathlib import Path

import glfw
import pytest
from OpenGL import GL

from framescope.core.live.profiler import Profiler
from framescope.core.model.records import MAX_STAMPS, SPAN
from framescope.core.recorder import backend
from harness.driver import run
from harness.spans import recorded
from harness.systems import steers_mesa
from harness.timing import measures_real_time

ACCURACY = Path(__file__).parents[2] / "benchmarks" / "gpu_accuracy.py"


@pytest.fixture
def profiler(each_backend):
    return Profiler(each_backend)


def draw_frame(profiler, name="pass"):
    with profiler.gpu_scope(name):
        GL.glClear(GL.GL_COLOR_BUFFER_BIT)
    GL.glFinish()
    profiler.end_frame()


def gpu_tracks(profiler):
    return [(span.site.name, span.track.name) for span in recorded(profiler, gpu=True)]


@pytest.mark.parametrize(
    ("recorder", "timer"), [("c", "timestamp"), ("python", "timestamp"), ("c", "elapsed")]
)
@steers_mesa
@measures_real_time
def test_work_of_1_2_4_measures_so_on_softpipe(display, recorder, timer):
    command = [sys.executable, ACCURACY, "--size", 16, "--steps", 8, "--frames", 300, "--json"]
    done = run(
        [*command, "--timer", timer],
        GALLIUM_DRIVER="softpipe",
        FRAMESCOPE_RECORDER=recorder,
    )
    assert (done.returncode, done.stderr) == (0, "")
    result = json.loads(done.stdout)
    assert "softpipe" in result["renderer"]
    assert result["ratios_in_quick_frames"] == pytest.approx([1, 2, 4], rel=0.1)
    assert result["early_spans"] == 0


def test_llvmpipe_is_called_out(gl_window, profiler, warnings_said):
    gl_window()
    draw_frame(profiler)
    draw_frame(profiler)
    (warning,) = warnings_said()
    assert "wrong on llvmpipe" in warning
    assert recorded(profiler, gpu=True)[0].track.warning


def test_before_a_context_exists_and_on_a_thread_without_one(gl_window, profiler, warnings_said):
    def without_context():
        with profiler.gpu_scope("too early"):
            pass

    without_context()
    gl_window()
    worker = threading.Thread(target=without_context)
    worker.start()
    worker.join()
    (warning,) = warnings_said()
    assert f"{__file__}:" in warning and "no current OpenGL context" in warning
    profiler.end_frame()
    draw_frame(profiler)
    assert len(recorded(profiler, "too early", gpu=False)) == 2
    assert gpu_tracks(profiler) == [("pass", "GPU")]


def test_each_context_has_a_track(gl_window, profiler):
    windows = {"first": gl_window(), "second": gl_window(core=True)}
    for _ in range(2):
        for name, window in windows.items():
            glfw.make_context_current(window)
            with profiler.gpu_scope(name):
                GL.glClear(GL.GL_COLOR_BUFFER_BIT)
            GL.glFinish()
        profiler.end_frame()
    assert gpu_tracks(profiler)[:2] == [("first", "GPU"), ("second", "GPU 2")]
    assert profiler.snapshot().frames[0].gpu_status.name == "READY"


def test_a_context_on_another_thread(gl_window, profiler):
    other = gl_window()
    gl_window()

    def draw_elsewhere():
        glfw.make_context_current(other)
        with profiler.gpu_scope("upload"):
            GL.glClear(GL.GL_COLOR_BUFFER_BIT)
        GL.glFinish()
        glfw.make_context_current(None)

    for _ in range(3):
        worker = threading.Thread(target=draw_elsewhere)
        worker.start()
        worker.join()
        draw_frame(profiler)
    assert gpu_tracks(profiler)[:2] == [("upload", "GPU"), ("pass", "GPU 2")]
    assert [f.gpu_status.name for f in profiler.snapshot().frames] == ["READY", "READY", "PENDING"]


def test_a_flood_on_a_real_driver(gl_window, profiler):
    gl_window()
    for _ in range(MAX_STAMPS):
        with profiler.gpu_scope("flood"):
            pass
    draw_frame(profiler)
    draw_frame(profiler)
    assert [frame.gpu_status.name for frame in profiler.snapshot().frames] == ["DROPPED", "READY"]
    assert GL.glGetError() == GL.GL_NO_ERROR


def test_a_context_is_destroyed_with_queries_pending_and_nobody_tells_us(gl_window, profiler):
    for _ in range(4):  # the driver soon reuses a handle
        gl_window()
        draw_frame(profiler, "kept")
        with profiler.gpu_scope("lost"):
            pass
        assert GL.glGetError() == GL.GL_NO_ERROR
        gl_window.close_all()
        profiler.end_frame()
    assert [name for name, _ in gpu_tracks(profiler)] == ["kept"] * 4


@pytest.mark.parametrize("latency", [1, 3, 8])
def test_results_are_gathered_without_losing_a_frame(gl_window, profiler, latency):
    gl_window()
    profiler.gpu.latency = latency
    for _ in range(30):
        draw_frame(profiler)
        assert len(profiler.gpu.timers[0].in_flight) <= latency
    assert profiler.gpu_reports.latest().frame == 29
    assert {frame.gpu_status.name for frame in profiler.snapshot().frames} == {"READY"}


def python_calls_in(action):
    """Return the names of the functions of core/gpu that it calls."""
    called = []

    def note(frame, event, _):
        if event == "call" and frame.f_globals["__name__"].startswith("framescope.core.gpu"):
            called.append(frame.f_code.co_name)

    sys.setprofile(note)
    try:
        action()
    finally:
        sys.setprofile(None)
    return called


def test_c_reads_ordinary_frames_alone_and_as_python_does(gl_window, clock):
    def play(profiler, frames):
        for _ in range(frames):
            with profiler.gpu_scope("outer"), profiler.gpu_scope("inner"):
                profiler.tag(lights=profiler.frame_number)
            GL.glFinish()
            clock.advance(5)
            profiler.end_frame()

    def shape(frame):
        block = frame.blocks[-1]
        spans = [(site, depth) for _, _, site, depth in SPAN.iter_unpack(block.records)]
        is_busy = frame.gpu_busy_ns == block.latest_ns - block.earliest_ns
        timeless = block._replace(records=b"", submissions=b"", earliest_ns=0, latest_ns=0)
        return frame.gpu_status, is_busy, len(spans), timeless._replace(follows_ns=0)

    gl_window()
    in_c, in_python = Profiler(backend.load_c(), clock), Profiler(backend.PYTHON, clock)
    in_c.pending_frames.listeners.append((heard := []).append)
    play(in_c, 2)
    assert python_calls_in(lambda: play(in_c, 40)) == []
    assert len(heard) > 30
    play(in_python, 42)
    frames = in_c.snapshot().frames
    assert list(map(shape, frames)) == list(map(shape, in_python.snapshot().frames))
    assert heard == list(frames)
    assert [report.frame for report in in_c.gpu_reports.take()] == list(range(42))
    blocks = [frame.blocks[-1] for frame in frames]
    assert [each.follows_ns for each in blocks[1:]] == [each.latest_ns for each in blocks[:-1]]


def test_the_clocks_are_matched_each_second_and_a_request_for_detail_is_heard(gl_window, clock):
    def play(frames):
        for _ in range(frames):
            clock.advance(20)
            draw_frame(profiler)

    gl_window()
    profiler = Profiler(backend.load_c(), clock)
    play(2)
    called = python_calls_in(lambda: play(160))
    assert called.count("clock") == 3 and "_after_frame" not in called
    profiler.gpu.detail.request()
    assert "_close_detail" in python_calls_in(lambda: play(1))
    assert {frame.gpu_status.name for frame in profiler.snapshot().frames} == {"READY"}


def test_a_bound_query_buffer_is_neither_written_nor_unbound(gl_window, profiler):
    gl_window()
    buffer = GL.glGenBuffers(1)
    GL.glBindBuffer(GL.GL_QUERY_BUFFER, buffer)
    GL.glBufferData(GL.GL_QUERY_BUFFER, 64, None, GL.GL_DYNAMIC_READ)
    for _ in range(12):  # until C has had a turn at reading
        draw_frame(profiler)
    profiler.gpu.poll()
    assert gpu_tracks(profiler) == [("pass", "GPU")] * 12
    assert GL.glGetIntegerv(GL.GL_QUERY_BUFFER_BINDING) == buffer


@steers_mesa
def test_a_driver_without_timestamps_says_why(display):
    script = """
import glfw, framescope as fs
from OpenGL import GL
glfw.init()
glfw.make_context_current(glfw.create_window(64, 64, "", None, None))
for _ in range(3):
    with fs.gpu_scope("pass"):
        pass
    fs.frame()
print(GL.glGetError(), [frame.gpu_status.name for frame in fs.snapshot().frames])
"""
    old = {
        "MESA_GL_VERSION_OVERRIDE": "2.1",
        "MESA_EXTENSION_OVERRIDE": "-GL_ARB_timer_query -GL_EXT_timer_query",
    }
    done = run([sys.executable, "-c", script], **old)
    assert done.stdout == f"0 {['UNSUPPORTED'] * 3}\n"
    assert done.stderr.count("\n") == 1 and "GL_ARB_timer_query" in done.stderr
