"""With us or without us, a game starts and ends the same way."""

import sys
import textwrap

import pytest

from harness.driver import framescope, run
from harness.spans import load_events, slices

WHO_AM_I = """
import pickle, sys, __main__
class Save: pass
print(sys.argv, sys.path[0], __name__, __file__, __package__, __spec__ and __spec__.name)
print(vars(__main__) is globals(), len(pickle.dumps(Save())), type(__loader__).__name__)
"""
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


@pytest.mark.parametrize(
    "target", [["pack/game.py"], ["-m", "pack.game"], ["pack"], ["-m", "pack"]]
)
def test_the_game_sees_what_it_would_alone(tmp_path, target):
    for name, source in (("game", WHO_AM_I), ("__main__", WHO_AM_I), ("__init__", "")):
        write(tmp_path / "pack" / f"{name}.py", source)
    command = [*target, "--frames", "--", "-m", "two words", "--help"]
    alone = run([sys.executable, *command], tmp_path)
    assert alone.returncode == 0
    ours = framescope("run", *command, cwd=tmp_path)
    ours.stderr = ours.stderr.partition("framescope: no frames")[0]
    assert outcome(ours) == outcome(alone)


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
    assert [event["frame"] for event in slices(events, "scope")] == list(kept)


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
        ("--capture=full.json", 0, 2),
    ],
)
def test_a_file_that_was_not_written_fails_the_run(tmp_path, option, games_code, code):
    write(tmp_path / "game.py", LOSES_ITS_FOLDER)
    (tmp_path / "out").mkdir()
    (tmp_path / "full.json").symlink_to("/dev/full")
    done = framescope("run", "--overlay=off", option, "game.py", games_code, cwd=tmp_path)
    assert (done.returncode, done.stderr.count("cannot write")) == (code, 1), done.stderr
    assert (tmp_path / "log").read_text() == "never closed"
