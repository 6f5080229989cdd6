"""The argument is its loop: plain or asyncio. It draws only while `is_moving`."""

import asyncio
import os
import sys

import probe

os.environ.update(KIVY_HOME=os.path.abspath("kivy"), KCFG_KIVY_LOG_LEVEL="error")

from kivy.app import App
from kivy.clock import Clock
from kivy.config import Config

Config.setall("graphics", {"width": probe.SIZE[0], "height": probe.SIZE[1]})
Config.setall("graphics", {"multisamples": 0, "maxfps": 40})
Config.remove_section("input")  # a search for touch screens
Config.add_section("input")
Config.set("input", "mouse", "mouse,disable_multitouch")

from kivy.core.window import Window  # noqa: E402
from kivy.uix.widget import Widget  # noqa: E402

WAIT = "idle"
Clock.clock_resolution = 0.0005  # by default it sleeps only if 60% of a period is left
LOOP = sys.argv[1]
is_moving = True
buttons, keys = set(), set()


def library_clock_s():
    return Clock.time()


def grab():
    Window.grab_mouse()
    Window.show_cursor = False


class Game(Widget):
    def on_touch_down(self, touch):
        probe.seen.append("wheel" if touch.is_mouse_scrolling else "press")
        buttons.add(touch.button)

    def on_touch_up(self, touch):
        probe.seen.extend([] if touch.is_mouse_scrolling else ["release"])
        buttons.discard(touch.button)

    def key_down(self, window, key, *details):
        probe.pressed(key, ord(" "), ord("w"))
        keys.add(key)

    def update(self, dt):
        x, y = Window.mouse_pos
        probe.polled("left" in buttons, ord(" ") in keys, (x, Window.height - 1 - y))
        probe.update()
        if is_moving:
            self.canvas.ask_update()
        if not probe.running:
            app.stop()


class Probe(App):
    def build(self):
        game = Game()
        Window.clearcolor = probe.BACKGROUND_GL
        Window.bind(
            mouse_pos=lambda *_: probe.seen.append("move"),
            on_key_down=game.key_down,
            on_key_up=lambda window, key, *_: keys.discard(key),
            on_textinput=lambda window, text: probe.seen.append(f"text {text}"),
        )
        Clock.schedule_interval(game.update, 0)
        return game


app = Probe()
asyncio.run(app.async_run()) if LOOP == "asyncio" else app.run()
print("frames", probe.frames)
