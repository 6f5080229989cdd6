"""The demo's window and main loop."""

import gc
import random
import sys
import time
import warnings
from typing import Any

import glfw

import framescope as fs
from framescope.demo.world import World

FRAME_S = 1 / 60


def open_window(width: int, height: int) -> Any:
    with warnings.catch_warnings(record=True) as complaints:
        warnings.simplefilter("always")
        window = None
        if glfw.init():
            glfw.window_hint(glfw.CONTEXT_VERSION_MAJOR, 3)
            glfw.window_hint(glfw.CONTEXT_VERSION_MINOR, 3)
            glfw.window_hint(glfw.OPENGL_PROFILE, glfw.OPENGL_CORE_PROFILE)
            glfw.window_hint(glfw.OPENGL_FORWARD_COMPAT, True)
            title = "framescope demo   |   H: hitch   F4: pause   F3: overlay   Esc: quit"
            window = glfw.create_window(width, height, title, None, None)
    if not window:
        why = complaints[0].message if complaints else "no reason given"
        sys.exit(f"framescope: no OpenGL 3.3 window ({why}). Try `framescope doctor`.")
    glfw.make_context_current(window)
    glfw.swap_interval(1)
    return window


@fs.profile
def load_level() -> None:
    """Make the classic mistake: heavy work on the main thread."""
    fs.mark("level loaded")
    with fs.scope("parse"):
        props = [{"x": random.random(), "tags": [n]} for n in range(40_000)]
        fs.tag(props=len(props))
    with fs.scope("sort"):
        props.sort(key=lambda prop: str(prop["x"]))
    with fs.scope("collect garbage"):
        gc.collect()


def main(size: str = "1280x720") -> None:
    window = open_window(*map(int, size.split("x")))
    from framescope.demo.renderer import Renderer  # PyOpenGL picks its platform on import

    pressed: list[int] = []

    def on_key(window: Any, key: int, scancode: int, action: int, modifiers: int) -> None:
        if action == glfw.PRESS:
            pressed.append(key)

    glfw.set_key_callback(window, on_key)
    renderer, world = Renderer(), World()
    try:
        began_s = due_s = time.perf_counter()
        while not glfw.window_should_close(window) and glfw.KEY_ESCAPE not in pressed:
            with fs.scope("input"):
                glfw.poll_events()
            if glfw.KEY_H in pressed:
                pressed.remove(glfw.KEY_H)
                load_level()
            time_s = time.perf_counter() - began_s
            pillars, sparks = world.update(time_s)
            renderer.draw(pillars, sparks, time_s, glfw.get_framebuffer_size(window))
            glfw.swap_buffers(window)

            due_s = max(due_s + FRAME_S, time.perf_counter())  # for displays with no vsync
            if (spare_s := due_s - time.perf_counter()) > 0.001:
                time.sleep(spare_s)
    finally:
        world.close()
        glfw.terminate()


if __name__ == "__main__":
    main(*sys.argv[1:])
