"""A report's frame times and verdicts."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from framescope.core.analysis.answer.answer import needed_ns
from framescope.core.analysis.calls.statistics import percentile
from framescope.core.analysis.frames import smoothness
from framescope.core.analysis.hitches.steady import start_up, steady_frames
from framescope.core.analysis.pace.breakdown import Breakdown
from framescope.core.analysis.pace.parts import Part
from framescope.core.analysis.pace.steps import steps_of
from framescope.core.analysis.pace.verdict import trusted_gpu_ns, verdicts
from framescope.core.analysis.sections.subject import Report, Subject, rounded_ms
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame


def distribution_ms(times_ns: Iterable[int]) -> dict[str, float | None]:
    ordered_ns = np.sort(np.fromiter(times_ns, np.int64))
    ranks = {"p50": 50, "p95": 95, "p99": 99, "max": 100}
    if not len(ordered_ns):
        return dict.fromkeys((*ranks, "mean"))
    figures = {name: percentile(ordered_ns, rank) / 1e6 for name, rank in ranks.items()}
    return {**figures, "mean": rounded_ms(float(ordered_ns.mean()))}


def pacing(capture: Capture, frames: Sequence[Frame]) -> Report:
    """Return the keys that say how often, and how evenly, `frames` came."""
    has_gaps = any(frame.is_on_demand for frame in frames)
    low_fps, jitter_ns = smoothness.low_1_percent_fps(frames), smoothness.jitter_ns(frames)
    steps = steps_of(capture, frames)
    gapless_ns = needed_ns(Breakdown(capture, frames)) if has_gaps else None
    return {
        "frame_ms": distribution_ms(frame.duration_ns for frame in frames),
        "low_1_percent_fps": low_fps and round(low_fps, 3),
        "jitter_ms": jitter_ns and rounded_ms(jitter_ns),
        "presents_per_step": steps.presents if steps else 1,
        "step_ms": distribution_ms(steps.durations_ns) if steps else None,
        "on_demand_ms": distribution_ms(gapless_ns) if gapless_ns else None,
    }


def section(subject: Subject) -> Report:
    capture = subject.capture
    frames, first = steady_frames(capture), start_up(capture)
    gpu_ns = [busy_ns for frame in frames if (busy_ns := trusted_gpu_ns(frame)) is not None]
    steady = subject.steady if frames else None
    counts = Counter(map(str, verdicts(steady) if steady else ()))
    work_ns = steady.split_ns[:, [Part.WORK, Part.GC]].sum(axis=1).tolist() if steady else ()
    return {
        "frames": len(capture),
        "start_up_ms": first.duration_ns / 1e6 if first else None,
        **pacing(capture, frames),
        "cpu_ms": distribution_ms(frame.work_ns for frame in frames),
        "work_ms": distribution_ms(work_ns),
        "gpu_ms": distribution_ms(gpu_ns),
        "overlay_ms": distribution_ms(frame.overlay_ns for frame in frames),
        "budget_ms": capture.budget_ns / 1e6,
        "verdicts": dict(counts.most_common()),
    }
