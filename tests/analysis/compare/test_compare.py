import random
from dataclasses import replace

import pytest

from framescope.core.analysis.compare.compare import compare
from framescope.core.live.profiler import Profiler
from harness.clock import Clock
from harness.runs import COSTS_MS, simulated_run


def assert_only_noise(found):
    assert {change.site.name for change in found.changes} >= set(COSTS_MS)
    assert not any(change.is_real for change in found.changes)


@pytest.mark.parametrize("seed", range(4))
def test_compare_finds_a_planted_tenth_and_nothing_else(seed):
    before = simulated_run(seed)
    assert_only_noise(compare(before, simulated_run(seed + 10)))
    slower = list(COSTS_MS)[seed]
    after = simulated_run(seed + 20, slower, folder="C:\\moved", line=90)
    (change,) = [change for change in compare(before, after).changes if change.is_real]
    assert (change.site.name, change.verdict) == (slower, "slower") and 1.07 < change.ratio < 1.13


def busy_run(seed, busy, slower=None, more=lambda profiler, clock, pick: None):
    """Another program takes the CPU for 4 ms, most often from the functions that run longest."""
    pick, clock = random.Random(seed), Clock()
    profiler = Profiler(clock=clock)
    for _ in range(300):
        for name, cost_ms in COSTS_MS.items():
            with profiler.recorder.scope(name):
                clock.advance(cost_ms * pick.uniform(1, 1.03) * (1.1 if name == slower else 1))
                clock.advance(4 * (pick.random() < busy * cost_ms / 4))
        more(profiler, clock, pick)
        profiler.end_frame()
    return profiler.finished_frames()


@pytest.mark.parametrize(("slower", "verdicts"), [(None, []), ("ai", [("ai", "slower")])])
def test_compare_sees_through_a_busy_machine(slower, verdicts):
    found = compare(busy_run(1, 0.8), busy_run(2, 0.3, slower))
    assert [(c.site.name, c.verdict) for c in found.changes if c.is_real] == verdicts
    assert found.frame_verdict == "noise" and found.was_busy


def test_a_soft_floor_may_move_by_itself():
    def cold_code(least_ms):
        def run(profiler, clock, pick):
            with profiler.recorder.scope("cold"):
                clock.advance(least_ms * (1 if pick.random() < 0.04 else pick.uniform(1.1, 2)))

        return run

    found = compare(busy_run(1, 0.8, more=cold_code(1)), busy_run(2, 0.8, more=cold_code(1.1)))
    assert_only_noise(found)
    assert "cold" in [change.site.name for change in found.changes]


def test_time_off_the_cpu_is_not_blamed_on_work_that_varies():
    def run(seed, is_busy):
        pick, clock = random.Random(seed), Clock()
        profiler, frames = Profiler(clock=clock), []
        for _ in range(100):
            cpu_ms = 0
            for name, cost_ms in COSTS_MS.items():
                cpu_ms += (work_ms := cost_ms * pick.lognormvariate(0, 0.3))
                with profiler.recorder.scope(name):
                    clock.advance(work_ms + 4 * (is_busy and work_ms > 2))
            profiler.end_frame()
            frames.append(profiler.history.frames[-1]._replace(cpu_ns=round(cpu_ms * 1e6)))
        return profiler.finished_frames().of_frames(frames)

    found = compare(run(1, is_busy=False), run(2, is_busy=True))
    assert found.was_busy
    assert_only_noise(found)


def test_against_a_trace_without_frames_both_sides_are_totals():
    capture = simulated_run(1)
    changes = compare(capture, replace(capture, has_frames=False)).changes
    assert {change.ratio for change in changes} == {1}
