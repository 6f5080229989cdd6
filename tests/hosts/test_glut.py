"""What is particular to GLUT. The rest is in test_contract.py."""

import sys

import numpy as np
import pytest
from PIL import Image

from harness.contract import (
    BACKGROUND,
    ON_OVERLAY,
    check_closing_while_frozen,
    check_freeze_and_step,
    covered,
)
from harness.desktops import desktop
from harness.driver import complaints, framescope, run
from harness.spans import load_events, slices
from harness.waiting import PATIENCE_S, wait_until

pytestmark = pytest.mark.rare_host


def packed(red, green, blue):
    return red | green << 8 | blue << 16


def is_overlaid(picture):
    return 0.2 < covered(picture) < 0.7


def test_a_single_buffer_keeps_its_picture_and_closing_saves(start, tmp_path):
    game = start("glut_painting.py", options=["--save", "run.json", "--screenshot", "last.png"])
    game.until_it_shows(is_overlaid)
    game.do("key", "w")  # which shows that it flushes several times for one picture
    frames = game.ask("len(fs.snapshot())")
    game.move(*ON_OVERLAY)
    game.do("key", "w")
    game.do("key", "space")
    game.until("view().paused")
    game.do("key", "F4")
    game.do("key", "w")
    assert game.ask("[stripes, len(fs.snapshot())]") == [3, frames + 2]
    striped = (BACKGROUND[0] + 60, *BACKGROUND[1:])
    assert game.ask("picture()") == [packed(*BACKGROUND), packed(*striped)]
    game.until_it_shows(is_overlaid)

    desktop.do("key", "F3", "F3")
    game.until_it_shows(lambda picture: len(np.unique(picture.reshape(-1, 3), axis=0)) == 2)
    desktop.do("key", "F3")
    displays = game.ask("displays")
    desktop.do("windowsize", game.window, 500, 400)
    game.until(f"displays > {displays} and glGetIntegerv(GL_VIEWPORT).tolist()[2:] == [500, 400]")
    assert game.ask("picture()") == [packed(*BACKGROUND)]

    displays = game.ask("displays")
    game.do("key", "r")
    game.until(f"displays > {displays}")
    game.wait_for_window()
    game.until_it_shows(is_overlaid)
    desktop.request_close(game.window)
    assert game.process.wait(PATIENCE_S) == 0 and not complaints(game.stderr), game.stderr
    assert len(slices(load_events(tmp_path / "run.json"), "frame")) > frames + 3
    with Image.open(tmp_path / "last.png") as picture:
        assert picture.getpixel((320, 470)) == BACKGROUND


def test_a_single_buffered_game_that_attaches_late_freezes_and_steps(start):
    game = start("on_glut.py", "idle", "single", "version=pyopengl3", attach="late")
    check_freeze_and_step(game)
    check_closing_while_frozen(game)


def test_a_game_with_its_own_loop_freezes_and_its_timers_do_not_see_that(start):
    game = start("on_glut.py", "own")
    game.ask("answer_while_frozen()")
    set_timer = "glutTimerFunc(600, lambda _: seen.append(f'{library_clock_s():.3f}'), 0)"
    began_s, *_ = game.ask(f"[library_clock_s(), {set_timer}, take(), fs.freeze()]")
    game.until("is_waiting()")
    frozen_at_s, stopped_s = game.ask("[real_time.perf_counter(), library_clock_s()]")
    game.until(f"real_time.perf_counter() > {frozen_at_s + 0.7}")
    assert game.ask("[library_clock_s(), take()]") == [stopped_s, []]
    game.ask("fs.thaw()")
    (fired_s,) = game.until("take()")
    assert float(fired_s) >= began_s + 0.599
    check_closing_while_frozen(game)


@pytest.mark.linux_only("Windows draws its menus itself")
def test_a_menu_and_a_sub_window_work_and_their_callbacks_wait_for_a_thaw(start):
    game = start("on_glut.py", "timer")
    game.ask("furnish()")
    game.frames(10)
    own, ours = game.ask("[frames, len(fs.snapshot())]")
    assert abs(own - ours) <= 1
    game.move(60, 440)
    assert game.ask("take()") == [], "nor has it become the window that the timer redraws"
    game.do("click", 1)
    assert game.ask("take()") == ["sub-window"]

    game.move(300, 440)
    game.do("click", 3)
    game.move(320, 452)
    game.ask("[answer_while_frozen(), fs.freeze()]")
    game.until("is_waiting()")
    desktop.do("click", 1)
    wait_until(lambda: desktop.find_window(game.process.pid) == game.placement)
    assert "menu 5" not in game.ask("take()")
    game.ask("fs.thaw()")
    game.until("'menu 5' in take()")
    assert is_overlaid(game.picture())
    game.quit()
    assert not complaints(game.stderr) and "freeglut" not in game.stderr


ANIMATION = """
from OpenGL.GL import *
from OpenGL.GLUT import *
def display():
    for _ in range(6):
        glClear(GL_COLOR_BUFFER_BIT)
        glFlush()
        glutSwapBuffers()
    glutLeaveMainLoop()
glutInit()
glutCreateWindow(b"game")
glutDisplayFunc(display)
glutMainLoop()
"""


def test_an_animation_within_one_callback_has_a_frame_for_each_picture(display, tmp_path):
    (tmp_path / "game.py").write_text(ANIMATION)
    done = framescope("run", "--overlay", "off", "game.py", cwd=tmp_path)
    assert done.returncode == 0 and "6 frames: " in done.stderr, done.stderr


ENDINGS = """
import os, sys
from OpenGL.GL import *
from OpenGL.GLUT import *
frames = 0
def display():
    global frames
    frames += 1
    glutSolidCube(1)
    glutSwapBuffers()
    if frames == 5:
        {}
glutInit()
glutInitDisplayMode(GLUT_DOUBLE)
glutCreateWindow(b"game")
glutDisplayFunc(display)
glutIdleFunc(glutPostRedisplay)
if sys.argv[1] == "own":
    while frames < 5:
        glutPostRedisplay()
        glutMainLoopEvent()
else:
    glutMainLoop()
sys.exit(4)
"""
RETURNS = "glutSetOption(GLUT_ACTION_ON_WINDOW_CLOSE, GLUT_ACTION_GLUTMAINLOOP_RETURNS)"


@pytest.mark.parametrize(
    ("loop", "ending", "options", "code"),
    [
        ("glut", "glutDestroyWindow(glutGetWindow())", [], 0),
        ("glut", f"{RETURNS}; glutLeaveMainLoop()", [], 4),
        ("own", "pass", [], 4),
        ("glut", "pass", ["--frames", 5], 0),
    ],
    ids=["destroyed", "returns", "window left open", "--frames"],
)
def test_each_way_to_end_saves_and_keeps_its_code(display, tmp_path, loop, ending, options, code):
    (tmp_path / "game.py").write_text(ENDINGS.format(ending))
    options = ["--overlay", "off", "--save", "run.json", *options]
    done = framescope("run", *options, "game.py", loop, cwd=tmp_path)
    assert (done.returncode, complaints(done.stderr)) == (code, []), done.stderr
    assert done.stderr.count("saved 5 frames") == done.stderr.count("5 frames: ") == 1
    events = load_events(tmp_path / "run.json")
    assert slices(events, "gpu", "display")


def test_a_file_that_cannot_be_saved_shows_in_the_code_though_glut_ends_it(display, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "game.py").write_text(ENDINGS.format("os.rmdir('out'); glutLeaveMainLoop()"))
    options = ["--overlay", "off", "--save", "out/run.fscope"]
    done = framescope("run", *options, "game.py", "glut", cwd=tmp_path)
    assert done.returncode == 2 and "cannot write" in done.stderr, done.stderr


DETACHES = """
import framescope as fs
from OpenGL.GLUT import *
fs.attach(overlay="off")
glutInit()
glutInitDisplayMode(GLUT_DOUBLE)
glutSetOption(GLUT_ACTION_ON_WINDOW_CLOSE, GLUT_ACTION_GLUTMAINLOOP_RETURNS)
for x in (0, 320):
    glutInitWindowPosition(x, 0)
    glutCreateWindow(b"game")
    glutDisplayFunc(glutSwapBuffers)
steps = iter([
    lambda: glutWarpPointer(5, 5),
    fs.detach,
    lambda: glutCloseFunc(lambda: print("closed")),
    lambda: (glutSetWindow(2), glutWarpPointer(50, 50), glutSetWindow(1)),
    lambda: print(glutGetWindow()),
    glutLeaveMainLoop,
])
def step(_):
    glutTimerFunc(40, step, 0)
    next(steps, int)()
step(0)
glutMainLoop()
"""


def test_after_a_detach_the_current_window_and_the_exit_code_are_the_games(display):
    done = run([sys.executable, "-c", DETACHES])
    assert (done.returncode, done.stdout) == (0, "1\nclosed\n"), done.stderr
