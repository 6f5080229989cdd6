"""`--window`, with its real process and real input."""

import os
import signal
import sys
import time

import pytest

from framescope.core.formats import registry
from harness.desktops import desktop
from harness.driver import run
from harness.waiting import wait_until


def test_it_drives_the_game_and_outlives_it(start, tmp_path):
    saved = tmp_path / "saved"
    game = start(
        "without_a_window.py", options=["--window"], wait=False, FRAMESCOPE_CAPTURES=str(saved)
    )
    pid = game.until("runtime.sender.window_pid", 60)
    try:
        wait_until(lambda: desktop.find_window(pid))

        def save():  # a window that is still starting cannot take the focus
            desktop.do("windowfocus", desktop.find_window(pid).window)
            desktop.do("key", "F8")
            time.sleep(0.2)

        wait_until(lambda: list(saved.glob("*.fscope")), save)
        assert not game.ask("[name for name in sys.modules if 'imgui_bundle' in name]")

        desktop.do("key", "F4")
        game.until("source.held is not None")
        desktop.do("key", "F6")
        game.until("runtime.freezer.is_frozen and source._has_stopped")
        frozen_at = game.ask("profiler.frame_number")

        def step():  # the window takes this key once it has heard that the game is frozen
            desktop.do("key", "F5")

        wait_until(lambda: game.ask("profiler.frame_number") > frozen_at, step)
        desktop.do("key", "F6")
        game.until("source.held is None and not runtime.freezer.is_frozen")

        game.ask("end(7)")
        assert game.process.wait(60) == 7
        assert list(iter(game._lines.get, b"")) == []  # its output has ended, with the window open

        def has_the_last_frame():
            newest = max(saved.glob("without_a_window-*.fscope"), key=os.path.getmtime)
            return registry.load(newest).unfinished

        wait_until(has_the_last_frame, save)
        assert "Traceback" not in game.stderr
    finally:
        os.kill(pid, signal.SIGTERM)


FORKING = """
import os, sys, time
import framescope as fs
from framescope.runtime import runtime

fs.attach(window=True)
pipes = runtime.sender._pipes._open.values()
links = {os.fstat(each).st_ino for each in pipes}
assert len(links) == 2 and not any(map(os.get_inheritable, pipes))
if not os.fork():
    held = {os.stat(path).st_ino for n in range(99) if os.path.exists(path := f"/dev/fd/{n}")}
    os._exit(len(held & links))
assert os.wait()[1] == 0
try:
    os.waitpid(-1, os.WNOHANG)
except ChildProcessError:
    sys.exit(5)
"""


@pytest.mark.not_on_windows("fork")
def test_the_games_children_hold_no_pipe_and_the_window_is_none_of_them(tmp_path):
    (tmp_path / "glfw.py").write_text("raise ImportError")  # so that no window stays open
    done = run([sys.executable, "-c", FORKING], PYTHONPATH=str(tmp_path))
    assert done.returncode == 5, done.stderr


def test_the_keys_work_in_the_game_and_nothing_is_drawn_there(start, tmp_path):
    """The second window cannot open here, which the game survives."""
    broken = tmp_path / "broken"
    broken.mkdir()
    (broken / "glfw.py").write_text("raise ImportError('no GLFW today')")
    game = start(
        "on_pygame.py",
        "surface",
        options=["--window"],
        PYTHONPATH=str(broken),
        FRAMESCOPE_CAPTURES=str(tmp_path),
    )
    wait_until(lambda: "could not open, and the game goes on: ImportError: no GLFW" in game.stderr)
    assert (game.picture() == game.ask("BACKGROUND")).all()
    game.do("key", "F4")
    game.until("runtime.source.held is not None")
    game.do("key", "F8")
    wait_until(lambda: list(tmp_path.glob("on_pygame-*.fscope")))
    game.do("key", "F4")
    game.until("runtime.source.held is None")
    game.do("key", "space")
    game.until("'key space' in seen")
    middle = game.ask("list(fs.snapshot().thumbnails[-1].pixels[:2])")
    assert int.from_bytes(middle, "little") == 51 >> 3 << 11 | 102 >> 2 << 5 | 153 >> 3
    game.quit()
