"""The time of each of the game's lines, from samples."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from framescope.core.analysis.calls.call_names import call_name
from framescope.core.analysis.calls.native_calls import NativeCalls
from framescope.core.analysis.frames.frame_table import Ints
from framescope.core.analysis.pace.breakdown import Breakdown
from framescope.core.analysis.pace.parts import Part
from framescope.core.analysis.samples.stacks import GameLine
from framescope.core.model.samples import Activity
from framescope.core.model.sites import Site

STANDARD_ERRORS = 2


class LineTime(NamedTuple):
    """One line on one thread. Times are means a frame."""

    file: str
    line: int
    function: str
    thread: str
    own_ns: float  # with its library and native calls, but not the game's functions
    total_ns: float  # with the game's functions too. Recursion counts once
    margin_ns: float  # 19 times in 20, the truth lies this near to `own_ns`
    call: str = ""  # the library call that takes most of `own_ns`, if one does
    is_frames_thread: bool = True


def game_lines(breakdown: Breakdown, part: Part = Part.WORK) -> list[LineTime]:
    """Return the lines that spent time in `part`, on any thread, the largest `own_ns` first."""
    samples, (chosen, scale) = breakdown.samples, _chosen(breakdown, part)
    own, others = chosen & breakdown.is_frames_thread, ~breakdown.is_frames_thread
    found = _lines(breakdown, breakdown.track, np.flatnonzero(own), scale, int(own.sum()))
    for track in set(samples.track[chosen & others].tolist()):
        on_track = others & (samples.track == track)
        found += _lines(breakdown, track, np.flatnonzero(chosen & on_track), 1, int(on_track.sum()))
    return sorted(found, key=_largest_first)


def top_line(breakdown: Breakdown, part: Part) -> LineTime | None:
    """Return the first of game_lines() that is on the frames' thread, at a part of their cost."""
    chosen, scale = _chosen(breakdown, part)
    own = np.flatnonzero(chosen & breakdown.is_frames_thread)
    return next(iter(_lines(breakdown, breakdown.track, own, scale, len(own), most=1)), None)


def _chosen(breakdown: Breakdown, part: Part) -> tuple[NDArray[np.bool_], float]:
    """Return which samples are of `part`, and what scales those of the frames' thread."""
    samples, chosen = breakdown.samples, breakdown.sample_part == part
    total_ns = breakdown.split_ns[:, part].sum()
    seen_ns = samples.weight_ns[chosen & breakdown.is_frames_thread].sum()
    if part == Part.BLOCKED and seen_ns < total_ns / 2:  # only the thread's clock could tell
        chosen |= (breakdown.sample_part == Part.WORK) & (samples.activity == Activity.RELEASED)
    sampled_ns = samples.weight_ns[chosen & breakdown.is_frames_thread].sum()
    # Spans have the exact total. But being put off the CPU is no line's doing.
    scale = total_ns / max(1, sampled_ns)
    return chosen, min(1, scale) if part == Part.BLOCKED else scale


def gil_holders(breakdown: Breakdown) -> list[LineTime]:
    """Return the lines that held the GIL while the frames' thread waited, the longest first.

    `own_ns` is how long it waited. A holder that ran none of the game's code has no file.
    """
    samples = breakdown.samples
    waits: NDArray[np.bool_] = (breakdown.sample_part == Part.GIL) & breakdown.is_frames_thread
    scale = breakdown.mean_ns(Part.GIL) / max(1, samples.weight_ns[waits].sum())
    found = []
    for holder in set(samples.holder[waits].tolist()):
        waited = np.flatnonzero(waits & (samples.holder == holder))
        stacks = samples.stacks_at(holder, samples.time_ns[waited])
        weights_ns = _by_stack(stacks, samples.weight_ns[waited] * scale)
        thread = breakdown.thread_name(holder) if holder else ""
        lines = _add_up(breakdown, weights_ns, thread, len(waited), sum(weights_ns.values()))
        unplaced_ns = sum(weights_ns.values()) - sum(line.own_ns for line in lines)
        lines.append(LineTime("", 0, "", thread, unplaced_ns, unplaced_ns, 0))
        found += [line._replace(is_frames_thread=False) for line in lines if line.own_ns >= 1]
    return sorted(found, key=_largest_first)


def hottest_line(lines: Sequence[LineTime], function: Site) -> LineTime | None:
    """Return the line of `function` that took longest, with all that it called."""
    own = (line for line in lines if (line.file, line.function) == (function.file, function.name))
    return max(own, key=lambda line: line.total_ns, default=None)


def _largest_first(line: LineTime) -> tuple[float, float, str, int]:
    return -line.own_ns, -line.total_ns, line.file, line.line


def _by_stack(stacks: Ints, weights_ns: NDArray[np.floating]) -> dict[int, float]:
    distinct, inverse = np.unique(stacks, return_inverse=True)
    return dict(zip(distinct.tolist(), np.bincount(inverse, weights_ns).tolist(), strict=True))


def _lines(
    breakdown: Breakdown, track: int, chosen: Ints, scale: float, pool: int, most: int | None = None
) -> list[LineTime]:
    """Return the lines of the `chosen` samples, which were drawn among `pool` samples."""
    if not len(chosen):
        return []
    samples = breakdown.samples
    weights_ns = samples.weight_ns[chosen] * (scale / len(breakdown.frames))
    by_stack, pool_ns = _by_stack(samples.stack[chosen], weights_ns), weights_ns.mean() * pool
    lines = _add_up(breakdown, by_stack, breakdown.thread_name(track), pool, float(pool_ns), most)
    if track == breakdown.track:
        return lines
    return [line._replace(is_frames_thread=False) for line in lines]


def _add_up(
    breakdown: Breakdown,
    weights_ns: dict[int, float],
    thread: str,
    pool: int,
    pool_ns: float,
    most: int | None = None,
) -> list[LineTime]:
    """Return the `most` largest lines of these stacks. Naming a line's call is most of the work."""
    own: defaultdict[GameLine, dict[int, float]] = defaultdict(dict)
    totals_ns: defaultdict[GameLine, float] = defaultdict(float)
    for stack, weight_ns in weights_ns.items():
        lines = breakdown.stacks.game_lines(stack)
        for line in set(lines):
            totals_ns[line] += weight_ns
        if lines:
            own[lines[-1]][stack] = weight_ns
    found, native = [], NativeCalls(breakdown)
    owns_ns = {line: sum(own[line].values()) for line in totals_ns}
    for line in sorted(totals_ns, key=lambda each: (-owns_ns[each], -totals_ns[each], each))[:most]:
        own_ns, total_ns = owns_ns[line], totals_ns[line]
        share = min(1.0, own_ns / max(1.0, pool_ns))
        share = (share * pool + 1) / (pool + 2)  # a few samples that agree prove little
        margin_ns = STANDARD_ERRORS * pool_ns * math.sqrt(share * (1 - share) / pool)
        call = call_name(breakdown, native, own[line]) if own_ns else ""
        found.append(
            LineTime(line.file, line.line, line.function, thread, own_ns, total_ns, margin_ns, call)
        )
    return found
