"""The split of a frame, the lines, and the answer that rests on them."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from framescope.cli.reporters import report_text
from framescope.core.analysis.answer.answer import answer
from framescope.core.analysis.answer.answer_text import sentence
from framescope.core.analysis.calls import lines
from framescope.core.analysis.frames.frame_table import FrameTable
from framescope.core.analysis.pace.breakdown import Breakdown
from framescope.core.analysis.pace.parts import Part
from framescope.core.analysis.pace.rolling_split import RollingSplit
from framescope.core.analysis.report import report
from framescope.core.model.samples import Activity
from framescope.core.model.sites import Kind, Site
from harness.scripted import FILE, ScriptedGame


def played(frame, count=10, **options):
    game = ScriptedGame(**options)
    for _ in game.frames(count):
        frame(game)
    return game


def every_part(game):
    with game.call("update", 10):
        game.run(7, 11)
        with game.span("garbage collection", Kind.GC):
            game.run(1)
        game.run(2, 12, Activity.GIL_WAIT)
        game.run(3, 13, Activity.BLOCKED)
    with game.span("overlay", Kind.OVERLAY):
        game.run(6, activity=Activity.GIL_WAIT)
    game.wait("present", 4)
    game.wait("Clock.tick", 5)
    game.wait("Clock.tick", 6, activity=Activity.GIL_WAIT)


@pytest.mark.parametrize("has_cpu_time", [True, False])
def test_each_part_of_a_frame_and_its_lines(has_cpu_time):
    found = report(played(every_part, has_cpu_time=has_cpu_time).capture())
    expected = {"work": 7, "gc": 1, "gil": 8, "blocked": 3, "present": 4, "idle": 5, "overlay": 6}
    assert found["frame_split_ms"] == expected and found["frame_ms"]["mean"] == 34

    def places(key):
        return [(each["function"], each["line"], each["thread"], each["ms"]) for each in found[key]]

    assert places("lines") == [("crunch", 71, "hog", 14), ("update", 11, "MainThread", 7)]
    assert places("gil_holders") == [("crunch", 71, "hog", 8)]
    assert places("blocked_lines") == [("update", 13, "MainThread", 3)]


STEPS = st.lists(
    st.tuples(st.sampled_from([*Kind, None]), st.sampled_from(Activity), st.integers(0, 3)),
    max_size=20,
)


@given(STEPS, st.booleans())
def test_the_parts_of_each_frame_add_up_exactly(steps, has_cpu_time):
    game, entered = ScriptedGame(has_cpu_time), []
    for kind, activity, ms in steps:
        game.run(ms, activity=activity, on_cpu=ms == 1)
        game.clock.advance(ns=333)
        if kind in (Kind.COUNTER, Kind.MARK):
            game.end_frame()
        elif kind is not None:
            entered.append(game.span("present" if ms else "other", kind))
            entered[-1].__enter__()
        elif entered:
            entered.pop(-1 if ms else 0).__exit__(None, None, None)
    game.end_frame()
    capture = game.capture()
    while entered:
        entered.pop().__exit__(None, None, None)
    split_ns = Breakdown(capture, capture.frames).split_ns
    assert split_ns.sum(axis=1).tolist() == [frame.duration_ns for frame in capture.frames]
    assert (split_ns >= 0).all()
    rolling = RollingSplit()
    for part in (capture.of_frames(capture.frames[:2]), capture):
        moved_on = rolling.of(part, FrameTable.of(part))
    assert moved_on.sum(axis=1).tolist() == split_ns.sum(axis=1).tolist()
    assert moved_on[:, Part.OVERLAY].tolist() == split_ns[:, Part.OVERLAY].tolist()


def blits(game):
    with game.call("draw", 10):
        game.muted_native("Surface.blit", 14, 19)
        game.run(6, 15)
    game.wait("present", 8)


def test_the_sentence_about_one_frame_names_it_in_place_of_a_rate():
    capture = played(healthy).capture()
    found = answer(Breakdown(capture, capture.frames[4:5]))
    assert sentence(found, only_frame=4).startswith(
        "Frame 4, within the budget of 16.7 ms: 3.0 ms are"
    )


def healthy(game):
    game.run(3, 5)
    game.wait("Clock.tick", 13)


def collecting(game):
    with game.span("garbage collection", Kind.GC):
        game.run(30)


def reading(activity):
    def frame(game):
        game.run(2, 5)
        with game.span("recv", Kind.LIBRARY, 6):
            game.run(38, 6, activity, is_calling=True)

    return frame


def locked(game):
    with game.span("lock.acquire", Kind.LIBRARY, 6):
        game.run(40, 6, Activity.RELEASED, is_calling=True)


def woken_late(game):
    game.wait("Clock.tick", 16)
    game.wait("Clock.tick", 9, activity=Activity.GIL_WAIT)


def waking_unevenly(game):
    game.wait("Clock.tick", 20 if game.profiler.frame_number % 2 else 14)


def polling_for_a_key(game):
    for _ in range(20):
        game.run(1, 5)
        game.wait("time.wait", 10)


AT_RECV = "25 FPS, blocked: 38 of 40 ms are spent off the CPU, and nearly all of them are recv at game.py:6."  # noqa: E501
ANSWERS = [
    (polling_for_a_key, True, "blocked", "held back by its sleep"),
    (waking_unevenly, True, "none", "within the budget"),
    (healthy, True, "none", "62 FPS, within the budget of 16.7 ms: 3.0 ms a frame are work"),
    (blits, True, "cpu", "25 of 33 ms are work, and 19 of them are Surface.blit at game.py:14."),
    (collecting, True, "cpu", "33 FPS, CPU-bound: 30 of 30 ms are garbage collection."),
    (lambda game: game.wait("present", 40), True, "present", "present at game.py:98."),
    (lambda game: game.wait("time.sleep", 40), True, "blocked", "time.sleep at game.py:98."),
    (reading(Activity.GIL_WAIT), False, "gil", "which thread hog holds at game.py:71."),
    (reading(Activity.BLOCKED), False, "blocked", AT_RECV),
    (reading(Activity.RELEASED), True, "blocked", AT_RECV),
    (reading(Activity.RELEASED), False, "unknown", "are work or a wait"),
    (reading(Activity.NATIVE), False, "cpu", "38 of them are recv at game.py:6."),
    (woken_late, True, "gil", "9.0 of 25 ms are lost to the GIL"),
    (
        lambda game: [game.run(2, line) for line in range(1, 21)],
        True,
        "cpu",
        "at most 2.0 at game.py:1.",
    ),
    (
        lambda game: [game.run(20, 5, Activity.RELEASED), woken_late(game), woken_late(game)],
        False,
        "gil",
        "hog",
    ),
    (locked, False, "blocked", "lock.acquire at game.py:6."),
    (lambda game: game.run(40, on_cpu=False), True, "blocked", "at no one line"),
]


@pytest.mark.parametrize(("frame", "has_cpu_time", "bottleneck", "words"), ANSWERS)
def test_the_answer(frame, has_cpu_time, bottleneck, words):
    found = report(played(frame, has_cpu_time=has_cpu_time).capture())
    assert found["bottleneck"] == bottleneck and words in found["answer"]
    assert ("waiting" in found["verdicts"]) == (bottleneck == "none")
    for text in (report_text.brief(found), report_text.full(found, found["scopes"])):
        assert next(text) == found["answer"]


@pytest.mark.parametrize("activity", [Activity.RUNNING, Activity.BLOCKED])
def test_the_report_says_when_the_machine_was_busy(activity):
    found = report(played(lambda g: [g.run(20, 5), g.run(9, 6, activity, on_cpu=False)]).capture())
    text = "".join(report_text.full(found, found["scopes"]))
    assert ("The machine was busy" in text) == (activity == Activity.RUNNING)


@pytest.mark.parametrize(("has_cpu_time", "verdict"), [(True, "CPU-bound"), (False, "unknown")])
def test_without_samples_only_the_threads_clock_can_tell(has_cpu_time, verdict):
    found = report(played(blits, has_cpu_time=has_cpu_time).capture(with_samples=False))
    assert found["verdicts"] == {verdict: 10} and found["lines"] == []
    assert "in draw of game.py" in found["answer"] and found["why_no_lines"]


@pytest.mark.parametrize("has_cpu_time", [True, False])
def test_frames_that_a_slow_sampler_missed_are_split_like_the_rest(has_cpu_time):
    def frame(game):
        reading(Activity.GIL_WAIT)(game)
        woken_late(game)

    capture = played(frame, 20, has_cpu_time=has_cpu_time).capture()
    thinned = [f._replace(attachments={}) if f.number % 4 else f for f in capture.frames]
    found = report(capture.of_frames(thinned))
    assert found["frame_split_ms"] == report(capture)["frame_split_ms"]
    assert found["frame_split_ms"]["gil"] == 47 and found["verdicts"] == {"GIL-bound": 20}


def test_a_long_quick_menu_does_not_hide_a_slow_level():
    game = played(healthy, 60)
    for _ in game.frames(40):
        blits(game)
    assert report(game.capture())["bottleneck"] == "cpu"


def test_a_program_without_frames_gets_its_lines_and_an_answer():
    capture = played(blits, 1).capture()
    run = capture.frames[1]._replace(track=0, cpu_ns=-1)
    found = report(replace(capture.of_frames([]), unfinished=run))
    assert found["answer"].startswith("No frames: 25 of 33 ms are work, and 19 of them are Surface")
    assert [(line["line"], line["ms"]) for line in found["lines"]] == [(14, 19), (15, 6)]


def test_framescopes_own_code_is_no_lines_time_but_a_hooked_call_is():
    def frame(game):
        for line, is_calling in ((5, False), (6, True)):
            game.run(0, line)
            with game.call("hook", 10, None, "framescope/hook.py"):
                game.run(line, is_calling=is_calling)

    found = report(played(frame).capture())
    assert [(line["line"], line["ms"]) for line in found["lines"]] == [(6, 6)]


def test_a_line_has_its_library_calls_but_not_the_games_functions():
    def frame(game):
        with game.call("update", 10):
            game.run(1, 11)
            with game.call("update.<locals>.<listcomp>", 10, None):
                game.run(1, 11)
            game.run(0, 12)
            with game.call("Group.draw", 500, file="sprite.py"):
                game.run(3)
                with game.call("update", 10):
                    game.run(4, 13)

    margins_ns = []
    for count in (1, 100):
        capture = played(frame, count).capture()
        found = lines.game_lines(Breakdown(capture, capture.frames[1:]))
        assert [(f.line, f.own_ns, f.total_ns, f.call) for f in found] == [
            (13, pytest.approx(4e6), pytest.approx(4e6), ""),
            (12, pytest.approx(3e6), pytest.approx(7e6), "Group.draw"),
            (11, pytest.approx(2e6), pytest.approx(2e6), ""),
            (99, 0, pytest.approx(9e6), ""),
        ]
        margins_ns.append(found[0].margin_ns)
    assert margins_ns[0] == pytest.approx(10 * margins_ns[1], rel=0.05)
    assert lines.hottest_line(found, Site("update", Kind.CALL, FILE, 10)).line == 12
    assert not lines.game_lines(Breakdown(capture, capture.frames[1:]), Part.BLOCKED)


def test_an_engines_loop_is_named_by_its_two_largest_phases():
    game = ScriptedGame()
    with game.span("run", Kind.LIBRARY, 99), game.call("run", 1, None, "engine.py"):
        for _ in game.frames(10):
            with game.call("step", 50, None, "engine.py"):
                for name, first_line, ms in (("input", 60, 1), ("draw", 70, 11), ("move", 80, 8)):
                    with game.call(name, first_line, file="engine.py"):
                        game.run(ms)
    assert report(game.capture())["lines"][0]["call"] == "draw and move"


@pytest.mark.parametrize(("work_ms", "blamed"), [(8, "held back by its sleep"), (30, "CPU-bound")])
def test_a_small_part_of_a_mostly_idle_frame_is_not_blamed(work_ms, blamed):
    def frame(game):
        game.run(work_ms, 11)
        game.wait("present", 12)
        game.wait("time.sleep", 50)

    assert blamed in report(played(frame).capture())["answer"]


def test_time_that_the_overlay_lost_to_a_busy_machine_is_not_taken_from_the_work():
    def frame(game):
        game.run(3, 11)
        game.run(9, 11, on_cpu=False)
        with game.span("overlay", Kind.OVERLAY):
            game.run(5)
            game.run(15, on_cpu=False)

    split = report(played(frame).capture())["frame_split_ms"]
    assert (split["work"], split["blocked"], split["overlay"]) == (3, 9, 20)


def test_a_cost_that_would_read_as_0_s_is_left_out():
    game = ScriptedGame()
    for _ in game.frames(1):
        game.run(3, 5)
        game.wait("Popen.wait", 2000)
    capture = game.capture()
    run = capture.frames[1]._replace(track=0, cpu_ns=-1)
    assert "of them are at" not in report(replace(capture.of_frames([]), unfinished=run))["answer"]
