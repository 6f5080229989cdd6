import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from framescope.core.analysis import statistics
from framescope.core.analysis.hitches import detect
from framescope.core.analysis.hitches.explain import explain
from framescope.core.analysis.nesting import nestings
from framescope.core.analysis.verdict import verdict
from framescope.core.live.profiler import Profiler
from framescope.core.model.conditions import Trigger
from framescope.core.model.sites import Kind
from framescope.core.recorder import backend
from harness.clock import Clock
from harness.driver import GAMES, framescope, run
from harness.fake_gpu import FakeGpu
from harness.spans import load_events, slices
from harness.timing import measures_real_time

# In the game's order: the kind, the name, and the function that it happened in.
PLANTED = {
    "loop": ("call", "find_path", ""),
    "gc": ("gc", "garbage collection, generation 2", "spawn_wave"),
    "import": ("import", "import slow_module", "open_menu"),
    "sleep": ("wait", "time.sleep", "nap"),
    "library": ("call", "loads", "load_level"),
    "C call": ("call", "compress", "autosave"),
    "muted": ("call", "think", "plan"),
    "lock": ("call", "take_lock", ""),
    "I/O": ("call", "read", "read_pipe"),
    "GIL": ("call", "crunch", ""),
}
if sys.version_info >= (3, 14):  # it reports the calls that `with` makes
    PLANTED["lock"] = ("call", "lock.__enter__", "take_lock")


def play(folder, *arguments):
    command = ["run", "--overlay=off", "--save", "run.json", "--budget=40", *arguments]
    done = framescope(*command, cwd=folder, SDL_VIDEODRIVER="dummy")
    assert done.returncode == 0, done.stderr
    return done, json.loads(framescope("report", "--json", folder / "run.json").stdout)


def lines_of(kind):
    source = (GAMES / "hitchy.py").read_text().splitlines()
    line = next(n for n, text in enumerate(source, 1) if text.endswith(f"planted: {kind}"))
    # A sample may fall on a loop's other line. The thread that ran is known by its function.
    return {"loop": (line, line + 1), "muted": (line - 1, line), "GIL": (line - 2,)}.get(
        kind, (line,)
    )


@measures_real_time
def test_the_first_cause_of_each_planted_hitch_is_the_planted_one(tmp_path):
    done, report = play(tmp_path, GAMES / "hitchy.py")
    firsts = {hitch["frame"]: hitch["causes"][0] for hitch in report["hitches"] if hitch["causes"]}
    for number, (kind, expected) in enumerate(PLANTED.items()):
        assert 30 + 15 * number in firsts, f"no cause for the planted {kind}"
        cause = firsts[30 + 15 * number]
        assert (cause["kind"], cause["name"], cause["function"]) == expected
        assert cause["file"] == str(GAMES / "hitchy.py") and cause["line"] in lines_of(kind), kind
    assert "blocked" in firsts[135]["text"] and "thread cruncher" in firsts[165]["text"]
    assert " hitches\n" in done.stderr and done.stderr.count(" took ") == 3

    events = load_events(tmp_path / "run.json")
    collection = max(slices(events, "gc"), key=lambda e: (e["args"].get("frame") == 45, e["dur"]))
    assert collection["args"]["generation"] == 2 and collection["args"]["freed"] >= 0
    assert [e["args"]["frame"] for e in events if e["name"] == "WARNING: wave 3"] == [10]
    memory = [event["args"]["value"] for event in events if event["name"] == "memory (MB)"]
    assert 50 < min(memory) < max(memory) < 5000


STEADY = """
import time, framescope as fs
def work():
    until = time.perf_counter() + 0.1
    while time.perf_counter() < until: pass
work(); work()  # start-up
for frame in range(40):
    time.sleep(0.005)
    if frame == LATE: work(); work()
    fs.frame()
"""


@measures_real_time
def test_a_steady_game_reports_none(tmp_path):
    (tmp_path / "game.py").write_text(f"LATE = None{STEADY}")
    done, report = play(tmp_path, "--budget=100", "game.py")
    assert report["hitches"] == [] and done.stderr.endswith("100% waiting; 0 hitches\n")


@measures_real_time
def test_without_tracing_the_watchdog_still_names_the_line(tmp_path):
    (tmp_path / "game.py").write_text(f"LATE = 20{STEADY}")
    _, report = play(tmp_path, "--no-trace", "--history=5", "game.py")
    kinds = {each["kind"] for each in report["scopes"]}
    assert report["frames"] == 5 and "wait" in kinds and "call" not in kinds
    causes = {hitch["frame"]: hitch["causes"] for hitch in report["hitches"]}
    assert causes.get(20), report["hitches"]
    cause = causes[20][0]
    assert (cause["name"], cause["line"]) == ("work", 5)


def test_a_fork_beside_the_watchdog_raises_no_warning(tmp_path):
    source = "import os, framescope as fs\nfs.attach(overlay='off'); fs.frame(); fs.frame()\n"
    source += "os.fork() or os._exit(0)\nos.wait(); fs.frame()"
    done = run([sys.executable, "-W", "always", "-c", source])
    assert (done.returncode, done.stderr) == (0, "")


def frames_of(profiler, clock, *times_ms):
    for time_ms in times_ms:
        with profiler.recorder.scope("update"):
            clock.advance(time_ms)
        profiler.end_frame()
    return [hitch.frame.number for hitch in detect.hitches_of(profiler.finished_frames())]


@pytest.mark.parametrize(
    ("times_ms", "expected"),
    [
        ([900, 80, 40, 16, 16, 16, 16], []),  # start-up
        ([16] * 9 + [33.3, 16], [9]),
        ([2] * 9 + [20, 2], []),  # within the budget
        ([50] * 9 + [70, 50], []),  # like its neighbours
        ([16] * 40 + [50] * 40, [40, 41, 42]),  # the game has become slow
    ],
)
def test_what_is_a_hitch(profiler, clock, times_ms, expected):
    assert frames_of(profiler, clock, *times_ms) == expected


def test_the_worst_are_kept_whole_and_can_still_be_explained(profiler, clock):
    profiler.history.max_frames = 10
    times_ms = [time_ms for n in range(30) for time_ms in (*[10] * 9, 100 + n)] + [10] * 20
    assert frames_of(profiler, clock, *times_ms) == list(range(109, 300, 10))
    (cause,) = explain(*detect.hitches_of(profiler.finished_frames())[-1])
    assert str(cause).startswith("+119 ms: update (test_hitches.py:")


@pytest.mark.parametrize(
    ("when", "frame"), [("hitch", 9), ("20", 7), ("update:35", 11), ("x:1", None)]
)
def test_pausing_by_itself(profiler, clock, when, frame):
    profiler.triggers.armed = (Trigger.parse(when),)
    frames_of(profiler, clock, 500, *[10] * 6, 21, 10, 30, 10, 40, 10)
    assert profiler.paused_on == frame
    assert (profiler.paused and profiler.paused.frames[-1].number) == frame


@pytest.mark.parametrize(
    ("cpu_ms", "gpu_ms", "wait_ms", "expected"),
    [
        (15, 1, 1, "CPU-bound"),
        (20, 1, 13, "CPU-bound"),
        (3, 2, 13, "waiting"),
        (3, 29, 27, "GPU-bound"),
    ],
)
def test_verdicts(clock, cpu_ms, gpu_ms, wait_ms, expected):
    gpu = FakeGpu(clock)
    profiler = Profiler(clock=clock, gpu_api=gpu)
    with profiler.gpu_scope("pass"):
        gpu.work(gpu_ms)
    clock.advance(cpu_ms)
    with profiler.recorder.scope_at(profiler.sites.intern("present", Kind.WAIT)):
        clock.advance(wait_ms)
    profiler.end_frame()
    assert verdict(profiler.history.frames[0], profiler.budget_ns) == expected


def test_a_slow_pass_is_blamed_and_not_the_wait_for_it(clock):
    gpu = FakeGpu(clock)
    profiler = Profiler(clock=clock, gpu_api=gpu)
    for shadows_ms in [5] * 9 + [60, 5]:
        for name, time_ms in (("shadows", shadows_ms), ("scene", 6)):
            with profiler.gpu_scope(name):
                gpu.work(time_ms)
        with profiler.recorder.scope_at(profiler.sites.intern("present", Kind.WAIT)):
            clock.advance(shadows_ms + 6)
        profiler.end_frame()
    cause = explain(profiler.finished_frames(), 9)[0]
    assert (cause.name, cause.kind, cause.extra_ns) == ("shadows", "gpu", 55_000_000)


STEPS = st.lists(
    st.tuples(
        st.sampled_from(["enter", "exit", "begin", "end", "frame", "toggle"]), st.integers(0, 3)
    ),
    max_size=80,
)


@given(STEPS)
def test_self_times_add_up_to_the_frame(steps):
    clock = Clock()
    profiler, entered, begun = Profiler(backend.load_c(), clock), [], []
    for step, number in [*steps, ("frame", 1)]:
        clock.advance(ns=number * 1000)
        if step == "enter":
            entered.append(profiler.recorder.scope(f"scope {number}"))
            entered[-1].__enter__()
        elif step == "exit" and entered:
            entered.pop(-1 if number else 0).__exit__(None, None, None)
        elif step == "begin":
            begun.append(f"begun {len(steps) - len(begun)}")
            profiler.recorder.begin(begun[-1])
        elif step == "end" and begun:
            profiler.recorder.end(begun.pop())
        elif step == "frame":
            profiler.end_frame()
        elif step == "toggle":
            profiler.set_enabled(number)
    frames = profiler.finished_frames().frames
    for chosen in [frames, *([frame] for frame in frames)]:
        for nesting in nestings(chosen).values():
            stacked = slice(nesting.stacked_count)
            assert (nesting.self_ns >= 0).all() and nesting.outside_ns >= 0
            # Counted apart, a microsecond at a time.
            spans = list(zip(nesting.start_ns[stacked], nesting.end_ns[stacked], strict=True))
            ticks = [at for frame in chosen for at in range(frame.start_ns, frame.end_ns, 1000)]
            inside = sum(any(start <= at < end for start, end in spans) for at in ticks)
            assert nesting.self_ns[stacked].sum() == 1000 * inside
            assert nesting.outside_ns == 1000 * (len(ticks) - inside)


def test_statistics_flat_and_as_a_tree(profiler, clock):
    leaf = profiler.recorder.scope("leaf")
    for number in range(1, 41):
        with profiler.recorder.scope("odd" if number % 2 else "even"):
            clock.advance(1)
            with leaf:
                clock.advance(number)
        profiler.end_frame()
    frames, sites = profiler.finished_frames().frames, profiler.sites
    flat = {sites[each.site].name: each[1:] for each in statistics.flat(frames, sites)}
    assert flat["leaf"] == (40, 820e6, 820e6, 20.5e6, 38e6, 40e6)
    assert flat["odd"][:3] == (20, 420e6, 20e6)
    ((_, roots),) = statistics.tree(frames)
    paths = {sites[root.figures.site].name: root.children[0].figures.total_ns for root in roots}
    assert paths == {"odd": 400e6, "even": 420e6}


def test_a_call_that_ends_each_frame_counts_once_a_frame(profiler, clock):
    with profiler.recorder.scope("main"):
        for _ in range(12):
            with profiler.recorder.scope("flip"):
                clock.advance(3)
                profiler.end_frame()
                clock.advance(1)
    figures = statistics.flat(profiler.finished_frames().frames[1:], profiler.sites)
    assert [(each.calls, each.mean_ns) for each in figures] == [(11, 4e6), (1, 44e6)]


def test_a_sites_history_counts_recursion_once(profiler, clock):
    site = profiler.sites.intern("walk", Kind.CALL)
    for _ in range(2):
        with profiler.recorder.scope_at(site), profiler.recorder.scope_at(site):
            clock.advance(2)
        with profiler.recorder.scope_at(site):
            clock.advance(1)
        profiler.end_frame()
    totals_ns, each_ns = statistics.site_history(profiler.finished_frames().frames, [site])
    assert (totals_ns.tolist(), len(each_ns)) == ([3e6, 3e6], 6)
