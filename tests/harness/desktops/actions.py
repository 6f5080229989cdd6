"""The actions that tests name. Their words are xdotool's, which serves them on X11."""

import contextlib
import time
from typing import NamedTuple

from PIL import ImageGrab

WHEEL_NOTCHES = {4: 1, 5: -1}  # by X11's button


class Placement(NamedTuple):
    """A window's drawing area on the screen."""

    window: int
    x: int
    y: int
    width: int
    height: int

    @property
    def box(self):
        return self.x, self.y, self.x + self.width, self.y + self.height


class Desktop:
    """A subclass has a method for each simple action, and `button`, `wheel` and `press`."""

    def session(self):
        """A context in which windows can be opened. It gives the variables that they need."""
        return contextlib.nullcontext({})

    def do(self, action, *arguments):
        getattr(self, action)(*arguments)

    def grab(self, placement):
        return ImageGrab.grab(placement.box)

    def park_pointer(self):
        """Moves it off every window, or a tooltip would show."""
        width, height = self.screen_size()
        self.do("mousemove", width - 20, height - 20)

    def release_all(self):
        self.do("mouseup", 1)
        self.do("keyup", "shift", "space", "w")

    def mousedown(self, number):
        self.button(number, is_down=True)

    def mouseup(self, number):
        self.button(number, is_down=False)

    def click(self, number):
        if number in WHEEL_NOTCHES:
            self.wheel(WHEEL_NOTCHES[number])
        else:
            self.mousedown(number)
            self.mouseup(number)

    def keydown(self, *names):
        for name in names:
            self.press(name, is_down=True)

    def keyup(self, *names):
        for name in names:
            self.press(name, is_down=False)

    def key(self, *chords):
        for chord in chords:
            self.keydown(*chord.split("+"))
            self.keyup(*reversed(chord.split("+")))

    def type(self, _delay_flag, delay_ms, text):
        for letter in text:
            self.key("space" if letter == " " else letter)
            time.sleep(delay_ms / 1000)
