import numpy as np

from framescope.core import notices
from framescope.core.analysis.calls import frame_tree
from framescope.core.analysis.frames.vblanks import refreshes
from framescope.core.gpu.alignment import Alignment
from framescope.core.gpu.pending_frames import MAX_REPORTS
from framescope.core.live.decorator import decorate


def draw(profiler, clock, gpu):
    gpu.work(1)
    with profiler.gpu_scope(name="scene"):
        for name in ("sky", "ground"):
            with profiler.gpu_scope(name):
                gpu.work(2)
    clock.advance(10)
    profiler.end_frame()


def test_reports_are_trees_in_a_bounded_queue(profiler, clock, gpu):
    assert profiler.gpu_reports.latest() is None
    for _ in range(MAX_REPORTS + 5):
        draw(profiler, clock, gpu)
    reports = profiler.gpu_reports.take()
    assert [report.frame for report in reports] == list(range(5, MAX_REPORTS + 5))
    assert profiler.gpu_reports.take() == [] and profiler.gpu_reports.latest() == reports[-1]
    (scene,) = reports[0].spans
    assert (reports[0].busy_ms, reports[0].idle_ms, scene.delay_ms) == (4, 6, 1)
    assert [(s.name, s.start_ms, s.duration_ms) for s in scene.children] == [
        ("sky", 1, 2),
        ("ground", 3, 2),
    ]


def test_a_discarded_frame_leaves_no_trace_and_no_query(profiler, clock, gpu):
    for number in range(3):
        if number == 1:
            profiler.discard_frame()
            profiler.mark("gone")
        draw(profiler, clock, gpu)
    assert [report.frame for report in profiler.gpu_reports.take()] == [0, 2]
    assert [(frame.number, frame.marks) for frame in profiler.history.frames] == [
        (0, b""),
        (2, b""),
    ]
    assert sorted(profiler.gpu.timers[0].pool) == sorted(gpu.live)


def test_logging_a_frame(profiler, clock, gpu, warnings_said):
    draw(profiler, clock, gpu)
    frame_tree.log(profiler.finished_frames())
    lines = [line.split()[:3] for line in warnings_said()[0].splitlines()]
    assert lines[-3:] == [
        ["scene", "4.000", "ms"],
        ["sky", "2.000", "ms"],
        ["ground", "2.000", "ms"],
    ]


def test_listeners_hear_every_kind_of_scope_until_they_stop(profiler):
    heard, recorder = [], profiler.recorder
    stop = profiler.listeners.add(
        lambda *call: heard.append(call), lambda name, _: heard.append(name)
    )
    for _ in range(2):
        with recorder.scope("with"), profiler.gpu_scope("gpu"):
            recorder.begin("begun")
            decorate(lambda: None, "decorated", profiler)()
            recorder.end()
        stop()
    begins = [("with", "scope"), ("gpu", "gpu"), ("begun", "scope"), ("decorated", "scope")]
    assert heard == [*begins, "decorated", "begun", "gpu", "with"]


def test_a_listener_that_fails_is_dropped(profiler, warnings_said):
    profiler.listeners.add(lambda name, kind: 1 / 0)
    for _ in range(3):
        with profiler.recorder.scope("work"):
            pass
    assert len(warnings_said()) == 1
    notices.said.clear()


def test_missed_refreshes_and_the_phase_of_the_vblanks():
    ends_ns = 5_000 + 10_000 * np.array([1, 2, 5, 6])
    found = refreshes(np.append(5_000, ends_ns[:-1]), ends_ns, 10_000, 99)
    assert found.missed.tolist() == [0, 0, 2, 0] and set(found.vblank_ns % 10_000) == {5_000}


def test_an_alignment_holds_the_true_offset_between_its_bounds():
    alignment, random = Alignment(), np.random.default_rng(1)
    for now_ns in range(0, 600 * 10**9, 10**8):
        true_ns = 10**18 + now_ns // 10_000  # 100 ppm
        early_ns, late_ns = random.integers(20_000, 5_000_000, 2).tolist()
        alignment.observe(true_ns - early_ns, true_ns + late_ns, now_ns)
        assert 0 <= true_ns - alignment.offset_ns <= alignment.error_ns
    assert alignment.error_ns < 2_000_000


def test_a_scopes_tags_are_among_its_statistics(profiler, gpu, clock):
    with profiler.gpu_scope("scene"):
        profiler.tag(lights=3)
        with profiler.gpu_scope("plain"):
            gpu.work(1)
    clock.advance(10)
    profiler.end_frame()
    (scene,) = profiler.gpu_reports.latest().spans
    assert (scene.statistics, scene.children[0].statistics) == ({"lights": 3}, {})
