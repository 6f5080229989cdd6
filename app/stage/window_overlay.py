"""All that we put into the game's main window. A fault here takes it down, and nothing else."""

import gc
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar, cast

from framescope.core import real_threads
from framescope.core.model.sites import Kind
from framescope.core.notices import Boundary
from framescope.core.own_imports import own_imports
from framescope.options import Options
from framescope.stage import game_keys
from framescope.stage.bare_router import BareRouter
from framescope.stage.cursor_loan import CursorLoan
from framescope.stage.idleness import Idleness
from framescope.stage.kept_picture import KeptPicture
from framescope.stage.owner import StageOwner
from framescope.stage.screenshot import Screenshot
from framescope.stage.thumbnail_taker import ThumbnailTaker
from framescope.stage.window import GameWindow

if TYPE_CHECKING:
    from framescope.ui.refresher import Refresher
    from framescope.view.input_router import InputRouter
    from framescope.view.state import ViewState

_T = TypeVar("_T")

REDRAW_PERIOD_S = 1 / 120  # an idle game may look at its events in a tight loop
MAX_REDRAWS = 8
FROZEN_REDRAW_S = 0.25  # with no news, for a window that was covered or minimised
SLOW_FRAME = 1.25  # times a typical one: a trigger may be about to fire


def _make_view(owner: StageOwner, options: Options) -> "ViewState":
    """Return a new view. This loads numpy, which `--overlay off` never does."""
    from framescope.view.state import ViewState

    return ViewState(owner.source, options)


def _collect_garbage() -> None:
    """Our imports and history would soon make a full collection due, and a hitch of the game's."""
    if gc.isenabled():
        gc.collect()


class WindowOverlay:
    """One thread may present while another reads the events. They take turns, with `lock`."""

    def __init__(self, owner: StageOwner, options: Options) -> None:
        self.window: GameWindow | None = None
        self.lock = real_threads.RLock()
        self.screenshot: Screenshot | None = None
        self.refresher: Refresher | None = None
        self._owner, self._options, self._freezer = owner, options, owner.freezer
        profiler = owner.profiler
        self.boundary = Boundary("the overlay")
        self.own_time = profiler.recorder.own_scope_at(
            profiler.sites.intern("overlay", Kind.OVERLAY)
        )
        site = profiler.sites.intern("overlay refresh", Kind.OVERLAY)
        self.refresh_scope = profiler.recorder.scope_at(site)
        self.thumbnails = ThumbnailTaker(profiler, options.takes_thumbnails)
        self.loan = CursorLoan()
        self._idleness = Idleness()
        self._kept = KeptPicture(self._fetch_from_gpu)
        self._bare_router: InputRouter | None = None  # from the first freeze with no overlay
        if options.window:
            keys = game_keys.actions_by_key(owner.source, options)
            self._bare_router = cast("InputRouter", BareRouter(self._freezer, options, keys))
        self._has_waited = False  # in this freeze. The cursor changes hands on stopped clocks
        self.is_ready_to_freeze = False  # the latest picture was kept, or cannot be
        self._view: ViewState | None = None
        if options.draws_overlay:
            with self.boundary:
                self._view = _make_view(owner, options)
                owner.saves.prepare()

    def load_ui(self) -> "Refresher | None":
        """Return the refresher, loading Dear ImGui if need be, or None if there is no overlay.

        ImGui comes with a copy of GLFW. Were that loaded before the game's own, the game's ImGui
        backend would be bound to the wrong one. So this waits for the first present.
        """
        if self._view and not self.refresher and not self.boundary.failed:
            with self.boundary:
                with own_imports:
                    from framescope.ui import overlay_dashboard, refresher

                self.refresher = refresher.Refresher(overlay_dashboard.OverlayDashboard(self._view))
                _collect_garbage()
        elif not self._view and not self._owner.profiler.frame_number:
            _collect_garbage()
        return self.refresher

    def active(self) -> "Refresher | None":
        """Return the refresher, unless it has failed or given way to the game's own."""
        return None if self.boundary.failed or self._owner.own_overlays else self.refresher

    @property
    def is_unsettled(self) -> bool:
        """Whether the overlay has input to answer, and so needs another frame."""
        refresher = self.active()
        return bool(refresher and refresher.is_unsettled)

    def ask(self, window: GameWindow | None, question: Callable[..., _T], *args: Any) -> _T | None:
        """`question(router, *args)`, or None if the overlay is not in `window`, or just failed."""
        with self.lock:
            refresher = self.active()
            if refresher and window and window is self.window:
                with self.boundary:
                    return question(refresher.input, *args)
                self.take_down()
            elif self._bare_router and window and window is self.window:
                with Boundary("the keys"):
                    return question(self._bare_router, *args)
        return None

    def renew_lock(self) -> None:
        """Call when the other threads are gone, since one may have held it."""
        self.lock = real_threads.RLock()

    def move_to(self, window: GameWindow | None) -> None:
        if sys.is_finalizing():
            self.renew_lock()
        with self.lock:
            self.take_down()
            self.window, self._idleness = window, Idleness()
        self._freezer.takes_keys = bool(window and window.can_freeze)
        if window and (refresher := self.load_ui()):
            refresher.view.why_no_gpu = window.why_no_gpu
            refresher.view.set_clipboard = window.set_clipboard
        with Boundary("reading the display's refresh rate"):
            if window and 20 <= (refresh_hz := window.refresh_hz()) <= 1000:
                self._owner.profiler.closer.budget.refresh_ns = round(1e9 / refresh_hz)

    def draw(self, window: GameWindow) -> None:
        """Before each present."""
        with self.lock:
            if window is self.window:
                self._draw_all(window)

    def _draw_all(self, window: GameWindow) -> None:
        self.thumbnails.expose(window)
        freezer = self._freezer
        self._has_waited = self._has_waited and freezer.is_frozen
        may_freeze = freezer.is_frozen or (freezer.has_triggers and self._is_slow_frame())
        may_freeze = may_freeze and window.may_keep_picture
        self.is_ready_to_freeze, self._kept.size = may_freeze, None
        if refresher := self.active():
            with self.boundary:
                self._draw(window, refresher, may_freeze)
            if self.boundary.failed:
                self.take_down()
        elif may_freeze or self._bare_router:
            with Boundary("the keys"):
                self._draw_nothing(window, may_freeze)
        if self.screenshot:
            self.screenshot.expose(window)

    def _is_slow_frame(self) -> bool:
        profiler = self._owner.profiler
        elapsed_ns = profiler.now_ns() - profiler.closer.start_ns
        return elapsed_ns > SLOW_FRAME * profiler.typical_frame_ns

    def _router_without_overlay(self) -> "InputRouter":
        if not self._bare_router:
            self._bare_router = cast("InputRouter", BareRouter(self._freezer, self._options))
        return self._bare_router

    def _draw_nothing(self, window: GameWindow, may_freeze: bool) -> None:
        """Do what the keys and a freeze need, in a window that has no overlay of ours."""
        router = self._router_without_overlay()
        window.poll_input(router)
        # A pause frees the cursor, so that it can reach the second window.
        is_paused = self._options.window and self._owner.source.held is not None
        self.loan.update(window, router, is_paused, self._has_waited)
        if may_freeze:
            window.prepare()
            with window.current(), self.own_time:
                if (surface := window.surface()).is_drawable:
                    self._kept.keep(window, surface.pixel_size, self.is_ready_to_freeze)

    def _draw(self, window: GameWindow, refresher: "Refresher", may_freeze: bool) -> None:
        router = refresher.input
        keeps_picture = (window.may_go_idle and self._idleness.presents()) or may_freeze
        is_dormant = refresher.is_dormant
        window.poll_input(router)
        is_lending = self.loan.is_open or self._freezer.is_frozen
        if is_dormant and not (keeps_picture or is_lending or self.screenshot):
            return  # as in most frames of a hidden overlay
        is_paused = not is_dormant and refresher.view.paused
        self.loan.update(window, router, is_paused, self._has_waited)
        if self.screenshot and self.screenshot.is_last_frame:
            refresher.refresh()
        if is_dormant and not keeps_picture:
            return
        if window.owns_context and not keeps_picture and refresher.may_repeat:
            with self.own_time:
                if refresher.repeat(window.surface()):
                    return
        window.prepare()
        with window.current(), self.own_time:
            surface = window.surface()
            if keeps_picture and surface.is_drawable:
                self._kept.keep(window, surface.pixel_size, self.is_ready_to_freeze)
            refresher.draw(surface, window.make_renderer)

    @property
    def keeps_pictures(self) -> bool:
        """Whether the next frames are copied, since the game may go idle after any of them."""
        may_go_idle = self.active() and self.window and self.window.may_go_idle
        return bool(may_go_idle and self._idleness.wants_copies)

    @property
    def needs_each_frame(self) -> bool:
        """Whether draw() has more to do than to show the overlay."""
        is_freezing = self._freezer.is_frozen or self._freezer.has_triggers
        is_keeping = self._kept.size or self.is_ready_to_freeze or self.keeps_pictures
        return bool(is_freezing or is_keeping or self.screenshot or self.loan.is_open)

    def catch_up(self, window: GameWindow) -> None:
        """After a frame: get on with the next picture, if that is due."""
        with self.lock:
            refresher = self.active()
            if refresher and refresher.wants_catching_up and not self._freezer.is_frozen:
                with self.refresh_scope:
                    self.ask(window, lambda _: refresher.catch_up())

    def idle(self, window: GameWindow, will_block: bool, age_s: float) -> None:
        """The game is looking at its events. If it has stopped presenting, present for it."""
        refresher = self.active()
        if (
            not refresher
            or not self._idleness.polls(will_block, age_s)
            or self._kept.boundary.failed
        ):
            return
        if not window.exists():
            return
        if not self._kept.size and refresher.has_news:
            window.ask_for_frame()
        if not will_block and self._kept.age_s < REDRAW_PERIOD_S:
            return
        with self._kept.boundary:
            for _ in range(MAX_REDRAWS if will_block else 1):
                if not (self._kept.size and self.ask(window, self._redraw, window, refresher)):
                    break

    def _redraw(self, _: object, window: GameWindow, refresher: "Refresher") -> bool:
        window.poll_input(refresher.input)
        if not refresher.has_news or window.surface().pixel_size != self._kept.size:
            return False
        with self.refresh_scope:
            return self._kept.present(window, refresher)

    def _fetch_from_gpu(self, window: GameWindow) -> None:
        self._owner.profiler.gpu.poll()
        self.thumbnails.develop(window)

    def show_frozen(self, window: GameWindow) -> None:
        """At each turn of a freeze: free the cursor, and present again if there is need."""
        refresher = self.active()  # if it fails meanwhile, the keys must still thaw the game
        router = refresher.input if refresher else self._router_without_overlay()
        self._has_waited = True
        with self.lock:
            self.loan.update(window, router, False, True)
        is_due = self._kept.age_s > FROZEN_REDRAW_S
        if self._kept.size and (is_due or (refresher and refresher.has_news)):
            self.ask(window, lambda _: self._kept.present(window, refresher))

    def settle(self, window: GameWindow) -> None:
        """Answer the last input of a freeze that ends, before it can take the game's time."""
        if not self._freezer.is_frozen:
            self.ask(window, lambda router: self.loan.update(window, router, False, False))
        for _ in range(MAX_REDRAWS):
            if self.is_unsettled and self._kept.size:
                self.ask(window, lambda _: self._kept.present(window, self.refresher))

    def abandon(self) -> None:
        """The window is gone, so nothing in it may be touched."""
        self.window = None
        self._kept.abandon()
        self._freezer.takes_keys = False
        self.loan = CursorLoan()
        self.thumbnails.abandon()
        if self.screenshot:
            self.screenshot.abandon()
        if self.refresher:
            self.refresher.abandon()

    def take_down(self) -> None:
        window = self.window
        if not window:
            return
        if self.screenshot:
            self.screenshot.develop(window)
        if not window.exists():
            self.abandon()
            return
        self.thumbnails.leave(window)
        self._kept.close(window)
        if router := self._bare_router or (self.refresher and self.refresher.input):
            with Boundary("giving the cursor back"):
                self.loan.end(window, router)
        if self.refresher:
            with self.boundary, window.current():
                self.refresher.release()
        with Boundary("leaving the window"):
            window.leave()
