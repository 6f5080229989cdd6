"""The limiter's rule. No display here has a refresh rate, so the frames are acted out."""

from dataclasses import replace

import pytest

from framescope.core.analysis.advice.advise import advise
from harness.scripted import FILE, ScriptedGame


def advice_for(display_hz, work_ms, tick_ms, present_ms=0.2, limit_fps=None, name="Clock.tick"):
    game = ScriptedGame()
    for _ in game.frames(30):
        game.run(work_ms, 5)
        game.wait(name, tick_ms, line=7)
        game.wait("present", present_ms, line=8)
        if limit_fps:
            game.profiler.closer.budget.limit(1 / limit_fps)
    return advise(replace(game.capture(), refresh_ns=display_hz and round(1e9 / display_hz)))


def test_a_limit_that_does_not_fit_the_display():
    (piece,) = advice_for(60, 3, 16.8, limit_fps=50)
    assert (piece.id, piece.file, piece.line) == ("limiter", FILE, 7)
    assert "50 FPS on a 60 Hz display, so 20% of frames" in piece.evidence


def test_a_sleep_that_makes_vsync_wait_again():
    (piece,) = advice_for(60, 3, 17, present_ms=13.33, name="time.sleep")
    assert (piece.line, piece.title) == (7, "Both a limiter and vsync wait")


@pytest.mark.parametrize(
    "game",
    [
        pytest.param((60, 3, 12.9, 0.2, 60), id="tick(60), which gives 16.1 ms"),
        pytest.param((144, 3, 12.9, 0.2, 60), id="tick(60) on a fast display"),
        pytest.param((60, 3, 29.8, 0.2, 30), id="tick(30)"),
        pytest.param((60, 3, 20, 10.33, 30), id="tick(30) with vsync"),
        pytest.param((60, 3, 0.01, 13.66, 60), id="vsync sets the pace"),
        pytest.param((60, 19.7, 0.1, 0.2, 60), id="too slow"),
        pytest.param((0, 3, 16.8, 0.2, 50), id="an unknown display"),
    ],
)
def test_other_limiters_get_nothing(game):
    assert advice_for(*game) == []
