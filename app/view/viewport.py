"""The stretch of time that the timeline shows: following, zooming, panning and fitting."""

from collections.abc import Callable, Mapping

import numpy as np

from framescope.core.analysis.frames.frame_table import FrameTable
from framescope.core.analysis.spans.excerpt import Excerpt
from framescope.core.model.capture import DEFAULT_BUDGET_NS, Capture
from framescope.core.model.frames import GpuStatus
from framescope.layout.axis import Axis
from framescope.layout.row_memory import RowMemory, Rows, Sight

MIN_WIDTH_NS = 1000
FIT_MARGIN = 0.04


class Viewport:
    """A range of time in one capture, and the spans and rows that are in it."""

    def __init__(
        self, capture: Capture, clock: Callable[[], int], hold: Callable[[], None]
    ) -> None:
        """`hold` is called at each zoom, pan or fit, which following the game would undo."""
        self._hold = hold
        self.start_ns, self.width_ns = 0, DEFAULT_BUDGET_NS
        self.live_frames = 2  # how many follow() shows
        self.shows_all = False  # idle threads and outer calls too
        self.is_squeezed = False  # waits are drawn narrow. A zoom or a pan ends that
        self._wants_squeeze = True  # whenever it follows the game
        self.table = FrameTable.of(capture)
        self._capture, self._clock = capture, clock
        self._excerpt: Excerpt | None = None
        self._rows = RowMemory(clock)

    def show(self, capture: Capture) -> None:
        """Look at the same range of time in `capture`."""
        if capture.sites is not self._capture.sites:  # another file
            self._rows = RowMemory(self._clock)
        self._capture, self.table, self._excerpt = capture, FrameTable.of(capture), None

    def frames_in_view(self) -> range:
        """Return the positions of the frames that are at least partly in view."""
        first = int(self.table.end_ns.searchsorted(self.start_ns, "right"))
        return range(first, int(self.table.start_ns.searchsorted(self.start_ns + self.width_ns)))

    def middle_frame(self) -> int:
        """Return the position of the frame in the middle of the view."""
        return int(self.table.end_ns.searchsorted(self.start_ns + self.width_ns // 2))

    def excerpt(self, is_paused: bool) -> Excerpt:
        """Return the spans of the frames in view: when paused, with room for zooming out."""
        start_ns, end_ns, table = self.start_ns, self.start_ns + self.width_ns, self.table
        if shown := self.frames_in_view():
            start_ns = min(start_ns, int(table.start_ns[shown[0]]))
            end_ns = max(end_ns, int(table.end_ns[shown[-1]]))
        if not self._excerpt or not self._excerpt.covers(start_ns, end_ns):
            margin_ns = end_ns - start_ns if is_paused else 0
            stretch_ns = start_ns - margin_ns, end_ns + margin_ns
            self._excerpt = Excerpt(self._capture, table, *stretch_ns, is_snug=not is_paused)
        return self._excerpt

    def rows(self, is_paused: bool, estimated: Mapping[int, set[int]]) -> Rows:
        """Return the rows to draw. `estimated` has those that each track's estimates need."""
        end_ns = self.start_ns + self.width_ns
        sight = Sight(self.start_ns, end_ns, self.frames_in_view(), is_paused, self.shows_all)
        return self._rows.update(self.excerpt(is_paused), sight, estimated)

    def toggle_squeeze(self) -> None:
        self.is_squeezed = self._wants_squeeze = not self.is_squeezed

    def unsqueeze(self, axis: Axis, x_px: float) -> Axis:
        """Give waits their width again, while the work at `x_px` stays put. Returns the axis."""
        self.is_squeezed = False
        if axis.squeezes:
            start_ns = axis.time_ns(x_px) - round((x_px - axis.left_px) * axis.ns_per_px)
            self._look(start_ns, max(MIN_WIDTH_NS, round(axis.width_px * axis.ns_per_px)))
            return Axis(self.start_ns, self.width_ns, axis.left_px, axis.width_px)
        return axis

    def follow(self, gpu_latency: int) -> None:
        """Show the newest frames whose GPU results have come."""
        table, count = self.table, len(self._capture.frames)
        if not count:
            return
        recent = table.gpu_status[-gpu_latency - 1 :]
        complete = np.flatnonzero(recent != GpuStatus.PENDING)
        last = count - len(recent) + int(complete[-1]) if len(complete) else count - 1
        first = max(last - self.live_frames + 1, min(table.after_start_up, last))
        self.start_ns = int(table.start_ns[first])
        needed_ns = max(MIN_WIDTH_NS, int(table.end_ns[last]) - self.start_ns)
        self.is_squeezed = self._wants_squeeze
        if self.is_squeezed:  # which would magnify a margin
            self.width_ns = needed_ns
        # A scale that followed every frame's length would make the bars shiver.
        elif not needed_ns <= self.width_ns <= 1.25 * needed_ns:
            self.width_ns = round(needed_ns * 1.08)

    def fit(self, start_ns: int, end_ns: int) -> None:
        margin = 0 if self.is_squeezed else FIT_MARGIN
        width_ns = max(MIN_WIDTH_NS, round((end_ns - start_ns) * (1 + 2 * margin)))
        self._look((start_ns + end_ns - width_ns) // 2, width_ns)

    def fit_all(self) -> None:
        if self._capture.frames:
            self.fit(*self._extent_ns())

    def zoom(self, factor: float, anchor_ns: int) -> None:
        """Multiply the width by `factor`, while `anchor_ns` stays where it is on screen."""
        first_ns, last_ns = self._extent_ns()
        widest_ns = max(self.width_ns, round((last_ns - first_ns) * (1 + 2 * FIT_MARGIN)))
        width_ns = max(MIN_WIDTH_NS, min(round(self.width_ns * factor), widest_ns))
        self._look(anchor_ns - (anchor_ns - self.start_ns) * width_ns // self.width_ns, width_ns)

    def pan(self, by_ns: int) -> None:
        self._look(self.start_ns + by_ns, self.width_ns)

    def _extent_ns(self) -> tuple[int, int]:
        return int(self.table.start_ns[0]), int(self.table.latest_ns.max())

    def _look(self, start_ns: int, width_ns: int) -> None:
        self._hold()
        first_ns, last_ns = self._extent_ns()
        # The history may be dragged half out of view, and when all of it fits, none of it.
        slack_ns = width_ns // 2 if width_ns < last_ns - first_ns else 0
        low_ns, high_ns = sorted((first_ns - slack_ns, last_ns + slack_ns - width_ns))
        self.start_ns, self.width_ns = max(low_ns, min(start_ns, high_ns)), width_ns
