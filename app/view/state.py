"""What the user is looking at: the mode, the open pane, and how a pause changes those."""

from collections.abc import Callable
from typing import NamedTuple

from framescope.core import real_time, text
from framescope.core.analysis.hitches.detect import Hitch
from framescope.core.model.capture import Capture
from framescope.core.model.sites import Site
from framescope.core.stepwise import Steps
from framescope.layout import wording
from framescope.options import MODES, Options
from framescope.view.adviser import Adviser
from framescope.view.analyst import Analyst
from framescope.view.settings import Settings
from framescope.view.shown_frames import ShownFrames
from framescope.view.source import CaptureSource, News

NEWS_S = 6


class Baseline(NamedTuple):
    """An earlier capture, to compare with."""

    path: str
    capture: Capture


class BarMenu(NamedTuple):
    """The bar that was right-clicked, and where."""

    site: Site
    zoom: Callable[[], None]
    x: float
    y: float


class ViewState(ShownFrames):
    """The state of one overlay or viewer. It changes only in sync() and by the user's input."""

    def __init__(self, source: CaptureSource, options: Options) -> None:
        super().__init__(source, options)
        self.controls = source.controls
        self.settings = Settings()
        self.mode = options.overlay

        # Set by whoever has the window.
        self.is_over_game = False  # and not in a window of its own
        self.why_no_gpu = ""
        self.set_clipboard: Callable[[str], bool] = lambda text: False

        self.baseline: Baseline | None = None
        self.filter = ""
        self.popup = ""
        self.menu: BarMenu | None = None  # shown while `popup` is "menu"
        self.open_pane = ""  # a key of panes.registry.PANES
        self.inspected: Site | None = None
        self.inspected_place = "", 0
        self.has_source_beside = False  # the layout has room for it beside the open pane
        self.analyst = Analyst()
        self.adviser = Adviser()

        self._news = News()
        self._mode_before_pause: str | None = None

    @property
    def is_frozen(self) -> bool:
        """Whether the game itself stands still."""
        return bool(self.controls and self.controls.is_frozen)

    @property
    def is_streaming(self) -> bool:
        """Whether each frame is being written to disk."""
        return bool(self.controls and self.controls.save_status().streamed_frames is not None)

    @property
    def news(self) -> str:
        """The message about what has just happened, if anything has."""
        news = self._news
        if self.controls:
            news = max(news, self.controls.news, key=lambda each: each.at_s)
        return news.message if real_time.monotonic() - news.at_s < NEWS_S else ""

    def tell(self, message: str) -> None:
        self._news = News(message, real_time.monotonic())

    @property
    def is_stale(self) -> bool:
        """Whether a pause began, ended or gained GPU results since the last sync()."""
        held = self.source.held
        return self._is_held if held is None else held is not self.capture

    def sync(self, refresh: bool) -> None:
        """Catch up with the source. A live view moves on only with `refresh`."""
        held = self.source.held
        if held is None and self._is_held:
            self.mode = self._mode_before_pause or self.mode
            self._mode_before_pause = None
        if held is None and (refresh or self._is_held):
            self._show(self.source.latest())
            self._start_afresh()
        elif held is not None and held is not self.capture:
            has_same_frames = self._is_held and _are_the_same_frames(held, self.capture)
            has_stepped = self._is_held and self.is_frozen and _is_newer(held, self.whole)
            self._show(held)
            if has_stepped:  # beside the frame before it, the wait would fill the timeline
                self.select(len(held.frames) - 1, len(held.frames) - 1)
            elif not has_same_frames:
                self._start_afresh()
        if held is not None and not self._is_held and self.is_frozen:
            self._look_closely()
        self._is_held = held is not None
        if held is not None and self.source.take_fired_trigger():
            self._look_closely()
            self.open_pane = "hitches"
            self.select(len(held.frames) - 1, len(held.frames) - 1)

    def analyse(self, may_lag: bool = False) -> Steps[None]:
        """Bring `analyst` up to date, but for the timeline's estimates. There must be frames.

        With `may_lag`, as during a drag, a selection of many frames is left for later.
        """
        capture, table, selected = self.capture, self.table, self.selection and self.chosen()
        yield from self.analyst.update_split(capture, table)
        if not (may_lag and selected and len(selected) > 1 and self.analyst.has_chosen):
            is_live = not self.paused
            yield from self.analyst.update_chosen(capture, table, selected, is_live, self.is_file)
        if self.options.advice:
            yield from self.adviser.update(self.whole, self.is_file)

    def chosen_words(self) -> str:
        """Return what the analyst's chosen frames are, in words."""
        frames = self.analyst.chosen.frames
        if not self.capture.has_frames:
            return "The selected stretch" if self.selection else "The whole trace"
        if self.selection:
            return wording.frames(frames[0].number, frames[-1].number)
        typical = text.counted(len(frames), "typical frame")
        return f"All {typical}" if self.is_file else f"The last {typical}"

    def cycle_mode(self) -> None:
        self.set_mode(MODES[(MODES.index(self.mode) + 1) % len(MODES)])

    def set_mode(self, mode: str) -> None:
        self.mode, self.popup, self._mode_before_pause = mode, "", None

    def open_menu(self, menu: BarMenu) -> None:
        self.hold()
        self.menu, self.popup = menu, "menu"

    def toggle_popup(self, name: str) -> None:
        self.popup = "" if self.popup == name else name

    def show_source(self, site: Site, line: int = 0, file: str = "") -> None:
        """Turn the inspector to `site`, at its own line unless `file` and `line` name another."""
        self.inspected = site
        self.inspected_place = (file, line) if file else (site.file, site.line)

    def inspect(self, site: Site, line: int = 0, file: str = "") -> None:
        """Like show_source(), but open the inspector too, unless it stands beside the pane."""
        self.show_source(site, line, file)
        if not (self.has_source_beside and self.open_pane):
            self.open_pane = "inspector"

    def toggle_pause(self) -> None:
        if self.paused:
            self.source.resume()
        else:
            self.source.hold(self.source.latest())
            self._look_closely()

    def _look_closely(self) -> None:
        if self.mode != "full":  # one pauses in order to look
            self._mode_before_pause, self.mode = self.mode, "full"

    def show_hitch(self, hitch: Hitch) -> None:
        """Select `hitch`, which may be older than the history."""
        self.hold()
        self._switch_to(hitch.capture)
        self.select(hitch.position, hitch.position)

    def show_whole(self) -> None:
        """Go back to the history, from a hitch that is older."""
        self._switch_to(self.whole)

    def _switch_to(self, capture: Capture) -> None:
        if capture is not self.capture:
            self.source.hold(capture)
            self.sync(refresh=False)

    def fit_all(self) -> None:
        self.show_whole()
        self.sync(refresh=False)
        self.viewport.fit_all()

    def step(self, frames: int) -> None:
        """Select the frame that is `frames` past the selection, or else the one in the middle."""
        self.sync(refresh=False)
        if not self.capture.frames:
            return
        if self.selection:
            position = (self.selection.last if frames > 0 else self.selection.first) + frames
        else:
            position = self.viewport.middle_frame()
        self.select(position, position)


def _is_newer(capture: Capture, other: Capture) -> bool:
    return (
        bool(capture.frames and other.frames)
        and capture.frames[-1].number > other.frames[-1].number
    )


def _are_the_same_frames(one: Capture, other: Capture) -> bool:
    """Return whether two captures differ at most by GPU results."""
    if len(one.frames) != len(other.frames):
        return False
    return not one.frames or one.frames[0].start_ns == other.frames[0].start_ns
