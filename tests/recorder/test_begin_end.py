import threading

import pytest

from framescope.core.model.records import MAX_DEPTH, MAX_OPEN
from harness.spans import assert_no_bar_hides_another, here, outline, recorded
from harness.waiting import PATIENCE_S


def frame_with_work(profiler, clock, inside=lambda: None):
    with profiler.recorder.scope("update"):
        clock.advance(1)
        inside()
        with profiler.recorder.scope("physics"):
            clock.advance(2)
    clock.advance(7)
    profiler.end_frame()


@pytest.mark.parametrize("begun_inside", [False, True])
@pytest.mark.parametrize("ended_inside", [False, True])
def test_a_scope_from_frame_1_to_frame_100(profiler, clock, begun_inside, ended_inside):
    recorder, times_ns = profiler.recorder, []

    def frame_with(call, inside):
        def act():
            times_ns.append(clock())
            call("load")

        if not inside:
            act()
        frame_with_work(profiler, clock, act if inside else lambda: None)

    frame_with_work(profiler, clock)
    frame_with(recorder.begin, begun_inside)
    for _ in range(98):
        frame_with_work(profiler, clock)
    (still_open,) = recorded(profiler, "load")
    assert (still_open.frame, still_open.end_ns) == (None, clock())
    frame_with(recorder.end, ended_inside)
    frame_with_work(profiler, clock)

    (load,) = recorded(profiler, "load")
    assert [load.start_ns, load.end_ns, load.frame] == [*times_ns, 100]
    updates = recorded(profiler, "update")
    assert [span.duration_ns for span in updates] == [3_000_000] * 102
    assert max(span.depth for span in updates) <= 1
    assert updates[-1].depth == 0
    assert_no_bar_hides_another(profiler.finished_frames())


def test_a_worker_stays_in_one_scope_for_longer_than_the_history(profiler, clock):
    profiler.history.max_frames = 10
    entered, finish = threading.Event(), threading.Event()

    def work():
        with profiler.recorder.scope("long"):
            entered.set()
            finish.wait(PATIENCE_S)

    worker = threading.Thread(target=work, name="loader")
    worker.start()
    assert entered.wait(PATIENCE_S)
    for _ in range(50):
        frame_with_work(profiler, clock)
    assert [(s.track.name, s.frame) for s in recorded(profiler, "long")] == [("loader", None)]
    finish.set()
    worker.join()
    frame_with_work(profiler, clock)
    assert [(s.duration_ns, s.frame) for s in recorded(profiler, "long")] == [(500_000_000, 50)]
    assert len(recorded(profiler, "physics")) == 10


def test_ends_by_name_may_cross(profiler, clock):
    for call, name in (("begin", "a"), ("begin", "b"), ("end", "a"), ("end", "b")):
        getattr(profiler.recorder, call)(name)
        clock.advance(1)
    profiler.end_frame()
    assert outline(profiler) == [("a", 0, 2), ("b", MAX_DEPTH, 2)]


def test_end_alone_warns_once_and_closes_no_with_block(profiler, clock, warnings_said):
    for _ in range(3):
        frame_with_work(profiler, clock, lambda: profiler.recorder.end())
    (warning,) = warnings_said()
    assert f"{__file__}:{here(-2)}: end()" in warning
    assert outline(profiler) == [("update", 0, 3), ("physics", 1, 2)] * 3


def test_end_with_a_wrong_name_warns_once(profiler, clock, warnings_said):
    for _ in range(20):
        profiler.recorder.begin("right")
        profiler.recorder.end("wrong")
        frame_with_work(profiler, clock)
    (warning,) = warnings_said()
    assert f"{__file__}:{here(-3)}: end('wrong')" in warning and "'right'" in warning
    assert {span.depth for span in recorded(profiler, "update")} == {0}


@pytest.mark.parametrize("name", ["leak", "leak {}"])
def test_begin_every_frame_with_no_end(profiler, clock, warnings_said, name):
    profiler.history.max_frames = 50
    for number in range(400):
        profiler.recorder.begin(name.format(number))
        line = here(-1)
        frame_with_work(profiler, clock)
    (warning,) = warnings_said()
    assert f"{__file__}:{line}: begin(" in warning
    assert outline(profiler) == [("update", 1, 3), ("physics", 2, 2)] * 50
    assert profiler.snapshot().drops == {"unclosed scopes": 400}


def test_a_flood_of_begins_in_one_frame_is_bounded(profiler, clock, warnings_said):
    for _ in range(3 * MAX_OPEN):
        profiler.recorder.begin("flood")
    profiler.end_frame()
    profiler.recorder.begin("after")
    clock.advance(1)
    profiler.recorder.end("after")
    profiler.end_frame()
    assert outline(profiler) == [("after", 0, 1)]
    assert len(warnings_said()) == 1


def test_several_loads_at_once_are_no_leak(profiler, clock, warnings_said):
    for number in range(60):
        profiler.recorder.begin(f"load {number}")
        if number >= 20:
            profiler.recorder.end(f"load {number - 20}")
        frame_with_work(profiler, clock)
    assert [span.duration_ns for span in recorded(profiler, "load 30")] == [200_000_000]
    assert not warnings_said()


def test_a_begin_while_disabled_still_meets_its_end(profiler, clock, warnings_said):
    profiler.recorder.begin("outer")
    profiler.set_enabled(False)
    profiler.recorder.begin("unseen")
    profiler.set_enabled(True)
    profiler.recorder.end()
    clock.advance(1)
    profiler.recorder.end()
    profiler.end_frame()
    assert outline(profiler) == [("outer", 0, 1)]
    assert not warnings_said()
