"""What set a frame's pace."""

from enum import StrEnum

from framescope.core.model.frames import Frame, GpuStatus
from framescope.core.model.records import SPAN, SUBMISSION

BUSY = 0.8  # of the frame


class Verdict(StrEnum):
    CPU = "CPU-bound"
    GPU = "GPU-bound"
    WAITING = "waiting"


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


def verdict(frame: Frame, budget_ns: int) -> Verdict:
    running_ns, enough_ns = frame.work_ns - frame.blocked_ns, BUSY * frame.duration_ns
    gpu_ns = trusted_gpu_ns(frame) or 0
    gpu_is_busy = gpu_ns >= enough_ns or gpu_ns > max(budget_ns, running_ns)
    # A GPU that is fed slowly also looks busy, but then nothing queues up for it.
    if gpu_is_busy and (running_ns < enough_ns or 2 * (submit_delay_ns(frame) or 0) > enough_ns):
        return Verdict.GPU
    is_over = running_ns > max(budget_ns, frame.blocked_ns, frame.wait_ns)
    return Verdict.CPU if is_over or running_ns + frame.overlay_ns >= enough_ns else Verdict.WAITING


def is_blocked(frame: Frame) -> bool:
    """Return whether the frame was blocked enough to show: any thread loses a little time."""
    return frame.blocked_ns > max(1_000_000, 0.15 * frame.duration_ns)
