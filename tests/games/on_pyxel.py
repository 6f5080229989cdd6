"""The argument is its loop: run or flip."""

import sys

import probe

# isort: split
import pyxel

WAIT = "idle"
FPS = 50
pyxel.init(*probe.SIZE, "probe", FPS, display_scale=1, capture_sec=0)
pyxel.colors[0] = int.from_bytes(bytes(probe.BACKGROUND))


def library_clock_s():
    """pyxel calls update() once for each period of its own clock, however late it is."""
    return pyxel.frame_count / FPS


def update():
    position = [pyxel.mouse_x, pyxel.mouse_y]
    happened = {
        "move": position != probe.pointer,
        "press": pyxel.btnp(pyxel.MOUSE_BUTTON_LEFT),
        "release": pyxel.btnr(pyxel.MOUSE_BUTTON_LEFT),
        "wheel": pyxel.mouse_wheel,
    }
    probe.seen.extend(name for name, did in happened.items() if did)
    for key in (pyxel.KEY_SPACE, pyxel.KEY_W, pyxel.KEY_K, pyxel.KEY_F4, pyxel.KEY_F5):
        if pyxel.btnp(key):
            probe.pressed(key, pyxel.KEY_SPACE, pyxel.KEY_W)
    probe.seen.extend(f"text {character}" for character in pyxel.input_text)
    probe.polled(pyxel.btn(pyxel.MOUSE_BUTTON_LEFT), pyxel.btn(pyxel.KEY_SPACE), position)
    if not probe.running:
        pyxel.quit()


def draw():
    probe.update()
    pyxel.cls(0)


if sys.argv[1] == "run":
    pyxel.run(update, draw)
while True:
    update()
    draw()
    pyxel.flip()
