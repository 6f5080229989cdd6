"""The frames that a view shows, and which of them are selected."""

from typing import NamedTuple

import numpy as np

from framescope.core.analysis.frames.frame_table import FrameTable
from framescope.core.analysis.gpu.gpu_work import gpu_warning
from framescope.core.analysis.pace.verdict import budget_ns_of
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame, GpuStatus
from framescope.core.model.sites import Site
from framescope.options import Options
from framescope.view.source import CaptureSource
from framescope.view.viewport import Viewport


class Selection(NamedTuple):
    """Positions of frames in a capture, both included."""

    first: int
    last: int


class ShownFrames:
    """A capture from a source, with what can be read off it. ViewState keeps it in step."""

    def __init__(self, source: CaptureSource, options: Options) -> None:
        self.source, self.options = source, options
        self.capture = source.latest()
        self.whole = self.capture  # differs from `capture` while a kept hitch is shown
        self.viewport = Viewport(self.capture, source.now_ns, self.hold)
        self.selection: Selection | None = None
        self.measure: tuple[int, int] | None = None  # the times at the ends of the tape
        self.culprit: Site | None = None  # of the selected hitch, for the timeline to point out
        self._is_held = False

    @property
    def table(self) -> FrameTable:
        return self.viewport.table

    @property
    def paused(self) -> bool:
        return self.source.held is not None

    @property
    def is_file(self) -> bool:
        return not self.source.is_live

    @property
    def budget_ns(self) -> int:
        """The budget of the newest frame, or that of most of a file."""
        if self.options.budget_ms:
            return round(self.options.budget_ms * 1e6)
        capture = self.capture
        if self.is_file or not capture.frames:
            return capture.budget_ns
        return budget_ns_of(capture, capture.frames[-1])

    @property
    def hitch_count(self) -> int:
        """The number of hitches in the history, and kept from before it."""
        whole = self.whole
        table = self.table if whole is self.capture else FrameTable.of(whole)
        numbers = table.number[table.is_hitch > 0].tolist()
        return len({*numbers, *(kept.frames[-1].number for kept in whole.kept)})

    @property
    def gpu_is_doubtful(self) -> bool:
        timed = np.flatnonzero(self.table.gpu_busy_ns)[-16:].tolist()  # the last may have none
        return bool(gpu_warning([self.capture.frames[position] for position in timed]))

    @property
    def has_gpu_times(self) -> bool:
        """Whether any frame has GPU times that can be trusted."""
        return bool((self.table.gpu_status == GpuStatus.READY).any()) and not self.gpu_is_doubtful

    def _show(self, capture: Capture) -> None:
        self.capture = capture
        self.viewport.show(capture)
        if not any(capture is kept for kept in self.whole.kept):
            self.whole = capture

    def _start_afresh(self) -> None:
        self.selection = self.measure = self.culprit = None
        self.viewport.follow(self.source.recorder_status().gpu_latency)

    def set_live_frames(self, count: int) -> None:
        """Set how many frames the timeline shows while it follows the game."""
        if count != self.viewport.live_frames:
            self.viewport.live_frames = count
            if not self._is_held:
                self._start_afresh()

    def hold(self) -> None:
        """Pause on exactly what is on screen, which may be a little behind the game."""
        if not self.paused:
            self.source.hold(self.capture)
            self._is_held = True

    def chosen(self) -> range:
        """Return the positions of the selected frames, or else of those in view."""
        if self.selection:
            return range(self.selection.first, self.selection.last + 1)
        return self.viewport.frames_in_view()

    def chosen_frames(self) -> tuple[Frame, ...]:
        chosen = self.chosen()
        return self.capture.frames[chosen.start : chosen.stop]

    def select(self, one_end: int, other_end: int) -> None:
        """Pause, select the frames between two positions, and fit them with their GPU spans."""
        self.hold()
        frames = self.capture.frames
        first, last = sorted(max(0, min(end, len(frames) - 1)) for end in (one_end, other_end))
        self.selection, self.culprit = Selection(first, last), None
        gpu_ends_ns = [block.latest_ns for block in frames[last].blocks if block.track.is_gpu]
        self.viewport.fit(frames[first].start_ns, max([frames[last].end_ns, *gpu_ends_ns]))
