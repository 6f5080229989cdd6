"""What the test games share: they note the input that they see, and answer the test's questions.

ATTACH says when a game attaches by itself: "early", before its library is imported, or "late".
"""

import ctypes
import json
import os
import pkgutil
import select
import sys
import time
from time import perf_counter

import finder

import framescope as fs
from framescope.core import real_time
from framescope.core.model.records import SPAN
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
if os.environ.get("ALLOW_TRACING") and sys.platform == "linux":
    # PR_SET_PTRACER_ANY, where Yama allows only parents
    ctypes.CDLL(None).prctl(0x59616D61, ctypes.c_long(-1), 0, 0, 0)


def stop():
    global running
    running = False


def refresher():
    found = runtime.attachment.stage.window_overlay.load_ui()
    if found:
        found._finish_building()  # or the panels may be half laid out
    return found


def view():
    return refresher().view


def bar(name):
    return finder.bar_centre(refresher(), name)


def has_spans(name):
    capture = fs.snapshot()
    records = b"".join(block.records for frame in capture.frames[-9:] for block in frame.blocks)
    return any(capture.sites[span[2]].name == name for span in SPAN.iter_unpack(records))


def history_bar(position):
    return finder.history_point(refresher(), position)


def tooltip():
    details = refresher().dashboard.tooltip
    return details and {"title": details.title, **dict(details.facts)}


def sabotage(name):
    owner, _, attribute = name.rpartition(".")
    setattr(pkgutil.resolve_name(owner), attribute, lambda *_, **__: 1 / 0)


def error_of(call):
    try:
        call()
    except Exception as error:
        return type(error).__name__
    return None


def is_waiting():
    return runtime.attachment.stage.is_waiting


def answer_while_frozen():
    holds = runtime.freezer.holds
    runtime.freezer.holds = lambda: (answer(), holds())[1]


def clocks():
    """The real time, and then that of each of the game's clocks, in seconds."""
    in_ns = time.perf_counter_ns(), time.monotonic_ns(), time.time_ns()
    library_s = sys.modules["__main__"].library_clock_s()
    in_s = perf_counter(), time.monotonic(), time.time(), library_s
    return [real_time.perf_counter(), *in_s, *(each / 1e9 for each in in_ns)]


def take():
    taken, seen[:] = sorted(set(seen)), []
    return taken


def polled(button, space, position):
    global pointer
    pointer = list(position)
    seen.extend(["polled button"] * bool(button) + ["polled space"] * bool(space))


def pressed(key, space, w):
    seen.append("key " + {space: "space", w: "w"}.get(key, "other"))


def turn(dx, dy):
    look[0] += dx
    look[1] += dy


def busy(ms):
    until_s = time.perf_counter() + ms / 1000
    while time.perf_counter() < until_s:
        pass


def slow_once(function, ms):
    extra_ms = [ms]
    return lambda usual_ms: function(extra_ms.pop() if extra_ms else usual_ms)


def update():
    """Once a frame, before its present."""
    global frames
    if frames == 1 and os.environ.get("ATTACH") == "late":
        fs.attach()
    frames += 1
    with fs.scope("known"):
        busy(2)
    answer()


def is_asked():
    if sys.platform != "win32":
        return bool(select.select([0], [], [], 0)[0])
    import _winapi
    import msvcrt

    try:
        waiting, _ = _winapi.PeekNamedPipe(msvcrt.get_osfhandle(0))
    except BrokenPipeError:
        return True
    return waiting > 0


def answer():
    if is_asked():
        question = os.read(0, 65536).decode()
        if not question:
            os._exit(3)  # the test is gone
        names = vars(sys.modules["__main__"]) | globals()
        print("answer", json.dumps(eval(question, names), default=str), flush=True)
