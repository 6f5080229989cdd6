"""What the user is looking at, and every way of changing that. Knows nothing of ImGui."""

from collections.abc import Sequence

import numpy as np

from framescope.core.capture import DEFAULT_BUDGET_NS, Capture
from framescope.core.excerpt import Excerpt, FrameTable
from framescope.core.frames import GpuStatus, Track
from framescope.core.profiler import Profiler
from framescope.layout.scene import rows_in_view
from framescope.options import MODES, Options
from framescope.settings import Settings

MIN_WIDTH_NS = 1000
FIT_MARGIN = 0.04
ROW_MEMORY_NS = 4_000_000_000
MAX_REMEMBERED_TRACKS = 24


class ViewState:
    def __init__(self, profiler: Profiler, options: Options) -> None:
        self.profiler = profiler
        self.options = options
        self.mode = options.overlay
        self.why_no_gpu = ""

        self.capture = profiler.finished_frames()
        self.table = FrameTable.of(self.capture)
        self.start_ns, self.width_ns = 0, DEFAULT_BUDGET_NS
        self.live_frames = 2
        self.selection: tuple[int, int] | None = None  # positions in the capture, both included
        self.measure: tuple[int, int] | None = None
        self.filter = ""
        self.popup = ""
        self.settings = Settings()

        self._is_held = False
        self._mode_before_pause: str | None = None
        self._excerpt: Excerpt | None = None
        self._tracks: dict[int, Track] = {}
        self._rows_seen_ns: dict[tuple[int, int], int] = {}

    @property
    def paused(self) -> bool:
        return self.profiler.paused is not None

    @property
    def budget_ns(self) -> int:
        if self.options.budget_ms:
            return round(self.options.budget_ms * 1e6)
        return self.capture.budget_ns

    @property
    def gpu_is_doubtful(self) -> bool:
        return any(b.track.warning for frame in self.capture.frames[-16:] for b in frame.blocks)

    @property
    def is_stale(self) -> bool:
        """Whether a pause began, ended or gained GPU results since the last sync()."""
        held = self.profiler.paused
        return self._is_held if held is None else held is not self.capture

    def sync(self, refresh: bool) -> None:
        """Catch up with the profiler. A live view moves on only with `refresh`."""
        held = self.profiler.paused
        if held is None and self._is_held:
            self.selection = self.measure = None
            self.mode = self._mode_before_pause or self.mode
            self._mode_before_pause = None
        if held is None and (refresh or self._is_held):
            self._show(self.profiler.finished_frames())
            self._follow()
        elif held is not None and held is not self.capture:
            same_frames = self._is_held and held.summaries[:8] == self.capture.summaries[:8]
            same_frames = same_frames and len(held) == len(self.capture)
            self._show(held)
            if not same_frames:
                self.selection = self.measure = None
                self._follow()
        self._is_held = held is not None

    def _show(self, capture: Capture) -> None:
        self.capture, self.table, self._excerpt = capture, FrameTable.of(capture), None

    def _follow(self) -> None:
        """Show the newest frames whose GPU results have come."""
        table = self.table
        if not len(self.capture):
            return
        recent = table.gpu_status[-self.profiler.gpu.latency - 1 :]
        complete = np.flatnonzero(recent != GpuStatus.PENDING)
        last = len(self.capture) - 1 - (len(recent) - 1 - int(complete[-1]) if len(complete) else 0)
        first = max(0, last - self.live_frames + 1)
        self.start_ns = int(table.start_ns[first])
        needed_ns = max(MIN_WIDTH_NS, int(table.end_ns[last]) - self.start_ns)
        # A scale that followed every frame's length would make the bars shiver.
        if not needed_ns <= self.width_ns <= 1.25 * needed_ns:
            self.width_ns = round(needed_ns * 1.08)

    def frames_in_view(self) -> range:
        first = int(self.table.end_ns.searchsorted(self.start_ns, "right"))
        return range(first, int(self.table.start_ns.searchsorted(self.start_ns + self.width_ns)))

    def excerpt(self) -> Excerpt:
        """Of whole frames. When paused it has room to spare, to serve many steps of a zoom."""
        start_ns, end_ns, table = self.start_ns, self.start_ns + self.width_ns, self.table
        if shown := self.frames_in_view():
            start_ns = min(start_ns, int(table.start_ns[shown[0]]))
            end_ns = max(end_ns, int(table.end_ns[shown[-1]]))
        if not self._excerpt or not self._excerpt.covers(start_ns, end_ns):
            margin_ns = end_ns - start_ns if self.paused else 0
            self._excerpt = Excerpt(self.capture, table, start_ns - margin_ns, end_ns + margin_ns)
        return self._excerpt

    def rows(self) -> list[tuple[Track, Sequence[int]]]:
        """Tracks in order, with their depths. Rows linger, so that the layout holds still."""
        now_ns = self.profiler.now_ns()
        for track, depth in rows_in_view(
            self.excerpt(), self.start_ns, self.start_ns + self.width_ns
        ):
            self._tracks[track.number] = track
            self._rows_seen_ns[track.number, depth] = now_ns
        crowded = len(self._tracks) > MAX_REMEMBERED_TRACKS
        if crowded or not self.paused:
            oldest_ns = now_ns if crowded else now_ns - ROW_MEMORY_NS
            self._rows_seen_ns = {k: t for k, t in self._rows_seen_ns.items() if t >= oldest_ns}

        main = self.capture.frames[-1].track
        depths: dict[int, list[int]] = {main: [0]}
        for number, depth in sorted(self._rows_seen_ns):
            if depth or number != main:
                depths.setdefault(number, []).append(depth)
        self._tracks = {n: self._tracks.get(n) or Track(n, "main") for n in depths}
        order = sorted(
            self._tracks.values(), key=lambda t: (t.number != main, not t.is_gpu, t.number)
        )
        return [(track, depths[track.number]) for track in order]

    def cycle_mode(self) -> None:
        self.set_mode(MODES[(MODES.index(self.mode) + 1) % len(MODES)])

    def set_mode(self, mode: str) -> None:
        self.mode, self.popup, self._mode_before_pause = mode, "", None

    def toggle_pause(self) -> None:
        if self.paused:
            self.profiler.resume()
        else:
            self.profiler.pause()
            if self.mode != "full":  # one pauses in order to look
                self._mode_before_pause, self.mode = self.mode, "full"

    def hold(self) -> None:
        """Pause on exactly what is on screen, which may be a little behind the game."""
        if not self.paused:
            self.profiler.hold(self.capture)
            self._is_held = True

    def select(self, first: int, last: int) -> None:
        self.hold()
        first, last = sorted(max(0, min(each, len(self.capture) - 1)) for each in (first, last))
        self.selection = first, last
        end_ns = int(self.table.end_ns[last])
        for block in self.capture.frames[last].blocks:
            end_ns = max(end_ns, block.latest_ns) if block.track.is_gpu else end_ns
        self.fit(int(self.table.start_ns[first]), end_ns)

    def step(self, frames: int) -> None:
        self.sync(refresh=False)
        if not len(self.capture):
            return
        if self.selection:
            position = self.selection[frames > 0] + frames
        else:
            position = int(self.table.end_ns.searchsorted(self.start_ns + self.width_ns // 2))
        self.select(position, position)

    def fit(self, start_ns: int, end_ns: int) -> None:
        width_ns = max(MIN_WIDTH_NS, round((end_ns - start_ns) * (1 + 2 * FIT_MARGIN)))
        self._look((start_ns + end_ns - width_ns) // 2, width_ns)

    def fit_all(self) -> None:
        self.sync(refresh=False)
        if len(self.capture):
            self.fit(*self._extent())

    def zoom(self, factor: float, anchor_ns: int) -> None:
        first_ns, last_ns = self._extent()
        widest_ns = max(self.width_ns, round((last_ns - first_ns) * (1 + 2 * FIT_MARGIN)))
        width_ns = max(MIN_WIDTH_NS, min(round(self.width_ns * factor), widest_ns))
        self._look(anchor_ns - (anchor_ns - self.start_ns) * width_ns // self.width_ns, width_ns)

    def pan(self, by_ns: int) -> None:
        self._look(self.start_ns + by_ns, self.width_ns)

    def _extent(self) -> tuple[int, int]:
        return int(self.table.start_ns[0]), int(self.table.latest_ns.max())

    def _look(self, start_ns: int, width_ns: int) -> None:
        self.hold()
        first_ns, last_ns = self._extent()
        # The history may be dragged half out of view, and when all of it fits, none of it.
        slack_ns = width_ns // 2 if width_ns < last_ns - first_ns else 0
        low_ns, high_ns = sorted((first_ns - slack_ns, last_ns + slack_ns - width_ns))
        self.start_ns, self.width_ns = max(low_ns, min(start_ns, high_ns)), width_ns

    def toggle_popup(self, name: str) -> None:
        self.popup = "" if self.popup == name else name
