import pytest

from framescope.core.analysis.hitches import detect
from framescope.core.analysis.hitches.explain import explain
from framescope.core.analysis.pace.verdict import verdict
from framescope.core.analysis.report import report
from framescope.core.live.profiler import Profiler
from framescope.core.model.conditions import Trigger
from framescope.core.model.samples import Activity
from framescope.core.model.sites import Kind
from harness.fake_gpu import FakeGpu
from harness.scripted import ScriptedGame


def frames_of(profiler, clock, *times_ms):
    for time_ms in times_ms:
        with profiler.recorder.scope("update"):
            clock.advance(time_ms)
        profiler.end_frame()
    return [hitch.frame.number for hitch in detect.hitches_of(profiler.finished_frames())]


@pytest.mark.parametrize(
    ("times_ms", "expected"),
    [
        ([900, 80, 40, 16, 16, 16, 16], []),  # start-up
        ([16] * 9 + [33.3, 16], [9]),
        ([2] * 9 + [20, 2], []),  # within the budget
        ([50] * 9 + [70, 50], []),  # like its neighbours
        ([16] * 40 + [50] * 40, [40, 41, 42]),  # the game has become slow
    ],
)
def test_what_is_a_hitch(profiler, clock, times_ms, expected):
    assert frames_of(profiler, clock, *times_ms) == expected


def test_the_worst_are_kept_whole_and_can_still_be_explained(profiler, clock):
    profiler.history.max_frames = 10
    times_ms = [time_ms for n in range(30) for time_ms in (*[10] * 9, 100 + n)] + [10] * 20
    assert frames_of(profiler, clock, *times_ms) == list(range(109, 300, 10))
    (cause,) = explain(*detect.hitches_of(profiler.finished_frames())[-1])
    assert str(cause).startswith("+119 ms: update (test_hitch_causes.py:")


@pytest.mark.parametrize(
    ("when", "frame"), [("hitch", 9), ("20", 7), ("update:35", 11), ("x:1", None)]
)
def test_pausing_by_itself(profiler, source, clock, when, frame):
    profiler.triggers.armed = (Trigger.parse(when),)
    frames_of(profiler, clock, 500, *[10] * 6, 21, 10, 30, 10, 40, 10)
    assert source.take_fired_trigger() == (frame is not None)
    assert (source.held and source.held.frames[-1].number) == frame


@pytest.mark.parametrize(
    ("cpu_ms", "gpu_ms", "wait_ms", "expected"),
    [
        (15, 1, 1, "CPU-bound"),
        (20, 1, 13, "CPU-bound"),
        (3, 2, 13, "waiting"),
        (3, 29, 27, "GPU-bound"),
    ],
)
def test_verdicts(clock, cpu_ms, gpu_ms, wait_ms, expected):
    gpu = FakeGpu(clock)
    profiler = Profiler(clock=clock, gpu_api=gpu)
    with profiler.gpu_scope("pass"):
        gpu.work(gpu_ms)
    clock.advance(cpu_ms)
    with profiler.recorder.scope_at(profiler.sites.intern("present", Kind.WAIT)):
        clock.advance(wait_ms)
    profiler.end_frame()
    frame = profiler.history.frames[0]._replace(cpu_ns=cpu_ms * 1_000_000)
    assert verdict(profiler.finished_frames(), frame) == expected


def test_a_slow_pass_is_blamed_and_not_the_wait_for_it(clock):
    gpu = FakeGpu(clock)
    profiler = Profiler(clock=clock, gpu_api=gpu)
    for shadows_ms in [5] * 9 + [60, 5]:
        for name, time_ms in (("shadows", shadows_ms), ("scene", 6)):
            with profiler.gpu_scope(name):
                gpu.work(time_ms)
        with profiler.recorder.scope_at(profiler.sites.intern("present", Kind.WAIT)):
            clock.advance(shadows_ms + 6)
        profiler.end_frame()
    cause = explain(profiler.finished_frames(), 9)[0]
    assert (cause.name, cause.kind, cause.extra_ns) == ("shadows", "gpu", 55_000_000)


def stuttering(stall, frames=(10, 20, 30)):
    game = ScriptedGame()
    for number in game.frames(35):
        with game.call("main", 5), game.call("update", 10):
            game.run(14, 11)
            if number in frames:
                stall(game)
        game.wait("Clock.tick", 2)
    return report(game.capture())


def test_the_line_that_grew_is_blamed_and_not_the_one_that_is_always_slow():
    found = stuttering(lambda game: game.run(13, 12))
    (group,) = found["hitch_groups"]
    assert (group["name"], group["line"], group["count"], group["extra_ms"]) == (
        "update",
        12,
        3,
        39,
    )
    path = found["hitches"][0]["causes"][0]["path"]
    assert [(step["function"], step["line"]) for step in path[1:]] == [("main", 6), ("update", 12)]
    assert found["bottleneck"] == "none" and "but for 3 hitches" in found["answer"]
    assert [line["line"] for line in found["typical"]["lines"]] == [11]


def test_a_hitch_that_equal_helpers_share_is_their_callers():
    def build(game):
        with game.call("build_chunk", 20):
            for first_line in (30, 40, 50, 60) * 10:
                with game.call(f"helper{first_line}", first_line, "muted"):
                    game.run(1)

    (group,) = stuttering(build)["hitch_groups"]
    assert (group["name"], group["line"], group["count"]) == ("build_chunk", 21, 3)


def test_a_hitch_in_the_limiter_names_the_thread_that_held_the_gil():
    found = stuttering(lambda game: game.wait("Clock.tick", 50, activity=Activity.GIL_WAIT))
    hitch = found["hitches"][0]
    assert hitch["verdict"] == "GIL-bound"
    assert hitch["causes"][0]["text"].startswith("+50 ms: crunch (game.py:71), on thread hog")


def test_a_stall_just_after_start_up_is_explained_but_is_no_hitch():
    found = stuttering(lambda game: game.run(900, 12), frames=[2])
    (stall,) = found["start_up_stalls"]
    assert (stall["frame"], stall["causes"][0]["text"]) == (2, "+900 ms: update (game.py:12)")
    assert (found["hitch_count"], found["bottleneck"]) == (0, "none")


def test_an_upload_is_named_with_its_size():
    def upload(game):
        for _ in range(3):
            with game.span("glTexImage2D", Kind.LIBRARY, 12):
                game.profiler.tag(bytes=16 << 20)
                game.run(10, 12, is_calling=True)

    cause = stuttering(upload)["hitches"][0]["causes"][0]
    assert cause["text"] == "+30 ms: glTexImage2D, 48 MB, at game.py:12, in update"


@pytest.mark.parametrize(
    ("activity", "words"),
    [(Activity.BLOCKED, "blocked: a lock"), (Activity.RUNNING, "busy machine")],
)
def test_a_block_is_told_from_being_put_off_the_cpu(activity, words):
    found = stuttering(lambda game: game.run(50, 12, activity, on_cpu=False))
    assert words in found["hitches"][0]["causes"][0]["text"]


def test_a_muted_library_call_is_named():
    found = stuttering(lambda game: game.muted_native("Surface.blit", 12, 30))
    assert (
        found["hitches"][0]["causes"][0]["text"] == "+30 ms: Surface.blit, in update (game.py:12)"
    )


def test_the_rest_of_an_uploads_line_is_not_named_after_the_upload():
    def upload(game):
        game.run(9, 12)
        with game.span("glTexImage2D", Kind.LIBRARY, 12):
            game.run(40, 12, is_calling=True)

    causes = stuttering(upload)["hitches"][0]["causes"]
    assert [cause["name"] for cause in causes] == ["glTexImage2D", "update"]


def test_loading_after_an_early_present_is_in_no_typical_frame():
    found = stuttering(lambda game: game.run(11.8, 12), frames=[1])
    assert not found["start_up_stalls"]
    assert [line["line"] for line in found["typical"]["lines"]] == [11]
