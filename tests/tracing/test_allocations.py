import sys
import time
from pathlib import Path

import pytest

import framescope as fs
from framescope.cli.reporters import report_text
from framescope.core.analysis import report
from framescope.core.live.profiler import Profiler
from framescope.core.tracing.allocations import AllocationSampler
from harness.driver import run

GAMES = Path(__file__).parents[1] / "games"


def test_each_kind_of_leak_has_its_line(tmp_path):
    done = run([sys.executable, GAMES / "leaky.py", path := tmp_path / "run.fscope"])
    assert (done.returncode, done.stderr) == (0, "")
    found = report.report(fs.load(path))
    source = (GAMES / "leaky.py").read_text("utf-8").splitlines()
    lines = {source[e["line"] - 1].partition("  # ")[2]: e for e in found["memory"]["lines"]}
    leaks = {"objects": 203_200, "surfaces": 1 << 18, "arrays": 1 << 17, "through a library": 3e5}
    assert {name for name, line in lines.items() if line["leak"]} == set(leaks)
    for name, size in leaks.items():
        assert lines[name]["kept_mb"] == pytest.approx(100 * size / 2**20, rel=0.2), name
        assert lines[name]["growth_mb_per_min"] == pytest.approx(600 * size / 2**20, rel=0.3)
        assert lines[name]["function"] == "update"
    assert lines["garbage"]["bytes_per_frame"] == pytest.approx(200_000, rel=0.2)
    # Of 19 MB. A block that Python keeps on a free list may be a sample.
    assert lines["garbage"]["kept_mb"] < 0.1 and lines["recent"]["kept_mb"] < 2.5
    assert lines["cache"]["kept_mb"] == pytest.approx(30, rel=0.05)
    assert (
        lines["assets"]["alive_mb"] == pytest.approx(20, rel=0.05)
        and not lines["assets"]["kept_mb"]
    )
    for text in (report_text.brief(found), report_text.full(found, [])):
        assert "looks like a leak" in (text := "\n".join(text))
        assert f"leaky.py:{lines['through a library']['line']}" in text


def test_more_survivors_than_there_is_room_for_still_add_up():
    profiler = Profiler()
    sampler = AllocationSampler(profiler.state)
    profiler.closer.add(sampler, "allocations")
    try:
        kept = []
        for _ in range(80):
            kept += [bytes(2015) for _ in range(120)]
            time.sleep(0.033)  # any faster, and fewer would be sampled
        profiler.end_frame()
        assert max(sampler.alive_bytes) == pytest.approx(9600 * 2048, rel=0.05)
        assert sampler.grain_bytes > 2048
        del kept
        profiler.end_frame()
        assert min(sampler.alive_bytes) == 0 and sum(sampler.alive_bytes) < 4 << 20
    finally:
        sampler.stop()


def test_threads_forks_interpreters_tracemalloc_and_the_exit_are_unharmed():
    done = run([sys.executable, GAMES / "allocating.py", 0.5], PYGAME_HIDE_SUPPORT_PROMPT="1")
    assert (done.returncode, done.stdout, done.stderr) == (0, "unharmed\n", "")
