"""The files are written, and the process ends as it would alone, however it is ended."""

import signal
import sys

import pytest

import framescope as fs
from harness.driver import framescope, run

posix = pytest.mark.not_on_windows("POSIX signals and fork")

GAME = """
import os, signal, sys, time, framescope as fs
def play(frames=5):
    for _ in range(frames):
        fs.frame()
def say(*words):
    print(*words, flush=True)
play()
"""
TERM = "os.kill(os.getpid(), signal.SIGTERM)\n"
ENDS = {
    "_exit": ("print('never flushed'); os._exit(7)", 5),
    "exec": pytest.param(
        """
try:
    os.execvp("no-such-program", ["x"])
except FileNotFoundError:
    play()
os.execlp("sh", "sh", "-c", "echo replaced; exit 3")
""",
        10,
        marks=posix,
    ),
    "SIGTERM": pytest.param(
        f"say(signal.getsignal(signal.SIGTERM), signal.getsignal(signal.SIGINT))\n{TERM}say('on')",
        5,
        marks=posix,
    ),
    "Ctrl+C": ("signal.raise_signal(signal.SIGINT)", 5),
    "SIGHUP while asleep": pytest.param(
        "os.system(f'(sleep 0.2; kill -HUP {os.getpid()}) &'); time.sleep(100)", 5, marks=posix
    ),
    "a handler that passes it on": pytest.param(
        f"""
def on_term(number, frame):
    play()
    say(signal.signal(number, signal.SIG_DFL) is on_term)
    os.kill(os.getpid(), number)
say(signal.signal(signal.SIGTERM, on_term))
{TERM}say('on')
""",
        10,
        marks=posix,
    ),
    "forked children": pytest.param(
        f"""
for end in (lambda: os._exit(4), lambda: {TERM.strip()}):
    if not (child := os.fork()):
        play()
        end()
    say(os.waitpid(child, 0)[1])
    play()
{TERM}""",
        15,
        marks=posix,
    ),
}


@pytest.mark.parametrize(("end", "frames"), ENDS.values(), ids=ENDS)
def test_the_files_are_whole_and_the_end_is_the_games_own(tmp_path, end, frames):
    (tmp_path / "game.py").write_text(GAME + end)
    files = "--save", "saved.fscope", "--capture", "streamed.fscope"
    alone = run([sys.executable, "game.py"], tmp_path, PYTHONUNBUFFERED="")
    done = framescope("run", *files, "game.py", cwd=tmp_path, PYTHONUNBUFFERED="")
    assert (done.returncode, done.stdout) == (alone.returncode, alone.stdout), done.stderr
    for name in ("saved.fscope", "streamed.fscope"):
        capture = fs.load(tmp_path / name)
        assert (len(capture), capture.warnings) == (frames, ())
    assert done.stderr.count("saved ") == 2, done.stderr
    assert f"{frames} frames" in done.stderr.split("saved.fscope")[-1]
    assert done.stderr.count("Traceback") == alone.stderr.count("Traceback")


@posix
def test_a_game_that_never_lets_go_of_the_gil_still_dies(tmp_path):
    stuck = """
import ctypes
os.system(f'(sleep 0.2; kill {os.getpid()}) &')
c = ctypes.PyDLL(None)
mutex = ctypes.create_string_buffer(256)
c.pthread_mutex_init(mutex, None), c.pthread_mutex_lock(mutex), c.pthread_mutex_lock(mutex)
"""
    (tmp_path / "game.py").write_text(GAME + stuck)
    done = framescope("run", "--save", "saved.fscope", "game.py", cwd=tmp_path)
    assert done.returncode == -signal.SIGTERM and "stuck in native code" in done.stderr


@posix
def test_sdl_still_makes_a_quit_event_of_sigterm(tmp_path, display):
    game = f"""
import os, signal, pygame
pygame.display.init(), pygame.display.set_mode((64, 64))
pygame.display.flip(), pygame.display.flip()
{TERM}
print(any(event.type == pygame.QUIT for event in pygame.event.get()))
"""
    (tmp_path / "game.py").write_text(game)
    done = framescope("run", "--overlay", "off", "game.py", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "True\n"), done.stderr


if sys.platform == "win32":
    BREAK, CLOSE, ENDED_BY_THE_CONSOLE = 1, 2, 0xC000013A

    @pytest.mark.parametrize(
        ("event", "handler", "code"),
        [
            (BREAK, "signal.SIG_DFL", ENDED_BY_THE_CONSOLE),
            (CLOSE, "signal.SIG_DFL", ENDED_BY_THE_CONSOLE),
            (BREAK, "lambda *_: sys.exit(5)", 5),
        ],
    )
    def test_a_console_event_saves_or_goes_to_the_games_handler(tmp_path, event, handler, code):
        # A console sends its event by starting a thread at CtrlRoutine. This needs no console.
        send = f"""
import ctypes
signal.signal(signal.SIGBREAK, {handler})
routine = ctypes.windll.kernelbase.CtrlRoutine
ctypes.windll.kernel32.CreateThread(None, None, routine, ctypes.c_void_p({event}), 0, None)
for _ in range(2000):
    time.sleep(0.01)
"""
        (tmp_path / "game.py").write_text(GAME + send)
        done = framescope("run", "--save", "saved.fscope", "game.py", cwd=tmp_path)
        assert done.returncode == code, done.stderr
        assert len(fs.load(tmp_path / "saved.fscope")) == 5


def test_run_says_last_that_a_stream_lost_frames(tmp_path):
    slow_disk = """
import logging, framescope.core.live.save_queue as queue
logging.disable()
queue.MAX_BACKLOG_BYTES = -1
play(3)
"""
    (tmp_path / "game.py").write_text(GAME + slow_disk)
    done = framescope("run", "--capture", "streamed.fscope", "game.py", cwd=tmp_path)
    assert done.stderr.endswith("streamed.fscope lacks 3 frames: the disk was too slow\n")
