"""Freezing, beyond what the hosts' contract asks of each library."""

import json
import signal
import sys

import pytest

from framescope.core import extension, notices
from framescope.options import Options
from framescope.stage.freezer import Freezer
from harness.contract import covered, freeze
from harness.desktops import desktop
from harness.driver import GAMES, run
from harness.systems import steers_mesa
from harness.waiting import PATIENCE_S


def test_another_thread_freezes_steps_and_thaws_and_keeps_its_timeouts():
    done = run([sys.executable, GAMES / "frozen_by_hand.py"])
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    assert (seen["frames"], seen["stood still"], seen["goes forward"]) == (2, True, True)
    assert min(*seen["hidden"], seen["unrecorded"]) > 0.28
    assert seen["log's lag"] < 0.2
    assert seen["slept"] > 0.001


POLLS_LATE = """
import glfw, framescope as fs
from framescope.runtime import runtime
fs.attach(overlay="hidden")
glfw.init()
window = glfw.create_window(320, 240, "", None, None)
glfw.make_context_current(window)
routine, sizes = runtime.attachment.stage.routine, []
glfw.set_window_size_callback(window, lambda _, *size: sizes.append(size))

def play():
    for _ in range(20):
        glfw.poll_events()
        glfw.swap_buffers(window)

play()
ours = runtime.attachment.stage.window
pump = ours.pump_frozen
ours.pump_frozen = lambda: pump() or ours.surface().pixel_size == (400, 300)  # which thaws
glfw.set_window_size(window, 400, 300)
fs.freeze()
for _ in range(3):
    glfw.swap_buffers(window)
play()
print(sizes, routine.is_open and routine.is_direct)
"""


@pytest.mark.usefixtures("display")
@pytest.mark.linux_only("a resize that is told at the next look at the events")
def test_a_game_that_presents_again_before_it_polls_gets_the_events_of_a_freeze():
    done = run([sys.executable, "-c", POLLS_LATE])
    assert done.stdout.strip() == "[(400, 300)] True", done.stderr


def test_steps_add_up_and_a_thaw_forgets_them():
    freezer = Freezer()
    freezer.step()
    assert freezer.holds(), "a step of a running game freezes it"
    freezer.step()
    freezer.step()
    assert [freezer.holds() for _ in range(3)] == [False, False, True]
    freezer.step()
    freezer.thaw()
    freezer.freeze()
    assert freezer.holds()


def test_without_the_c_recorder_it_says_why_it_cannot(monkeypatch):
    monkeypatch.setattr(extension, "native", None)
    (freezer := Freezer()).freeze()
    assert not freezer.holds()
    assert "cannot be frozen" in notices.said["no freezing"]


def test_a_game_may_go_on_using_the_default_keys_for_other_things():
    Options(mode_key="F6", pause_key="F5")
    with pytest.raises(ValueError, match="the freeze key and the step key are both g"):
        Options(freeze_key="g", step_key="g")


def test_a_hitch_freezes_a_game_without_an_overlay_and_its_timers_wait(start):
    options = ["--overlay", "off", "--freeze-on", "known:400", "--step-key", "n"]
    game = start("on_pygame.py", "surface", options=options)
    game.do("key", "n")
    assert "key other" in game.ask("take()"), "the step key is the game's until it is frozen"
    game.until("frames > 20")
    game.ask("answer_while_frozen()")
    slow_frame = game.ask("[frames, vars(probe).update(busy=slow_once(busy, 450))][0]") + 1
    game.until("is_waiting()")
    assert game.ask("frames") == slow_frame
    assert covered(game._grab()) == 0

    began_s = game.ask("[real_time.perf_counter(), pygame.time.set_timer(pygame.USEREVENT, 20)][0]")
    game.until(f"real_time.perf_counter() > {began_s + 0.2}")
    assert not game.ask("pygame.event.peek(pygame.USEREVENT, False)")
    desktop.do("key", "n")
    game.until(f"frames == {slow_frame + 1} and is_waiting()")
    game.do("key", "F6")
    assert "key other" not in game.ask("take()")
    game.until("pygame.time.wait(25) and pygame.event.peek(pygame.USEREVENT)")
    game.quit()


@steers_mesa
def test_an_old_multisampled_window_is_shown_and_thaws_after_the_overlay_has_failed(start):
    game = start("on_glfw.py", "multisampled", MESA_GL_VERSION_OVERRIDE="3.3")
    assert game.ask("int(GL.glGetIntegerv(GL.GL_SAMPLES))") > 1
    freeze(game)
    desktop.do("key", "F3", "F3")
    game.until_it_shows(lambda picture: covered(picture) == 0)
    game.ask("sabotage('framescope.ui.refresher.Refresher.draw')")
    desktop.do("key", "F3")
    game.until("not runtime.attachment.stage.window_overlay.active()")
    assert game.ask("is_waiting()")
    game.do("key", "F6")


@pytest.mark.skipif(sys.platform == "win32", reason="a test cannot send these signals there")
@pytest.mark.parametrize(
    ("number", "has_handler", "exit_code"),
    [(signal.SIGINT, False, -signal.SIGINT), (signal.SIGTERM, False, 0), (signal.SIGTERM, True, 0)],
    ids=["Ctrl+C", "SDL's quit event", "a handler that sets a flag"],
)
def test_a_signal_ends_a_frozen_game(start, number, has_handler, exit_code):
    game = start("on_pygame.py", "surface", options=["--overlay", "off"])
    if has_handler:
        game.ask(f"__import__('signal').signal({int(number)}, lambda *_: is_waiting() or stop())")
    game.ask("[answer_while_frozen(), fs.freeze()]")
    game.until("is_waiting()")
    game.process.send_signal(number)
    assert game.process.wait(PATIENCE_S) == exit_code, game.stderr
