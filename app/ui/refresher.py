"""When to rebuild a dashboard's picture, and what draws it."""

from collections.abc import Callable
from typing import NamedTuple

from framescope.core import real_time
from framescope.core.stepwise import Steps, finish
from framescope.dear_imgui.library import imgui
from framescope.layout.area import Area
from framescope.layout.surface import Surface
from framescope.renderers.draw_copy import DrawCopy
from framescope.renderers.renderer import Renderer
from framescope.ui.dashboard import Dashboard
from framescope.ui.pacing import ON_HISTORY_S, REFRESH_S, TICK_S, Pacing
from framescope.ui.target import Target
from framescope.ui.ticker import Ticker
from framescope.view.input_router import InputRouter
from framescope.view.settings import SettingsFile

OVERDUE_S = 1 / 2  # after a refresh was due, or last got on, draw() completes it by itself
SETTLE_REBUILDS = 3  # ImGui needs a frame to measure a tooltip, and another to show it


class Standing(NamedTuple):
    """A finished picture, which C can show until there is input, a pause or a new size."""

    paste: Callable[[], bool]  # returns whether it did
    due_s: float  # when catch_up() has work to do
    take_off: Callable[[], bool] | None  # after each present, if `paste` covers the game's own


class Refresher:
    """Keeps a dashboard's picture up to date, at the least cost to the game."""

    def __init__(self, dashboard: Dashboard) -> None:
        self.dashboard, self.view = dashboard, dashboard.view
        self.input = InputRouter(self.view)
        self._settings = SettingsFile(self.view.settings)
        self._target: Target | None = None
        self._surface: Surface | None = None
        self._built_s = self._refreshed_s = self._stepped_s = self._repeat_until_s = 0.0
        self._pacing = Pacing()
        self._ticker = Ticker(dashboard, self._pacing)
        self._rebuilds_due = self._shown_frame = 0
        self._shown_mode = self.view.mode
        # The picture is not yet shown; not taken by the renderer; and not made quick to paste.
        self._is_unseen = self._is_new = self._is_unprepared = False
        self._copy, self._spare_copy = DrawCopy(), DrawCopy()
        self._building: Steps[None] | None = None
        self.input.before_change = self._finish_building

    @property
    def is_dormant(self) -> bool:
        """Whether it is hidden, with nothing left for draw() to do."""
        return self.view.mode == "hidden" and self._surface is None and not self.view.is_stale

    @property
    def is_unsettled(self) -> bool:
        router, view = self.input, self.view
        if view.mode == "hidden":
            return not self.is_dormant
        is_unbuilt = self._rebuilds_due or self._surface is None or view.mode != self._shown_mode
        return bool(router.events or router.changed or view.is_stale or is_unbuilt)

    @property
    def has_news(self) -> bool:
        """Whether draw() would change the picture."""
        view = self.view
        is_behind = not view.paused and self._shown_frame != view.source.frame_count
        is_due = (is_behind or self._building is not None) and self._is_overdue
        return self.is_unsettled or (view.mode != "hidden" and (is_due or self._is_unseen))

    @property
    def _is_overdue(self) -> bool:
        return real_time.perf_counter() >= self._overdue_s

    @property
    def _is_on_history(self) -> bool:
        """Whether the pointer can pick a frame. The bars must then be the capture's."""
        router, surface = self.input, self._surface
        if not (router.has_pointer and router.pointer and surface) or self.dashboard.is_small:
            return False
        (x, y), (scale_x, scale_y) = router.pointer, surface.pointer_scales
        return self.dashboard.frame_panel.history.area.contains(x * scale_x, y * scale_y)

    @property
    def _period_s(self) -> float:
        if self.view.paused:
            return self._pacing.period_s(is_in_use=True)
        if not self.input.has_pointer:
            return self._pacing.period_s(is_in_use=False)
        return ON_HISTORY_S if self._is_on_history else self._pacing.period_s(is_in_use=True)

    @property
    def _overdue_s(self) -> float:
        if self._building:
            return self._stepped_s + OVERDUE_S
        return self._refreshed_s + self._period_s - REFRESH_S + OVERDUE_S

    def refresh(self) -> None:
        """Make the next draw() show the newest frames."""
        self._refreshed_s = self._stepped_s = self._repeat_until_s = 0.0

    @property
    def _due_s(self) -> float:
        if self._building or self._is_unprepared or self.view.adviser.is_looking:
            return 0.0
        return min(self._ticker.due_s, self._refreshed_s + self._period_s)

    @property
    def wants_catching_up(self) -> bool:
        if self._building:
            return True
        is_idle = not (self._rebuilds_due or self.input.events or self._is_new)
        is_showing = bool(self._target and self._surface) and self.view.mode != "hidden"
        return is_idle and is_showing and real_time.perf_counter() >= self._due_s

    def standing(self) -> Standing | None:
        """Return the picture, if it needs no draw() for now."""
        if not self._target or self._is_new or self.view.source.held or self.is_unsettled:
            return None
        renderer = self._target.renderer
        if self.view.mode == "hidden" or not (paste := renderer.paster()):
            return None
        self._is_unseen = False
        return Standing(paste, self._due_s, renderer.take_off)

    def catch_up(self) -> None:
        """Tick, or do a part of the next refresh, ahead of draw().

        Just after a present, the game's frame limiter or vsync absorbs the time that this takes.
        Just before one, it would make that frame late.
        """
        if not (self._target and self._surface):
            return
        view, ticker, now_s = self.view, self._ticker, real_time.perf_counter()
        if now_s >= ticker.due_s:
            self._tick(now_s)
            if view.source.typical_frame_ns < TICK_S / 3 * 1e9:
                return  # the next frame has no tick
        self._work(self._target, self._surface)

    def _tick(self, now_s: float) -> None:
        source, ticker = self.view.source, self._ticker
        if source.held or not ticker.patch:
            ticker.stop()
            return
        ticker.tick(now_s)
        self._shown_frame = source.frame_count
        if self._target and ticker.copy is self._copy and not self._is_new:
            self._is_unprepared |= not self._target.renderer.patch(self._copy.data, ticker.patch)

    def _work(self, target: Target, surface: Surface) -> None:
        pacing, period_s, began_s = self._pacing, self._period_s, real_time.perf_counter()
        until_s = began_s + pacing.step_s(self.view.source.typical_frame_ns / 1e9, period_s)
        if self._building or began_s >= self._refreshed_s + period_s:
            self._build_until(until_s, target, surface)
            self._stepped_s = began_s
            pacing.spent_s += real_time.perf_counter() - began_s
            if not self._building:
                pacing.end(self.dashboard.is_small)
        elif self._is_unprepared:
            with target.context:
                self._prepare(target.renderer)
        elif (adviser := self.view.adviser).is_looking:
            count = len(adviser.advice)
            adviser.advance()
            while adviser.is_looking and real_time.perf_counter() < until_s:
                adviser.advance()
            if len(adviser.advice) != count:
                pacing.hurry()

    def _build_until(self, until_s: float, target: Target, surface: Surface) -> None:
        with target.context:
            steps = self._building or self._rebuild(target, surface, True)
            self._building = None  # it stays so if a step fails
            for _ in steps:
                if real_time.perf_counter() >= until_s:
                    self._building = steps
                    return
            self._prepare(target.renderer)

    def _prepare(self, renderer: Renderer) -> None:
        is_taken = renderer.prepare(self._copy.data)
        self._is_new, self._is_unprepared = self._is_new and not is_taken, False

    def _finish_building(self) -> None:
        steps, self._building = self._building, None
        if steps and self._target:
            with self._target.context:
                finish(steps)

    @property
    def may_repeat(self) -> bool:
        """Whether the last picture still serves, as in most frames."""
        router, view = self.input, self.view
        has_changed = router.events or router.changed or view.source.held
        return (
            real_time.perf_counter() < self._repeat_until_s
            and not has_changed
            and view.mode == self._shown_mode != "hidden"
        )

    def repeat(self, surface: Surface) -> bool:
        """Show the last picture again, if it `may_repeat`. Returns False if draw() is needed."""
        return (
            surface == self._surface and self._target is not None and self._target.renderer.repeat()
        )

    def draw(self, surface: Surface, make_renderer: Callable[[], Renderer]) -> None:
        if self.may_repeat and self.repeat(surface):
            return
        router, view = self.input, self.view
        if self._building and (self.is_unsettled or surface != self._surface or self._is_overdue):
            self._finish_building()
        if view.is_stale:
            view.sync(refresh=False)
            router.changed = True
        if view.mode == "hidden" or not surface.is_drawable:
            router.areas, self._surface = [], None
            self._ticker.stop()
            return

        if self._target and not self._target.renderer.is_usable():
            self.abandon()
        if self._target and not self._target.fits(surface):
            self.release()
        if not self._target:
            self._target = Target.make(surface, make_renderer)
            self.dashboard.is_square = self._target.renderer.is_software
            self.dashboard.moving.forget_atlas()
            self._surface = None
        target = self._target

        router.repeat_keys()
        router.sync_pointer()
        is_other = surface != self._surface or view.mode != self._shown_mode
        if router.events or router.changed or is_other:
            # ImGui takes one press or release a frame from its queue.
            self._rebuilds_due = max(self._rebuilds_due, SETTLE_REBUILDS) + len(router.events) // 2
        # A press must find under the pointer what was there when it was made.
        is_overdue = self._is_overdue and not self._is_unseen and not router.has_queued_press
        if must_rebuild := is_overdue or self._rebuilds_due or not self._refreshed_s:
            self._finish_building()
        with target.context:
            if must_rebuild:
                is_due = real_time.perf_counter() >= self._refreshed_s + self._period_s
                is_behind = self._ticker.has_moved or (is_due and not router.has_queued_press)
                refresh = is_overdue or not self._refreshed_s or not len(view.capture.frames)
                refresh = refresh or (is_behind and self._is_on_history)
                finish(self._rebuild(target, surface, refresh))
            target.renderer.render(self._copy.data, self._is_new)
        self._is_unprepared = self._is_unprepared and not target.renderer.paster()
        router.sync_pointer()
        self._repeat_until_s = 0.0 if self._rebuilds_due or view.paused else self._overdue_s
        self._is_unseen = self._is_new = False

    def _rebuild(self, target: Target, surface: Surface, refresh: bool) -> Steps[None]:
        router, now_s = self.input, real_time.perf_counter()
        self.view.sync(refresh)
        if refresh:
            self._refreshed_s, self._shown_frame = now_s, self.view.source.frame_count
        if self.dashboard.lettering.lacks_glyphs:
            target.context.load_fallback_fonts()
        target.feed(router, surface, self.view.settings.text_percent, now_s - self._built_s)
        self._surface, self._built_s, router.changed = surface, now_s, False
        self._rebuilds_due, self._shown_mode = max(0, self._rebuilds_due - 1), self.view.mode
        may_move = self._ticker.is_possible and not (self.view.paused or self._is_on_history)
        yield

        imgui.new_frame()
        areas = yield from self.dashboard.draw(may_move)
        yield
        imgui.render()
        self._spare_copy.take(imgui.get_draw_data())
        yield
        self._ticker.adopt(self._spare_copy, now_s := real_time.perf_counter())
        if self._shown_frame != self.view.source.frame_count or not refresh:
            self._tick(now_s)
            yield
        self._copy, self._spare_copy = self._spare_copy, self._copy
        self._is_unseen = self._is_new = self._is_unprepared = True
        self._repeat_until_s, (scale_x, scale_y) = 0.0, surface.pointer_scales
        router.is_typing = self.dashboard.is_typing
        if not router.is_dragging:
            self._settings.save()
        router.areas = [
            Area(left / scale_x, top / scale_y, right / scale_x, bottom / scale_y)
            for left, top, right, bottom in areas
        ]

    def release(self) -> None:
        """Free what the renderer made. The next draw() starts again, with the same view."""
        self._finish_building()
        if self._target and self._target.renderer.is_usable():
            target, self._target = self._target, None
            target.close()
        self.abandon()

    def abandon(self) -> None:
        """Forget a target that is gone: ImGui refuses to destroy a context with a live renderer."""
        self._target = self._building = None
        self._ticker.stop()
        self.input.areas, self.input.is_typing = [], False
        self.input.release_all()
