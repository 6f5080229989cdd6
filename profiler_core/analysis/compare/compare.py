"""What changed from one capture to another."""

from dataclasses import replace
from typing import Any, NamedTuple

from framescope.core.analysis.compare import findings, stalls, typical_frame
from framescope.core.analysis.compare.aspect import Aspect, overall
from framescope.core.analysis.compare.line_changes import LineChange, line_changes
from framescope.core.analysis.compare.significance import Change, Judge
from framescope.core.analysis.compare.site_keys import Key, KeyOf, site_keys
from framescope.core.analysis.compare.site_times import SiteTimes
from framescope.core.analysis.gpu.gpu_work import gpu_warning
from framescope.core.analysis.hitches.detect import hitches_of
from framescope.core.analysis.hitches.steady import steady_frames
from framescope.core.analysis.sections import advice_list, memory
from framescope.core.analysis.sections.frame_times import pacing
from framescope.core.analysis.sections.subject import rounded_ms
from framescope.core.model.capture import Capture
from framescope.core.model.samples import SAMPLES
from framescope.core.model.sites import Kind

LEAST_FRAMES = 20
FRAME_VERDICTS = {
    "slower": "slower",
    "faster": "faster",
    "noise": "no change beyond noise",
    "unknown": "too few frames to tell",
}


ASPECTS = ("work", "stutter", "pacing")
TOO_FEW = f"a run has fewer than {LEAST_FRAMES} frames"


class Comparison(NamedTuple):
    changes: list[Change]  # the real ones first, then by size
    aspects: dict[str, Aspect]  # under the names in ASPECTS
    lines: list[LineChange]
    memory: findings.MemoryChange
    advice: findings.AdviceChange
    drift: float = 1  # the ratio that the large sites share: the machine, or something all use
    is_drift_taken_out: bool = False  # it is not too large to be the machine's
    was_busy: bool = False  # the machine, so that small changes may have been missed

    @property
    def frame_verdict(self) -> str:
        return overall(aspect.verdict for aspect in self.aspects.values())


def compare(before: Capture, after: Capture) -> Comparison:
    memory_change, whole = findings.memory_change(before, after), (before, after)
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
            Change(sites[k], a, b, b / a if a else None, "unknown", why=TOO_FEW)
            for k, (a, b) in means.items()
        ]
        aspects = dict.fromkeys(ASPECTS, Aspect("unknown", "", TOO_FEW))
        no_advice = findings.AdviceChange([], [])
        return Comparison(_ranked(changes, key, estimated), aspects, [], memory_change, no_advice)

    judge = Judge(old, new)
    changes = _ranked([judge.change(each, site) for each, site in sites.items()], key, estimated)
    is_busy, is_drift_taken_out = bool(judge.disturbance), not judge.is_beyond_drift
    aspects = {
        "work": typical_frame.work(old, new, judge, changes),
        "stutter": stalls.stutter(before, after, is_busy),
        "pacing": typical_frame.pacing(old, new, judge, changes),
    }
    verdicts = {key(each.site): each.verdict for each in changes if each.site.kind == Kind.CALL}
    lines = line_changes(before, after, key, verdicts, judge)
    advice = findings.advice_change(*whole, lines)
    return Comparison(
        changes, aspects, lines, memory_change, advice, judge.drift, is_drift_taken_out, is_busy
    )


def _without_gpu(capture: Capture) -> Capture:
    """Return `capture` with no GPU spans: wrong times on one side leave nothing to compare."""
    frames = [
        frame._replace(blocks=tuple([block for block in frame.blocks if not block.track.is_gpu]))
        for frame in capture.frames
    ]
    return replace(capture, frames=tuple([frame._replace(gpu_busy_ns=0) for frame in frames]))


def _estimable(capture: Capture, key: KeyOf, muted: set[Key]) -> set[Key]:
    """Return those of `muted` that this capture has no spans for, and can estimate from samples.

    Spans make a tiny function slower, so a time from them is never set against an estimate.
    """
    if not any(SAMPLES in frame.attachments for frame in capture.all_frames):
        return set()
    timed = (site for number, site in capture.sites.items() if number not in capture.muted)
    return muted - set(map(key, timed))


def _ranked(changes: list[Change], key: KeyOf, estimated: set[Key]) -> list[Change]:
    marked = [change._replace(is_estimated=key(change.site) in estimated) for change in changes]
    return sorted(marked, key=lambda c: (not c.is_real, -abs(c.after_ns - c.before_ns)))


def _side(capture: Capture) -> dict[str, Any]:
    return {
        "frames": len(capture),
        **pacing(capture, steady_frames(capture)),
        "hitch_count": len(hitches_of(capture)),
    }


def _change(change: Change) -> dict[str, Any]:
    return {
        "name": change.site.name,
        "kind": change.site.kind.label,
        "file": change.site.file,
        "line": change.site.line,
        "before_ms": rounded_ms(change.before_ns),
        "after_ms": rounded_ms(change.after_ns),
        "ratio": change.ratio and round(change.ratio, 4),
        "verdict": change.verdict,
        "significant": change.is_real,
        "estimated": change.is_estimated,
        "why": change.why,
    }


def _line(change: LineChange) -> dict[str, Any]:
    line, (before_ns, after_ns) = change.line, change.times_ns
    return {
        "file": line.file,
        "line": line.line,
        "before_line": change.before.line if change.before else None,
        "function": line.function,
        "call": line.call,
        "before_ms": rounded_ms(before_ns),
        "after_ms": rounded_ms(after_ns),
        "verdict": change.verdict,
    }


def as_data(before: Capture, after: Capture, found: Comparison) -> dict[str, Any]:
    """Return what `compare --json` prints."""
    return {
        "before": _side(before) | {"memory": memory.as_data(found.memory.before)},
        "after": _side(after) | {"memory": memory.as_data(found.memory.after)},
        "frame_verdict": found.frame_verdict,
        **{
            name: {"verdict": each.verdict, "text": str(each)}
            for name, each in found.aspects.items()
        },
        "memory": {"verdict": found.memory.verdict, "text": found.memory.text},
        "advice": {
            "gone": [advice_list.as_data(piece) for piece in found.advice.gone],
            "new": [advice_list.as_data(piece) for piece in found.advice.new],
        },
        "drift": round(found.drift, 4),
        "drift_taken_out": found.is_drift_taken_out,
        "busy": found.was_busy,
        "changes": [_change(change) for change in found.changes],
        "lines": [_line(change) for change in found.lines],
    }
