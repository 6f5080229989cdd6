"""What changed from one capture to another."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from framescope.core.analysis.compare.significance import Change, Judge
from framescope.core.analysis.compare.site_times import Key, SiteTimes, site_keys
from framescope.core.analysis.gpu_work import gpu_warning
from framescope.core.analysis.sections.frame_times import distribution_ms
from framescope.core.analysis.steady import steady_frames
from framescope.core.model.capture import Capture
from framescope.core.model.samples import SAMPLES
from framescope.core.model.sites import Site

LEAST_FRAMES = 20
FRAME_VERDICTS = {
    "slower": "slower",
    "faster": "faster",
    "noise": "no change beyond noise",
    "unknown": "too few frames to tell",
}


class Comparison(NamedTuple):
    changes: list[Change]  # the real ones first, then by size
    frame_verdict: str
    drift: float  # the ratio that the large sites share: the machine, or something that all use
    was_busy: bool = False  # the machine, so that small changes may have been missed


def compare(before: Capture, after: Capture) -> Comparison:
    if gpu_warning((*before.all_frames, *after.all_frames)):
        before, after = _without_gpu(before), _without_gpu(after)
    key = site_keys(before, after)
    muted = {key(capture.sites[site]) for capture in (before, after) for site in capture.muted}
    estimated = _estimable(before, key, muted) & _estimable(after, key, muted)
    by_frame = bool(len(before) and len(after))
    old, new = (SiteTimes(each, key, muted, estimated, by_frame) for each in (before, after))
    sites = old.sites | new.sites
    if min(len(old.frame_ns), len(new.frame_ns)) < LEAST_FRAMES:
        means = {k: (float(old.series[k].mean()), float(new.series[k].mean())) for k in sites}
        changes = [
            Change(sites[k], a, b, b / a if a else None, "unknown") for k, (a, b) in means.items()
        ]
        return Comparison(_ranked(changes, key, estimated), "unknown", 1.0)

    judge = Judge(old, new)
    changes = _ranked([judge.change(each, site) for each, site in sites.items()], key, estimated)
    return Comparison(changes, judge.frame_verdict(changes), judge.drift, bool(judge.disturbance))


def _without_gpu(capture: Capture) -> Capture:
    """Return `capture` with no GPU spans: wrong times on one side leave nothing to compare."""
    frames = [
        frame._replace(blocks=tuple([block for block in frame.blocks if not block.track.is_gpu]))
        for frame in capture.frames
    ]
    return replace(capture, frames=tuple(frames))


def _estimable(capture: Capture, key: Callable[[Site], Key], muted: set[Key]) -> set[Key]:
    """Return those of `muted` that this capture has no spans for, and can estimate from samples.

    Spans make a tiny function slower, so a time from them is never set against an estimate.
    """
    if not any(SAMPLES in frame.attachments for frame in capture.all_frames):
        return set()
    timed = (site for number, site in capture.sites.items() if number not in capture.muted)
    return muted - set(map(key, timed))


def _ranked(changes: list[Change], key: Callable[[Site], Key], estimated: set[Key]) -> list[Change]:
    marked = [change._replace(is_estimated=key(change.site) in estimated) for change in changes]
    return sorted(marked, key=lambda c: (not c.is_real, -abs(c.after_ns - c.before_ns)))


def as_data(before: Capture, after: Capture, found: Comparison) -> dict[str, Any]:
    """Return what `compare --json` prints."""
    sides = {
        name: {
            "frames": len(capture),
            "frame_ms": distribution_ms(frame.duration_ns for frame in steady_frames(capture)),
        }
        for name, capture in (("before", before), ("after", after))
    }
    changes = [
        {
            "name": c.site.name,
            "kind": c.site.kind.label,
            "file": c.site.file,
            "line": c.site.line,
            "before_ms": round(c.before_ns / 1e6, 6),
            "after_ms": round(c.after_ns / 1e6, 6),
            "ratio": c.ratio and round(c.ratio, 4),
            "verdict": c.verdict,
            "significant": c.is_real,
            "estimated": c.is_estimated,
        }
        for c in found.changes
    ]
    return {
        **sides,
        "frame_verdict": found.frame_verdict,
        "drift": round(found.drift, 4),
        "busy": found.was_busy,
        "changes": changes,
    }
