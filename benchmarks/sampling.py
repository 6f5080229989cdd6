"""The line sampler: how true its shares are, what it costs the game, and how much it stores."""

import contextlib
import importlib
import importlib.util
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

from timing import elapsed_ns, interleave, show, show_ratio

from framescope.core.live.profiler import Profiler
from framescope.core.model import samples

SHARE_SECONDS = 5
DEPTH = 20  # calls above the frame's function
COST_FRAMES, COST_ROUNDS = 15, 60
PLANTED_LINES = 7
Shares = Mapping[int, float]  # time by line, in any unit

now_ns = time.perf_counter_ns
clock_readings: list[list[int]] = []


def count(times: int) -> None:
    for _ in range(times):
        pass


def planted_frame() -> None:
    """Run seven unlike lines. Each ends by reading the clock, which gives the truth."""
    note = (readings := [now_ns()]).append
    note((count(150_000), now_ns())[1])
    note((sum(range(150_000)), now_ns())[1])
    note((sum(n * n for n in range(30_000)), now_ns())[1])
    note((7**25_000 > 0, now_ns())[1])
    note((len([complex(n, n) for n in range(5_000)]), now_ns())[1])
    note((len(sorted(map(str, range(3_000)))), now_ns())[1])
    note((count(5_000), now_ns())[1])
    clock_readings.append(readings)


FIRST_LINE = planted_frame.__code__.co_firstlineno + 3
LINES = range(FIRST_LINE, FIRST_LINE + PLANTED_LINES)


def deep_frame(depth: int = DEPTH) -> None:
    deep_frame(depth - 1) if depth else planted_frame()


def play(seconds: float, end_frame: Callable[[], object] = lambda: None) -> None:
    clock_readings.clear()
    until_ns = now_ns() + seconds * 1e9
    while now_ns() < until_ns:
        deep_frame()
        end_frame()


def worst_error(found: Shares) -> float:
    """Return by how many points the worst line's share misses that of the last play()."""
    truth = {
        line: sum(readings[index + 1] - readings[index] for readings in clock_readings)
        for index, line in enumerate(LINES)
    }
    found_total, true_total = sum(found.get(line, 0) for line in LINES), sum(truth.values())
    return 100 * max(abs(found.get(n, 0) / found_total - truth[n] / true_total) for n in LINES)


@contextlib.contextmanager
def sampling(profiler: Profiler) -> Iterator[None]:
    profiler.start_sampling()
    yield
    assert profiler.sampler
    profiler.sampler.stop()


def measure_own_shares() -> None:
    profiler = Profiler()
    profiler.history.max_frames = 100_000
    with sampling(profiler):
        play(SHARE_SECONDS, profiler.end_frame)
    capture = profiler.snapshot()
    taken = [sample for frame in capture.frames for sample in samples.samples_of(frame)]
    found: Counter[int] = Counter()
    for sample in taken:
        for function, node in samples.calls_of(capture.tables, sample.stack):
            if function.name == "planted_frame":
                found[node.line] += sample.weight_us
    show("worst line's share, framescope", worst_error(found), "points off", 1)
    show("samples", len(taken) / SHARE_SECONDS, "a second")
    size = sum(len(frame.attachments.get(samples.SAMPLES, b"")) for frame in capture.frames)
    show("samples in the history", size / 1e6 * 60 / SHARE_SECONDS, "MB a minute", 2)


@contextlib.contextmanager
def py_spy(output: str = os.devnull) -> Iterator[None]:
    """Sample this process as often as framescope does, without stopping it."""
    options = ["--nonblocking", "--rate=1000", "--format=speedscope", f"--output={output}"]
    command = ["py-spy", "record", *options, f"--pid={os.getpid()}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as spy:
        assert spy.stdout
        if not spy.stdout.readline():
            raise PermissionError("py-spy may not read this process")
        yield
        spy.send_signal(signal.SIGINT)
        spy.communicate()


def py_spy_shares() -> Shares:
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "profile.json")
        with py_spy(path):
            play(SHARE_SECONDS)
        with open(path, encoding="utf-8") as file:
            written = json.load(file)
    frames = written["shared"]["frames"]
    stacks = [stack for profile in written["profiles"] for stack in profile["samples"]]
    calls = [frames[number] for stack in stacks for number in stack]
    return Counter(call["line"] for call in calls if call["name"] == "planted_frame")


@contextlib.contextmanager
def line_profiling() -> Iterator[Any]:
    profiler = importlib.import_module("line_profiler").LineProfiler(planted_frame)
    profiler.enable_by_count()
    yield profiler
    profiler.disable_by_count()


def line_profiler_shares() -> Shares:
    """The truth is that of a run without it, since it slows some lines more than others."""
    with line_profiling() as profiler:
        play(SHARE_SECONDS)
    found: Counter[int] = Counter()
    for timings in profiler.get_stats().timings.values():
        found.update({line: ticks for line, _, ticks in timings})
    play(1)
    return found


def installed_peers() -> dict[str, Callable[[], AbstractContextManager[object]]]:
    peers: dict[str, Callable[[], AbstractContextManager[object]]] = {}
    if shutil.which("py-spy") and sys.platform != "win32":  # it is stopped by a signal
        with contextlib.suppress(PermissionError), py_spy():
            peers["py-spy"] = py_spy
    if importlib.util.find_spec("pyinstrument"):  # it times functions, and not lines
        peers["pyinstrument"] = importlib.import_module("pyinstrument").Profiler
    if importlib.util.find_spec("line_profiler"):
        peers["line_profiler"] = line_profiling
    return peers


def frame_time_ns(profiler: Profiler, tool: Callable[[], AbstractContextManager[object]]) -> float:
    def frames(number: int) -> None:
        for _ in range(number):
            deep_frame()
            profiler.end_frame()

    with tool():
        frames(2)  # starting is not timed
        return elapsed_ns(partial(frames, COST_FRAMES)) / COST_FRAMES


def measure_cost(where: str, target: float, peers: Mapping[str, Any]) -> None:
    plain, sampled = Profiler(), Profiler()
    candidates = {
        "unsampled": partial(frame_time_ns, plain, contextlib.nullcontext),
        f"framescope, {where}": partial(frame_time_ns, sampled, partial(sampling, sampled)),
    }
    show_ratio(interleave(candidates, COST_ROUNDS), f"framescope, {where}", "unsampled", target)
    for name, tool in peers.items():
        pair = {"unsampled": candidates["unsampled"]}
        pair[f"{name}, {where}"] = partial(frame_time_ns, plain, tool)
        show_ratio(interleave(pair, 3), f"{name}, {where}", "unsampled")


def main() -> None:
    peers = installed_peers()
    measure_own_shares()
    for name, shares in {"py-spy": py_spy_shares, "line_profiler": line_profiler_shares}.items():
        if name in peers:
            show(f"worst line's share, {name}", worst_error(shares()), "points off")
    measure_cost("a spare core", 1.01, peers)
    if hasattr(os, "sched_setaffinity"):  # threads and children that start later inherit it
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
        measure_cost("one core", 1.04, peers)


if __name__ == "__main__":
    main()
