"""What the game does in frame after frame, as rules ask it of spans and samples."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from framescope.core.analysis.advice.case import Case
from framescope.core.analysis.advice.piece import MATERIAL_NS
from framescope.core.analysis.calls.statistics import Figures
from framescope.core.analysis.frames.frame_table import Floats
from framescope.core.analysis.pace.parts import Part
from framescope.core.analysis.samples.stacks import GameLine, Level
from framescope.core.analysis.spans.site_history import site_history
from framescope.core.model.render_counts import COUNTS, UNKNOWN, Count
from framescope.core.model.sites import Kind, Site

STRETCHES = 4  # of the frames. A habit that only samples see is in each of them


def calls_named(case: Case, pattern: re.Pattern[str]) -> list[Figures]:
    """Return the library calls and waits of such a name that the game itself makes."""
    return [
        row
        for row in case.sites
        if row.site.kind in (Kind.LIBRARY, Kind.WAIT)
        and pattern.fullmatch(row.site.name)
        and row.site.file
        and not is_engines(case, row.site.file, row.site.line)
    ]


def is_engines(case: Case, file: str, line: int) -> bool:
    """Return whether the line starts an engine's loop, and so stands for all the engine does."""
    return any((loop.file, loop.line) == (file, line) for loop in case.typical.loops)


def numbers_of(case: Case, is_wanted: Callable[[Site], object]) -> list[int]:
    """Return the numbers of some sites."""
    return [number for number, site in case.capture.sites.items() if is_wanted(site)]


def habit_ns(case: Case, row: Figures) -> float:
    """Return a site's time in a mean frame, or 0 unless it is material in most frames."""
    frames = case.typical.frames
    mean_ns = row.total_ns / len(frames)
    if mean_ns < MATERIAL_NS or row.calls < len(frames) / 2:
        return 0
    if row.is_muted:
        place = row.site.file, row.site.line
        found = sampled_ns(case, lambda levels: any(level.place == place for level in levels))
        return mean_ns if found else 0
    totals_ns, _ = site_history(frames, numbers_of(case, row.site.__eq__))
    return mean_ns if np.median(totals_ns) >= MATERIAL_NS else 0


def mean_count(case: Case, count: Count) -> float:
    """Return a render statistic of a mean frame, or UNKNOWN."""
    packed = b"".join([frame.counts for frame in case.typical.frames])
    counts = np.frombuffer(packed, np.int64).reshape(-1, COUNTS.size // 8)[:, count]
    return float(counts.mean()) if len(counts) and counts.min() >= 0 else UNKNOWN


def sampled_ns(case: Case, is_wanted: Callable[[Sequence[Level]], bool]) -> Counter[GameLine]:
    """Return the time of some stacks in a mean frame, by the game's innermost line in them.

    It is empty unless the frames' thread was in such stacks throughout the typical frames.
    """
    typical, samples = case.typical, case.typical.samples
    lines = dict(_wanted_stacks(case, is_wanted))
    chosen = typical.is_frames_thread & np.isin(samples.stack, list(lines))
    stretches = samples.position[chosen] * STRETCHES // len(typical.frames)
    found: Counter[GameLine] = Counter()
    if len(set(stretches.tolist())) == STRETCHES:
        stacks, inverse = np.unique(samples.stack[chosen], return_inverse=True)
        weights_ns = np.bincount(inverse, _on_cpu_ns(case)[chosen]) / len(typical.frames)
        for stack, weight_ns in zip(stacks.tolist(), weights_ns.tolist(), strict=True):
            found[lines[stack]] += round(weight_ns)
    return found


def _on_cpu_ns(case: Case) -> Floats:
    """Return the samples' weights, less the time for which a busy machine held the work up."""
    typical, weights_ns = case.typical, case.typical.samples.weight_ns
    is_work = typical.is_frames_thread & (typical.sample_part == Part.WORK)
    scale = min(1, typical.split_ns[:, Part.WORK].sum() / max(1, weights_ns[is_work].sum()))
    return np.where(is_work, scale * weights_ns, weights_ns)


def _wanted_stacks(
    case: Case, is_wanted: Callable[[Sequence[Level]], bool]
) -> Iterator[tuple[int, GameLine]]:
    typical = case.typical
    for stack in set(typical.samples.stack[typical.is_frames_thread].tolist()):
        if (lines := typical.stacks.game_lines(stack)) and is_wanted(typical.stacks.levels(stack)):
            yield stack, lines[-1]
