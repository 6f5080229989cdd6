"""pyxel's ways to run and to end. test_contract.py has its overlay and its input."""

import signal
import sys

import pytest

import framescope as fs
from harness.contract import check_the_overlay_shows, freeze
from harness.driver import complaints, framescope, run
from harness.spans import load_events, slices
from harness.waiting import PATIENCE_S

pytestmark = [pytest.mark.rare_host, pytest.mark.usefixtures("display")]

GAME = """
import os, sys, pyxel

def update():
    if pyxel.frame_count >= 8:
        print(os.path.basename(os.getcwd()), flush=True)
        ENDING

def draw():
    pyxel.cls(1)

pyxel.init(64, 64, fps=25, display_scale=2, headless=HEADLESS)
"""
RUN = "pyxel.run(update, draw)"
FLIP = "while True: update(); draw(); pyxel.flip()"


@pytest.fixture
def play(tmp_path):
    """Runs a game that lies in a folder of its own, to which pyxel.init() moves."""

    def play_game(*words, loop=RUN, ending="pyxel.quit()", headless=False, **environment):
        (tmp_path / "inner").mkdir()
        text = GAME.replace("ENDING", ending).replace("HEADLESS", str(headless))
        (tmp_path / "inner/game.py").write_text(text + loop)
        options = "--overlay", "off", "--save", "run.json"
        return framescope("run", *options, *words, "inner/game.py", cwd=tmp_path, **environment)

    return play_game


def frames_with(events, kind, name):
    return [e["args"]["frame"] for e in slices(events, kind, name) if "frame" in e["args"]]


def test_update_and_draw_are_named_without_the_tracer_and_quit_saves(play, tmp_path):
    done = play("--no-trace", "--screenshot", "shot.png")
    assert (done.returncode, done.stdout, complaints(done.stderr)) == (0, "inner\n", [])
    assert " FPS, " in done.stderr and (tmp_path / "shot.png").exists()
    events = load_events(tmp_path / "run.json")
    presents = frames_with(events, "wait", "present")
    assert len(presents) > 1 and frames_with(events, "call", "draw") == presents
    assert set(frames_with(events, "call", "update")) >= set(presents)
    idles = frames_with(events, "wait", "idle")
    assert 0 < len(idles) == len(set(idles)), "its many short sleeps are one span"
    assert fs.load(tmp_path / "run.json").budget_ns == 40_000_000


def test_an_exception_keeps_its_traceback_and_its_exit_code(play, tmp_path):
    done = play(ending="1 / 0")
    traceback = done.stderr[done.stderr.index("Traceback") :]
    assert (done.returncode, traceback.count("File "), "in update" in traceback) == (1, 1, True)
    assert len(fs.load(tmp_path / "run.json")) > 1


def test_a_flip_loop_under_pyxels_own_command_keeps_its_source_and_exit_code(play, tmp_path):
    words = "--save", "run.fscope", "--sources", "-m", "pyxel", "run"
    done = play(*words, loop=FLIP, ending="sys.exit(3)")
    assert (done.returncode, done.stdout, complaints(done.stderr)) == (3, "inner\n", [])
    capture = fs.load(tmp_path / "run.fscope")
    assert len(capture) == 8 and str(tmp_path / "inner" / "game.py") in capture.sources


def test_show_has_frames_and_is_closed_after_the_last(play):
    done = play("--frames", 4, loop="pyxel.show()")
    assert (done.returncode, "saved 4 frames" in done.stderr) == (0, True), done.stderr


def test_frames_end_at_the_callbacks_with_no_window_and_a_lost_file_sets_the_exit_code(play):
    done = play(headless=True, ending="os.mkdir('../run.json'); pyxel.quit()")
    assert (done.returncode, " 8 frames: " in done.stderr) == (2, True), done.stderr


@pytest.mark.not_on_windows("SIGINT")
def test_a_resized_flip_loop_has_the_overlay_and_ctrl_c_ends_its_freeze(start):
    game = start("on_pyxel.py", "flip")
    game.do("windowsize", game.window, 680, 510)
    game.wait_for_window()
    game.until("refresher().dashboard.frame_panel.history.area.right > 650")
    check_the_overlay_shows(game)
    freeze(game)
    game.process.send_signal(signal.SIGINT)
    assert game.process.wait(PATIENCE_S) == 0, "pyxel quits at Ctrl+C"


LATE = """
import pyxel, framescope as fs

def draw():
    fs.attach(overlay="off")
    if len(fs.snapshot()) == 3:
        fs.snapshot().save("run.json")
        pyxel.quit()

pyxel.init(64, 64, fps=10, display_scale=2)
pyxel.run(lambda: None, draw)
"""


def test_a_loop_that_began_before_attach_has_its_idle_time(tmp_path):
    done = run([sys.executable, "-c", LATE], cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert frames_with(load_events(tmp_path / "run.json"), "wait", "idle") == [1, 2]


OUT_OF_REACH = """
import os, signal, time, pyxel, framescope as fs
from framescope.runtime import runtime
del pyxel.pyxel_binding  # as on macOS, we find no SDL
fs.attach()
pyxel.init(64, 64, display_scale=2)
for _ in range(3):
    pyxel.flip()
print(len(fs.snapshot()))
while not runtime.sender.window_pid:
    time.sleep(0.05)
os.kill(runtime.sender.window_pid, signal.SIGTERM)  # it would stay, and cover later tests' games
"""


def test_the_panels_open_in_a_second_window_where_sdl_is_out_of_reach():
    done = run([sys.executable, "-c", OUT_OF_REACH])
    assert (done.stdout, "are in a second window" in done.stderr) == ("3\n", True), done.stderr
