import pytest

from framescope.cli.reporters import report_text
from framescope.core.analysis.answer.answer import answer
from framescope.core.analysis.pace.breakdown import Breakdown
from framescope.core.analysis.report import report
from framescope.layout.conclusion import conclude
from framescope.widgets.figures import felt_pace
from harness.scripted import ScriptedGame


def presenting(presents, present_ms=5, steps=10):
    game = ScriptedGame()
    for _ in range(steps):
        for _ in game.frames(presents):
            game.run(1, 12)
            game.wait("present", present_ms)
        game.wait("Clock.tick", max(1, 16 - presents * (1 + present_ms)))
    return game.capture()


def test_many_presents_make_one_slow_step():
    found = report(presenting(20))
    assert (found["presents_per_step"], found["step_ms"]["p50"]) == (20, 121)
    assert found["bottleneck"] == "present" and found["frame_ms"]["p50"] == 6
    assert found["answer"].startswith("8 steps a second")
    assert (
        "20 times for each Clock.tick, and a step takes 121 ms, of which 100 go" in found["answer"]
    )
    assert any(line.startswith("Step ") for line in report_text.full(found, []))


def test_the_header_and_the_hud_give_steps():
    capture = presenting(20)
    found = answer(Breakdown(capture, capture.frames))
    rate, _colour = felt_pace(found)
    assert rate == "8 steps/s"
    assert conclude(found).took == "100 ms a step"


def test_steps_that_are_on_time_are_within_budget():
    found = report(presenting(2, present_ms=1))
    assert found["bottleneck"] == "none" and "a step takes 16 ms" in found["answer"]


def test_a_frame_with_its_own_tick_is_a_step():
    found = report(presenting(1, steps=30))
    assert (found["presents_per_step"], found["step_ms"]) == (1, None) and "FPS" in found["answer"]


def test_the_low_and_the_jitter():
    game = ScriptedGame()
    for number in game.frames(200):
        game.run({50: 40, 150: 60}.get(number, 10 + 2 * (number % 2)))
    found = report(game.capture())
    assert found["low_1_percent_fps"] == 20
    assert found["jitter_ms"] == pytest.approx((195 * 2 + 2 * 28 + 2 * 48) / 199)
    assert any("1% low 20.0 FPS, jitter 2.72 ms" in line for line in report_text.full(found, []))
