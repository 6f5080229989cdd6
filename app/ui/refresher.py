"""When to rebuild a dashboard's picture, and what draws it."""

from collections.abc import Callable
from typing import NamedTuple

from framescope.core import real_time
from framescope.core.stepwise import Steps, finish
from framescope.dear_imgui.context import ImGuiContext
from framescope.dear_imgui.library import imgui
from framescope.layout.area import Area
from framescope.layout.surface import FONT_PX, Surface
from framescope.renderers.draw_copy import Box, DrawCopy
from framescope.renderers.renderer import Renderer
from framescope.ui.dashboard import Dashboard
from framescope.ui.pacing import REFRESH_S, Pacing
from framescope.view.input_router import InputRouter
from framescope.view.settings import SettingsFile
from framescope.widgets.canvas import LAYER

OVERDUE_S = 1 / 2  # after a refresh was due, or last got on, draw() completes it by itself
SETTLE_REBUILDS = 3  # ImGui needs a frame to measure a tooltip, and another to show it


class _Target(NamedTuple):
    context: ImGuiContext
    renderer: Renderer


class Refresher:
    """Keeps a dashboard's picture up to date, at the least cost to the game."""

    def __init__(self, dashboard: Dashboard) -> None:
        self.dashboard, self.view = dashboard, dashboard.view
        self.input = InputRouter(self.view)
        self._settings = SettingsFile(self.view.settings)
        self._target: _Target | None = None
        self._surface: Surface | None = None
        self._made_for = (0, 0)
        self._built_s = self._refreshed_s = self._stepped_s = self._repeat_until_s = 0.0
        self._pacing = Pacing()
        self._rebuilds_due = self._shown_frame = 0
        self._is_unseen = self._is_new = False  # rebuilt, and not yet shown; nor prepared
        self._changed: Box | None = None  # by the last build, unless that was all
        self._copy = DrawCopy()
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
        is_unbuilt = self._rebuilds_due or self._surface is None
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
    def _period_s(self) -> float:
        return self._pacing.refresh_period_s(is_in_use=self.input.has_pointer or self.view.paused)

    @property
    def _overdue_s(self) -> float:
        if self._building:
            return self._stepped_s + OVERDUE_S
        return self._refreshed_s + self._period_s - REFRESH_S + OVERDUE_S

    def refresh(self) -> None:
        """Make the next draw() show the newest frames."""
        self._refreshed_s = self._stepped_s = self._repeat_until_s = 0.0

    @property
    def _is_tick_due(self) -> bool:
        """Whether to tick. Under the pointer, all that it can act on must be of one capture."""
        view = self.view
        is_behind = self._shown_frame != view.source.frame_count and not view.paused
        is_free = not (
            self.input.has_pointer or self.input.is_typing or view.popup or view.is_stale
        )
        return is_behind and is_free and view.is_over_game and not self._is_new

    @property
    def wants_catching_up(self) -> bool:
        if self.view.mode == "hidden":
            return self._building is not None
        now_s = real_time.perf_counter()
        if now_s - self._refreshed_s < self._period_s and not (
            now_s >= self._pacing.tick_at_s and self._is_tick_due
        ):
            return self._building is not None
        is_idle = not (self._rebuilds_due or self.input.events or self._is_unseen)
        is_showing = bool(self._target and self._surface) and self.view.mode != "hidden"
        return (is_showing and is_idle) or self._building is not None

    def catch_up(self) -> None:
        """Do a part of the next refresh, ahead of draw().

        Just after a present, the game's frame limiter or vsync absorbs the time that this takes.
        Just before one, it would make that frame late.
        """
        assert self._target and self._surface
        (context, renderer), began_s = self._target, real_time.perf_counter()
        pacing, frame_s = self._pacing, self.view.source.typical_frame_ns / 1e9
        if not self._building:
            pacing.begin(began_s, began_s - self._refreshed_s < self._period_s, frame_s)
        self._stepped_s, until_s = began_s, began_s + pacing.step_s
        with context:
            steps = self._building or (
                self._tick() if pacing.is_tick else self._rebuild(context, self._surface, True)
            )
            self._building = None  # it stays so if a step fails
            for _ in steps:
                if real_time.perf_counter() >= until_s:
                    self._building = steps
                    break
            else:
                self._prepare(renderer)
        pacing.spent_s += real_time.perf_counter() - began_s
        if not self._building:
            pacing.end(self.view.mode)

    def _prepare(self, renderer: Renderer) -> None:
        data, changed = self._copy.data, self._changed
        if self._is_new:
            is_taken = renderer.prepare_part(data, changed) if changed else renderer.prepare(data)
            self._is_new = not is_taken

    def _tick(self) -> Steps[None]:
        """Renew the layers of the picture, and keep the rest of it."""
        self.view.sync(refresh=True)
        self._shown_frame, atlas = self.view.source.frame_count, imgui.get_io().fonts
        texture = atlas.tex_data.unique_id
        yield
        imgui.new_frame()
        yield from self.dashboard.draw_layers()
        imgui.render()
        is_same_atlas = atlas.tex_data.unique_id == texture  # or the kept text would be garbled
        self._changed = self._copy.renew(imgui.get_draw_data(), LAYER) if is_same_atlas else None
        if self._changed:
            self._is_unseen, self._is_new, self._repeat_until_s = True, True, 0.0
        else:
            self.input.changed = True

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
            and view.mode != "hidden"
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
            return

        if self._target and not self._target.renderer.is_usable():
            self.abandon()
        if self._target and self.dashboard.is_square and surface.pixel_size != self._made_for:
            self.release()  # a software renderer has one size
        if not self._target:
            context, self._made_for = ImGuiContext(), surface.pixel_size
            with context:
                imgui.get_io().display_size = imgui.ImVec2(*surface.pixel_size)
                self._target = _Target(context, make_renderer())
                self.dashboard.is_square = self._target.renderer.is_software
                imgui.get_style().anti_aliased_fill = not self.dashboard.is_square
                imgui.get_style().anti_aliased_lines = not self.dashboard.is_square
            self._surface = None
        context, renderer = self._target

        router.repeat_keys()
        router.sync_pointer()
        if router.events or router.changed or surface != self._surface:
            # ImGui takes one press or release a frame from its queue.
            self._rebuilds_due = max(self._rebuilds_due, SETTLE_REBUILDS) + len(router.events) // 2
        # A press must find under the pointer what was there when it was made.
        is_overdue = self._is_overdue and not self._is_unseen and not router.has_queued_press
        if must_rebuild := is_overdue or self._rebuilds_due or not self._refreshed_s:
            self._finish_building()
        with context:
            if must_rebuild:
                refresh = is_overdue or not self._refreshed_s or not len(view.capture.frames)
                finish(self._rebuild(context, surface, refresh))
            renderer.render(self._copy.data, self._is_new)
        router.sync_pointer()
        self._repeat_until_s = 0.0 if self._rebuilds_due or view.paused else self._overdue_s
        self._is_unseen = self._is_new = False

    def _rebuild(self, context: ImGuiContext, surface: Surface, refresh: bool) -> Steps[None]:
        router, now_s = self.input, real_time.perf_counter()
        self.view.sync(refresh)
        if refresh:
            self._refreshed_s, self._shown_frame = now_s, self.view.source.frame_count
        if self.dashboard.lettering.lacks_glyphs:
            context.load_fallback_fonts()

        # ImGui works in real pixels, so that text is sharp at fractional scales too.
        scale_x, scale_y = (
            px / size for px, size in zip(surface.pixel_size, surface.window_size, strict=True)
        )
        events = [router.events.popleft() for _ in range(len(router.events))]
        context.feed(events, scale_x, scale_y)
        io = imgui.get_io()
        io.display_size = imgui.ImVec2(*surface.pixel_size)
        io.delta_time = min(max(now_s - self._built_s, 1e-5), 1.0)
        io.mouse_draw_cursor = router.cursor_is_hidden and router.has_pointer
        style = imgui.get_style()
        style.font_size_base = surface.scaled_font_px(self.view.settings.text_percent)
        style.mouse_cursor_scale = surface.font_px / FONT_PX
        self._surface, self._built_s, router.changed = surface, now_s, False
        self._rebuilds_due = max(0, self._rebuilds_due - 1)
        yield

        imgui.new_frame()
        areas = yield from self.dashboard.draw()
        yield
        imgui.render()
        self._copy.take(imgui.get_draw_data())
        self._changed = None
        self._is_unseen, self._is_new, self._repeat_until_s = True, True, 0.0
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
            context, renderer = self._target
            self._target = None
            with context:
                renderer.close()
            context.destroy()
        self.abandon()

    def abandon(self) -> None:
        """Forget a target that is gone: ImGui refuses to destroy a context with a live renderer."""
        self._target = self._building = None
        self.input.areas, self.input.is_typing = [], False
        self.input.release_all()
