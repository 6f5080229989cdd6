"""The sampler, on real threads. Tests wait for samples, so a busy machine only slows them."""

import contextlib
import functools
import hashlib
import os
import sys
import threading
import time
from collections import Counter

import pytest

import framescope as fs
from framescope.core.analysis import report
from framescope.core.live.profiler import Profiler
from framescope.core.model import samples
from framescope.core.model.samples import Activity, Owner, calls_of, samples_of
from framescope.core.tracing import sampler
from harness.waiting import wait_until

NO_CPU_TIMES = "it does not count a thread's cycles"


@pytest.fixture
def sampled():
    profiler = Profiler()
    profiler.start_sampling()
    yield profiler
    profiler.sampler.stop()


@contextlib.contextmanager
def thread_in(function, name="worker"):
    """Run `function(gate)` on a thread. The gate is a lock that is held until the block ends."""
    gate = threading.Lock()
    thread = threading.Thread(target=function, args=[gate], name=name)
    with gate:
        thread.start()
        yield thread
    thread.join()


def taken(profiler, name="worker"):
    """Return the samples so far of the thread with this name, each with its calls."""
    capture = profiler.snapshot()
    tracks = {track for track, known in capture.tables[samples.THREADS].rows() if known == name}
    return [
        (sample, calls_of(capture.tables, sample.stack))
        for frame in capture.all_frames
        for sample in samples_of(frame)
        if sample.track in tracks
    ]


def inside(profiler, function, name="worker"):
    """Return those of the samples whose innermost call is of this function."""
    return [
        (sample, calls)
        for sample, calls in taken(profiler, name)
        if calls[-1][0].name == function.__qualname__
    ]


def activities(profiler, function, name="worker"):
    totals = Counter()
    for sample, _ in inside(profiler, function, name):
        totals[sample.activity] += sample.weight_us
    return totals


def wait(gate):
    gate.locked() and gate.acquire() and gate.release()  # of three calls on a line, the second


def spin(gate):
    while gate.locked():
        pass


def decorated(function):
    @functools.wraps(function)
    def wrapper(*args):
        return function(*args)

    return wrapper


class Überall:
    def __init__(self, gate):
        self + gate

    def __add__(self, gate):
        return sorted([gate], key=lambda gate: next(self.生成(gate)))

    @decorated
    def 生成(self, gate):
        yield wait(
            gate,
        )


def test_a_stack_has_the_lines_and_columns_that_python_gives(sampled):
    with thread_in(Überall) as thread:
        frames = sys._current_frames
        wait_until(lambda: sum(activities(sampled, wait).values()) > 100_000)
        expected, frame = [], frames()[thread.ident]
        while frame:
            code = frame.f_code
            columns = list(code.co_positions())[frame.f_lasti // 2][2:]
            place = (code.co_qualname, code.co_filename, code.co_firstlineno)
            expected.insert(0, (*place, frame.f_globals["__name__"], frame.f_lineno, *columns))
            frame = frame.f_back
        _, calls = taken(sampled)[-1]

    assert [(*function[:4], *node[2:5]) for function, node in calls] == expected
    assert [function.owner for function, _ in calls] == [Owner.LIBRARY] * 3 + [Owner.GAME] * 5
    assert calls[-1][1].is_calling and len(sampled.sites) == 1


def test_arithmetic_is_not_taken_for_a_call(sampled):
    def compute(gate):
        big = 7**20_000
        while gate.locked():
            big * big

    with thread_in(compute):
        line = compute.__code__.co_firstlineno + 3
        wait_until(lambda: any(calls[-1][1].line == line for _, calls in inside(sampled, compute)))
    nodes = {calls[-1][1] for _, calls in inside(sampled, compute)}
    assert {(node.is_calling, node.column) for node in nodes if node.line == line} == {(0, -1)}


def mostly(profiler, function, name="worker"):
    """Return what a function was mostly doing, over at least 0.15 s."""
    wait_until(lambda: activities(profiler, function, name).total() > 150_000)
    return activities(profiler, function, name).most_common(1)[0][0]


def test_a_thread_that_runs_python_holds_the_gil(sampled):
    with thread_in(spin):
        time.sleep(0.2)
        assert mostly(sampled, spin) == Activity.RUNNING


@pytest.mark.not_under_wine(NO_CPU_TIMES)
def test_native_code_is_told_from_a_wait(sampled):
    def digest(gate):
        while gate.locked():
            hashlib.pbkdf2_hmac("sha256", b"", b"", 50_000)

    with thread_in(digest), thread_in(wait, "waiter"):
        assert mostly(sampled, digest) == Activity.NATIVE
        assert mostly(sampled, wait, "waiter") == Activity.BLOCKED


@pytest.mark.not_on_windows("it calls the C library's usleep")
def test_native_code_that_sleeps_with_the_gil_is_blocked(sampled):
    import ctypes

    def swap():
        ctypes.PyDLL(None).usleep(200_000)

    swap()
    assert mostly(sampled, swap, "MainThread") == Activity.BLOCKED


@pytest.mark.not_on_macos("it does not say what a thread waits for")
def test_a_wait_for_the_gil_names_its_holder_and_a_sleep_is_no_such_wait(sampled):
    if sys.platform == "win32" and sys.version_info[:2] in [(3, 13), (3, 14)]:
        waiting = {Activity.GIL_WAIT, Activity.RELEASED}  # Wine's condition variables hide it
    else:
        waiting = {Activity.GIL_WAIT}

    def let_go():
        for _ in range(40):
            time.sleep(0)

    def nap():
        time.sleep(0.3)

    def waits():
        return [
            each for each, _ in inside(sampled, let_go, "MainThread") if each.activity in waiting
        ]

    with thread_in(spin):
        nap()
        wait_until(lambda: sum(sample.weight_us for sample in waits()) > 100_000, let_go)
    holders = Counter(sample.holder for sample in waits())
    assert holders.most_common(1)[0][0] == taken(sampled)[0][0].track
    assert mostly(sampled, nap, "MainThread") != Activity.GIL_WAIT


def play(profiler, frames):
    for _ in range(frames):
        until_s = time.perf_counter() + 0.01
        while time.perf_counter() < until_s:
            pass
        time.sleep(0.005)
        profiler.end_frame()


def test_weights_add_up_to_the_frames_and_an_idle_thread_adds_nothing(sampled):
    def adds_up():  # it does not where a busy machine has left whole frames unsampled
        frames = sampled.snapshot().frames[-20:]
        found = [(frame, sample) for frame in frames for sample in samples_of(frame)]
        assert {sample.track for _, sample in found} <= {frames[0].track}
        assert all(frame.start_ns < sample.time_ns <= frame.end_ns for frame, sample in found)
        total_us = sum(frame.duration_ns for frame in frames) / 1000
        return sum(sample.weight_us for _, sample in found) == pytest.approx(total_us, rel=0.02)

    with thread_in(wait):
        wait_until(lambda: activities(sampled, wait).total() > 100_000)
        play(sampled, 21)
        wait_until(adds_up, lambda: play(sampled, 1))


@pytest.mark.parametrize("name", ["run.fscope", "run.json"])
def test_samples_survive_a_file(sampled, tmp_path, name):
    def all_of(capture):
        return [
            [(sample, calls_of(capture.tables, sample.stack)) for sample in samples_of(frame)]
            for frame in capture.all_frames
        ]

    wait_until(lambda: inside(sampled, play, "MainThread"), lambda: play(sampled, 1))
    wait_until(lambda: samples_of(sampled.snapshot().unfinished))
    sampled.sampler.stop()
    capture = sampled.snapshot()
    capture.save(tmp_path / name)
    loaded = fs.load(tmp_path / name)
    assert all_of(loaded) == all_of(capture)
    assert loaded.tables[samples.THREADS].rows() == capture.tables[samples.THREADS].rows()
    assert loaded.attachments[samples.SAMPLING] == {"period_ns": 1_000_000, "problem": ""}


def test_an_endless_frame_is_thinned_and_keeps_its_time(monkeypatch):
    monkeypatch.setattr(sampler, "MAX_SAMPLES", 8)
    profiler = Profiler()
    profiler.start_sampling()
    wait_until(lambda: taken(profiler, "MainThread"))
    profiler.end_frame()
    start_ns = time.perf_counter_ns()
    while time.perf_counter_ns() < start_ns + 400_000_000:
        pass
    profiler.sampler.stop()
    capture = profiler.snapshot()
    main = capture.frames[0].track
    found = [sample for sample in samples_of(capture.unfinished) if sample.track == main]
    assert 2 <= len(found) <= 8 and not capture.drops
    total_us = sum(sample.weight_us for sample in found)
    assert 380_000 < total_us < capture.unfinished.duration_ns / 1000 + 100_000


def test_code_at_a_reused_address_gets_its_own_name_and_lines(sampled):
    def run_another():
        number = next(numbers)
        lines = "\n" * number + f"def made_{number}():\n    sleep(0.03)\nmade_{number}()"
        names = {"sleep": time.sleep}
        exec(compile(lines, f"made_{number}.py", "exec"), names)
        names.clear()
        ends_ns[number] = time.perf_counter_ns()

    def found():
        return [each for each in taken(sampled, "MainThread") if "made_" in each[1][-1][0].name]

    numbers, ends_ns = iter(range(10, 10_000)), {}
    wait_until(lambda: len({calls[-1][0] for _, calls in found()}) >= 8, run_another)
    for sample, calls in found():
        function, node = calls[-1]
        number = int(function.name.removeprefix("made_"))
        assert function.file == f"made_{number}.py" and node.line in (number + 1, number + 2)
        assert sample.time_ns <= ends_ns[number]


@pytest.mark.parametrize("depth", [300, 3000])
def test_the_middle_of_a_recursion_is_left_out(sampled, depth):
    def descend(gate, left=depth):
        return descend(gate, left - 1) if left else wait(gate)

    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(depth + limit)
    with thread_in(descend):
        wait_until(lambda: inside(sampled, wait))
    sys.setrecursionlimit(limit)
    names = [function.name for function, _ in inside(sampled, wait)[0][1]]
    assert names[-5:] == [descend.__qualname__] * samples.MAX_REPEATS + ["wait"]
    assert names[:-5] == ["(unknown)"] if depth > 2048 else names[-6] == "Thread.run"


def test_our_own_work_is_one_stack_whatever_it_calls(sampled):
    for _ in range(20):
        with sampled.recorder.scope("update"):
            sampled.end_frame()
    capture = sampled.snapshot()

    def reporting(gate):
        while gate.locked():
            report.report(capture)

    def in_reports():
        named = [[function.name for function, _ in calls] for _, calls in taken(sampled)]
        return [names for names in named if "report" in names]

    with thread_in(reporting):
        wait_until(lambda: len(in_reports()) >= 30)
    assert {tuple(names[-2:]) for names in in_reports()} == {(reporting.__qualname__, "report")}


def test_a_function_first_seen_with_another_frames_globals_keeps_its_owner(sampled):
    def owner(file, module):
        return sampled.sampler._describe("function", file, 1, id(vars(module))).owner

    assert owner(sampler.__file__, os) == Owner.FRAMESCOPE
    assert owner(__file__, sampler) == Owner.GAME
    assert owner("<string>", sampler) == Owner.FRAMESCOPE, "with no file, the globals decide"


def test_nothing_is_sampled_while_recording_is_off(sampled):
    def while_off():
        time.sleep(0.1)

    sampled.set_enabled(False)
    time.sleep(0.3)  # for a look that had begun
    while_off()
    time.sleep(0.05)
    sampled.set_enabled(True)
    wait_until(lambda: inside(sampled, play, "MainThread"), lambda: play(sampled, 1))
    assert not inside(sampled, while_off, "MainThread")


@pytest.mark.linux_only("the mask is read from /proc")
def test_the_thread_takes_no_signals_and_ends_when_stopped():
    before = set(os.listdir("/proc/self/task"))
    profiler = Profiler()
    profiler.start_sampling()
    (own,) = set(os.listdir("/proc/self/task")) - before
    with open(f"/proc/self/task/{own}/status") as status:
        blocked = next(int(line.split()[1], 16) for line in status if line.startswith("SigBlk"))
    profiler.sampler.stop()
    assert blocked & 0x4003 == 0x4003  # SIGHUP, SIGINT and SIGTERM
    assert own not in os.listdir("/proc/self/task")
