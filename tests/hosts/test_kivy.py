"""What is particular to Kivy. test_contract.py has its overlay and its input."""

import pytest

from harness.contract import BESIDE, covered, freeze
from harness.desktops import desktop
from harness.driver import complaints, framescope
from harness.spans import load_events, slices
from harness.waiting import PATIENCE_S

pytestmark = [pytest.mark.rare_host, pytest.mark.usefixtures("display")]


def test_a_still_app_has_a_live_overlay_and_can_be_frozen_resized_and_closed(start):
    game = start("on_kivy.py", "asyncio")
    game.until("len(fs.snapshot()) > 20 and has_spans('idle')")  # past the pictures that are kept
    game.ask("vars(sys.modules['__main__']).update(is_moving=False)")
    game.frames(15)
    drawn = game.ask("len(fs.snapshot())")
    for least, most in ((0.01, 0.1), (0, 0), (0.2, 0.6)):
        desktop.do("key", "F3")
        game.until_it_shows(lambda picture, a=least, b=most: a <= covered(picture) <= b)
    assert game.ask("len(fs.snapshot())") <= drawn + 1

    # A text box that lets go of the keyboard turns SDL's text off.
    game.ask("Window.release_keyboard()")
    game.do("key", "F4")
    game.move(*(edge + 9 for edge in game.ask("refresher().dashboard.frame_panel.filter_area[:2]")))
    game.do("click", 1)
    game.until("refresher().input.is_typing")
    game.do("key", "k")
    game.until("view().filter == 'k'")
    game.move(*BESIDE)
    game.do("click", 1)
    assert not game.ask("Window._win.is_keyboard_shown()")

    is_grabbed = "(ours := runtime.attachment.stage.window).sdl.GetWindowGrab(ours.handle)"
    game.ask("grab()")
    game.until(is_grabbed)
    stopped_after = freeze(game)
    game.until(f"not {is_grabbed}")
    desktop.do("windowsize", game.window, 700, 500)
    game.until("runtime.attachment.stage.window.surface().pixel_size == (700, 500)")
    assert game.ask("[frames, Window.system_size]") == [stopped_after, [640, 480]]
    desktop.do("key", "F5")
    game.until(f"frames > {stopped_after} and is_waiting()")
    assert game.ask("[frames, Window.system_size]") == [stopped_after + 1, [700, 500]]
    desktop.request_close(game.window)
    assert (game.process.wait(PATIENCE_S), complaints(game.stderr)) == (0, [])


def test_a_key_let_go_in_a_freeze_comes_up_after_a_detach(start):
    game = start("on_kivy.py", "plain")
    game.do("keydown", "w")
    freeze(game)
    desktop.do("keyup", "w")
    game.until("any(e[0] == 'keyup' for e in runtime.attachment.stage.window.events.held)")
    game.ask("fs.detach()")
    game.until("not keys")
    game.quit()


CALLBACKS = """
import sys
from functools import partial
from kivy.base import EventLoop
from kivy.clock import Clock
from kivy.core.window import Window
from kivy.uix.label import Label

class Ticker:
    def tick(self, dt):
        label.text = str(Clock.frames)
        Clock.schedule_once(partial(before_frame, 1), -1)
        Clock.schedule_once(never)
        Clock.unschedule(never)

def before_frame(number, dt): pass
def never(dt): sys.exit("it was unscheduled")

def play(turns):
    global label
    Window.add_widget(label := Label())
    for _ in range(turns):
        EventLoop.idle()
        Window.mainloop()
    Window.remove_widget(label)

EventLoop.start()
ticker, mortal = Ticker(), Ticker()
Clock.schedule_interval(ticker.tick, 0)
event = Clock.schedule_interval(mortal.tick, 0)
play(6)
del mortal
assert event.get_callback() is None, "the clock holds a method weakly"
Window.close()
Window.create_window()
Window.register()
play(6)
Clock.unschedule(ticker.tick)
assert ticker.tick not in [event.get_callback() for event in Clock.get_events()]
print(Window.size, sys.argv[1:])
"""


def test_callbacks_are_named_without_the_tracer_also_in_a_window_opened_again(tmp_path):
    (tmp_path / "game.py").write_text(CALLBACKS)
    options = "--no-trace", "--save", "run.json"
    arguments = "--size=320x240", "--", "mine"
    quiet = {"KIVY_HOME": str(tmp_path), "KIVY_NO_CONSOLELOG": "1", "KIVY_CLOCK": "interrupt"}
    done = framescope("run", *options, "game.py", *arguments, cwd=tmp_path, **quiet)
    assert (done.returncode, done.stdout) == (0, "(320, 240) ['mine']\n"), done.stderr
    assert "framescope: saved 12 frames" in done.stderr, "Kivy's stderr would drop this"

    events = load_events(tmp_path / "run.json")
    named = "Ticker.tick", "before_frame", "Label.texture_update", "WindowBase.on_draw"
    for kind, name in (*(("call", name) for name in named), ("overlay", "overlay")):
        assert {e["args"]["frame"] for e in slices(events, kind, name)} >= {*range(1, 12)}, name
    timed = {e["args"]["frame"] for e in slices(events, "gpu", "WindowBase.on_draw")}
    assert timed >= {2, 3, 8, 9}
