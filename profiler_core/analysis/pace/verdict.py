"""What set a frame's pace."""

from collections.abc import Sequence
from enum import StrEnum

from framescope.core.analysis.pace.breakdown import Breakdown
from framescope.core.analysis.pace.parts import Part
from framescope.core.model.capture import Capture
from framescope.core.model.frames import BUDGET_COLUMN, Frame, GpuStatus
from framescope.core.model.records import SPAN, SUBMISSION

BUSY = 0.8  # of the frame
AWAKE_WHILE_POLLING = 0.1  # of a long frame, in which a game sleeps and looks for a key in turn
ON_TIME = 1.1  # of the budget: limiters round to milliseconds, and sleeps run over


class Verdict(StrEnum):
    CPU = "CPU-bound"
    GPU = "GPU-bound"
    WAITING = "waiting"  # only of a frame that is on time
    GIL = "GIL-bound"
    BLOCKED = "blocked"
    PRESENT = "present-bound"
    SLEEP = "overslept"  # its own sleep made it late
    UNKNOWN = "unknown"  # it ran or was blocked, and nothing tells which


def trusted_gpu_ns(frame: Frame) -> int | None:
    """Return the GPU's busy time, unless it is missing or the driver's times are wrong."""
    is_doubtful = any(block.track.warning for block in frame.blocks)
    return frame.gpu_busy_ns if frame.gpu_status == GpuStatus.READY and not is_doubtful else None


def submit_delay_ns(frame: Frame) -> int | None:
    """Return the longest that a GPU span of the frame waited from its submission to its start."""
    delays_ns = [
        start_ns - submit_ns
        for block in frame.blocks
        if block.submissions
        for (start_ns, *_), (submit_ns, _) in zip(
            SPAN.iter_unpack(block.records), SUBMISSION.iter_unpack(block.submissions), strict=True
        )
    ]
    return max(delays_ns, default=None)


def budget_ns_of(capture: Capture, frame: Frame) -> int:
    """Return the frame's budget: that of its limiter, which a menu may set lower than a level."""
    return frame.columns.get(BUDGET_COLUMN, capture.budget_ns)


def are_on_demand(frames: Sequence[Frame]) -> bool:
    """Return whether at least half of `frames` were drawn on demand."""
    count = sum([frame.is_on_demand for frame in frames])
    return count > 0 and 2 * count >= len(frames)


def without_gap(frame: Frame, split_ns: Sequence[int]) -> list[int]:
    """Return the split of a frame that was drawn on demand: its longest turn, and its present."""
    in_turns = (Part.WORK, Part.GC, Part.GIL, Part.BLOCKED)
    share = min(1, frame.needed_ns / max(1, sum(split_ns[part] for part in in_turns)))
    kept_ns = [round(share * split_ns[part]) if part in in_turns else 0 for part in Part]
    kept_ns[Part.PRESENT] = split_ns[Part.PRESENT]
    return kept_ns


def by_split(split_ns: Sequence[float], unsure_ns: float, budget_ns: int) -> Verdict:
    """Return the verdict on a frame that is split so, with no regard to the GPU."""
    frame_ns = sum(split_ns)
    running_ns = split_ns[Part.WORK] + split_ns[Part.GC] + split_ns[Part.OVERLAY]
    suspects = {
        Verdict.CPU: running_ns,
        Verdict.GIL: split_ns[Part.GIL],
        Verdict.BLOCKED: split_ns[Part.BLOCKED],
        Verdict.PRESENT: split_ns[Part.PRESENT],
    }
    if running_ns <= budget_ns:  # then our own time must not tip the blame towards the game's work
        suspects[Verdict.CPU] = max(running_ns - split_ns[Part.OVERLAY], split_ns[Part.OVERLAY])
    if frame_ns <= ON_TIME * budget_ns:
        if running_ns < BUSY * frame_ns:
            return Verdict.WAITING
    elif frame_ns - split_ns[Part.IDLE] <= max(budget_ns, AWAKE_WHILE_POLLING * frame_ns):
        # A limiter makes up for time lost before its sleep, but not for that lost on waking.
        if split_ns[Part.GIL] + split_ns[Part.BLOCKED] < (frame_ns - budget_ns) / 2:
            return Verdict.SLEEP
        del suspects[Verdict.CPU], suspects[Verdict.PRESENT]
    elif split_ns[Part.IDLE] > frame_ns / 2 and max(suspects.values()) <= budget_ns:
        return Verdict.SLEEP  # nothing else is large enough to take the blame
    elif running_ns > budget_ns >= split_ns[Part.PRESENT]:
        del suspects[Verdict.PRESENT]  # vsync only rounds a slow frame up
    found = max(suspects, key=suspects.__getitem__)
    if found != Verdict.CPU or unsure_ns <= running_ns / 2:
        return found
    suspects[Verdict.CPU] -= unsure_ns
    found = max(suspects, key=suspects.__getitem__)
    is_clear = found != Verdict.CPU and suspects[found] > max(unsure_ns / 2, budget_ns / 4)
    return found if is_clear else Verdict.UNKNOWN


def _is_gpu_bound(frame: Frame, running_ns: int, budget_ns: int) -> bool:
    gpu_ns, enough_ns = trusted_gpu_ns(frame) or 0, BUSY * frame.duration_ns
    is_largest = gpu_ns > max(budget_ns, running_ns, frame.overlay_ns)
    is_busy = gpu_ns > 0 and (gpu_ns >= enough_ns or is_largest)
    # A GPU that is fed slowly also looks busy, but then nothing queues up for it.
    return is_busy and (running_ns < enough_ns or 2 * (submit_delay_ns(frame) or 0) > enough_ns)


def _on_demand(frame: Frame, split_ns: Sequence[int], unsure_ns: int, budget_ns: int) -> Verdict:
    running_ns = split_ns[Part.WORK] + split_ns[Part.GC]
    if (trusted_gpu_ns(frame) or 0) > max(ON_TIME * budget_ns, running_ns):
        return Verdict.GPU
    if sum(split_ns) <= ON_TIME * budget_ns:
        return Verdict.WAITING
    return by_split(split_ns, min(unsure_ns, running_ns), budget_ns)


def judged(capture: Capture, frame: Frame, split_ns: Sequence[int], unsure_ns: int) -> Verdict:
    """Return the verdict on a frame whose split is known."""
    budget_ns = budget_ns_of(capture, frame)
    if frame.is_on_demand:
        return _on_demand(frame, without_gap(frame, split_ns), unsure_ns, budget_ns)
    is_gpu_bound = _is_gpu_bound(frame, split_ns[Part.WORK] + split_ns[Part.GC], budget_ns)
    return Verdict.GPU if is_gpu_bound else by_split(split_ns, unsure_ns, budget_ns)


def verdicts(breakdown: Breakdown) -> list[Verdict]:
    """Return the verdict on each frame."""
    columns = breakdown.frames, breakdown.split_ns.tolist(), breakdown.unsure_ns.tolist()
    return [judged(breakdown.capture, *each) for each in zip(*columns, strict=True)]


def verdict(capture: Capture, frame: Frame) -> Verdict:
    """Return the verdict on one frame. For several, verdicts() is much quicker."""
    (found,) = verdicts(Breakdown(capture, [frame]))
    return found


def is_blocked(frame: Frame) -> bool:
    """Return whether the frame was blocked enough to show: any thread loses a little time."""
    return frame.blocked_ns > max(1_000_000, 0.15 * frame.duration_ns)
