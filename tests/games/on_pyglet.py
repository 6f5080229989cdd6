import probe

# isort: split
import pyglet
from pyglet_handlers import Handlers

WAIT = "idle"
window = pyglet.window.Window(*probe.SIZE, "probe", vsync=False)
handlers = Handlers(window)


def library_clock_s():
    return pyglet.clock.get_default().time()


def grab():
    window.set_exclusive_mouse(True)


@window.event
def on_draw():
    handlers.poll()
    probe.update()
    if pyglet.version < "3":
        pyglet.gl.glClearColor(*probe.BACKGROUND_GL)
    else:
        window.context.set_clear_color(*probe.BACKGROUND_GL)
    window.clear()
    if not probe.running:
        pyglet.app.exit()


if pyglet.version < "2":
    pyglet.clock.schedule_interval(lambda _: None, 1 / 60)
    pyglet.app.run()
else:
    pyglet.app.run(1 / 60)
window.close()  # on Windows, pyglet fails to do it once the modules are torn down
print("frames", probe.frames)
