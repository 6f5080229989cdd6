"""With us or without us, a game starts and ends the same way."""

import shutil
import sys
import textwrap

import pytest

import framescope as fs
from harness.driver import framescope, run
from harness.spans import load_events, slices

WHO_AM_I = """
print({name: type(value).__name__ for name, value in globals().items()})
import atexit, multiprocessing, pickle, sys, __main__
import pack.player
class Save: pass
def in_child(): print("child of", __name__, __file__)
print(sys.argv, sys.path, __name__, __file__, __package__)
print(__spec__ and (__spec__.name, __spec__.origin), globals().get("__cached__"))
print(vars(__main__) is globals(), pickle.dumps(Save()), flush=True)
if __name__ == "__main__":
    print(sys.orig_argv, flush=True)
    atexit.register(lambda: print("__file__" in globals()))
    pack.player.move()
    # Python itself cannot send a child what a package's or a folder's __main__ defines.
    job = pack.player.move if "__main__" in __file__ else in_child
    child = multiprocessing.get_context("spawn").Process(target=job)
    child.start()
    child.join()
    print(child.exitcode)
"""
PLAYER = "def move():\n    print('déplacé'.encode())\n"
ENDINGS = {
    "exit code": "import sys; sys.exit(7)",
    "exit message": "raise SystemExit('bye')",
    "exception": "def f():\n    {}['key']\ntry:\n    f()\nexcept KeyError:\n    1 / 0",
    "exception in a hooked call": "import time; time.sleep(-1)",
    "exception in a hooked import": "import sys; sys.modules['ctypes'] = None; import glfw",
    "syntax error": "print('unclosed'",
    "ctrl+c": "import signal; signal.raise_signal(signal.SIGINT)",
    "own excepthook": "import sys; sys.excepthook = lambda *e: print(e[2].tb_lineno); 1 / 0",
}


def outcome(done):
    return done.returncode, done.stdout, done.stderr


def write(path, source):
    path.parent.mkdir(exist_ok=True)
    path.write_text(textwrap.dedent(source))


def write_game(folder, source):
    """The same game as a script, a module, a folder and a zip file."""
    files = {"game.py": source, "__main__.py": source, "pack/__init__.py": ""}
    for name, text in (files | {"pack/player.py": PLAYER}).items():
        (folder / "my" / name).parent.mkdir(exist_ok=True)
        (folder / "my" / name).write_text(text, encoding="utf-8")
    shutil.make_archive(folder / "game", "zip", folder / "my")


TARGETS = {"./my/game.py": ".", "-m game": "my", "my/": ".", "game.zip": "."}  # and where to start


@pytest.mark.parametrize("target", TARGETS)
def test_the_game_sees_what_it_would_alone_and_its_sources_are_saved(tmp_path, target):
    write_game(tmp_path, WHO_AM_I)
    command = [*target.split(), "--frames", "--", "-m", "two words", "--help"]
    folder, saved = tmp_path / TARGETS[target], tmp_path / "run.fscope"
    alone = run([sys.executable, "-B", *command], folder)
    assert (alone.returncode, alone.stderr) == (0, "")
    ours = ["-Bm", "framescope", "run", "--overlay=off", "--sources", "--save", saved]
    profiled = run([sys.executable, *ours, *command], folder)
    profiled.stderr = profiled.stderr.partition("framescope: ")[0]
    assert outcome(profiled) == outcome(alone)
    assert set(fs.load(saved).sources.values()) >= {WHO_AM_I, PLAYER}


@pytest.mark.parametrize("target", ["my/", "game.zip"])
def test_a_folder_and_a_zip_file_fail_as_they_would_alone(tmp_path, target):
    write_game(tmp_path, ENDINGS["exception"])
    alone = run([sys.executable, target], tmp_path)
    assert outcome(framescope("run", "--overlay=off", target, cwd=tmp_path)) == outcome(alone)


@pytest.mark.parametrize("target", [["game.py"], ["-m", "game"]], ids=["script", "module"])
@pytest.mark.parametrize("ending", ENDINGS)
def test_the_game_ends_as_it_would_alone_and_the_file_is_written(tmp_path, ending, target):
    write(tmp_path / "game.py", ENDINGS[ending])
    alone = run([sys.executable, *target], tmp_path)
    ours = framescope("run", "--overlay=off", "--save", "run.json", *target, cwd=tmp_path)
    ours.stderr, _, saved = ours.stderr.partition("framescope: ")
    assert outcome(ours) == outcome(alone)
    assert "saved 0 frames" in saved and load_events(tmp_path / "run.json")


FOREVER = """
    import os, framescope as fs
    os.chdir("..")
    try:
        while True:
            with fs.scope("work"):
                pass
            fs.frame()
    finally:
        print("cleaned up")
"""


@pytest.mark.parametrize(
    ("options", "kept"), [([], range(700)), (["--history", 5], range(695, 700))]
)
def test_frames_and_history(tmp_path, options, kept):
    write(tmp_path / "game.py", FOREVER)
    done = framescope(
        "run", "--frames", 700, "--save", "run.json", *options, "game.py", cwd=tmp_path
    )
    assert (done.returncode, done.stdout) == (0, "cleaned up\n")
    events = load_events(tmp_path / "run.json")
    assert [event["args"]["frame"] for event in slices(events, "scope")] == list(kept)


def test_a_game_that_lives_in_a_thread_is_saved_after_it(tmp_path):
    source = """
        import threading, time, framescope as fs
        def loop():
            for _ in range(5):
                time.sleep(0.02)
                fs.frame()
        threading.Thread(target=loop).start()
    """
    write(tmp_path / "game.py", source)
    framescope("run", "--save", "run.json", "game.py", cwd=tmp_path)
    events = load_events(tmp_path / "run.json")
    assert len(slices(events, "frame")) == len(slices(events, "wait", "time.sleep")) == 5


LOSES_ITS_FOLDER = """
    import atexit, shutil, sys
    log = open("log", "w")
    atexit.register(log.write, "never closed")
    shutil.rmtree("out")
    sys.exit(int(sys.argv[1]))
"""


@pytest.mark.parametrize(
    ("option", "games_code", "code"),
    [
        ("--save=out/run.json", 0, 2),
        ("--save=out/run.json", 7, 7),
        ("--screenshot=out/shot.png", 0, 2),
        pytest.param("--capture=full.json", 0, 2, marks=pytest.mark.linux_only("/dev/full")),
    ],
)
def test_a_file_that_was_not_written_fails_the_run(tmp_path, option, games_code, code):
    write(tmp_path / "game.py", LOSES_ITS_FOLDER)
    (tmp_path / "out").mkdir()
    if "full.json" in option:
        (tmp_path / "full.json").symlink_to("/dev/full")
    done = framescope("run", "--overlay=off", option, "game.py", games_code, cwd=tmp_path)
    assert (done.returncode, done.stderr.count("cannot write")) == (code, 1), done.stderr
    assert (tmp_path / "log").read_text() == "never closed"
