"""`framescope attach PID`. What can be shown depends on this Python's version."""

import subprocess
import sys

from harness.contract import check_input_on_the_overlay, check_the_overlay_shows, covered
from harness.driver import framescope


def refusal(*arguments):
    done = framescope("attach", *arguments)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    return done.stderr


if sys.version_info < (3, 14):

    def test_an_older_python_is_told_what_it_needs():
        assert "Python 3.14" in refusal(1)

else:

    def test_a_running_game_gets_the_overlay(start):
        game = start("on_pygame.py", "surface", attach="never", ALLOW_TRACING="1")
        assert covered(game.picture()) == 0
        assert "attached to" in framescope("attach", game.process.pid).stderr
        check_the_overlay_shows(game)
        check_input_on_the_overlay(game)
        assert "already" in framescope("attach", game.process.pid).stderr
        game.quit()

    def test_processes_that_cannot_be_attached_to():
        with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
            assert "cannot attach" in refusal(other.pid)
        assert "no such process" in refusal(other.pid)
