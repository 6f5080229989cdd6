"""The queue of GPU reports that a program reads."""

from collections import deque
from collections.abc import Callable

from framescope.core.model.frames import Frame
from framescope.core.model.gpu_report import GpuReport, report_of
from framescope.core.model.sites import Sites


class Reports:
    """Makes the reports when they are asked for."""

    def __init__(self, sites: Sites, poll: Callable[[], None], unread: deque[Frame]) -> None:
        self._sites, self._poll, self._unread = sites, poll, unread
        self._last_read: Frame | None = None

    def take(self) -> list[GpuReport]:
        """Return the reports finished since the last call, oldest first. At most 256 wait."""
        self._poll()
        if frames := [self._unread.popleft() for _ in range(len(self._unread))]:
            self._last_read = frames[-1]
        return [report_of(frame, self._sites) for frame in frames]

    def latest(self) -> GpuReport | None:
        """Return the report of the newest frame whose GPU results have all come."""
        self._poll()
        frame = self._unread[-1] if self._unread else self._last_read
        return report_of(frame, self._sites) if frame else None
