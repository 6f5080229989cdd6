"""For the games on pyglet's windows."""

import probe
from pyglet.window import key, mouse


class Handlers:
    def __init__(self, window):
        self._window = window
        self._keys, self._buttons = key.KeyStateHandler(), mouse.MouseStateHandler()
        self._position = (0, 0)
        for handler in (self, self._keys, self._buttons):
            window.push_handlers(handler)

    def poll(self):
        probe.polled(self._buttons[mouse.LEFT], self._keys[key.SPACE], self._position)

    def on_mouse_motion(self, x, y, dx, dy):
        probe.seen.append("move")
        probe.turn(dx, dy)
        self._position = x, self._window.height - 1 - y

    def on_mouse_drag(self, x, y, dx, dy, *_):
        self.on_mouse_motion(x, y, dx, dy)

    def on_mouse_press(self, *_):
        probe.seen.append("press")

    def on_mouse_release(self, *_):
        probe.seen.append("release")

    def on_mouse_scroll(self, *_):
        probe.seen.append("wheel")

    def on_key_press(self, symbol, _):
        probe.pressed(symbol, key.SPACE, key.W)

    def on_text(self, text):
        probe.seen.append(f"text {text}")
