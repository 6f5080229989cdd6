import probe

# isort: split
import pyglet
from pyglet_handlers import Handlers

WAIT = "idle"
window = pyglet.window.Window(*probe.SIZE, "probe", vsync=False)
handlers = Handlers(window)


def grab():
    window.set_exclusive_mouse(True)


@window.event
def on_draw():
    handlers.poll()
    probe.update()
    pyglet.gl.glClearColor(*probe.BACKGROUND_GL)
    window.clear()
    if not probe.running:
        pyglet.app.exit()


pyglet.app.run(1 / 60)
print("frames", probe.frames)
