import probe

# isort: split
import arcade
from pyglet_handlers import Handlers

WAIT = "idle"


class Game(arcade.Window):
    def on_draw(self):
        handlers.poll()
        probe.update()
        self.clear(color=(*probe.BACKGROUND, 255))
        if not probe.running:
            arcade.exit()


def library_clock_s():
    return window.time


def grab():
    window.set_exclusive_mouse(True)


window = Game(*probe.SIZE, "probe", antialiasing=False)
handlers = Handlers(window)
arcade.run()
print("frames", probe.frames)
