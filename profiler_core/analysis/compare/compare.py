"""What changed from one capture to another."""

from typing import Any, NamedTuple

from framescope.core.analysis.compare.significance import Change, Judge
from framescope.core.analysis.compare.site_times import SiteTimes, site_keys
from framescope.core.analysis.report import distribution_ms, steady_frames
from framescope.core.model.capture import Capture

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
    key = site_keys(before, after)
    muted = {key(capture.sites[site]) for capture in (before, after) for site in capture.muted}
    by_frame = bool(len(before) and len(after))
    old, new = (SiteTimes(capture, key, muted, by_frame) for capture in (before, after))
    sites = old.sites | new.sites
    if min(len(old.frame_ns), len(new.frame_ns)) < LEAST_FRAMES:
        means = {k: (float(old.series[k].mean()), float(new.series[k].mean())) for k in sites}
        changes = [
            Change(sites[k], a, b, b / a if a else None, "unknown") for k, (a, b) in means.items()
        ]
        return Comparison(_ranked(changes), "unknown", 1.0)

    judge = Judge(old, new)
    changes = _ranked([judge.change(each, site) for each, site in sites.items()])
    return Comparison(changes, judge.frame_verdict(changes), judge.drift, bool(judge.disturbance))


def _ranked(changes: list[Change]) -> list[Change]:
    return sorted(changes, key=lambda c: (not c.is_real, -abs(c.after_ns - c.before_ns)))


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
