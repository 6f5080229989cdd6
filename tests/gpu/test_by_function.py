"""Automatic spans for each drawing function, and frames in detail, on a GPU of exact times."""

import threading
from collections import Counter
from types import SimpleNamespace

import pytest

from framescope.core.formats import registry
from framescope.core.gpu.draw_paths import MAX_CALLERS, MERGED_NAME
from framescope.core.live.profiler import Profiler
from framescope.core.model import gpu_detail
from framescope.core.model.gpu_detail import DrawKind, detail_of, details_of
from framescope.hosts.opengl.rules import rule_for
from framescope.patching.patches import Patches
from framescope.stage.draw_calls import DrawCalls
from harness.spans import recorded

LIBRARY = "def draw_batch(gl, ms): gl.glDrawArrays(4, 0, ms * 1000)"
exec(compile(LIBRARY, "site-packages/library.py", "exec"), library := {"__name__": "library"})
draw_batch = library["draw_batch"]


@pytest.fixture
def profiler(clock, gpu):
    return Profiler(clock=clock, gpu_api=gpu)


@pytest.fixture
def gl(profiler, clock, gpu):
    """A vertex takes the GPU a microsecond."""
    gl = SimpleNamespace(
        glDrawArrays=lambda mode, first, count: gpu.work(count / 1000),
        glDrawArraysInstanced=lambda mode, first, count, copies: gpu.work(count * copies / 1000),
        glClear=lambda bits: gpu.work(0.5),
        glBindFramebuffer=lambda target, name: None,
        glUseProgram=lambda name: None,
        glBufferData=lambda target, data, usage: gpu.work(len(data) / 1e6),
    )
    calls = DrawCalls(profiler, Patches(), True)
    for name in list(vars(gl)):
        calls.count(gl, name, rule_for(name))

    def present():
        profiler.recorder.end_run()
        calls.presented()
        clock.advance(1000)
        profiler.end_frame()
        return profiler.gpu_reports.latest()

    gl.present = present
    return gl


def draw(gl, ms):
    gl.glDrawArrays(4, 0, round(ms * 1000))


def sky(gl, ms=1):
    gl.glDrawArrays(4, 0, round(ms * 1000))


def water(gl, ms=4):
    gl.glDrawArrays(4, 0, round(ms * 1000))


def tree(spans):
    return [
        (span.name.rpartition(".")[2], round(span.duration_ms, 3), *tree(span.children))
        for span in spans
    ]


def last_of(frames, gl, render):
    """The main loop, which is found at the first present."""
    for _ in range(frames):
        render()
        report = gl.present()
    return report


def line_in(function, offset):
    return function.__code__.co_firstlineno + offset


def test_spans_nest_as_callers_do_and_leave_the_main_loop_out(gl):
    def world():
        sky(gl)
        draw(gl, 2)

    def render():
        gl.glClear(0)
        world()
        water(gl)
        water(gl)

    report = last_of(2, gl, render)
    assert tree(report.spans) == [
        ("render", 11.5, ("world", 3, ("sky", 1), ("draw", 2)), ("water", 8))
    ]
    (outer,) = report.spans
    assert (outer.line, outer.children[1].line) == (line_in(render, 0), line_in(water, 1))
    assert [span.statistics["draw_calls"] for span in (outer, *outer.children)] == [4, 2, 2]
    assert report.busy_ms == 11.5


def test_a_function_that_also_presents_is_no_main_loop(gl):
    def render():
        sky(gl)
        return gl.present()

    for _ in range(2):
        report = render()
    assert tree(report.spans) == [("render", 1, ("sky", 1))]


def test_a_change_of_target_ends_a_span(gl):
    def passes():
        for target in (7, 7, 0):
            gl.glBindFramebuffer(0x8D40, target)
            gl.glDrawArrays(4, 0, 1000)

    assert tree(last_of(2, gl, passes).spans) == [("passes", 2), ("passes", 1)]


def test_a_librarys_draws_go_to_the_line_that_asked_for_them(gl):
    def on_draw():
        draw_batch(gl, 1)
        draw_batch(gl, 2)

    spans = last_of(2, gl, on_draw).spans
    assert tree(spans) == [("on_draw", 1), ("on_draw", 2)]
    assert [span.line for span in spans] == [line_in(on_draw, 1), line_in(on_draw, 2)]


def test_inside_a_scope_only_what_it_calls_has_spans(gl, profiler):
    def scene():
        sky(gl)
        with profiler.gpu_scope("lit"):
            profiler.tag(lights=3)
            gl.glDrawArrays(4, 0, 2000)
            water(gl)
            with profiler.gpu_scope("inner"):
                draw_batch(gl, 1)

    spans = last_of(2, gl, lambda: scene()).spans
    assert tree(spans) == [
        ("<lambda>", 1, ("scene", 1, ("sky", 1))),
        ("lit", 7, ("water", 4), ("inner", 1, ("scene", 1))),
    ]
    assert (spans[1].statistics["lights"], spans[1].statistics["draw_calls"]) == (3, 3)


def test_the_games_own_work_and_large_uploads_are_in_no_functions_span(gl, clock, profiler):
    def render():
        for _ in range(500):  # too many to stamp each
            sky(gl, 0.002)
        clock.advance(30)
        water(gl)
        gl.glBufferData(0, bytes(3_000_000), 0)
        sky(gl)

    report = last_of(4, gl, render)
    assert tree(report.spans) == [
        ("render", 1, ("sky", 1)),
        ("render", 4, ("water", 4)),
        ("render", 1, ("sky", 1)),
    ]
    upload = [span for span in recorded(profiler) if span.site.name == "glBufferData"][-1]
    assert upload.tags == {"bytes": 3_000_000}


def test_thousands_of_turns_are_merged_and_the_rest_keeps_its_names(gl, gpu):
    def crowd():
        for _ in range(1000):
            sky(gl, 0.001)
            draw(gl, 0.002)

    def render():
        gpu.true_times_ns.clear()
        crowd()
        water(gl)

    (outer,) = last_of(3, gl, render).spans
    in_crowd, in_water = outer.children
    *named, merged = in_crowd.children
    assert tree([in_water]) == [("water", 4)] and in_crowd.duration_ms == 3
    assert set(tree(named)) == {("sky", 0.001), ("draw", 0.002)}
    assert (merged.name, merged.statistics["draw_calls"]) == (MERGED_NAME, 2000 - len(named))
    assert len(gpu.true_times_ns) < 110


def test_lines_of_one_function_that_take_turns_share_its_span(gl):
    def crowd():
        for _ in range(100):
            draw_batch(gl, 1)
            draw_batch(gl, 2)

    *_, rest = spans = last_of(2, gl, crowd).spans
    assert {name for name, _ in tree(spans)} == {"crowd"} and rest.line == line_in(crowd, 0)
    assert sum(span.duration_ms for span in spans) == 300 and len(spans) < 60


def test_recursion_with_a_new_stack_for_each_draw_stays_bounded(gl, gpu, profiler):
    def left(depth):
        return (left(depth - 1), right(depth - 1)) if depth else sky(gl, 0.001)

    def right(depth):
        return (left(depth - 1), right(depth - 1)) if depth else sky(gl, 0.001)

    report = last_of(3, gl, lambda: left(13))
    assert report.busy_ms == pytest.approx(8.192) and len(gpu.true_times_ns) < 3 * 200
    spans = recorded(profiler, gpu=True)
    assert max(span.depth for span in spans) <= MAX_CALLERS and not profiler.drops


def test_automatic_spans_never_crowd_out_the_games_scopes(gl, profiler):
    def render():
        for _ in range(2048):
            with profiler.gpu_scope("one"):
                sky(gl, 0.001)

    assert len(last_of(2, gl, render).spans) == 2048 and not profiler.drops


def test_another_thread_may_end_the_frame_of_one_that_draws(gl, profiler, clock):
    sky(gl)
    clock.advance(10)
    closer = threading.Thread(target=profiler.end_frame)
    closer.start()
    closer.join()
    water(gl)
    gl.present()
    durations_ns = {span.site.name: span.duration_ns for span in recorded(profiler, gpu=True)}
    assert (durations_ns["sky"], durations_ns["water"]) == (1_000_000, 4_000_000)


@pytest.fixture
def detailed(gl, profiler, clock):
    """Frame 8 of 10 is in detail, and slow."""

    def render():
        clock.advance(5000 if profiler.frame_number == 8 else 0)
        gl.glClear(0)
        gl.glUseProgram(5)
        gl.glBindFramebuffer(0x8D40, 3)
        gl.glDrawArraysInstanced(4, 0, 600, 10)
        gl.glBindFramebuffer(0x8D40, 0)
        for _ in range(200):
            sky(gl, 0.01)
            water(gl, 0.03)

    profiler.gpu.detail.request(8)
    last_of(10, gl, render)
    return profiler.snapshot(), render


def test_a_frame_in_detail_has_every_draw_and_is_no_hitch(detailed):
    capture, render = detailed
    frame = capture.frames[8]
    assert [each.number for each in capture.frames if gpu_detail.is_detailed(each)] == [8]
    detail = detail_of(frame, capture.sites)
    clear, instanced, *rest = detail.draws
    assert clear[1:] == (DrawKind.CLEAR, 500_000, None, 0, None, None)
    assert instanced[1:] == (DrawKind.DRAW, 6_000_000, 5, 3, 600, 10)
    assert instanced.site.line == line_in(render, 5)
    assert Counter((each.site.name, each.duration_ns) for each in rest) == {
        ("sky", 10_000): 200,
        ("water", 30_000): 200,
    }
    assert sum(each.duration_ns for each in detail.draws) == frame.gpu_busy_ns
    assert (detail.untimed, frame.is_hitch) == (0, False)


@pytest.mark.parametrize("suffix", ["fscope", "json"])
def test_the_detail_is_saved_and_outlives_the_history(detailed, gl, profiler, tmp_path, suffix):
    def saved(capture):
        capture.save(tmp_path / f"run.{suffix}")
        return registry.load(tmp_path / f"run.{suffix}")

    capture, _ = detailed
    detail, loaded = detail_of(capture.frames[8], capture.sites), saved(capture)
    assert detail_of(loaded.frames[8], loaded.sites) == detail
    profiler.history.max_frames = 1
    gl.present()
    later = saved(profiler.snapshot())
    assert len(later) == 1 and details_of(later) == details_of(loaded) == [detail]


def test_a_request_waits_for_a_frame_that_draws_and_the_excess_is_counted(gl, profiler, source):
    source.controls.request_gpu_detail()
    assert source.controls.awaits_gpu_detail
    for draws in (0, 0, gpu_detail.MAX_DETAILED_DRAWS + 5, 1):
        for _ in range(draws):
            sky(gl, 0.001)
        gl.present()
    capture = profiler.snapshot()
    details = [detail_of(frame, capture.sites) for frame in capture.frames]
    assert [each and each.untimed for each in details] == [None, None, 5, None]
    assert not source.controls.awaits_gpu_detail


def test_a_frame_that_cannot_have_its_detail_is_named(gl, profiler, warnings_said):
    profiler.gpu.detail.request(0)
    gl.present()
    assert ["frame 0 has no GPU detail" in said for said in warnings_said()] == [True]
