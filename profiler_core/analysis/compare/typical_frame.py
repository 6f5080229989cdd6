"""Whether the typical frame does more work, and whether frames come as often and as evenly."""

import numpy as np

from framescope.core.analysis.compare import series
from framescope.core.analysis.compare.aspect import Aspect, from_to, overall
from framescope.core.analysis.compare.series import LEAST_CHANGE, logs_of
from framescope.core.analysis.compare.significance import BUSY, Change, Judge
from framescope.core.analysis.compare.site_times import SiteTimes
from framescope.core.analysis.frames.frame_table import Floats
from framescope.core.model.sites import Kind

LEAST_EXPLAINED = 0.025  # of the work, that the sites which changed must add up to
LEAST_FRAME_SHARE = 0.01  # less work than this is lost in cold caches, after each sleep
LEAST_JITTER_FACTOR, LEAST_JITTER_SHARE, LEAST_JITTER_NS = 2, 0.1, 1_000_000


def _direction(change: float) -> str:
    return "slower" if change > 0 else "faster"


def _medians(old: Floats, new: Floats) -> tuple[float, float]:
    return series.estimate(old, np.median)[0], series.estimate(new, np.median)[0]


def _explained_ns(changes: list[Change], on_gpu: bool) -> float:
    """Return what the sites that changed add up to, without the machine's drift."""
    return sum(
        change.before_ns * (change.ratio - 1)
        if change.ratio
        else change.after_ns - change.before_ns
        for change in changes
        if change.is_real and (change.site.kind == Kind.GPU) == on_gpu
    )


def _why_machine(shift: float, judge: Judge) -> str:
    """Return why the machine may have made a shift that no site explains, or ""."""
    if abs(shift) < judge.disturbance:
        return BUSY
    drift = np.log(judge.drift)
    is_drift = abs(shift - drift) < LEAST_CHANGE or abs(shift) < abs(drift)
    if is_drift and not judge.is_beyond_drift:
        return "all large functions changed alike, as they do with the machine's speed"
    return ""


def _time(
    old: Floats, new: Floats, explained_ns: float, judge: Judge | None, least_ns: float
) -> Aspect:
    """Judge one series of times. Without `judge`, the CPU's speed has no part in them."""
    (old_ns, new_ns), (shift, is_real) = (
        _medians(old, new),
        series.shift_of(logs_of(old), logs_of(new)),
    )
    figures, change_ns = from_to(old_ns, new_ns), new_ns - old_ns
    is_explained = explained_ns * change_ns > 0 and abs(explained_ns) > LEAST_EXPLAINED * old_ns
    why = ""
    if not (is_explained and abs(change_ns) > abs(explained_ns) / 2):
        why = (_why_machine(shift, judge) if judge else "") if is_real else series.why_noise(shift)
    if not why and abs(change_ns) < least_ns:
        why = "the change is too small a part of the frame"
    return Aspect("noise" if why else _direction(change_ns), figures, why)


def _worst(*parts: tuple[str, Aspect]) -> Aspect:
    """Return the verdict on several parts, each of which has a title."""
    words = "; ".join(f"{title} {part}".strip() for title, part in parts)
    return Aspect(overall(part.verdict for _, part in parts), words)


def work(old: SiteTimes, new: SiteTimes, judge: Judge, changes: list[Change]) -> Aspect:
    """Return the verdict on what a typical frame does, whatever its limiter makes of that."""
    fillers = {key for side in (old, new) for key in side.sites if side.is_limiter(key)}
    old_ns, new_ns = (
        np.maximum(0, side.work_ns - sum(side.series[key] for key in fillers))
        for side in (old, new)
    )
    least_ns = LEAST_FRAME_SHARE * float(np.median(old.frame_ns))
    cpu = _time(old_ns, new_ns, _explained_ns(changes, False), judge, least_ns)
    if min(len(old.gpu_ns), len(new.gpu_ns)) < 2 * series.STRETCHES:
        return _worst(("", cpu))
    gpu = _time(old.gpu_ns, new.gpu_ns, _explained_ns(changes, True), None, least_ns)
    return _worst(("CPU", cpu), ("GPU", gpu))


def _jitter(old_frames_ns: Floats, new_frames_ns: Floats, judge: Judge) -> Aspect:
    def usual(differences_ns: Floats) -> float:
        """Their mean, with the largest cut down: those are stutter."""
        return float(np.minimum(differences_ns, np.percentile(differences_ns, 75)).mean())

    (old_ns, old_error), (new_ns, new_error) = (
        series.estimate(np.abs(np.diff(each)), usual) for each in (old_frames_ns, new_frames_ns)
    )
    frame_ns = min(np.median(old_frames_ns), np.median(new_frames_ns))
    change_ns, why = new_ns - old_ns, ""
    if abs(change_ns) < max(LEAST_JITTER_NS, LEAST_JITTER_SHARE * frame_ns):
        why = "the change is too small to see"
    elif max(old_ns, new_ns) < LEAST_JITTER_FACTOR * min(old_ns, new_ns):
        why = "equal runs differ as much"
    elif abs(change_ns) < series.STANDARD_ERRORS * np.hypot(old_error, new_error):
        why = "it varies as much within a run"
    elif judge.disturbance:
        why = BUSY
    figures = f"{old_ns / 1e6:,.2f} to {new_ns / 1e6:,.2f} ms"
    return Aspect("noise" if why else _direction(change_ns), figures, why)


def pacing(old: SiteTimes, new: SiteTimes, judge: Judge, changes: list[Change]) -> Aspect:
    """Return the verdict on the length of a typical frame, and on how much it wavers."""
    if old.is_on_demand or new.is_on_demand:
        return Aspect("unknown", "", "a program that draws on demand has no pace of its own")
    shift, is_real = series.shift_of(logs_of(old.frame_ns), logs_of(new.frame_ns))
    is_explained = any(
        change.is_real and (change.verdict in ("slower", "new")) == (shift > 0)
        for change in changes
    )
    why = (
        ("" if is_explained else _why_machine(shift, judge)) if is_real else series.why_noise(shift)
    )
    figures = from_to(*_medians(old.frame_ns, new.frame_ns))
    length = Aspect("noise" if why else _direction(shift), figures, why)
    jitter = _jitter(old.every_frame_ns, new.every_frame_ns, judge)
    return _worst(("", length), ("usual jitter", jitter))
