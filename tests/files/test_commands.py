import json
import os
import pty
import random
import subprocess
import sys

import pytest

from framescope.core.compare import compare
from framescope.core.hitches import judged_again
from framescope.core.limits import Limit, breaches
from framescope.core.profiler import Profiler
from framescope.core.sites import Kind
from harness.clock import Clock
from harness.driver import framescope

COSTS_MS = {"physics": 3, "ai": 2, "draw": 4, "sound": 0.5, "input": 0.1}


def simulated_run(seed, slower=None, folder="/game", line=10):
    """On a machine whose speed wanders by a factor of two, as shared ones do."""
    pick, clock = random.Random(seed), Clock()
    profiler, speed = Profiler(clock=clock), 1.0
    for frame in range(300):
        speed = pick.uniform(0.7, 1.4) if frame % 37 == 0 else speed
        began_ns = clock()
        for offset, (name, cost_ms) in enumerate(COSTS_MS.items()):
            site = profiler.sites.intern(name, Kind.CALL, f"{folder}/world.py", line + offset)
            with profiler.recorder.scope_at(site):
                clock.advance(
                    cost_ms * speed * pick.lognormvariate(0, 0.08) * (1.1 if name == slower else 1)
                )
        with profiler.recorder.scope_at(profiler.sites.intern("Clock.tick", Kind.WAIT)):
            clock.advance(ns=max(0, began_ns + 16_666_667 - clock()))
        profiler.end_frame()
    return profiler.finished_frames()


@pytest.mark.parametrize("seed", range(4))
def test_compare_finds_a_planted_tenth_and_nothing_else(seed):
    before = simulated_run(seed)
    assert not any(change.is_real for change in compare(before, simulated_run(seed + 10)).changes)
    slower = list(COSTS_MS)[seed]
    after = simulated_run(seed + 20, slower, folder="C:\\moved", line=90)
    (change,) = [change for change in compare(before, after).changes if change.is_real]
    assert (change.site.name, change.verdict) == (slower, "slower") and 1.07 < change.ratio < 1.13


def busy_run(seed, busy, slower=None):
    """Another program takes the CPU for 4 ms, most often from the functions that run longest."""
    pick, clock = random.Random(seed), Clock()
    profiler = Profiler(clock=clock)
    for _ in range(300):
        for name, cost_ms in COSTS_MS.items():
            with profiler.recorder.scope(name):
                clock.advance(cost_ms * pick.uniform(1, 1.03) * (1.1 if name == slower else 1))
                clock.advance(4 * (pick.random() < busy * cost_ms / 4))
        profiler.end_frame()
    return profiler.finished_frames()


@pytest.mark.parametrize(("slower", "verdicts"), [(None, []), ("ai", [("ai", "slower")])])
def test_compare_sees_through_a_busy_machine(slower, verdicts):
    found = compare(busy_run(1, 0.8), busy_run(2, 0.3, slower))
    assert [(c.site.name, c.verdict) for c in found.changes if c.is_real] == verdicts
    assert found.frame_verdict == "noise"


@pytest.fixture
def saved(tmp_path):
    simulated_run(1).save(tmp_path / "a.fscope")
    return tmp_path / "a.fscope"


def test_convert_compare_and_report(saved, tmp_path):
    simulated_run(2, "ai").save(tmp_path / "b.json.gz")
    assert framescope("convert", saved, tmp_path / "a.json").returncode == 0
    text = framescope("compare", tmp_path / "a.json", tmp_path / "b.json.gz").stdout
    assert "1 site changed" in text and "slower" in next(
        x for x in text.splitlines() if x.startswith("ai ")
    )
    data = json.loads(framescope("compare", "--json", saved, saved).stdout)
    assert not any(change["significant"] for change in data["changes"])
    assert "300 frames, 1,800 spans" in framescope("report", saved, PYTHONIOENCODING="ascii").stdout


@pytest.mark.parametrize(
    ("limits", "code"),
    [
        ("--max-p99 20 --max-hitches 0 --max-scope draw:p95:8 --max-scope ai:9", 0),
        ("--max-p99 16", 1),
        ("--max-scope draw:4", 1),
        ("--max-scope drwa:4", 2),
        ("--max-scope draw", 2),
        ("--max-p99 fast", 2),
    ],
)
def test_limits(saved, limits, code):
    done = framescope("report", saved, *limits.split())
    assert (done.returncode, done.stderr.count("\n")) == (code, bool(code))


BAD = {
    "missing": (None, "No such file"),
    "empty": (b"", "empty"),
    "picture": (b"\x89PNG\r\n", "PNG"),
    "text": (b"Dear diary", "neither"),
    "other JSON": (b'{"name": "package"}', "no trace"),
    "numbers": (b"[1, 2]", "no trace"),
    "cut": (b'{"traceEvents": [{"ph": "X", "na', "cut short"),
    "deep": (b"[" * 100_000, "nested"),
    "bad gzip": (b"\x1f\x8b\x08\x00 no more of it", "gzip"),
    "cut fscope": (b"framescope.json\0", "header"),
}


@pytest.mark.parametrize("kind", BAD)
def test_a_bad_file_gets_one_line_and_exit_code_2(tmp_path, kind):
    data, cause = BAD[kind]
    if data is not None:
        (tmp_path / "file").write_bytes(data)
    command = [["report"], ["view"], ["compare", "file"]][len(kind) % 3]
    done = framescope(*command, "file", cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr and "'file'" in done.stderr


def test_a_cut_file_opens_with_a_warning_and_a_failed_convert_harms_nothing(saved, tmp_path):
    framescope("convert", saved, tmp_path / "a.json")
    whole = (tmp_path / "a.json").read_bytes()
    (tmp_path / "cut.json").write_bytes(whole[: len(whole) // 2])
    done = framescope("report", "--json", tmp_path / "cut.json")
    assert 140 < json.loads(done.stdout)["frames"] < 160 and "cut short" in done.stderr
    for source in ("missing.json", "a.json"):
        assert framescope("convert", source, "a.json", cwd=tmp_path).returncode == 2
    assert (tmp_path / "a.json").read_bytes() == whole


def test_long_work_shows_progress_on_a_terminal(saved, tmp_path):
    source = (
        "import sys; from framescope import cli, file_commands; file_commands.PROGRESS_AFTER_S = 0"
    )
    ours, theirs = pty.openpty()
    command = [sys.executable, "-c", f"{source}; cli.main()", "convert", saved, tmp_path / "a.json"]
    subprocess.run(command, stderr=theirs, check=True)
    assert b"reading a.fscope" in os.read(ours, 999)
    assert subprocess.run(command, capture_output=True).stderr == b""


def test_another_budget_still_excuses_an_idle_wait():
    clock = Clock()
    profiler = Profiler(clock=clock)
    for frame in range(40):
        clock.advance(14 if frame == 30 else 2)
        profiler.frame_is_idle = frame == 20
        with profiler.recorder.scope_at(profiler.sites.intern("event.wait", Kind.WAIT)):
            clock.advance(900 if frame == 20 else 3)
        profiler.end_frame()
    frames = judged_again(profiler.finished_frames(), 5_000_000).frames
    assert [frame.number for frame in frames if frame.is_hitch] == [30]


def test_a_limit_on_a_total_does_not_add_the_cpu_to_the_gpu():
    sides = [{"name": "sky", "kind": kind, "total_ms": 4} for kind in ("scope", "scope", "gpu")]
    assert not list(breaches({"scopes": sides}, [Limit("total", 8, "sky")]))
    (breach,) = breaches({"scopes": sides}, [Limit("total", 7, "sky")])
    assert "8.000 ms" in breach
