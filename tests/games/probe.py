"""What the test games share: they note the input that they see, and answer the test's questions.

ATTACH says when a game attaches by itself: "early", before its library is imported, or "late".
"""

import json
import os
import select
import sys
import time

import finder

import framescope as fs
from framescope.runtime import runtime

SIZE = (640, 480)
BACKGROUND = (51, 102, 153)
BACKGROUND_GL = (0.2, 0.4, 0.6, 1.0)

frames = 0
running = True
seen = []  # such as "press", "wheel", "key space", "text a" and "polled button"
look = [0.0, 0.0]  # the camera of a game that steers with the pointer
pointer = None  # as polling reports it

if os.environ.get("ATTACH") == "early":
    fs.attach()


def stop():
    global running
    running = False


def interface():
    return runtime.attachment.stage.interface


def view():
    return interface().view


def bar(name):
    return finder.bar_centre(interface(), name)


def history_bar(position):
    return finder.history_point(interface(), position)


def tooltip():
    details = interface().panels.tooltip
    return details and {"title": details.title, **dict(details.facts)}


def take():
    taken, seen[:] = sorted(set(seen)), []
    return taken


def polled(button, space, position):
    global pointer
    pointer = list(position)
    seen.extend(["polled button"] * bool(button) + ["polled space"] * bool(space))


def turn(dx, dy):
    look[0] += dx
    look[1] += dy


def busy(ms):
    until_s = time.perf_counter() + ms / 1000
    while time.perf_counter() < until_s:
        pass


def update():
    """Once a frame, before its present."""
    global frames
    if frames == 1 and os.environ.get("ATTACH") == "late":
        fs.attach()
    frames += 1
    with fs.scope("known"):
        busy(2)
    answer()


def answer():
    if select.select([0], [], [], 0)[0]:
        question = os.read(0, 65536).decode()
        if not question:
            os._exit(3)  # the test is gone
        names = vars(sys.modules["__main__"]) | globals()
        print("answer", json.dumps(eval(question, names), default=str), flush=True)
