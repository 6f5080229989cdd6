"""The argument is the interface: pyray, or the C names of raylib.rl."""

import sys

import probe

# isort: split
import raylib
from raylib import rl

WAIT = "present"
if sys.argv[1] == "pyray":
    from pyray import end_drawing
else:

    def end_drawing():
        rl.EndDrawing()


def library_clock_s():
    return rl.GetTime()


def grab():
    rl.DisableCursor()


def note_input():
    moved, position = rl.GetMouseDelta(), rl.GetMousePosition()
    probe.turn(moved.x, moved.y)
    happened = {
        "move": moved.x or moved.y,
        "press": rl.IsMouseButtonPressed(0),
        "release": rl.IsMouseButtonReleased(0),
        "wheel": rl.GetMouseWheelMove(),
    }
    probe.seen.extend(name for name, did in happened.items() if did)
    for key in iter(rl.GetKeyPressed, 0):
        probe.pressed(key, raylib.KEY_SPACE, raylib.KEY_W)
    probe.seen.extend(f"text {chr(code)}" for code in iter(rl.GetCharPressed, 0))
    probe.polled(rl.IsMouseButtonDown(0), rl.IsKeyDown(raylib.KEY_SPACE), (position.x, position.y))


rl.SetTraceLogLevel(raylib.LOG_ERROR)
rl.InitWindow(*probe.SIZE, b"probe")
rl.SetTargetFPS(60)
while probe.running and not rl.WindowShouldClose():
    note_input()
    probe.update()
    rl.BeginDrawing()
    rl.DrawRectangle(0, 0, *probe.SIZE, (*probe.BACKGROUND, 255))
    end_drawing()
rl.CloseWindow()
print("frames", probe.frames)
