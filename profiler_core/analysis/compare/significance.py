"""Whether a change from one capture to another is more than noise.

Frames that are close in time are alike, so the unit of evidence is a stretch of frames, not a
frame. A machine's speed also drifts, by far more than the changes that matter. So a site's time is
judged against that of the other large sites in the same frames.

A busy machine is worse: it takes the CPU away more often from long functions than from short ones,
which no common factor describes. But that only ever adds time, so there we compare each site's
floor, the time that it takes when it is left alone.
"""

import functools
from typing import NamedTuple

import numpy as np

from framescope.core.analysis.compare.series import (
    LEAST_CHANGE,
    STANDARD_ERRORS,
    STRETCHES,
    estimate,
    logs_of,
    shift_of,
    why_noise,
)
from framescope.core.analysis.compare.site_keys import Key
from framescope.core.analysis.compare.site_times import SiteTimes
from framescope.core.analysis.frames.frame_table import Floats
from framescope.core.model.sites import Kind, Site

IRREGULAR_FACTOR = 2  # the least change of a site that skips frames
LEAST_SHARE, LEAST_NS = 0.005, 10_000  # of a frame's work
MOST_DRIFT = 1.6  # a larger change that all sites share is the game's
MOST_BUSY_DRIFT = 4  # so is this one, however busy or unsteady the machine
MAX_YARDSTICKS = 9
LEAST_DISTURBANCE = 3 * LEAST_CHANGE
FLOOR_STRETCHES = 4  # a floor is reached in this many
SOFTNESS_PERCENTILE, SOFTNESSES = 10, 2
OTHERS_MORE = "the other large sites changed more"
LEFT_OVER = "it only takes the time that is left"
BUSY = "the machine was busy, and could have done that"


class Change(NamedTuple):
    site: Site
    before_ns: float  # in a typical frame, or in all where either trace has no frames
    after_ns: float
    ratio: float | None  # with the machine's drift taken out
    verdict: str  # slower, faster, new, gone, noise or unknown
    is_estimated: bool = False  # it is muted, so samples stand in for its spans
    why: str = ""  # it is noise or unknown

    @property
    def is_real(self) -> bool:
        return self.verdict not in ("noise", "unknown")


def _spread(values: Floats) -> float:
    return float(np.median(np.abs(values - np.median(values))))


def _is_regular(*several: Floats) -> bool:
    return all((each > 0).mean() > 0.9 for each in several)


def _is_only_in_one(old: Floats, new: Floats) -> bool:
    """Return whether a site never runs on one side, and again and again on the other."""
    counts = [sum(part.any() for part in np.array_split(each, STRETCHES)) for each in (old, new)]
    return bool(min(counts) == 0 and max(counts) >= 3)


class _Floor(NamedTuple):
    """The logarithm of a least time that a site keeps coming back to."""

    level: float
    softness: float  # how far above it the site's other quick frames lie


def _lows(logs: Floats) -> Floats:
    return np.sort([part.min() for part in np.array_split(logs, STRETCHES)])[:FLOOR_STRETCHES]


def _floor(times_ns: Floats) -> _Floor | None:
    lows = _lows(logs := logs_of(times_ns))
    if lows[-1] - lows[0] >= LEAST_CHANGE:
        return None
    return _Floor(float(lows.mean()), float(np.percentile(logs, SOFTNESS_PERCENTILE) - lows.mean()))


def _disturbance(side: SiteTimes, yardsticks: list[Key]) -> float:
    """Return the logarithm of how far a busy machine held one side back.

    It shows in the time off the CPU, and in how far sites lie above their floors, as with a
    neighbour on the same core. Where most sites have no floor, it is the game's work that varies.
    """
    off_cpu = np.percentile(logs_of(side.work_ns) - logs_of(side.work_ns - side.blocked_ns), 75)
    excesses = [
        np.percentile(logs_of(side.series[key]), 75) - floor.level
        for key in yardsticks
        if (floor := _floor(side.series[key]))
    ]
    has_floors = len(excesses) >= max(3, len(yardsticks) / 2)
    return float(max(off_cpu, np.median(excesses) if has_floors else 0))


def _direction(ratio: float | None) -> str:
    return "new" if ratio is None else "gone" if not ratio else "slower" if ratio > 1 else "faster"


class Judge:
    def __init__(self, before: SiteTimes, after: SiteTimes) -> None:
        self._before, self._sides = before, (before, after)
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

    def _floors(self, key: Key) -> tuple[_Floor, _Floor] | None:
        old, new = (_floor(side.series[key]) for side in self._sides)
        return None if old is None or new is None else (old, new)

    @functools.cached_property
    def _yardstick_floors(self) -> dict[Key, tuple[_Floor, _Floor]]:
        return {key: floors for key in self._yardsticks if (floors := self._floors(key))}

    @functools.cached_property
    def disturbance(self) -> float:
        """The logarithm of how far a busy machine held the sites back. 0 if it was calm."""
        worst = max(_disturbance(side, self._yardsticks) for side in self._sides)
        return worst if worst > LEAST_DISTURBANCE else 0.0

    @functools.cached_property
    def _mean_ratio(self) -> float:
        """The ratio by which the large sites changed, with all that interrupted them."""
        old, new = (side.series for side in self._sides)
        return float(np.median([new[k].mean() / old[k].mean() for k in self._yardsticks] or [1]))

    def _shift_of_floor(self, key: Key, old: _Floor, new: _Floor) -> tuple[float, bool]:
        others = [b.level - a.level for k, (a, b) in self._yardstick_floors.items() if k != key]
        raw = new.level - old.level
        shift = raw - (float(np.median(others)) if len(others) > 1 else 0)
        is_own = shift * raw > 0 and abs(raw) > LEAST_CHANGE / 2
        # A soft floor, as that of code which misses the cache, moves from run to run by itself.
        least = max(np.log1p(LEAST_CHANGE), SOFTNESSES * min(old.softness, new.softness))
        return shift, bool(is_own and abs(shift) > least)

    def _slowness(self, without: Key | None = None) -> tuple[Floats, Floats] | None:
        """Return the logarithm of the machine's slowness in each frame, before and after."""
        keys = [key for key in self._yardsticks if key != without]
        if not keys:
            return None
        usual = np.array([[np.median(logs_of(self._before.series[key]))] for key in keys])
        old, new = (np.array([logs_of(side.series[key]) for key in keys]) for side in self._sides)
        return np.median(old - usual, axis=0), np.median(new - usual, axis=0)

    def change(self, key: Key, site: Site) -> Change:
        old, new = (side.series[key] for side in self._sides)
        middle = np.median if _is_regular(old, new) else np.mean
        (old_ns, old_error), (new_ns, new_error) = estimate(old, middle), estimate(new, middle)
        ratio = new_ns / old_ns if old_ns else None
        is_large = abs(new_ns - old_ns) > self._least_ns
        if _is_regular(old, new):
            shift, why = self._shift_without_drift(key, site, old, new)
            least_ns = self._least_ns
            if site.kind != Kind.GPU and self._may_be_interruptions(shift, old, new):
                why = BUSY
                if floors := self._floors(key):
                    old_ns, new_ns = (float(np.exp(floor.level)) for floor in floors)
                    shift, is_real = self._shift_of_floor(key, *floors)
                    why = "" if is_real else BUSY
                    least_ns = max(LEAST_NS, LEAST_SHARE * self._before.work_ns.min())
            ratio, is_large = float(np.exp(shift)), abs(np.expm1(shift)) * old_ns > least_ns
            if not why and shift * (new_ns - old_ns) <= 0:
                why = OTHERS_MORE  # what fell is never called slower
        elif site.kind in (Kind.CALL, Kind.SCOPE) and _is_only_in_one(old, new):
            why = ""
        else:
            error_ns = float(np.hypot(old_error, new_error))
            why = self._why_irregular_is_noise(old_ns, new_ns, error_ns)
        if site.kind == Kind.WAIT or any(side.fills_the_frame(key) for side in self._sides):
            why = LEFT_OVER
        elif not (why or is_large):
            why = "it is too small a part of the frame"
        return Change(site, old_ns, new_ns, ratio, "noise" if why else _direction(ratio), why=why)

    def _why_irregular_is_noise(self, old_ns: float, new_ns: float, error_ns: float) -> str:
        if abs(new_ns - old_ns) <= STANDARD_ERRORS * error_ns:
            return "it varies as much within a run"
        # Drift cannot be taken out of these frame by frame.
        least = IRREGULAR_FACTOR * max(self._mean_ratio, 1 / self._mean_ratio)
        is_within = old_ns / least < new_ns < old_ns * least
        return "it skips frames, so only a far larger change counts" if is_within else ""

    def _may_be_interruptions(self, shift: float, old: Floats, new: Floats) -> bool:
        """Return whether a busy machine could have made the shift.

        A median leaps by a turn of the scheduler once half of the calls are interrupted.
        """
        if not self.disturbance:
            return False
        of_lows = np.sign(shift) * (_lows(logs_of(new)) - _lows(logs_of(old))).mean()
        return bool(abs(shift) < self.disturbance or of_lows < LEAST_DISTURBANCE)

    def _shift_without_drift(
        self, key: Key, site: Site, old: Floats, new: Floats
    ) -> tuple[float, str]:
        """Return the logarithm of the site's change, and why that is noise or else ""."""
        raw, is_real = shift_of(logs_of(old), logs_of(new))
        slowness = (
            self._slowness(key) if site.kind != Kind.GPU and not self.is_beyond_drift else None
        )
        # A site that waits for the clock keeps its time whatever the machine does.
        is_steady = max(_spread(logs_of(old)), _spread(logs_of(new))) < 0.01
        if not slowness or (is_steady and abs(raw) < LEAST_CHANGE / 3):
            return raw, "" if is_real else why_noise(raw)
        old_slowness, new_slowness = slowness
        shift, is_real = shift_of(logs_of(old) - old_slowness, logs_of(new) - new_slowness)
        # With few others, it may be one of those that changed.
        is_outvoted = len(self._yardsticks) < 4 and (
            shift * raw <= 0 or abs(raw) < max(LEAST_CHANGE / 2, abs(shift) / 3)
        )
        if is_outvoted:
            return raw, why_noise(raw) if abs(raw) < LEAST_CHANGE else OTHERS_MORE
        if not is_real and abs(shift) < LEAST_CHANGE < abs(raw):
            return shift, "the other large sites changed alike"
        return shift, "" if is_real else why_noise(shift)

    @functools.cached_property
    def drift(self) -> float:
        """The ratio by which the large sites changed together. One alone shares it with none."""
        if len(self._yardsticks) > 2:
            return float(np.exp(self._middle_shift))
        old, new = (side.series for side in self._sides)
        shifts = [np.median(logs_of(new[k])) - np.median(logs_of(old[k])) for k in self._yardsticks]
        return float(np.exp(np.median([0, *shifts]))) if len(shifts) == 2 else 1.0

    @functools.cached_property
    def _middle_shift(self) -> float:
        """The logarithm of the middle one of the large sites' changes."""
        if not (slowness := self._slowness()):
            return 0.0
        old, new = slowness
        return float(np.median(new) - np.median(old))

    @functools.cached_property
    def is_beyond_drift(self) -> bool:
        """Whether the large sites changed together by more than a machine's speed does."""
        shared, slowness = abs(self._middle_shift), self._slowness()
        if shared > np.log(MOST_BUSY_DRIFT):
            return True
        if not slowness or shared < max(np.log(MOST_DRIFT), 2 * self.disturbance):
            return False
        _, is_real = shift_of(*slowness)
        return is_real
