"""A routine frame runs none of our Python, and whatever breaks the routine is seen at once."""

import json
import sys

from harness.driver import GAMES, complaints, run


def test_a_pygame_game_in_and_out_of_its_routine():
    done = run([sys.executable, str(GAMES / "in_routine.py")], SDL_VIDEODRIVER="dummy")
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout.splitlines()[-1])
    spans = found.pop("spans")
    assert spans["present"] == spans["Clock.tick"] == "in_routine.py"
    assert {"before present", "close frame", "hooks"} <= spans.keys()
    assert found.pop("budget") in (round(1e9 / 240), round(1e9 / 60)), "or the display's, if slower"
    assert found == {
        "one frame each": 5,
        "has own time": True,
        "flip and update": 1,
        "flip and frame()": 1,
        "events": True,
        "after F3": "full",
        "pastes": True,
        "game's pixels": 320 * 240,
        "paused": True,
        "with a fault": 3,
        "overlay lives": True,
        "back in the display": True,
        "sees a cleared resize": True,
        "game's error": True,
    }
    assert done.stderr.count("the game goes on") == 1 and "ZeroDivisionError" in done.stderr


def test_one_thread_may_present_while_another_reads_the_events():
    done = run([sys.executable, str(GAMES / "two_threads.py")], SDL_VIDEODRIVER="dummy")
    assert (done.returncode, complaints(done.stderr)) == (0, []), done.stderr
    assert json.loads(done.stdout.splitlines()[-1]) == {
        "idle while another thread presents": False,
        "idle on one thread": True,
        "mode in a refresh": "full",
        "mode after it": "hud",
    }
