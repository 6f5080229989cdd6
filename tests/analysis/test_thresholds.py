from dataclasses import replace

import pytest

from framescope.core.live.profiler import Profiler
from framescope.core.model.capture import LOST_FRAMES
from harness.clock import Clock
from harness.in_process import in_process


def run(hitches=()):
    clock = Clock()
    profiler = Profiler(clock=clock)
    profiler.history.max_frames = 50
    for frame in range(300):
        with profiler.recorder.scope("update"):
            clock.advance(200 if frame in hitches else 10)
        profiler.end_frame()
    return profiler.finished_frames()


def judged(tmp_path, capture, limits):
    capture.save(path := tmp_path / "run.fscope")
    done = in_process("report", path, *limits.split())
    return done.returncode, done.stderr


@pytest.mark.parametrize(
    ("damage", "why"),
    [({"is_cut_short": True}, "cut short"), ({"drops": {LOST_FRAMES: 3}}, "3 frames")],
)
def test_a_limit_never_passes_for_want_of_frames(tmp_path, damage, why):
    capture = replace(run(), **damage)
    code, said = judged(tmp_path, capture, "--max-p99 20")
    assert code == 2 and why in said.splitlines()[-1]
    assert [judged(tmp_path, capture, limits)[0] for limits in ("--max-p99 5", "")] == [1, 0]


@pytest.mark.parametrize(
    ("limits", "code"),
    [
        *(("--max-hitches 0", 1), ("--max-frame 100", 1), ("--max-scope update:100", 1)),
        ("--max-hitches 1 --max-frame 201 --max-p99 11 --max-scope update:p95:11", 0),
    ],
)
def test_a_hitch_from_before_the_history_counts(tmp_path, limits, code):
    assert judged(tmp_path, run(hitches=[40]), limits)[0] == code


def test_hitches_that_were_not_kept_cannot_be_counted(tmp_path):
    code, said = judged(tmp_path, run(hitches=range(10, 240, 8)), "--max-hitches 25")
    assert code == 2 and "only the worst 20" in said
