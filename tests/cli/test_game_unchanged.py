"""With us or without us, a game has its own modules, processes and folder."""

import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from harness.driver import framescope, run
from harness.spans import load_events, slices

pytestmark = pytest.mark.usefixtures("display")

OWN_MODULES = ["app", "numbers", "json", "gzip", "argparse", "pkgutil"]
SHADOWING = """
import glfw, {names}
for module in ({names}):
    print(module.WHOSE)
glfw.init()
window = glfw.create_window(320, 240, "", None, None)
glfw.make_context_current(window)
import framescope as fs
fs.attach()
for _ in range(5):
    with fs.gpu_scope("pass"):
        glfw.swap_buffers(window)
fs.end("a warning")
fs.snapshot().save("own.json.gz")
import {names}
print({{module.WHOSE for module in ({names})}})
"""


@pytest.mark.parametrize("launcher", ["python", "module", "script"])
def test_the_games_modules_win_and_ours_still_work(tmp_path, launcher):
    names = OWN_MODULES
    for name in names:
        (tmp_path / f"{name}.py").write_text("WHOSE = 'game'")
    (tmp_path / "game.py").write_text(SHADOWING.format(names=", ".join(names)))
    command = {
        "python": [sys.executable],
        "module": [sys.executable, "-m", "framescope", "run", "--save", "run.json"],
        "script": [Path(sysconfig.get_path("scripts"), "framescope"), "run", "--save", "run.json"],
    }[launcher]
    done = run([*command, "game.py"], tmp_path, PYTHONDONTWRITEBYTECODE="1")
    assert (done.returncode, done.stdout) == (0, "game\n" * len(names) + "{'game'}\n"), done.stderr
    assert "Traceback" not in done.stderr and "a warning" in done.stderr
    if launcher != "python":
        assert len(slices(load_events(tmp_path / "run.json"), "overlay", "overlay")) >= 5
    made = {path.name for path in tmp_path.iterdir()} - {f"{name}.py" for name in (*names, "game")}
    assert made - {"run.json"} == {"own.json.gz"}


POOL = """
import multiprocessing, sys, framescope as fs
@fs.profile
def square(n):
    return n * n
if __name__ == "__main__":
    with multiprocessing.get_context(sys.argv[1]).Pool(2) as pool:
        print(pool.map(square, range(4)))
    fs.frame()
"""


FORKS = [
    pytest.param(name, marks=pytest.mark.not_on_windows("fork")) for name in ("fork", "forkserver")
]


@pytest.mark.parametrize("method", ["spawn", *FORKS])
def test_multiprocessing(tmp_path, method):
    (tmp_path / "game.py").write_text(POOL)
    done = framescope("run", "--save", "run.json", "game.py", method, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "[0, 1, 4, 9]\n")
    assert done.stderr.count("saved") == 1 and "Traceback" not in done.stderr


FORKING = """
import os, sys, threading, warnings, glfw, framescope as fs
from framescope.core.gpu.gl import entry_points
assert callable(entry_points._current)
warnings.simplefilter("ignore")
glfw.init()
window = glfw.create_window(320, 240, "", None, None)
glfw.make_context_current(window)
def work():
    while True:
        with fs.scope("worker"):
            fs.snapshot()
threading.Thread(target=work, daemon=True).start()
for _ in range(5):
    with fs.scope("outer"), fs.gpu_scope("pass"):
        if not (child := os.fork()):
            entry_points._current = lambda: os._exit(9)  # the door to every GL call
            with fs.scope("child"), fs.gpu_scope("child pass"):
                pass
    if not child:
        fs.frame()
        fs.snapshot().save("child.json")
        sys.exit(0)
    assert os.waitpid(child, 0)[1] == 0
    glfw.swap_buffers(window)
"""


@pytest.mark.not_on_windows("fork")
def test_a_fork_inside_a_scope_while_a_worker_records(tmp_path):
    (tmp_path / "game.py").write_text(FORKING)
    done = framescope("run", "--save", "run.json", "game.py", cwd=tmp_path)
    assert done.returncode == 0 and done.stderr.count("saved") == 1, done.stderr
    assert slices(load_events(tmp_path / "child.json"), "scope", "child")
    events = load_events(tmp_path / "run.json")
    assert len(slices(events, "scope", "outer")) == 5 and not slices(events, "scope", "child")


@pytest.mark.parametrize("first", ["glfw", "framescope"])
@pytest.mark.linux_only("Wayland")
def test_a_wayland_session_keeps_its_glfw_in_either_import_order(tmp_path, first):
    second = "framescope" if first == "glfw" else "glfw"
    steps = {"glfw": "import glfw", "framescope": "import framescope as fs; fs.attach()"}
    report = "import os; print(glfw._glfw._name, os.getenv('PYGLFW_LIBRARY'))"
    alone, ours = (
        run([sys.executable, "-c", f"{source}; {report}"], tmp_path, XDG_SESSION_TYPE="wayland")
        for source in (steps["glfw"], f"{steps[first]}; {steps[second]}")
    )
    assert "wayland" in alone.stdout
    assert (ours.stdout, ours.stderr) == (alone.stdout, "")


@pytest.mark.parametrize(
    ("source", "cause"),
    [("import sfml", "uses sfml"), ("pass", "no supported window library")],
)
def test_an_unsupported_library_gets_one_message_with_the_remedy(tmp_path, source, cause):
    (tmp_path / "sfml.py").write_text("")
    (tmp_path / "game.py").write_text(source)
    done = framescope("run", "game.py", cwd=tmp_path)
    assert done.returncode == 0 and done.stderr.count("no frames were seen") == 1
    assert all(words in done.stderr for words in (cause, "--window", "fs.frame()", "fs.Overlay()"))


def test_the_message_comes_while_such_a_game_is_still_running(tmp_path):
    (tmp_path / "sfml.py").write_text("")
    (tmp_path / "game.py").write_text("import sfml; input()")
    command = [sys.executable, "-m", "framescope", "run", "game.py"]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, text=True, **pipes) as game:
        assert "uses sfml" in game.stderr.readline()
        assert "no frames" not in game.communicate("\n")[1]


def test_imports_have_their_importers_line_and_ours_are_not_the_games(tmp_path):
    (tmp_path / "game.py").write_text(
        "import importlib, framescope as fs\n"
        "from xml import dom\n"
        "importlib.import_module('colorsys')\n"
        "fs.snapshot().save('early.fscope')\n"
    )
    framescope("run", "--overlay=off", "--save", "run.json", "game.py", cwd=tmp_path)
    found = {event["name"]: event for event in slices(load_events(tmp_path / "run.json"))}
    places = [found[f"import {name}"]["args"] for name in ("xml.dom", "colorsys")]
    assert [(Path(each["file"]).name, each["line"]) for each in places] == [
        ("game.py", 2),
        ("game.py", 3),
    ]
    assert (found["import xml"]["cat"], found["import numpy"]["cat"]) == ("import", "overlay")


GREEN = """
import sys
import sysconfig
{patch}
import threading, time, framescope as fs
fs.attach()
def script():
    with fs.scope("script"):
        fs.frame()
    sum(range(100_000))
    time.sleep(0.01)
stream = fs.start_capture("stream.fscope")
for _ in range(6):
    (green := threading.Thread(target=script)).start()
    fs.frame()
    green.join()
{pool}(fs.name_thread, {arguments})
switched = []
threading.Timer(0.001, switched.append, [True]).start()
frames = len(fs.load(fs.stop_capture().wait()))
tracks = {{block.track.name for frame in fs.snapshot().frames for block in frame.blocks}}
print(frames, switched, sorted(name for name in tracks if "framescope" not in name))
"""
GEVENT = {
    "patch": "import gevent.monkey; gevent.monkey.patch_all()",
    "pool": "gevent.get_hub().threadpool.apply",
    "arguments": "['framescope: a real thread']",
}
EVENTLET = {
    "patch": "import eventlet; eventlet.monkey_patch(); import eventlet.tpool",
    "pool": "eventlet.tpool.execute",
    "arguments": "'framescope: a real thread'",
}


@pytest.mark.parametrize("patch", [GEVENT, EVENTLET], ids=["gevent", "eventlet"])
@pytest.mark.parametrize("launcher", [[], ["-m", "framescope", "run"]], ids=["before", "after"])
def test_green_threads_share_a_track_and_never_run_inside_our_waits(tmp_path, patch, launcher):
    (tmp_path / "game.py").write_text(GREEN.format(**patch))
    done = run([sys.executable, *launcher, "game.py"], tmp_path)
    assert (done.returncode, done.stdout) == (0, "12 [] ['MainThread']\n"), done.stderr
    assert "Traceback" not in done.stderr


INTERRUPTED_COLLECTION = """
import ctypes, functools, gc, signal, time
class Garbage:
    __del__ = functools.partial(ctypes.pythonapi.PyErr_SetInterrupt)  # no Python code runs
gc.disable()
garbage = Garbage()
garbage.cycle = garbage
del garbage
try:
    gc.collect()
    time.sleep(20)
except KeyboardInterrupt:
    print("caught")
"""


def test_ctrl_c_during_a_collection_reaches_the_game(tmp_path):
    (tmp_path / "game.py").write_text(INTERRUPTED_COLLECTION)
    done = framescope("run", "game.py", cwd=tmp_path)
    assert done.stdout == "caught\n" and "ignored" not in done.stderr


HOOKED = """
import copy, os, pickle, time, weakref, pygame
from OpenGL import GL
for function in (os._exit, os.execv, time.sleep, pygame.display.flip, pygame.mouse.get_pos):
    assert pickle.loads(pickle.dumps(function)) is copy.deepcopy(function) is function, function
    assert weakref.ref(function)() is function
assert weakref.ref(GL.glDrawArrays)() is GL.glDrawArrays
"""


def test_hooked_functions_can_be_pickled_and_weakly_held(tmp_path):
    (tmp_path / "game.py").write_text(HOOKED)
    done = framescope("run", "--overlay=off", "game.py", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
