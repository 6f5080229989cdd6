"""Each timer and counter on a real driver, with only the driver's faults put in by hand."""

import ctypes

import glfw
import pytest
from OpenGL import GL

from framescope.core.gpu.gl import timers
from framescope.core.gpu.gl.debug_groups import DebugGroups
from framescope.core.gpu.gl.entry_points import Gl
from framescope.core.gpu.gl.queries import GlQueryCalls
from framescope.core.gpu.source import QueryOptions
from framescope.core.live.profiler import Profiler
from harness.spans import recorded

TIMESTAMP, DISJOINT = 0x8E28, 0x8FBB


@pytest.fixture
def profiler(each_backend):
    return Profiler(each_backend)


def frames(profiler, count=1):
    for _ in range(count):
        with profiler.gpu_scope("outer"):
            GL.glClear(GL.GL_COLOR_BUFFER_BIT)
            with profiler.gpu_scope("inner"):
                GL.glClear(GL.GL_COLOR_BUFFER_BIT)
        GL.glFinish()
        profiler.end_frame()
    return [frame.gpu_status.name for frame in profiler.snapshot().frames]


def timer_name(profiler):
    return profiler.gpu.timers[0].source.name


def test_the_chained_timer_nests_and_leaves_no_query_active(gl_window, profiler):
    gl_window()
    profiler.gpu.query_options = QueryOptions("elapsed")
    assert frames(profiler, 3) == ["READY"] * 3 and timer_name(profiler) == "GL_TIME_ELAPSED"
    outer, inner = recorded(profiler, gpu=True)[-2:]
    assert (outer.depth, inner.depth) == (0, 1)
    assert outer.submission[0] <= outer.start_ns <= inner.start_ns <= inner.end_ns <= outer.end_ns
    assert not GL.glGetQueryiv(GL.GL_TIME_ELAPSED, GL.GL_CURRENT_QUERY) and not GL.glGetError()


def test_a_counter_of_0_bits_falls_back(gl_window, profiler, monkeypatch):
    gl_window()
    monkeypatch.setattr(GlQueryCalls, "bits", lambda _, target: 0 if target == TIMESTAMP else 32)
    assert frames(profiler, 2) == ["READY"] * 2 and timer_name(profiler) == "GL_TIME_ELAPSED"


def test_stamps_that_are_always_0_fall_back(gl_window, profiler, monkeypatch):
    gl_window()
    with monkeypatch.context() as broken:
        broken.setattr(GlQueryCalls, "read", lambda _, queries: [0] * len(queries))
        frames(profiler)
    assert frames(profiler, 2) == ["DROPPED", "READY", "READY"]
    assert timer_name(profiler) == "GL_TIME_ELAPSED" and not GL.glGetError()


def test_with_no_counter_at_all_it_says_why(gl_window, profiler, monkeypatch, warnings_said):
    gl_window()
    monkeypatch.setattr(GlQueryCalls, "bits", lambda *_: 0)
    assert frames(profiler, 2) == ["UNSUPPORTED"] * 2 and "0 bits" in warnings_said()[0]


def test_the_chained_timer_inside_the_games_own_query(gl_window, profiler):
    gl_window()
    profiler.gpu.query_options = QueryOptions("elapsed")
    frames(profiler)
    GL.glBeginQuery(GL.GL_TIME_ELAPSED, own := GL.glGenQueries(1)[0])
    frames(profiler)
    assert GL.glGetQueryiv(GL.GL_TIME_ELAPSED, GL.GL_CURRENT_QUERY) == own
    GL.glEndQuery(GL.GL_TIME_ELAPSED)
    assert frames(profiler) == ["READY", "DROPPED", "READY"]


@pytest.mark.not_under_wine("OpenGL ES contexts")
@pytest.mark.not_on_macos("OpenGL ES")
def test_gles_and_its_disjoint_flag(gl_window, profiler, monkeypatch):
    gl_window(hints={glfw.CLIENT_API: glfw.OPENGL_ES_API, glfw.CONTEXT_VERSION_MAJOR: 3})
    assert Gl().is_es and frames(profiler) == ["READY"]
    flags, real = [1], Gl.integer
    monkeypatch.setattr(
        Gl, "integer", lambda gl, n: flags.pop() if n == DISJOINT and flags else real(gl, n)
    )
    assert frames(profiler, 2) == ["READY", "DROPPED", "READY"] and not GL.glGetError()


def test_samples_and_pipeline_statistics_are_summed_over_nested_scopes(gl_window, profiler):
    gl_window(64, 64)
    GL.glViewport(0, 0, 64, 64)  # Windows makes no window that narrow
    profiler.gpu.query_options = QueryOptions(counters=("samples", "pipeline"))
    for _ in range(2):
        with profiler.gpu_scope("outer"):
            GL.glRectf(-1, -1, 1, 1)
            with profiler.gpu_scope("inner"):
                GL.glRectf(-1, -1, 0, 0)
        GL.glFinish()
        profiler.end_frame()
    outer, inner = (span.tags for span in recorded(profiler, gpu=True)[-2:])
    assert (outer["samples_passed"], inner["samples_passed"]) == (4096 + 1024, 1024)
    assert outer["vertices_submitted"] == 2 * inner["vertices_submitted"] > 0


def test_video_memory_is_a_counter(gl_window, profiler, monkeypatch):
    gl_window()
    real, figures = Gl.integer, {timers._NVX_TOTAL_KB: 8 << 20, timers._NVX_FREE_KB: 7 << 20}
    monkeypatch.setattr(Gl, "integer", lambda gl, name: figures.get(name) or real(gl, name))
    frames(profiler)
    source = profiler.gpu.timers[0].source
    source._gl.extensions.add("GL_NVX_gpu_memory_info")
    assert source.video_memory() == ("video memory (MB)", 1024)


def test_debug_groups(gl_window, profiler):
    gl_window()
    groups, messages = DebugGroups(), []
    kind = ctypes.CFUNCTYPE(
        None, *[ctypes.c_uint] * 4, ctypes.c_int, ctypes.c_char_p, ctypes.c_void_p
    )
    callback = kind(
        lambda _, what, __, ___, length, text, ____: messages.append((what, text[:length]))
    )
    Gl().function("glDebugMessageCallback", None, kind, ctypes.c_void_p)(callback, None)
    GL.glEnable(GL.GL_DEBUG_OUTPUT)
    with profiler.gpu_scope("before anyone listened"):
        stop = profiler.listeners.add(groups.begin, groups.end)
    frames(profiler)
    stop()
    frames(profiler)
    push, pop = GL.GL_DEBUG_TYPE_PUSH_GROUP, GL.GL_DEBUG_TYPE_POP_GROUP
    assert messages == [(push, b"outer"), (push, b"inner"), (pop, b"inner"), (pop, b"outer")]
