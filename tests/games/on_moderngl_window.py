import time

import probe

# isort: split
import moderngl_window

WAIT = "time.sleep"


class Game(moderngl_window.WindowConfig):
    title, window_size, aspect_ratio, vsync = "probe", probe.SIZE, None, False
    log_level = 40

    def __init__(self, **keywords):
        from pyglet_handlers import Handlers

        global window
        super().__init__(**keywords)
        window, Game.instance = self.wnd, self
        self._handlers = Handlers(window._window)

    def on_render(self, *_):
        self._handlers.poll()
        probe.update()
        self.ctx.clear(*probe.BACKGROUND_GL)
        time.sleep(0.004)
        if not probe.running:
            window.is_closing = True


def library_clock_s():
    return Game.instance.timer.time


def grab():
    window.mouse_exclusivity = True


moderngl_window.run_window_config(Game)
print("frames", probe.frames)
