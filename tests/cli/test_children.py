"""--children: whichever process shows a window is profiled, and the others are left alone."""

import os
import shutil
import signal
import subprocess
import sys

import pytest

import framescope as fs
from framescope.children import inheritance
from framescope.cli.capture_request import CaptureRequest
from framescope.cli.run_plan import RunPlan
from framescope.core.model.samples import SAMPLES
from framescope.options import Options
from harness.driver import FRAMESCOPE, GAMES, framescope, run
from harness.spans import load_events, slices

WITHOUT_A_SCREEN = {"SDL_VIDEODRIVER": "dummy", "PYGAME_HIDE_SUPPORT_PROMPT": "1"}


@pytest.fixture
def folder(tmp_path):
    shutil.copy(GAMES / "launched.py", tmp_path)
    return tmp_path


def launch(folder, source, *options):
    (folder / "launcher.py").write_text(source)
    command = "run", "--children", "--overlay=off", *options, "launcher.py"
    return framescope(*command, cwd=folder, **WITHOUT_A_SCREEN)


def marks(path):
    return {event["name"] for event in load_events(path) if event["ph"] in "iI"}


EVERY_WAY = """
import multiprocessing, os, subprocess, sys
import launched
QUIET = "import pygame, sys, launched; print(launched.is_measured(), sys.customized, sys.path[1])"
LACKING = "import sys; sys.modules['framescope'] = None; import pygame; print('unharmed')"
if __name__ == "__main__":
    python, own = sys.executable, os.environ | {"PYTHONPATH": os.path.abspath("own")}
    subprocess.run([python, "../launched.py", "limited"], cwd="own", env=own, capture_output=True)
    os.system("play.bat" if sys.platform == "win32" else "sh play.sh")
    game = multiprocessing.get_context("spawn").Process(target=launched.play, args=["spawned"])
    game.start()
    game.join()
    for source in (QUIET, LACKING):
        done = subprocess.run([python, "-c", source], env=own, capture_output=True, text=True)
        print(done.stdout.strip() + done.stderr, flush=True)
    subprocess.Popen([python, "launched.py", "orphan", "restart"])
"""


def test_each_game_gets_files_of_its_own_however_it_was_started(folder):
    (folder / "own").mkdir()
    (folder / "own" / "sitecustomize.py").write_text("import sys; sys.customized = True")
    (folder / "play.sh").write_text(f'"{sys.executable}" launched.py shell\n')
    (folder / "play.bat").write_text(f'@"{sys.executable}" launched.py shell\n')
    done = launch(folder, EVERY_WAY, "--frames=5", "--save=run.json", "--screenshot=shot.png")

    assert done.stdout.splitlines() == [f"False True {folder / 'own'}", "unharmed"], done.stderr
    names = ["limited", "shell", "spawned", "orphan", "restarted"]
    numbers = ["", "-2", "-3", "-4", "-5"]
    assert [marks(folder / f"run{number}.json") for number in numbers] == [{n} for n in names]
    assert len(list(folder.glob("run*"))) == len(list(folder.glob("shot*.png"))) == len(names)
    events = load_events(folder / "run.json")
    assert len(slices(events, "frame")) == 5
    assert sum(event.get("name") == "busy" for event in events) == 4  # the first is start-up
    assert "framescope: 5 frames: " in done.stderr  # although the launcher hid that game's output
    assert "cannot import framescope" in done.stderr and "no frames" not in done.stderr
    if sys.platform != "darwin":  # which tells an orphan's exit code to nobody
        assert done.returncode == 3


FORKS = """
import multiprocessing, sys, launched
launched.play("menu", 9)
context = multiprocessing.get_context("fork")
with context.Pool(1) as pool:
    print(launched.is_measured(), pool.apply(launched.is_measured), flush=True)
game = context.Process(target=launched.play, args=["game", 20])
game.start()
game.join()
sys.exit(7)
"""


@pytest.mark.not_on_windows("fork")
def test_a_forked_game_starts_afresh_and_a_forked_worker_is_left_alone(folder):
    done = launch(folder, FORKS, "--save=run.fscope", "--capture=stream.json")
    assert (done.returncode, done.stdout) == (7, "True False\n"), done.stderr
    assert [marks(folder / f"stream{n}.json") for n in ("", "-2")] == [{"menu"}, {"game"}]
    assert len(fs.load(folder / "run.fscope")) == 9
    frames = fs.load(folder / "run-2.fscope").frames
    assert [frame.number for frame in frames] == list(range(20))
    assert any(SAMPLES in frame.attachments for frame in frames) and not frames[0].is_hitch


@pytest.mark.not_on_windows("POSIX signals")
def test_a_signal_reaches_the_program_which_is_saved_if_no_other_has_frames(tmp_path):
    handler = "import signal, sys; signal.signal(signal.SIGTERM, lambda *_: sys.exit(5))"
    (tmp_path / "waits.py").write_text(f"{handler}; print(flush=True); input()")
    command = [*FRAMESCOPE, "run", "--children", "--save=run.fscope", "waits.py"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, **pipes) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGTERM)
        assert process.wait() == 5
    assert fs.load(tmp_path / "run.fscope").unfinished


ENDED_EARLY = """
import os, signal, subprocess, sys
def play(then):
    game = f"import os, time, framescope as fs; fs.frame(); {then}"
    subprocess.run([sys.executable, "-c", game])
play("os.kill(os.getpid(), 9)")
try:
    play(f"os.kill({os.getpid()}, {signal.SIGINT}); time.sleep(0.6); print('not killed')")
except KeyboardInterrupt:
    pass
"""


@pytest.mark.not_on_windows("POSIX signals")
def test_ctrl_c_leaves_a_game_time_to_save_and_a_killed_game_fails_the_run(folder):
    done = launch(folder, ENDED_EARLY, "--save=run.fscope")
    assert (done.returncode, done.stdout) == (2, "not killed\n"), done.stderr
    assert done.stderr.count("was killed") == 1
    assert [path.name for path in folder.glob("*.fscope")] == ["run-2.fscope"]


@pytest.mark.parametrize(
    ("game", "code", "words"),
    [
        ("fs.frame(); 1 / 0", 2, "crashed with ZeroDivisionError"),
        ("fs.frame(); code.InteractiveConsole().push('1 / 0'); exit(3)", 0, "saved 1 frame"),
        ("1 / 0", 0, "nor a window of its child process (game.py)"),
    ],
    ids=["crash", "survived", "crash at start"],
)
def test_a_crash_that_the_launcher_hides_is_told(folder, game, code, words):
    (folder / "game.py").write_text(f"import code, framescope as fs; {game}")
    hides = "import subprocess as s, sys; s.run([sys.executable, 'game.py'], capture_output=True)"
    done = launch(folder, hides, "--save=run.fscope")
    assert done.returncode == code and words in done.stderr, done.stderr


ATTACHES = """
import os, subprocess, sys, framescope as fs
CHILD = '''
import framescope as fs, framescope.runtime
for _ in range(9):
    fs.frame()
print(len(fs.snapshot()), bool(framescope.runtime.runtime.profiler.tracer))
'''
before = dict(os.environ)
fs.attach(children=True, history=4, trace=True)
subprocess.run([sys.executable, "-c", CHILD])
fs.detach()
print(before == dict(os.environ))
"""


def test_attach_passes_its_options_on_until_detach(tmp_path):
    done = run([sys.executable, "-c", ATTACHES], tmp_path)
    assert (done.stdout.split(), done.stderr) == (["4", "True", "True"], "")


@pytest.mark.parametrize(
    ("start", "words"),
    [
        ("os.system(f'{sys.executable} game.py')", "the game ran in a child process (game.py)"),
        pytest.param(
            "fs.frame(); os.execv(sys.executable, [sys.executable, 'game.py'])",
            "game.py ran in a child process, which was not profiled",
            marks=pytest.mark.not_on_windows("an exec that keeps its process"),
        ),
    ],
    ids=["launcher", "restart"],
)
def test_without_the_flag_the_message_names_it(tmp_path, start, words):
    (tmp_path / "game.py").write_text("import sys; print('framescope' in sys.modules)")
    (tmp_path / "launcher.py").write_text(f"import os, sys, framescope as fs\n{start}")
    done = framescope("run", "--overlay=off", "launcher.py", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "False\n")
    assert done.stderr.count(words) == done.stderr.count("--children") == 1, done.stderr


def test_a_number_goes_before_the_whole_suffix():
    plan = RunPlan(9, "a.b/run.json.gz", "Shot.PNG", CaptureRequest("all.fscope", None, 2))
    assert plan.for_game(1) == plan
    stream = CaptureRequest("all-12.fscope", None, 2)
    assert plan.for_game(12) == RunPlan(9, "a.b/run-12.json.gz", "Shot-12.PNG", stream)


@pytest.mark.parametrize("given", [{}, {"PYTHONPATH": f"src{os.pathsep}lib", "A": "1"}])
def test_our_own_processes_get_the_environment_as_it_was(given):
    ours = inheritance.Inheritance(Options(children=True), ["pygame"])
    added = ours.added_to(given)
    assert ours.added_to(added) == added != given == inheritance.without_ours(added)


TK_MENU = """
import subprocess, sys, tkinter
root = tkinter.Tk()
root.after(1, lambda: (subprocess.run([sys.executable, "tk_game.py"]), root.destroy()))
root.mainloop()
"""
TK_GAME = """
import time, tkinter
def think():
    began_s = time.thread_time()
    while time.thread_time() < began_s + 0.1: sum(range(9999))
    root.after(round(3000 * (time.monotonic() - opened_s)) + 300, root.destroy)
root = tkinter.Tk()
opened_s = time.monotonic()
root.after(1, think)
root.mainloop()
"""


@pytest.mark.not_under_wine("its samples cannot tell work from a wait")
def test_a_tk_game_behind_a_tk_menu_is_summed_up_by_its_work(folder, display):
    (folder / "tk_game.py").write_text(TK_GAME)
    done = launch(folder, TK_MENU, "--save=run.fscope")
    assert done.returncode == 0 and len(list(folder.glob("*.fscope"))) == 1, done.stderr
    work, _, waits = done.stderr.partition("No frames: ")[2].partition(". It waits for ")
    assert "are work" in work and "tk_game.py:5" in work, done.stderr
    assert "mainloop at tk_game.py:10" in waits
    assert all(words in done.stderr for words in ("uses tkinter", "--window", "fs.frame()"))
