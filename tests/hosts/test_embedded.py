"""fs.draw_panels(), in a game that has its own ImGui."""

import sys

import pytest

from harness.contract import covered
from harness.driver import run


@pytest.mark.parametrize("attach", ["never", None], ids=["alone", "under run"])
def test_the_panels_work_in_the_games_context(start, attach):
    game = start("with_imgui.py", attach=attach)
    game.until("len(view().capture) > 20")
    assert 0.3 < covered(game.picture()) < 0.8
    game.do("key", "F4")
    game.move(*game.ask("bar('known')"))
    assert game.ask("[view().paused, tooltip()['title']]") == [True, "known"]
    assert game.ask("abs(frames - runtime.profiler.frame_number)") <= 3

    game.ask("sabotage('framescope.widgets.tracks.paint')")
    game.frames(10)
    assert covered(game.picture()) < 0.1
    game.ask("stop()")
    assert (game.process.wait(60), game.stderr.count("Traceback")) == (0, 1)


def test_outside_an_imgui_frame_it_says_so_once():
    done = run(
        [sys.executable, "-c", "import framescope as fs; fs.draw_panels(); fs.draw_panels()"]
    )
    assert (done.returncode, done.stderr.count("\n")) == (0, 1) and "new_frame()" in done.stderr
