"""Works out what another tool's frames do not say: their thread, waits, GPU time and hitches."""

from collections import Counter
from collections.abc import Container

import numpy as np

from framescope.core.analysis.hitches.detect import Detector
from framescope.core.analysis.spans.excerpt import SPAN_RECORD
from framescope.core.extension import native
from framescope.core.formats.limits import MAX_TIME_NS
from framescope.core.model import span_times
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame, GpuStatus
from framescope.core.model.sites import NOT_WORK, Kind

_kind_times_ns = native.kind_times_ns if native else span_times.kind_times_ns


def with_figures(frames: list[Frame], own_numbers: Container[int], about: Capture) -> list[Frame]:
    """Return `frames` with their figures. Those in `own_numbers` have them already."""
    if all(frame.number in own_numbers for frame in frames):
        return frames
    kinds, detector = about.sites.kinds, Detector()
    main = _main_track(frames, kinds)

    def completed(frame: Frame) -> Frame:
        if not about.has_frames:
            return frame._replace(track=main)
        frame = _timed(frame, main, kinds)
        games_ns = frame.duration_ns - frame.overlay_ns
        return frame._replace(is_hitch=detector.is_hitch(games_ns, about.budget_ns))

    return [frame if frame.number in own_numbers else completed(frame) for frame in frames]


def _main_track(frames: list[Frame], kinds: bytearray) -> int:
    """Return the thread that waits in the most frames, or else that has spans in the most."""
    kind_of = np.frombuffer(kinds, np.uint8)
    waiting: Counter[int] = Counter()
    working: Counter[int] = Counter()
    for frame in frames:
        for block in frame.blocks:
            if not block.track.is_gpu and block.records:
                working[block.track.number] += 1
                if (kind_of[np.frombuffer(block.records, SPAN_RECORD)["site"]] == Kind.WAIT).any():
                    waiting[block.track.number] += 1
    candidates = waiting or working
    return max(candidates, key=candidates.__getitem__, default=0)


def _timed(frame: Frame, main: int, kinds: bytearray) -> Frame:
    on_main = b"".join([block.records for block in frame.blocks if block.track.number == main])
    times_ns = _kind_times_ns(on_main, kinds, NOT_WORK, frame.start_ns)
    on_gpu = np.frombuffer(
        b"".join([block.records for block in frame.blocks if block.track.is_gpu]), SPAN_RECORD
    )
    by_end = on_gpu[on_gpu["end"].argsort()].tobytes()
    return frame._replace(
        track=main,
        wait_ns=times_ns[Kind.WAIT],
        overlay_ns=times_ns[Kind.OVERLAY],
        gpu_outcome=GpuStatus.READY if by_end else GpuStatus.NONE,
        gpu_busy_ns=_kind_times_ns(by_end, kinds, 1 << Kind.GPU, -MAX_TIME_NS)[Kind.GPU],
    )
