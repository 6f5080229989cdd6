"""The argument is panda3d or ursina."""

import sys

import probe

# isort: split
from panda3d import core

WAIT = "frame limiter"
core.load_prc_file_data("", "audio-library-name null\nwin-size 640 480\nsync-video 0")
core.load_prc_file_data("", "clock-mode limited\nclock-frame-rate 60")
last = None


def library_clock_s():
    return core.ClockObject.get_global_clock().frame_time


def grab():
    properties = core.WindowProperties(cursor_hidden=True)
    properties.set_mouse_mode(properties.M_confined)
    base.win.request_properties(properties)
    base.win.move_pointer(0, 320, 240)
    base.is_steering = True


def on_button(name):
    if name in ("mouse1", "wheel_up"):
        probe.seen.append("press" if name == "mouse1" else "wheel")
    else:
        probe.pressed(name, "space", "w")


def step(task):
    global last
    watcher, pointer = base.mouseWatcherNode, base.win.get_pointer(0)
    position = (round(pointer.x), round(pointer.y))
    if last and position != last:
        probe.seen.append("move")
        probe.turn(position[0] - last[0], position[1] - last[1])
    last = position
    if base.is_steering and base.win.move_pointer(0, 320, 240):
        last = (320, 240)
    if watcher.has_mouse():
        x, y = watcher.get_mouse()
        position = round((x + 1) * 320), round((1 - y) * 240)
    probe.polled(watcher.is_button_down("mouse1"), watcher.is_button_down("space"), position)
    probe.update()
    base.win.set_clear_color(probe.BACKGROUND_GL)
    return task.cont


if sys.argv[1] == "ursina":
    import ursina

    base = ursina.Ursina(size=probe.SIZE, vsync=False, development_mode=False, fullscreen=False)
    ursina.window.exit_button.visible = False

    def input(key):
        names = {"left mouse down": "mouse1", "scroll up": "wheel_up"}
        if key == "left mouse up":
            probe.seen.append("release")
        elif not key.endswith((" up", " hold")) or key in names:
            on_button(names.get(key, key))

    ursina.Entity().text_input = lambda text: probe.seen.append(f"text {text}")
else:
    from direct.showbase.ShowBase import ShowBase

    base = ShowBase()
    thrower = base.buttonThrowers[0].node()
    thrower.set_button_down_event("down")
    thrower.set_keystroke_event("text")
    base.accept("down", on_button)
    base.accept("mouse1-up", lambda: probe.seen.append("release"))
    base.accept("text", lambda text: probe.seen.append(f"text {text}"))
base.is_steering = False
base.taskMgr.add(step, "probe")
while probe.running:
    base.taskMgr.step()
print("frames", probe.frames)
