"""Advice on what piles up as a game runs: work, and memory."""

import itertools
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from framescope.core.analysis.advice.case import Case
from framescope.core.analysis.advice.piece import Advice
from framescope.core.analysis.calls.statistics import Figures
from framescope.core.analysis.frames.frame_table import Floats
from framescope.core.analysis.memory import growth_text
from framescope.core.analysis.memory.growth import growth_of
from framescope.core.analysis.pace.parts import Part
from framescope.core.model.call_log import CallReading, readings_of
from framescope.core.model.sites import Kind, Site
from framescope.core.text import size

LEAST_S = 30
STRETCHES = 6
LEAST_GROWTH, LEAST_CALLS = 2, 100  # a factor, and calls a frame at the end
LEAST_STEP = 0.3  # of the mean rise from one stretch to the next, which each must have
MAX_FALL = 0.1  # from the most calls so far


class _Climb(NamedTuple):
    first: float  # calls a frame
    last: float
    seconds: float

    @property
    def calls_per_s(self) -> float:
        return (self.last - self.first) / self.seconds


def _climb(seconds: Floats, calls: Floats) -> _Climb | None:
    """Return the rise of the whole run, or of its last half or quarter, if it never falls back."""
    for share in (1, 2, 4):
        late = slice(len(calls) - len(calls) // share, None)
        own = calls[late]
        if len(own) < STRETCHES or (span_s := float(np.ptp(seconds[late]))) < LEAST_S:
            return None
        stretches = zip(*(np.array_split(x, STRETCHES) for x in (own, seconds[late])), strict=True)
        levels, times_s = np.array([(each.mean(), when.mean()) for each, when in stretches]).T
        paces = np.diff(levels) / np.diff(times_s)
        is_steady = paces.min() > LEAST_STEP * paces.mean() > 0
        has_fallen = (own < (1 - MAX_FALL) * np.maximum.accumulate(own)).any()
        if is_steady and not has_fallen and own[-1] >= max(LEAST_CALLS, LEAST_GROWTH * own[0]):
            return _Climb(float(own[0]), float(own[-1]), span_s)
    return None


def _climbs(case: Case, readings: list[CallReading]) -> dict[Site, _Climb]:
    known = dict(case.capture.sites.items())
    recent = readings[-max(2, len(readings) // STRETCHES) :]
    found = {}
    for number in {n for each in recent for n, calls in each.calls.items() if calls >= LEAST_CALLS}:
        series = [
            (each.time_ms / 1e3, each.calls[number]) for each in readings if number in each.calls
        ]
        if number in known and (climb := _climb(*np.array(series, float).T)):
            found[known[number]] = climb
    return found


def _calling_line(case: Case, site: Site) -> tuple[str, int]:
    """Return the game's line that calls a site: that of the loop over the things."""
    callers: Counter[tuple[str, int]] = Counter()
    for stack, count in Counter(case.typical.samples.stack.tolist()).items():
        levels = [level for level in case.typical.stacks.levels(stack) if level.is_game]
        for caller, level in itertools.pairwise(levels):
            if level.site == site:
                callers[caller.place] += count
    return max(callers, key=callers.__getitem__, default=(site.file, site.line))


def _outlook(case: Case, rows: list[Figures], climbs: dict[Site, _Climb]) -> str:
    pace_ns = sum(row.self_ns / row.calls * climbs[row.site].calls_per_s for row in rows)
    work_ns, blocked_ns = case.typical.mean_ns(Part.WORK), case.typical.mean_ns(Part.BLOCKED)
    pace_ns *= work_ns / max(1, work_ns + blocked_ns)  # spans also hold a busy machine's delays
    recent = case.typical.split_ns[-10:, [Part.WORK, Part.GC]].sum(axis=1)
    left_ns = case.capture.budget_ns - float(np.median(recent))
    if left_ns <= 0 or pace_ns <= 0:
        return ""
    return f" At that pace the budget runs out in about {growth_text.lasting(left_ns / pace_ns)}."


def growing_work(case: Case) -> Iterator[Advice]:
    climbs = _climbs(case, readings_of(case.capture))
    rows = [row for row in (case.sites if climbs else ()) if row.site in climbs and row.is_counted]
    if rows := [row for row in rows if row.site.kind in (Kind.CALL, Kind.LIBRARY, Kind.SCOPE)]:
        top, climb = rows[0], climbs[rows[0].site]
        place = _calling_line(case, top.site)
        line = case.lines.get(place)
        yield Advice(
            "growing-work",
            "The work of a frame keeps growing",
            *place,
            line.total_ns if line else top.total_ns / len(case.typical.frames),
            f"Calls of {top.site.name} rose from {climb.first:,.0f} to {climb.last:,.0f} a frame "
            f"in {growth_text.lasting(climb.seconds)}, and never fell back."
            + _outlook(case, rows, climbs),
            "Remove things once they are dead or have left the screen.",
            "bullets = [bullet for bullet in bullets if bullet.alive]  # or sprite.kill()",
        )


def leak(case: Case) -> Iterator[Advice]:
    growth = growth_of(case.capture, case.frames)
    if not growth or not growth.is_leak:
        return
    remedy = (
        "Find the list, dict or cache that holds on to them, and remove what you are done with."
    )
    code = "history = collections.deque(maxlen=600)  # in place of a list that only grows"
    leaks = [line for line in growth.lines if line.is_leak and line.place.file]
    for line in leaks:
        pace = size(60 * (line.growth_bytes_per_s or 0))
        evidence = f"What this line makes stays alive: {size(line.kept_bytes)}, {pace} a minute."
        place = line.place.file, line.place.line
        yield Advice(
            "leak", "Memory leaks", *place, 0, evidence, remedy, code, harms_otherwise=True
        )
    if not leaks:
        remedy = "Look for a list, dict or cache that only grows, and for things never released."
        evidence = growth_text.sentence(growth)
        yield Advice("leak", "Memory leaks", "", 0, 0, evidence, remedy, harms_otherwise=True)
