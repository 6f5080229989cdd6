"""Whether a game stutters more: its hitches, and the tail of its frame times.

A machine stalls a game now and then too. So the question is how unlikely it is that the longest
stalls of both runs would fall to one of them, and stand as far above the other's, by chance.
"""

import math
from typing import NamedTuple

import numpy as np

from framescope.core.analysis.compare.aspect import Aspect
from framescope.core.analysis.compare.gaps import without_gaps
from framescope.core.analysis.compare.series import totals, turns_of
from framescope.core.analysis.frames.frame_table import Floats
from framescope.core.analysis.hitches.detect import MAX_KEPT, START_UP_FRAMES, hitches_of
from framescope.core.analysis.hitches.explain import explain
from framescope.core.analysis.hitches.groups import grouped
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame
from framescope.core.text import counted, printable, short_place

WINDOW = 10  # frames, of which only the worst counts: stalls come in bursts
LEAST_SHARE, LEAST_NS = 0.4, 4_000_000  # beyond a typical frame, for a stall
ALIKE = 1.5  # stalls within this factor may be the same stall, on a slower machine
MOST_CHANCE = 0.001
MAX_STALLS = 100
# A chance stall is n times as long as the next with a chance of n to the minus this. The machine
# makes long stalls off the CPU, and hardly any on it.
TAIL_ON_CPU, TAIL, TAIL_WHEN_BUSY = 2, 1, 0.5


class _Stalls(NamedTuple):
    """Times beyond a typical frame's, the longest first."""

    late_ns: Floats
    on_cpu_ns: Floats  # the part of each that the game's thread spent running
    frames: int  # that they were found among
    typical_ns: float
    hitch_count: int
    worst_ns: float


def _games_ns(frame: Frame) -> int:
    return frame.duration_ns - frame.overlay_ns


def _running_ns(frame: Frame) -> int:
    return frame.work_ns - frame.blocked_ns


def _excess(values: Floats, usual: float) -> Floats:
    """Return how far each value lies above both the usual one and those around it."""
    windows = np.array_split(values, max(1, len(values) // WINDOW))
    return np.concatenate([window - max(usual, np.median(window)) for window in windows])


def _stalls_of(capture: Capture) -> _Stalls:
    whole = turns_of(capture)
    turns = [without_gaps(capture, turn) for turn in whole if turn[-1].number >= START_UP_FRAMES]
    figures = _games_ns, _running_ns, lambda frame: frame.work_ns
    frames_ns, running_ns, work_ns = (totals(turns, figure) for figure in figures)
    typical_ns, usual_running_ns = float(np.median(frames_ns)), float(np.median(running_ns))
    late_ns = _excess(frames_ns, typical_ns)
    # A long wait that is no hitch is that of a game with nothing to show.
    is_hitch = totals(turns, lambda frame: frame.is_hitch) > 0
    extra_work_ns = _excess(work_ns, float(np.median(work_ns)))
    late_ns = np.where(is_hitch, late_ns, np.minimum(late_ns, extra_work_ns))
    on_cpu_ns = np.minimum(late_ns, _excess(running_ns, usual_running_ns))
    late, on_cpu = (
        [window.max() for window in np.array_split(each, max(1, len(each) // WINDOW))]
        for each in (late_ns, on_cpu_ns)
    )
    hitches, count = [hitch.frame for hitch in hitches_of(capture)], len(turns)
    first, last = capture.frames[0].number, capture.frames[-1].number
    if older := [without_gaps(capture, [frame]) for frame in hitches if frame.number < first]:
        late += list(totals(older, _games_ns) - typical_ns)
        on_cpu += list(totals(older, _running_ns) - usual_running_ns)
        share = (last + 1) / len(capture)  # of the run to the history
        if len(hitches) >= MAX_KEPT:  # the rest were lost, so go by the history's rate
            share = min(share, len(hitches) / max(1, len(hitches) - len(older)))
        count = round(count * share)
    whole_ns = totals(whole, lambda frame: frame.needed_ns)
    worst_ns = max([whole_ns.max(), *(frame.needed_ns for frame in hitches)])
    return _Stalls(
        np.sort(late)[::-1], np.sort(on_cpu)[::-1], count, typical_ns, len(hitches), worst_ns
    )


def _at_least(count: int, trials: int, chance: float) -> float:
    """Return the chance of `count` or more successes."""
    return sum(
        math.comb(trials, each) * chance**each * (1 - chance) ** (trials - each)
        for each in range(count, trials + 1)
    )


def _chance(mine: Floats, others: Floats, share: float, least_ns: float, tail: float) -> float:
    """Return the chance that `mine` would be as much worse, with that `share` of all frames."""
    chances = [1.0]
    for count, stall_ns in enumerate(mine[mine > least_ns][:MAX_STALLS].tolist(), 1):
        alike = int((others >= stall_ns / ALIKE).sum())
        if alike > MAX_STALLS:
            break
        next_ns = max(least_ns, others[alike] if alike < len(others) else 0)
        unmatched = max(0, count - 3 * alike * share / (1 - share))
        gap = min(1, next_ns / stall_ns) ** (tail * unmatched)
        chances.append(_at_least(count, count + alike, share) * gap)
    return min(chances)


def _is_worse(one: _Stalls, other: _Stalls, is_busy: bool) -> bool:
    share = one.frames / (one.frames + other.frames)
    least_ns = max(LEAST_NS, LEAST_SHARE * max(one.typical_ns, other.typical_ns))
    if _chance(one.on_cpu_ns, other.on_cpu_ns, share, least_ns, TAIL_ON_CPU) < MOST_CHANCE:
        return True
    # A busy machine stalls all of one run more often, so only far longer stalls count.
    least_ns = max(least_ns, 2 * np.percentile(other.late_ns, 90), 3 * np.median(one.late_ns))
    tail = TAIL_WHEN_BUSY if is_busy else TAIL
    return _chance(one.late_ns, other.late_ns, share, float(least_ns), tail) < MOST_CHANCE


def _main_cause(capture: Capture, when: str) -> str:
    """Return a clause that names the costliest cause of the capture's worst hitches, or ""."""
    worst = sorted(hitches_of(capture), key=lambda hitch: -hitch.frame.needed_ns)[:MAX_KEPT]
    for group in grouped([(hitch, explain(*hitch)) for hitch in worst])[:1]:
        cause = group.cause
        place = f" at {short_place(cause.file, cause.line)}" if cause.file else ""
        return printable(f"; the main cause {when}: {cause.name}{place}")
    return ""


def stutter(before: Capture, after: Capture, is_busy: bool) -> Aspect:
    """Return the verdict on two captures, each of which has frames after its start-up."""
    old, new = _stalls_of(before), _stalls_of(after)
    figures = (
        f"{old.hitch_count:,} to {counted(new.hitch_count, 'hitch', 'es')}, and the longest frame "
        f"{old.worst_ns / 1e6:,.0f} to {new.worst_ns / 1e6:,.0f} ms"
    )
    if _is_worse(new, old, is_busy):
        return Aspect("slower", figures + _main_cause(after, "now"))
    if _is_worse(old, new, is_busy):
        return Aspect("faster", figures + _main_cause(before, "before"))
    if not (old.hitch_count or new.hitch_count):
        return Aspect("noise", "", "neither run has a hitch")
    return Aspect("noise", figures, "equal runs differ as much by chance")
