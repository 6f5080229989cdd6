import sys
import time

import probe

# isort: split
import glfw
from glfw import swap_buffers
from OpenGL import GL

WAIT = "time.sleep"
last = None


def on_move(_, x, y):
    global last
    probe.seen.append("move")
    if last:
        probe.turn(x - last[0], y - last[1])
    last = x, y


def on_key(_, key, scancode, action, mods):
    if action == glfw.PRESS:
        probe.pressed(key, glfw.KEY_SPACE, glfw.KEY_W)


def library_clock_s():
    return glfw.get_time()


def grab():
    glfw.set_input_mode(window, glfw.CURSOR, glfw.CURSOR_DISABLED)


def is_grabbed():
    return glfw.get_input_mode(window, glfw.CURSOR) == glfw.CURSOR_DISABLED


glfw.init()
glfw.window_hint(glfw.DECORATED, "undecorated" not in sys.argv)
glfw.window_hint(glfw.SAMPLES, 4 if "multisampled" in sys.argv else 0)
window = glfw.create_window(*probe.SIZE, "probe", None, None)
glfw.make_context_current(window)
glfw.set_cursor_pos_callback(window, on_move)
glfw.set_key_callback(window, on_key)
glfw.set_char_callback(window, lambda _, code: probe.seen.append(f"text {chr(code)}"))
glfw.set_scroll_callback(window, lambda *_: probe.seen.append("wheel"))
while probe.running and not glfw.window_should_close(window):
    if probe.frames == 3:  # after ours are in place
        glfw.set_mouse_button_callback(
            window, lambda _, b, action, m: probe.seen.append("press" if action else "release")
        )
    glfw.poll_events()
    button, space = glfw.get_mouse_button(window, 0), glfw.get_key(window, glfw.KEY_SPACE)
    probe.polled(button, space, glfw.get_cursor_pos(window))
    probe.update()
    GL.glClearColor(*probe.BACKGROUND_GL)
    GL.glClear(GL.GL_COLOR_BUFFER_BIT)
    swap_buffers(window)
    time.sleep(0.004)
glfw.terminate()
print("frames", probe.frames)
