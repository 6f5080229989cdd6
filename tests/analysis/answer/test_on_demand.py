"""A program that sleeps until it has something to show."""

from dataclasses import replace

import pytest

from framescope.cli.reporters.sections import pace
from framescope.core.analysis.answer.answer import answer
from framescope.core.analysis.compare.compare import compare
from framescope.core.analysis.hitches.detect import hitches_of, judged_again
from framescope.core.analysis.pace.breakdown import Breakdown
from framescope.core.analysis.report import report
from framescope.core.live import turns
from framescope.core.model.sites import Kind
from framescope.layout.conclusion import conclude
from framescope.widgets.figures import felt_pace
from harness.in_process import in_process
from harness.scripted import ScriptedGame


def recorded(profiler):
    """With no machine, as in another tool's file, spans are work though no CPU time says so."""
    return replace(profiler.finished_frames(), machine={})


@pytest.fixture
def frame(profiler, clock):
    """Return what records a frame, before which the loop woke `polls` times for nothing."""

    def spend(name, kind, time_ms):
        with profiler.recorder.scope_at(profiler.sites.intern(name, kind, "app.py", 1)):
            clock.advance(time_ms)

    def record(paint_ms, polls=20, redraw_ms=0, sleep_ms=16):
        profiler.closer.is_idle = polls > 1
        for _ in range(polls):
            spend("poll", Kind.SCOPE, 0.25)
            spend("overlay refresh", Kind.OVERLAY, redraw_ms)
            spend("idle", Kind.WAIT, sleep_ms)
        spend("paint", Kind.SCOPE, paint_ms)
        spend("present", Kind.WAIT, 1)
        profiler.end_frame()

    return record


@pytest.mark.parametrize("redraw_ms", [0, 30])
def test_neither_its_gaps_nor_our_redraws_in_them_are_blamed(profiler, frame, redraw_ms):
    for number in range(20):
        frame(3, 400 if number in (2, 15) else 5, redraw_ms)
    capture = profiler.finished_frames()
    found = report(capture)
    assert found["answer"].startswith("Draws on demand, in 4.0 ms, within the budget of 16.7 ms:")
    assert (found["bottleneck"], found["start_up_stalls"]) == ("none", [])
    assert list(pace.brief(found)) == [
        "20 frames without their gaps: p50 4.0, p95 4.0, p99 4.0, max 4.0 ms; 100% waiting; "
        "0 hitches"
    ]
    assert not hitches_of(judged_again(capture, 5_000_000))
    latest = answer(Breakdown(capture, capture.frames[-3:]))
    assert (felt_pace(latest)[0], conclude(latest).verdict) == ("On demand", "On time")


def test_a_program_that_drew_once_has_no_frame_rate(profiler, frame):
    frame(200, polls=1, redraw_ms=300, sleep_ms=0)
    capture = profiler.finished_frames()
    assert report(capture)["answer"].startswith(
        "Only start-up was recorded: 200 of 501 ms are work"
    )
    assert felt_pace(answer(Breakdown(capture, capture.frames)))[0] == "Start-up"


def test_slow_paints_are_blamed(profiler, frame):
    for _ in range(12):
        frame(40, redraw_ms=30)
    found = report(recorded(profiler))
    assert found["answer"] == (
        "Draws on demand, in 41 ms, CPU-bound: 40 ms a frame are work, "
        "and nearly all of them are paint at app.py:1."
    )


def test_a_slow_click_is_blamed_and_not_the_polling_before_it():
    game = ScriptedGame()
    for _ in game.frames(10):
        game.profiler.closer.is_idle = True
        for _ in range(60):
            game.run(1, 5)
            game.wait("idle", 16)
        game.run(40, 6)
    capture = game.capture()
    found = report(capture)
    assert found["answer"].endswith(
        "40 ms a frame are work, and nearly all of them are at game.py:6."
    )
    assert [(line["line"], line["ms"]) for line in found["typical"]["lines"]] == [(6, 40)]
    assert answer(Breakdown(capture, capture.frames[1:])).cost.line == 6


def test_one_slow_paint_is_a_hitch_of_its_own_length(profiler, frame):
    for number in range(20):
        frame(*((90, 40) if number == 12 else (3, 20)), redraw_ms=30)
    (hitch,) = report(recorded(profiler))["hitches"]
    assert (hitch["frame"], hitch["ms"], hitch["verdict"]) == (12, 90, "CPU-bound")
    assert [cause["name"] for cause in hitch["causes"]] == ["paint", "poll"]


def test_a_still_menu_does_not_hide_a_slow_level(profiler, frame):
    for number in range(30):
        frame(3, 200) if number < 8 else frame(49, 0)
    assert report(recorded(profiler))["answer"].startswith("20 FPS, CPU-bound")


def test_a_slow_game_that_looks_at_its_events_often_is_not_on_demand(profiler, frame):
    for _ in range(12):
        frame(44, sleep_ms=0)
    assert report(recorded(profiler))["answer"].startswith("20 FPS, CPU-bound")


def test_the_part_of_a_long_gap_that_is_not_looked_at_is_no_turn(profiler, frame, monkeypatch):
    monkeypatch.setattr(turns, "MOST_SPANS", 20)
    frame(3)
    frame(3, 100)
    assert profiler.finished_frames().frames[-1].needed_ns == 3_000_000


@pytest.mark.parametrize("still_frames", [3, 30])
@pytest.mark.parametrize(("paint_ms", "code"), [(3, 0), (40, 1)])
def test_a_limit_holds_its_frames_and_not_its_gaps(
    profiler, frame, tmp_path, still_frames, paint_ms, code
):
    for number in range(30):
        frame(paint_ms, 20 if number < still_frames else 0)
    recorded(profiler).save(path := tmp_path / "run.fscope")
    assert in_process("report", path, "--max-p99", "20", "--max-frame", "20").returncode == code


@pytest.mark.parametrize(
    ("polls", "paint_ms", "work"),
    [([60], 3, "noise"), ([5, 5, 400], 3, "noise"), ([60], 2, "faster"), ([3], 4, "slower")],
)
def test_a_comparison_is_of_the_program_and_not_of_its_user(profiler, frame, polls, paint_ms, work):
    for _ in range(40):
        frame(3, 8)
    for number in range(40):
        frame(paint_ms, polls[number % len(polls)], redraw_ms=1)
    both = recorded(profiler)
    found = compare(both.of_frames(both.frames[:40]), both.of_frames(both.frames[40:]))
    verdicts = {name: aspect.verdict for name, aspect in found.aspects.items()}
    assert verdicts == {"work": work, "stutter": "noise", "pacing": "unknown"}
    assert [each.site.name for each in found.changes if each.is_real] == ["paint"] * (paint_ms != 3)
