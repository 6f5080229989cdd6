"""A capture summed up as plain data, which `report --json` prints as it is."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from framescope.core.analysis import statistics
from framescope.core.analysis.hitches.cause import Cause
from framescope.core.analysis.hitches.detect import Hitch, hitches_of
from framescope.core.analysis.hitches.explain import explain
from framescope.core.analysis.verdict import trusted_gpu_ns, verdict
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame

MAX_HITCHES = 200  # the worst
SCOPE_KEYS = (
    *("name", "kind", "file", "line", "count"),
    *("total_ms", "self_ms", "mean_ms", "p95_ms", "max_ms", "muted"),
)

Report: TypeAlias = dict[str, Any]


def start_up(capture: Capture) -> Frame | None:
    """Return frame 0, which says nothing about the frame rate, unless it is all there is."""
    return capture.frames[0] if len(capture) > 1 and capture.frames[0].number == 0 else None


def steady_frames(capture: Capture) -> Sequence[Frame]:
    """Return the frames after start-up."""
    if not capture.has_frames:
        return ()
    return capture.frames[1:] if start_up(capture) else capture.frames


def distribution_ms(times_ns: Iterable[int]) -> dict[str, float | None]:
    ordered_ns = np.sort(np.fromiter(times_ns, np.int64))
    ranks = {"p50": 50, "p95": 95, "p99": 99, "max": 100}
    if not len(ordered_ns):
        return dict.fromkeys((*ranks, "mean"))
    figures = {name: statistics.percentile(ordered_ns, rank) / 1e6 for name, rank in ranks.items()}
    return {**figures, "mean": round(float(ordered_ns.mean()) / 1e6, 6)}


def scopes(capture: Capture, with_start_up: bool = True) -> list[dict[str, Any]]:
    frames, found = capture.all_frames, []
    if start_up(capture) and not with_start_up:
        frames = frames[1:]
    for site, calls, *times_ns in statistics.flat(frames, capture.sites):
        name, kind, file, line = capture.sites[site]
        times_ms = [round(time_ns / 1e6, 6) for time_ns in times_ns]
        values = (name, kind.label, file, line, calls, *times_ms, site in capture.muted)
        found.append(dict(zip(SCOPE_KEYS, values, strict=True)))
    return found


def _cause(cause: Cause) -> dict[str, Any]:
    return {
        "name": cause.name,
        "kind": cause.kind,
        "file": cause.file,
        "line": cause.line,
        "extra_ms": cause.extra_ns / 1e6,
        "function": cause.function,
        "text": str(cause),
    }


def _hitch(hitch: Hitch, budget_ns: int) -> dict[str, Any]:
    return {
        "frame": hitch.frame.number,
        "ms": hitch.frame.duration_ns / 1e6,
        "verdict": str(verdict(hitch.frame, budget_ns)),
        "causes": [_cause(cause) for cause in explain(*hitch)],
    }


def frames_report(capture: Capture, max_hitches: int = MAX_HITCHES) -> Report:
    """Return the report without its scopes, which take the longest to add up."""
    frames, hitches = steady_frames(capture), hitches_of(capture)
    worst = sorted(hitches, key=lambda hitch: -hitch.frame.duration_ns)[:max_hitches]
    gpu_ns = [busy_ns for frame in frames if (busy_ns := trusted_gpu_ns(frame)) is not None]
    verdicts = Counter(str(verdict(frame, capture.budget_ns)) for frame in frames)
    first = start_up(capture)
    return {
        "frames": len(capture),
        "start_up_ms": first.duration_ns / 1e6 if first else None,
        "frame_ms": distribution_ms(frame.duration_ns for frame in frames),
        "cpu_ms": distribution_ms(frame.work_ns for frame in frames),
        "gpu_ms": distribution_ms(gpu_ns),
        "overlay_ms": distribution_ms(frame.overlay_ns for frame in frames),
        "budget_ms": capture.budget_ns / 1e6,
        "verdicts": dict(verdicts.most_common()),
        "hitch_count": len(hitches),
        "hitches": [
            _hitch(hitch, capture.budget_ns)
            for hitch in sorted(worst, key=lambda hitch: hitch.frame.number)
        ],
        "dropped": dict(capture.drops),
        "warnings": list(capture.warnings),
        "machine": dict(capture.machine),
    }


def report(capture: Capture) -> Report:
    found, frames = scopes(capture), frames_report(capture)
    spans = sum(scope["count"] for scope in found)
    return {"frames": frames.pop("frames"), "spans": spans, **frames, "scopes": found}
