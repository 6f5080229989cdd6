import math
import random
from dataclasses import replace

import pytest

import framescope as fs
from framescope.cli.reporters import report_text
from framescope.core.analysis import report
from framescope.core.analysis.sections import memory
from framescope.core.model.memory import MEMORY
from harness.memory import run_with_memory


def memory_of(capture):
    return report.report(capture, [memory.section])["memory"]


def garbage(seconds):
    return 30 * (seconds / 1.7 % 1)


LEAKS = {  # each of 12 MB a minute
    "steady": lambda s, frame: s / 5,
    "under garbage": lambda s, frame: s / 5 + garbage(s),
    "after loading": lambda s, frame: s / 5 + 300 * min(1, s / 8),
    "beside a level's loading": lambda s, frame: s / 5 + 80 * (s > 70),
    "a level at a time": lambda s, frame: 2 * (s // 10),
    "after the menu": lambda s, frame: max(0, s - 100) / 5,
}
NO_LEAKS = {
    "flat": lambda s, frame: random.Random(frame).uniform(0, 2),
    "garbage": lambda s, frame: garbage(s),
    "loading": lambda s, frame: 300 * min(1, s / 20),
    "three levels": lambda s, frame: 50 * (s // 55),
    "a cache that is full just in time": lambda s, frame: min(s, 135),
    "a cache that fills ever more slowly": lambda s, frame: 200 * (1 - math.exp(-s / 80)),
    "a trickle": lambda s, frame: s / 100,
}


@pytest.mark.parametrize("name", LEAKS)
def test_a_leak_is_found_over_a_run_far_longer_than_the_history(name):
    found = memory_of(run_with_memory(LEAKS[name], 160))
    assert found["leak"] and "looks like a leak. Run with --memory" in found["text"]
    assert found["growth_mb_per_min"] == pytest.approx(12, rel=0.25)
    assert found["seconds"] == pytest.approx(160, abs=1.5)


@pytest.mark.parametrize("name", NO_LEAKS)
def test_other_growth_is_no_leak(name):
    capture = run_with_memory(NO_LEAKS[name], 160)
    found = report.report(capture, report.SUMMARY)
    assert not found["memory"]["leak"] and "leak" not in found["memory"]["text"]
    assert not any("Memory" in line for line in report_text.brief(found))


def test_a_leak_that_slows_the_game_down():
    capture = run_with_memory(lambda s, frame: frame / 10, 60, frame_ms=lambda s: 20 + 4 * s)
    assert memory_of(capture)["leak"]


def test_our_own_history_is_taken_out():
    capture = run_with_memory(lambda s, frame: 0, 20, history=1000, spans=2000)
    found = memory_of(capture)
    assert found["size_mb"] > 110 and found["grown_mb"] < 2.5 and not found["leak"]


def test_a_short_run_may_be_all_loading():
    short, longer = (memory_of(run_with_memory(lambda s, frame: 50 * s, s)) for s in (9, 12))
    assert not short["leak"] and "A longer run would show" in short["text"]
    assert longer["leak"]


def test_a_very_short_run_has_no_rate():
    found = memory_of(run_with_memory(lambda s, frame: 500 * s, 0.3))
    assert found["growth_mb_per_min"] is None and "too short" in found["text"]


@pytest.mark.parametrize("suffix", [".fscope", ".json"])
def test_the_readings_are_bounded_and_saved(tmp_path, suffix):
    capture = run_with_memory(LEAKS["steady"], 3000, frame_ms=lambda s: 1000)
    assert 64 <= len(capture.attachments[MEMORY]["readings"]) <= 130
    capture.save(path := tmp_path / f"run{suffix}")
    assert memory_of(fs.load(path)) == memory_of(capture)


@pytest.mark.parametrize(
    "readings",
    [None, [], [[1, 2]], [["a", 1, 1, 1, []]], [[0, 0, 1, 1, []]] * 2, [[0, 0, 1e999, 1, 5]]],
)
def test_damaged_readings_count_as_none(readings):
    attachment = {"readings": readings, "grain_bytes": 0, "resident_bytes": 1}
    capture = replace(run_with_memory(LEAKS["steady"], 1), attachments={MEMORY: attachment})
    assert memory_of(capture)["growth_mb_per_min"] is None


def test_what_the_overlay_may_have_taken_is_no_leak():
    capture = run_with_memory(lambda s, frame: s / 2, 20)
    beside = replace(
        capture, attachments={MEMORY: capture.attachments[MEMORY] | {"has_overlay": True}}
    )
    assert memory_of(capture)["leak"] and "may be framescope's doing" in memory_of(beside)["text"]
