"""What the user is looking at, and every way of changing that. Knows nothing of ImGui."""

import time
from collections.abc import Callable, Sequence

import numpy as np

from framescope.core.analysis import frame_tree
from framescope.core.analysis.excerpt import Excerpt
from framescope.core.analysis.frame_table import FrameTable
from framescope.core.analysis.hitches.detect import Hitch
from framescope.core.live.profiler import Profiler
from framescope.core.live.saves import Saves
from framescope.core.model.capture import DEFAULT_BUDGET_NS, Capture
from framescope.core.model.frames import GpuStatus, Track
from framescope.core.model.sites import Site
from framescope.layout.row_memory import RowMemory
from framescope.options import MODES, Options
from framescope.view import desktop
from framescope.view.settings import Settings

MIN_WIDTH_NS = 1000
FIT_MARGIN = 0.04
NEWS_S = 6


class ViewState:
    def __init__(self, profiler: Profiler, options: Options, captures: Saves | None) -> None:
        """Without `captures`, the profiler records nothing and is paused on a file."""
        self.profiler, self.saves = profiler, captures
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
        self.drawer = ""  # the pane that is open under the timeline
        self.inspected: Site | None = None
        self.inspected_place = "", 0
        self.whole = self.capture  # differs from `capture` while a kept hitch is shown
        self.set_clipboard: Callable[[str], bool] = lambda text: False
        self.settings = Settings()

        self._news = "", 0.0
        self._is_held = False
        self._mode_before_pause: str | None = None
        self._excerpt: Excerpt | None = None
        self._rows = RowMemory(profiler.now_ns)

    @property
    def paused(self) -> bool:
        return self.profiler.paused is not None

    @property
    def is_file(self) -> bool:
        return self.saves is None

    @property
    def news(self) -> str:
        """What has just happened, such as a file being saved."""
        message, at_s = max(
            self._news, self.saves.news if self.saves else self._news, key=lambda n: n[1]
        )
        return message if time.monotonic() - at_s < NEWS_S else ""

    def tell(self, message: str) -> None:
        self._news = message, time.monotonic()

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
            same_frames = same_frames and len(held.frames) == len(self.capture.frames)
            self._show(held)
            if not same_frames:
                self.selection = self.measure = None
                self._follow()
        self._is_held = held is not None
        if self.profiler.paused_on is not None and held is not None:
            self.profiler.paused_on = None
            self._look_closely()
            self.drawer = "hitches"
            self.select(len(held.frames) - 1, len(held.frames) - 1)

    def _show(self, capture: Capture) -> None:
        if capture.sites is not self.capture.sites:  # another file
            self._rows = RowMemory(self.profiler.now_ns)
        self.capture, self.table, self._excerpt = capture, FrameTable.of(capture), None
        if not any(capture is kept for kept in self.whole.kept):
            self.whole = capture

    def _follow(self) -> None:
        """Show the newest frames whose GPU results have come."""
        table = self.table
        if not len(self.capture.frames):
            return
        recent = table.gpu_status[-self.profiler.gpu.latency - 1 :]
        complete = np.flatnonzero(recent != GpuStatus.PENDING)
        last = (
            len(self.capture.frames)
            - 1
            - (len(recent) - 1 - int(complete[-1]) if len(complete) else 0)
        )
        first = max(last - self.live_frames + 1, min(table.after_start_up, last))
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
        return self._rows.update(self.excerpt(), self.start_ns, self.width_ns, self.paused)

    def chosen(self) -> range:
        """The positions of the selected frames, or else of those in view."""
        first, last = self.selection or (0, -1)
        return range(first, last + 1) or self.frames_in_view()

    def inspect(self, site: Site, line: int = 0, file: str = "") -> None:
        self.inspected, self.drawer = site, "inspector"
        self.inspected_place = (file, line) if file else (site.file, site.line)

    def show_hitch(self, hitch: Hitch) -> None:
        self.hold()
        if hitch.capture is not self.capture:
            self.profiler.paused = hitch.capture
            self.sync(refresh=False)
        self.select(hitch.position, hitch.position)

    def show_whole(self) -> None:
        if self.whole is not self.capture:
            self.profiler.paused = self.whole
            self.sync(refresh=False)

    def copy(self, text: str) -> None:
        is_copied = self.set_clipboard(text) or desktop.copy(text)
        self.tell(f"copied {text}" if is_copied else "no clipboard: install xclip or wl-copy")

    def save(self, selected_only: bool = True) -> None:
        """What is on screen when paused, and else the history."""
        if captures := self.saves:
            first, last = (selected_only and self.selection) or (0, len(self.capture.frames))
            frames = self.capture.frames[first : last + 1]
            captures.attempt(
                lambda: captures.save_frames(frames) if self.paused else captures.save()
            )

    def log_frame(self) -> None:
        capture = self.capture if self.paused else self.profiler.finished_frames()
        frame_tree.log(capture, self.selection[1] if self.selection else None)
        self.tell("logged a frame's tree")

    def key_actions(self) -> dict[str, Callable[[], None]]:
        return {
            self.options.log_key.lower(): self.log_frame,
            self.options.save_key.lower(): self.save,
        }

    def cycle_mode(self) -> None:
        self.set_mode(MODES[(MODES.index(self.mode) + 1) % len(MODES)])

    def set_mode(self, mode: str) -> None:
        self.mode, self.popup, self._mode_before_pause = mode, "", None

    def toggle_pause(self) -> None:
        if self.paused:
            self.profiler.resume()
        else:
            self.profiler.pause()
            self._look_closely()

    def _look_closely(self) -> None:
        if self.mode != "full":  # one pauses in order to look
            self._mode_before_pause, self.mode = self.mode, "full"

    def hold(self) -> None:
        """Pause on exactly what is on screen, which may be a little behind the game."""
        if not self.paused:
            self.profiler.hold(self.capture)
            self._is_held = True

    def select(self, first: int, last: int) -> None:
        self.hold()
        first, last = sorted(
            max(0, min(each, len(self.capture.frames) - 1)) for each in (first, last)
        )
        self.selection = first, last
        end_ns = int(self.table.end_ns[last])
        for block in self.capture.frames[last].blocks:
            end_ns = max(end_ns, block.latest_ns) if block.track.is_gpu else end_ns
        self.fit(int(self.table.start_ns[first]), end_ns)

    def step(self, frames: int) -> None:
        self.sync(refresh=False)
        if not len(self.capture.frames):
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
        self.show_whole()
        self.sync(refresh=False)
        if len(self.capture.frames):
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
