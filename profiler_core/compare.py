"""What changed from one capture to another, and whether that is more than noise.

Frames that are close in time are alike, so the unit of evidence is a stretch of frames, not a
frame. A machine's speed also drifts, by far more than the changes that matter. So a site's time is
judged against that of the other large sites in the same frames.

A busy machine is worse: it takes the CPU away more often from long functions than from short ones,
which no common factor describes. But that only ever adds time, so there we compare each site's
floor, the time that it takes when it is left alone.
"""

import functools
import os
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from framescope.core.capture import Capture
from framescope.core.excerpt import Floats
from framescope.core.nesting import NO_PARENT, nestings
from framescope.core.report import distribution_ms, steady_frames
from framescope.core.sites import MAX_SITES, Kind, Site

MAX_FRAMES = 1200  # of each capture, evenly spread
STRETCHES, LEAST_FRAMES = 10, 20
LEAST_CHANGE = 0.06  # two runs on a quiet machine differ by a few per cent
LEAST_SHARE, LEAST_NS = 0.005, 10_000  # of a frame's work
STANDARD_ERRORS = 3.5
MAX_YARDSTICKS = 9
FLOOR_PERCENTILE, FLOOR_STRETCHES = 3, 4  # a floor is reached in this many stretches

_Key: TypeAlias = tuple[str, str, str]


class Change(NamedTuple):
    site: Site
    before_ns: float  # in a typical frame, or in all of a trace that has no frames
    after_ns: float
    ratio: float | None  # with the machine's drift taken out
    verdict: str  # slower, faster, new, gone, noise or unknown

    @property
    def is_real(self) -> bool:
        return self.verdict not in ("noise", "unknown")


class Comparison(NamedTuple):
    changes: list[Change]  # the real ones first, then by size
    frame_verdict: str
    drift: float  # the ratio that the large sites share: the machine, or something that all use


def _keys(*captures: Capture) -> Callable[[Site], _Key]:
    """Lines and folders move. A file's name counts only where two files share a site's name."""
    is_shared = set()
    for capture in captures:
        files = defaultdict(set)
        for _, site in capture.sites.items():
            files[site.name, site.kind.label].add(_base_name(site.file))
        is_shared |= {name for name, found in files.items() if len(found) > 1}

    def key(site: Site) -> _Key:
        name = site.name, site.kind.label
        return (*name, _base_name(site.file) if name in is_shared and site.kind != Kind.GC else "")

    return key


def _base_name(path: str) -> str:
    return os.path.basename(path.replace("\\", "/"))


class _Side:
    """Each site's time in each frame: its own, with its library calls and sleeps."""

    def __init__(self, capture: Capture, key: Callable[[Site], _Key], muted: set[_Key]) -> None:
        frames = steady_frames(capture)
        frames = frames[:: -(-len(frames) // MAX_FRAMES)] if frames else ()
        groups = [[frame] for frame in frames] or [list(capture._all_frames)]
        self.frame_ns = np.array([frame.duration_ns for frame in frames], float)
        self.work_ns = np.array([frame.work_ns for frame in frames], float)
        self.sites: dict[_Key, Site] = {}
        self.series: defaultdict[_Key, Floats] = defaultdict(lambda: np.zeros(len(groups)))
        keys, is_folded = {}, np.zeros(MAX_SITES, bool)
        for number, site in capture.sites.items():
            keys[number] = key(site)
            is_sleep = site.kind == Kind.WAIT and site.name == "time.sleep"
            is_folded[number] = site.kind == Kind.LIBRARY or is_sleep or keys[number] in muted
        for column, group in enumerate(groups):
            for nesting in nestings(group).values() if group else ():
                owner = nesting.site.copy()
                for level in nesting.levels:
                    parents = nesting.parent[level]
                    moves = is_folded[owner[level]] & (parents != NO_PARENT)
                    # What outlasts a frame is the game's loop, and its sleep the frame limiter.
                    moves &= (nesting.start_ns[parents] >= group[0].start_ns) | (
                        np.frombuffer(capture.sites.kinds, np.uint8)[owner[level]] != Kind.WAIT
                    )
                    owner[level] = np.where(moves, owner[parents], owner[level])
                numbers, inverse = np.unique(owner, return_inverse=True)
                totals_ns = np.bincount(inverse, nesting.self_ns, len(numbers))
                for number, total_ns in zip(numbers.tolist(), totals_ns.tolist(), strict=True):
                    if capture.sites[number].kind != Kind.OVERLAY:
                        self.sites.setdefault(keys[number], capture.sites[number])
                        self.series[keys[number]][column] += total_ns

    @functools.cached_property
    def _all_work_ns(self) -> Floats:
        work = (self.series[key] for key, site in self.sites.items() if site.kind != Kind.WAIT)
        return sum(work, np.zeros(len(self.frame_ns)))

    def fills_the_frame(self, key: _Key) -> bool:
        """A frame limiter, or a thread that is always there: it takes what time is left."""
        own_ns = self.series[key]
        if np.median(np.abs(own_ns - self.frame_ns)) < 0.002 * np.median(self.frame_ns):
            return len(self.sites) > 1
        rest_ns = self._all_work_ns - own_ns
        return bool(own_ns.std() and rest_ns.std() and np.corrcoef(own_ns, rest_ns)[0, 1] < -0.7)


def _spread(values: Floats) -> float:
    return float(np.median(np.abs(values - np.median(values))))


def _is_regular(*several: Floats) -> bool:
    return all((each > 0).mean() > 0.9 for each in several)


def _estimate(values: Floats, middle: Callable[[Floats], Any]) -> tuple[float, float]:
    """A typical value, and its standard error."""
    stretches = np.array([middle(part) for part in np.array_split(values, STRETCHES)])
    return float(middle(stretches)), float(stretches.std(ddof=1) / np.sqrt(STRETCHES))


def _shift(before: Floats, after: Floats) -> tuple[float, bool]:
    """The difference of two series of logarithms, and whether it is more than noise."""
    (old, old_error), (new, new_error) = (_estimate(each, np.median) for each in (before, after))
    least = max(np.log1p(LEAST_CHANGE), STANDARD_ERRORS * np.hypot(old_error, new_error))
    return new - old, bool(abs(new - old) > least)


def _log(times_ns: Floats) -> Floats:
    return np.log(np.maximum(times_ns, 1.0))


def _floor(times_ns: Floats) -> float | None:
    """The logarithm of a least time that the site keeps coming back to, if it has one."""
    parts = np.array_split(_log(times_ns), STRETCHES)
    lows = sorted(float(np.percentile(part, FLOOR_PERCENTILE)) for part in parts)[:FLOOR_STRETCHES]
    return float(np.median(lows)) if lows[-1] - lows[0] < LEAST_CHANGE else None


class _Judge:
    def __init__(self, before: _Side, after: _Side) -> None:
        self._sides = before, after
        self._least_ns = max(LEAST_NS, LEAST_SHARE * float(np.median(before.work_ns)))
        shared = [
            key
            for key, site in before.sites.items()
            if key in after.sites
            and site.kind in (Kind.CALL, Kind.SCOPE)
            and _is_regular(before.series[key], after.series[key])
            and np.median(before.series[key]) > 2 * self._least_ns
            and not any(side.fills_the_frame(key) for side in self._sides)
        ]
        self._yardsticks = sorted(shared, key=lambda k: -np.median(before.series[k]))[
            :MAX_YARDSTICKS
        ]

    def _floors(self, key: _Key) -> tuple[float, float] | None:
        old, new = (_floor(side.series[key]) for side in self._sides)
        return None if old is None or new is None else (old, new)

    @functools.cached_property
    def _yardstick_floors(self) -> dict[_Key, tuple[float, float]]:
        return {key: floors for key in self._yardsticks if (floors := self._floors(key))}

    @functools.cached_property
    def disturbance(self) -> float:
        """The logarithm of how far a busy machine holds sites above their floors. 0 if it is calm.

        Where most sites have no floor, it is the game's work that varies.
        """
        floors = self._yardstick_floors
        if len(floors) < max(3, len(self._yardsticks) / 2):
            return 0.0
        excess = [
            [
                np.percentile(_log(side.series[key]), 75) - floor
                for side, floor in zip(self._sides, pair, strict=True)
            ]
            for key, pair in floors.items()
        ]
        usual = float(np.median(excess, axis=0).max())
        return usual if usual > 3 * LEAST_CHANGE else 0.0

    def _shift_of_floor(self, key: _Key, raw: float) -> tuple[float, bool]:
        others = [new - old for k, (old, new) in self._yardstick_floors.items() if k != key]
        shift = raw - float(np.median(others))
        is_own = shift * raw > 0 and abs(raw) > LEAST_CHANGE / 2
        return shift, bool(is_own and abs(shift) > np.log1p(LEAST_CHANGE))

    def slowness(self, without: _Key | None = None) -> list[Floats] | None:
        """The logarithm of the machine's slowness in each frame of each side, against `before`."""
        keys = [key for key in self._yardsticks if key != without]
        if not keys:
            return None
        usual = np.array([[np.median(_log(self._sides[0].series[key]))] for key in keys])
        logs = (np.array([_log(side.series[key]) for key in keys]) for side in self._sides)
        return [np.median(each - usual, axis=0) for each in logs]

    def change(self, key: _Key, site: Site) -> Change:
        old, new = (side.series[key] for side in self._sides)
        middle = np.median if _is_regular(old, new) else np.mean
        (old_ns, old_error), (new_ns, new_error) = _estimate(old, middle), _estimate(new, middle)
        ratio = new_ns / old_ns if old_ns else None
        is_large = abs(new_ns - old_ns) > self._least_ns
        is_spare_time = site.kind == Kind.WAIT or any(s.fills_the_frame(key) for s in self._sides)
        if _is_regular(old, new):
            shift, is_real = self._shift_without_drift(key, site, old, new)
            least_ns = self._least_ns
            if self.disturbance and site.kind != Kind.GPU and abs(shift) < self.disturbance:
                is_real = False
                if floors := self._floors(key):
                    old_ns, new_ns = np.exp(floors).tolist()
                    shift, is_real = self._shift_of_floor(key, floors[1] - floors[0])
                    least_ns = max(LEAST_NS, LEAST_SHARE * self._sides[0].work_ns.min())
            ratio, is_large = float(np.exp(shift)), abs(np.expm1(shift)) * old_ns > least_ns
        else:
            is_real = abs(new_ns - old_ns) > STANDARD_ERRORS * np.hypot(old_error, new_error)
            is_real = is_real and not 0.5 < (ratio or 0) < 2  # drift cannot be taken out of these
        verdict = (
            "new" if ratio is None else "gone" if not ratio else "slower" if ratio > 1 else "faster"
        )
        return Change(
            site,
            old_ns,
            new_ns,
            ratio,
            verdict if is_real and is_large and not is_spare_time else "noise",
        )

    def _shift_without_drift(
        self, key: _Key, site: Site, old: Floats, new: Floats
    ) -> tuple[float, bool]:
        raw, is_real = _shift(_log(old), _log(new))
        slowness = self.slowness(key) if site.kind != Kind.GPU else None
        # A site that waits for the clock keeps its time whatever the machine does.
        is_steady = max(_spread(_log(old)), _spread(_log(new))) < 0.01
        if not slowness or (is_steady and abs(raw) < LEAST_CHANGE / 3):
            return raw, is_real
        shift, is_real = _shift(_log(old) - slowness[0], _log(new) - slowness[1])
        # With few others, it may be one of those that changed.
        is_outvoted = len(self._yardsticks) < 4 and (
            shift * raw <= 0 or abs(raw) < LEAST_CHANGE / 2
        )
        return (raw, False) if is_outvoted else (shift, is_real)


def compare(before: Capture, after: Capture) -> Comparison:
    key = _keys(before, after)
    muted = {key(capture.sites[site]) for capture in (before, after) for site in capture.muted}
    old, new = _Side(before, key, muted), _Side(after, key, muted)
    sites = old.sites | new.sites
    if min(len(old.frame_ns), len(new.frame_ns)) < LEAST_FRAMES:
        means = {k: (float(old.series[k].mean()), float(new.series[k].mean())) for k in sites}
        changes = [
            Change(sites[k], a, b, b / a if a else None, "unknown") for k, (a, b) in means.items()
        ]
        return Comparison(_ranked(changes), "unknown", 1.0)

    judge = _Judge(old, new)
    changes = _ranked([judge.change(each, site) for each, site in sites.items()])
    slowness = judge.slowness()
    drift = float(np.exp(np.median(slowness[1]) - np.median(slowness[0]))) if slowness else 1.0
    shift, is_real = _shift(_log(old.frame_ns), _log(new.frame_ns))
    is_drift = abs(shift - np.log(drift)) < LEAST_CHANGE or abs(shift) < abs(np.log(drift))
    is_explained = any(
        change.is_real and (change.verdict in ("slower", "new")) == (shift > 0)
        for change in changes
    )
    if not is_real or ((is_drift or abs(shift) < judge.disturbance) and not is_explained):
        return Comparison(changes, "noise", drift)
    return Comparison(changes, "slower" if shift > 0 else "faster", drift)


def _ranked(changes: list[Change]) -> list[Change]:
    return sorted(changes, key=lambda c: (not c.is_real, -abs(c.after_ns - c.before_ns)))


def as_data(before: Capture, after: Capture, found: Comparison) -> dict[str, Any]:
    """What `compare --json` prints."""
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
        "changes": changes,
    }
