"""What no driver at hand can be made to do."""

import itertools

import pytest

from framescope.core.gpu.timer import POOL_STEP
from framescope.core.live.profiler import Profiler
from framescope.core.model.frames import GpuStatus
from framescope.core.model.records import MAX_STAMPS, SPAN, SUBMISSION
from harness.fake_gpu import FakeGpu
from harness.spans import (
    assert_no_bar_hides_another,
    events_of,
    excerpt_of,
    recorded,
    slices,
    spans_of,
)


def draw_frame(profiler, clock, gpu, gpu_ms=3, frame_ms=10):
    with profiler.gpu_scope("pass"):
        gpu.work(gpu_ms)
        clock.advance(1)
    clock.advance(frame_ms - 1)
    profiler.end_frame()


def statuses(capture):
    return [frame.gpu_status.name for frame in capture.frames]


def test_nested_spans_sit_on_the_cpu_axis_and_link_to_their_submitters(profiler, clock, gpu):
    with profiler.gpu_scope("outer"):
        gpu.work(2)
        with profiler.gpu_scope("inner"):
            profiler.tag(lights=4)
            gpu.work(3)
            clock.advance(1)
    clock.advance(10)
    profiler.end_frame()

    outer, inner = recorded(profiler, gpu=True)
    assert (outer.start_ns, outer.duration_ns, outer.depth) == (clock.START_NS, 5_000_000, 0)
    assert (inner.start_ns - outer.start_ns, inner.duration_ns, inner.depth) == (2e6, 3e6, 1)
    capture = profiler.finished_frames()
    assert capture.frames[0].gpu_busy_ns == 5_000_000
    submitter = excerpt_of(capture).submitter(inner)
    assert [submitter] == recorded(profiler, "inner", gpu=False)

    events = events_of(capture)
    on_gpu, on_cpu = slices(events, "gpu", "inner")[0], slices(events, "scope", "inner")[0]
    start, finish = [e for e in events if e["ph"] in "sf" and e["id"] == 1]
    assert (start["tid"], start["ts"]) == (on_cpu["tid"], on_cpu["ts"])
    assert (finish["tid"], finish["ts"], finish["bp"]) == (on_gpu["tid"], on_gpu["ts"], "e")


@pytest.mark.parametrize("ppm", [50, 150, -150])
@pytest.mark.slow
def test_a_drifting_clock_for_an_hour(clock, ppm):
    gpu = FakeGpu(clock, ppm)
    profiler = Profiler(clock=clock, gpu_api=gpu)
    profiler.history.max_frames = frames = 3600 * 5
    for _ in range(frames):
        draw_frame(profiler, clock, gpu, frame_ms=200)

    blocks = [frame.blocks[-1] for frame in profiler.history.frames]
    starts_ns = [SPAN.unpack(block.records)[0] for block in blocks]
    submits_ns = [SUBMISSION.unpack(block.submissions)[0] for block in blocks]
    errors_ns = [
        shown - true for shown, true in zip(starts_ns, gpu.true_times_ns[::2], strict=True)
    ]
    assert max(map(abs, errors_ns)) <= abs(ppm) * 1000
    assert all(start >= submit for start, submit in zip(starts_ns, submits_ns, strict=True))
    assert gpu.resyncs == 3600


def test_a_narrow_counter_wraps_inside_a_scope(each_backend, clock):
    gpu = FakeGpu(clock, bits=36, zero_at_ns=clock() - 2**36 + 1_000_000)
    profiler = Profiler(each_backend, clock, gpu)
    draw_frame(profiler, clock, gpu)
    (span,) = recorded(profiler, gpu=True)
    assert (span.start_ns, span.duration_ns) == (clock.START_NS, 3_000_000)


def test_a_counter_that_wraps_at_an_odd_value_loses_one_frame_and_invents_nothing(
    each_backend, clock
):
    gpu = FakeGpu(clock, zero_at_ns=clock() - 10**12 + 11_000_000)
    gpu.modulus = 10**12
    profiler = Profiler(each_backend, clock, gpu)
    for _ in range(4):
        draw_frame(profiler, clock, gpu)
    assert statuses(profiler.snapshot()) == ["READY", "DROPPED", "READY", "READY"]
    assert {span.duration_ns for span in recorded(profiler, gpu=True)} == {3_000_000}


def test_without_a_timer_it_says_why_and_the_cpu_side_works(profiler, clock, gpu, warnings_said):
    gpu.refusal = "a counter of zero bits"
    for _ in range(4):
        draw_frame(profiler, clock, gpu)
    assert [span.track.is_gpu for span in recorded(profiler)] == [False] * 4
    assert statuses(profiler.snapshot())[1:] == ["UNSUPPORTED"] * 3
    (warning,) = warnings_said()
    assert "zero" in warning and "zero" in profiler.gpu.problem


def test_results_arrive_four_frames_late_during_a_pause(profiler, source, clock, gpu):
    gpu.stalled = True
    draw_frame(profiler, clock, gpu, gpu_ms=7)
    source.pause()
    for _ in range(4):
        draw_frame(profiler, clock, gpu)
        assert statuses(source.held) == ["PENDING"]
    assert "gpu_ms" not in slices(events_of(source.held), "frame")[0]["args"]
    gpu.stalled = False
    draw_frame(profiler, clock, gpu)

    assert statuses(source.held) == ["READY"]
    assert [(s.frame, s.duration_ns) for s in spans_of(source.held, gpu=True)] == [(0, 7e6)]
    assert [frame.gpu_busy_ns for frame in profiler.history.frames] == [7e6] + [3e6] * 5


def test_a_pause_on_an_earlier_view_gets_the_results_since(profiler, source, clock, gpu):
    gpu.stalled = True
    draw_frame(profiler, clock, gpu)
    shown = profiler.finished_frames()
    gpu.stalled = False
    draw_frame(profiler, clock, gpu)
    source.hold(shown)
    assert statuses(source.held) == ["READY"]


def test_past_the_latency_the_newest_frames_are_skipped(profiler, clock, gpu):
    profiler.gpu.latency = 3
    for number in range(8):
        gpu.stalled = number < 6
        draw_frame(profiler, clock, gpu)
    assert statuses(profiler.snapshot()) == ["READY"] * 3 + ["DROPPED"] * 3 + ["READY"] * 2
    assert profiler.snapshot().drops == {"GPU spans": 3}
    assert len(gpu.live) == POOL_STEP


def test_a_hundred_thousand_scopes_and_no_frame(profiler, clock, gpu):
    scope = profiler.gpu_scope("flood")
    for _ in range(100_000):
        with scope:
            pass
    assert len(gpu.live) == MAX_STAMPS
    profiler.end_frame()
    draw_frame(profiler, clock, gpu)
    assert statuses(profiler.snapshot()) == ["DROPPED", "READY"]
    assert profiler.snapshot().drops == {"GPU spans": 100_000 - MAX_STAMPS // 2}
    assert len(gpu.live) == MAX_STAMPS


def test_a_scope_may_stay_open_over_the_present(profiler, clock, gpu):
    with profiler.gpu_scope("long"):
        for _ in range(20):
            draw_frame(profiler, clock, gpu)
    draw_frame(profiler, clock, gpu)
    assert [(s.frame, s.duration_ns) for s in recorded(profiler, "long", True)] == [(20, 200e6)]
    assert len(recorded(profiler, "pass", True)) == 21
    assert max(frame.gpu_busy_ns for frame in profiler.history.frames) <= 10_000_000


def test_scopes_that_cross_or_change_context_invent_no_bar(profiler, clock, gpu):
    first, second = profiler.gpu_scope("first"), profiler.gpu_scope("second")
    for step in (first.__enter__, second.__enter__, first.__exit__, second.__exit__):
        step()
    with profiler.gpu_scope("moved"):
        gpu.context = 2
    gpu.context = 1
    profiler.end_frame()
    assert [span.site.name for span in recorded(profiler, gpu=True)] == ["first"]
    assert profiler.snapshot().drops == {"GPU spans": 2}
    assert profiler.history.frames[0].gpu_status == GpuStatus.DROPPED


ACTIONS = {
    "pause": lambda profiler, source: source.pause(),
    "resume": lambda profiler, source: source.resume(),
    "disable": lambda profiler, source: profiler.set_enabled(False),
    "enable": lambda profiler, source: profiler.set_enabled(True),
}


@pytest.mark.parametrize("order", list(itertools.permutations(ACTIONS)), ids="-".join)
def test_pause_and_disable_inside_open_scopes(profiler, source, clock, gpu, order):
    draw_frame(profiler, clock, gpu)
    for action in order:
        with profiler.recorder.scope("cpu"), profiler.gpu_scope("gpu"):
            ACTIONS[action](profiler, source)
            held = source.held
            draw_frame(profiler, clock, gpu)
        draw_frame(profiler, clock, gpu)
        if held is not None:
            assert spans_of(source.held) == spans_of(held)

    profiler.set_enabled(True)
    draw_frame(profiler, clock, gpu)
    assert {span.depth for span in recorded(profiler, "pass")[-2:]} == {0}
    (timer,) = profiler.gpu.timers
    assert (timer.stamps.depth, sorted(timer.pool)) == (0, sorted(gpu.live))
    assert {frame.duration_ns for frame in profiler.history.frames} == {10_000_000}
    assert_no_bar_hides_another(profiler.finished_frames())
