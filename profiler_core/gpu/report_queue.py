"""The queue of GPU reports that a program reads."""

from collections import deque
from collections.abc import Callable

from framescope.core.model.frames import Frame, GpuStatus, TrackKind
from framescope.core.model.gpu_report import GpuReport, report_of
from framescope.core.model.sites import Sites

MAX_REPORTS = 256

_REPORTED, _GPU = (GpuStatus.READY, GpuStatus.DROPPED), TrackKind.GPU


class Reports:
    """Keeps only the GPU's part of each frame, and makes the reports when they are asked for."""

    def __init__(self, sites: Sites, poll: Callable[[], None]) -> None:
        self._sites, self._poll = sites, poll
        self._unread: deque[Frame] = deque(maxlen=MAX_REPORTS)
        self._latest: Frame | None = None

    def add(self, frame: Frame) -> None:
        if frame.gpu_outcome in _REPORTED:
            blocks = tuple([block for block in frame.blocks if block.track.kind == _GPU])
            self._latest = kept = frame.with_gpu(blocks, frame.gpu_outcome, (), frame.gpu_busy_ns)
            self._unread.append(kept)

    def take(self) -> list[GpuReport]:
        """Return the reports finished since the last call, oldest first. At most 256 wait."""
        self._poll()
        return [report_of(self._unread.popleft(), self._sites) for _ in range(len(self._unread))]

    def latest(self) -> GpuReport | None:
        """Return the report of the newest frame whose GPU results have all come."""
        self._poll()
        return report_of(self._latest, self._sites) if self._latest else None
