"""The answer to "why is my game slow?": what holds it back, and the largest cost in that."""

from collections import Counter
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from framescope.core.analysis.calls import lines
from framescope.core.analysis.frames.frame_table import Ints
from framescope.core.analysis.pace.awake import while_awake
from framescope.core.analysis.pace.breakdown import Breakdown
from framescope.core.analysis.pace.parts import Part, part_of
from framescope.core.analysis.pace.steps import GameSteps, steps_of
from framescope.core.analysis.pace.verdict import (
    ON_TIME,
    Verdict,
    are_on_demand,
    by_split,
    trusted_gpu_ns,
    verdicts,
    without_gap,
)
from framescope.core.analysis.spans.nesting import nestings, runs_of
from framescope.core.model.frames import Frame
from framescope.core.model.sites import Kind, Site
from framescope.core.stepwise import Steps, finish

OPENING_FRAMES = 2  # a window is drawn, and again once it has been laid out or shown


class Bottleneck(StrEnum):
    NONE = "none"
    CPU = "cpu"
    GPU = "gpu"
    PRESENT = "present"
    GIL = "gil"
    BLOCKED = "blocked"
    UNKNOWN = "unknown"


_BOTTLENECKS = {
    Verdict.WAITING: Bottleneck.NONE,
    Verdict.CPU: Bottleneck.CPU,
    Verdict.GPU: Bottleneck.GPU,
    Verdict.PRESENT: Bottleneck.PRESENT,
    Verdict.GIL: Bottleneck.GIL,
    Verdict.BLOCKED: Bottleneck.BLOCKED,
    Verdict.SLEEP: Bottleneck.BLOCKED,
    Verdict.UNKNOWN: Bottleneck.UNKNOWN,
}
_PARTS = {
    Verdict.PRESENT: Part.PRESENT,
    Verdict.GIL: Part.GIL,
    Verdict.BLOCKED: Part.BLOCKED,
    Verdict.SLEEP: Part.IDLE,
}


class Cost(NamedTuple):
    name: str  # of a call, a scope or a function
    file: str
    line: int
    time_ns: float  # in a mean frame
    is_function: bool = False  # the time was spent in the function `name`'s own code
    thread: str = ""  # that held the GIL
    is_at_line: bool = True  # or else `line` is only where the function begins


class Answer(NamedTuple):
    """Times are of a mean frame. A program without frames counts as one frame."""

    verdict: Verdict  # WAITING if typical frames meet the budget
    frame_ns: float
    budget_ns: int
    has_frames: bool
    part: Part | None  # that the verdict rests on, or None for the GPU
    part_ns: float
    cost: Cost | None  # the largest in that part
    steps: GameSteps | None = None  # if each has many frames. The verdict is then on them
    work: "Answer | None" = None  # of a program without frames that mostly waits
    on_demand_ns: int | None = None  # what a typical frame takes without its gap, if most have one
    is_start_up: bool = (
        False  # nothing else was recorded, as in a program that has been still since
    )

    @property
    def bottleneck(self) -> Bottleneck:
        return _BOTTLENECKS[self.verdict]

    @property
    def frames_per_step(self) -> float:
        """What turns a mean frame's time into a step's, so that no part exceeds a typical step."""
        if not self.steps:
            return 1
        # The frames that were measured may lack the one with the tick.
        return min(self.steps.presents, self.steps.typical_ns / max(1, self.frame_ns))


def answer(breakdown: Breakdown) -> Answer:
    """Return the answer for these frames. Leave hitches out of them, or they weigh on the means."""
    return finish(answer_in_steps(breakdown))


def answer_in_steps(breakdown: Breakdown) -> Steps[Answer]:
    """Return the same as answer(), but rest on the way."""
    capture, has_frames = breakdown.capture, bool(len(breakdown.capture))
    if are_on_demand(breakdown.frames):
        return _on_demand(breakdown)
    verdict = _verdict(breakdown) if has_frames else _verdict_without_frames(breakdown)
    yield
    steps = steps_of(capture, breakdown.frames)
    yield
    if steps and verdict == Verdict.WAITING and steps.typical_ns > ON_TIME * steps.budget_ns:
        verdict = _verdict_on_steps(breakdown, steps)
    frame_ns = breakdown.mean_ns(*Part)
    if not has_frames:
        frame_ns *= len(breakdown.frames)
    head = verdict, frame_ns, capture.budget_ns, has_frames
    if verdict == Verdict.GPU:
        yield
        return Answer(*head, None, *_on_gpu(breakdown), steps)
    part = _PARTS.get(verdict, Part.WORK)
    # Another tool's file names no machine, and may begin anywhere.
    is_start_up = (
        has_frames and bool(capture.machine) and capture.frames[-1].number < OPENING_FRAMES
    )
    if verdict == Verdict.CPU and not is_start_up:  # which includes our own loading
        part = max((Part.WORK, Part.GC, Part.OVERLAY), key=breakdown.mean_ns)
    if has_frames:
        spent = breakdown.mean_ns(part), _top_cost(breakdown, part)
        return Answer(*head, part, *spent, steps, is_start_up=is_start_up)
    whole = Answer(*head, part, *_in_all(breakdown, part), steps)
    if part in (Part.BLOCKED, Part.IDLE):  # as any main loop does, so only the work can be mended
        return whole._replace(work=Answer(*head, Part.WORK, *_in_all(breakdown, Part.WORK)))
    return whole


def needed_ns(breakdown: Breakdown) -> list[int]:
    """Return the time of each frame, without the gap of one that was drawn on demand."""
    each = zip(breakdown.frames, breakdown.split_ns.tolist(), strict=True)
    return [sum(without_gap(f, split) if f.is_on_demand else split) for f, split in each]


def _on_demand(breakdown: Breakdown) -> Answer:
    """Return the answer for a program whose frame rate says only how often it had news."""
    frames, found = breakdown.frames, verdicts(breakdown)
    each = zip(frames, needed_ns(breakdown), found, strict=True)
    ordered = sorted((time_ns, verdict) for frame, time_ns, verdict in each if frame.is_on_demand)
    typical_ns, verdict = ordered[len(ordered) // 2]
    head = verdict, breakdown.mean_ns(*Part), breakdown.capture.budget_ns, True
    if verdict == Verdict.GPU:
        return Answer(*head, None, *_on_gpu(breakdown), on_demand_ns=typical_ns)
    awake = while_awake(breakdown)
    part = _PARTS.get(verdict) or max((Part.WORK, Part.GC), key=awake.mean_ns)
    return Answer(*head, part, awake.mean_ns(part), _top_cost(awake, part), on_demand_ns=typical_ns)


def _on_gpu(breakdown: Breakdown) -> tuple[float, Cost | None]:
    """Return the GPU's time in a mean frame, and its largest cost."""
    timed = [frame for frame in breakdown.frames if trusted_gpu_ns(frame) is not None]
    gpu_ns = sum(frame.gpu_busy_ns for frame in timed) / len(timed)
    on_gpu = [f._replace(blocks=tuple([b for b in f.blocks if b.track.is_gpu])) for f in timed]
    return gpu_ns, _top_span(breakdown, on_gpu, on_gpu=True)


def _in_all(breakdown: Breakdown, part: Part) -> tuple[float, Cost | None]:
    """Return a part's time in the whole run, and its largest cost."""
    count, cost = len(breakdown.frames), _top_cost(breakdown, part)
    return breakdown.mean_ns(part) * count, cost and cost._replace(time_ns=cost.time_ns * count)


def _typical_ns(durations_ns: Ints) -> int:
    """Return the median by time: a quick menu has many frames, but a slow level lasts longer."""
    ordered_ns = np.sort(durations_ns)
    return int(ordered_ns[ordered_ns.cumsum().searchsorted(ordered_ns.sum() / 2)])


def _verdict(breakdown: Breakdown) -> Verdict:
    budget_ns = breakdown.capture.budget_ns
    if _typical_ns(breakdown.duration_ns) <= ON_TIME * budget_ns:
        return Verdict.WAITING
    is_late = breakdown.duration_ns > ON_TIME * budget_ns
    if any(frame.gpu_busy_ns for frame in breakdown.frames):
        each = zip(breakdown.frames, verdicts(breakdown), is_late, strict=True)
        timed = Counter(v for frame, v, late in each if late and trusted_gpu_ns(frame) is not None)
        if timed[Verdict.GPU] > timed.total() / 2:
            return Verdict.GPU
    split_ns = breakdown.split_ns[is_late].mean(axis=0).tolist()
    found = by_split(split_ns, float(breakdown.unsure_ns[is_late].mean()), budget_ns)
    keeps_its_rate = breakdown.mean_ns(*Part) <= ON_TIME * budget_ns  # it only wakes unevenly
    return Verdict.WAITING if found == Verdict.SLEEP and keeps_its_rate else found


def _verdict_on_steps(breakdown: Breakdown, steps: GameSteps) -> Verdict:
    split_ns = breakdown.split_ns.mean(axis=0)
    scale = steps.typical_ns / max(1, split_ns.sum())
    unsure_ns = float(breakdown.unsure_ns.mean() * scale)
    return by_split((split_ns * scale).tolist(), unsure_ns, steps.budget_ns)


def _verdict_without_frames(breakdown: Breakdown) -> Verdict:
    split_ns = breakdown.split_ns.sum(axis=0).tolist()
    if not len(breakdown.samples.time_ns):
        return Verdict.UNKNOWN
    if split_ns[Part.IDLE] > sum(split_ns) / 2:
        return Verdict.SLEEP
    return by_split(split_ns, float(breakdown.unsure_ns.sum()), 0)


def _top_cost(breakdown: Breakdown, part: Part) -> Cost | None:
    if part == Part.GIL:
        top = next(iter(lines.gil_holders(breakdown)), None)
        return top and Cost(top.function, top.file, top.line, top.own_ns, True, top.thread)
    if part in (Part.WORK, Part.BLOCKED) and (top := lines.top_line(breakdown, part)):
        return Cost(top.call or top.function, top.file, top.line, top.own_ns, not top.call)
    if part == Part.WORK:
        if breakdown.is_frames_thread.any():  # it was sampled, and no line of the game's was seen
            return None
        return _top_span(breakdown, list(breakdown.frames), on_gpu=False)
    stretches = breakdown.stretches
    inside = (stretches.part == part) & (stretches.position >= 0)
    if part in (Part.GC, Part.OVERLAY) or not inside.any():
        return None
    totals_ns = np.bincount(stretches.site[inside], stretches.length_ns[inside])
    site = breakdown.capture.sites[int(totals_ns.argmax())]
    time_ns = min(totals_ns.max() / len(breakdown.frames), breakdown.mean_ns(part))
    return Cost(site.name, site.file, site.line, float(time_ns))


def _top_span(breakdown: Breakdown, frames: list[Frame], on_gpu: bool) -> Cost | None:
    """Return the site with most self time, on the GPU or else on the frames' thread."""
    totals_ns: Counter[Site] = Counter()
    track = None if on_gpu else breakdown.track
    for nesting in (each for run in runs_of(frames) for each in nestings(run, track).values()):
        if nesting.track.is_gpu == on_gpu:
            self_ns = np.bincount(nesting.site, nesting.self_ns)
            for number in np.flatnonzero(self_ns).tolist():
                if part_of(site := breakdown.capture.sites[number]) == Part.WORK:
                    totals_ns[site] += int(self_ns[number])
    for site, total_ns in totals_ns.most_common(1):
        time_ns = total_ns / len(frames)
        time_ns = time_ns if on_gpu else min(time_ns, breakdown.mean_ns(Part.WORK))
        is_function = site.kind == Kind.CALL
        return Cost(
            site.name, site.file, site.line, time_ns, is_function, is_at_line=not is_function
        )
    return None
