"""The sampler in processes that fork, end, forbid it, or are hard on it."""

import platform
import sys

import pytest

import framescope as fs
from framescope.core import extension
from framescope.core.model import samples
from framescope.core.model.samples import calls_of, samples_of
from harness.driver import GAMES, framescope, run


def stacks_in(capture):
    return [
        [function.name for function, _ in calls_of(capture.tables, sample.stack)]
        for frame in capture.all_frames
        for sample in samples_of(frame)
    ]


@pytest.mark.parametrize("tracing", ["--trace", "--no-trace"])
def test_a_hostile_game_comes_to_no_harm(tmp_path, tracing):
    options = ["--overlay=off", tracing, "--history=10000", "--save=run.fscope"]
    done = framescope("run", *options, GAMES / "hostile.py", 1, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "finished\n"), done.stderr
    assert "failed" not in done.stderr and "is off" not in done.stderr
    stacks = stacks_in(fs.load(tmp_path / "run.fscope"))
    acts = {"free_code", "run_tasks", "use_an_interpreter"}
    outermost = {stack[0] for stack in stacks if acts.intersection(stack)}
    assert outermost == {"<module>"}  # and none of the launcher's frames
    assert stacks.count(["(unknown)"]) < len(stacks) / 10


def test_no_sample_leaves_no_samples(tmp_path):
    (tmp_path / "game.py").write_text("import time, framescope as fs\ntime.sleep(0.1); fs.frame()")
    framescope("run", "--overlay=off", "--no-sample", "--save=run.fscope", "game.py", cwd=tmp_path)
    capture = fs.load(tmp_path / "run.fscope")
    assert len(capture) == 1 and not stacks_in(capture)
    assert samples.SAMPLING not in capture.attachments


FORKS = """
import logging, os, sys, time, framescope as fs
fs.attach(overlay="off")
for _ in range(20):
    os.fork() or os._exit(0)
    os.wait()
def afterwards(): time.sleep(0.01)
while "afterwards" not in str(fs.snapshot().tables["functions"].rows()):
    afterwards()
"""


@pytest.mark.not_on_windows("fork")
def test_a_fork_raises_no_warning_and_sampling_goes_on_with_no_frame():
    done = run([sys.executable, "-W", "always", "-c", FORKS])
    assert (done.returncode, done.stderr) == (0, "")


NEVER_STOPPED = """
import ctypes
from framescope.core.live.profiler import Profiler
profiler, libc = Profiler(), ctypes.CDLL(None)
profiler.start_sampling()
ctypes.pythonapi.Py_IncRef(ctypes.py_object(profiler))
libc.__cxa_atexit(libc.usleep, 100_000, None)
"""


@pytest.mark.linux_only("it sleeps in one of the C library's exit handlers")
def test_a_sampler_that_nobody_stops_outlasts_the_interpreter():
    done = run([sys.executable, "-c", NEVER_STOPPED])
    assert (done.returncode, done.stderr) == (0, "")


SANDBOXED = """
import ctypes, errno, struct, sys, time, framescope as fs
def forbid_reading():
    seccomp, process_vm_readv = int(sys.argv[1]), int(sys.argv[2])
    load_number, skip_unless_equal, answer = 0x20, 0x15, 0x06
    steps = [(load_number, 0, 0, 0), (skip_unless_equal, 0, 1, process_vm_readv),
             (answer, 0, 0, 0x50000 | errno.EPERM), (answer, 0, 0, 0x7FFF0000)]
    program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    libc, no_new_privileges, set_filter, on_all_threads = ctypes.CDLL(None), 38, 1, 1
    assert libc.prctl(no_new_privileges, 1, 0, 0, 0) == 0
    header = struct.pack("HP", len(steps), ctypes.addressof(program))
    assert libc.syscall(seccomp, set_filter, on_all_threads, header) == 0
if sys.argv[3] == "before": forbid_reading()
fs.attach(overlay="off")
if sys.argv[3] == "after": forbid_reading()
while not (problem := fs.snapshot().attachments["sampling"]["problem"]):
    time.sleep(0.01)
    fs.frame()
fs.frame()
print(problem)
"""
SYSTEM_CALLS = {"x86_64": (317, 310), "aarch64": (277, 270)}


@pytest.mark.linux_only("seccomp")
@pytest.mark.parametrize("when", ["before", "after"])
def test_where_reading_is_refused_it_turns_off_and_says_why(when):
    done = run([sys.executable, "-c", SANDBOXED, *SYSTEM_CALLS[platform.machine()], when])
    why = "the system, perhaps a sandbox, refused it (Operation not permitted)\n"
    assert (done.stdout, done.stderr) == (why, f"framescope: line sampling is off: {why}")


def test_a_free_threaded_python_does_not_load_the_extension(monkeypatch):
    monkeypatch.setattr(sys, "version", "3.14.0 free-threading build (main, Oct  7 2025) [GCC]")
    native, why_not, _ = extension._load()
    assert native is None and "free-threaded" in why_not
