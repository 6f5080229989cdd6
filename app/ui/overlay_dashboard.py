"""The dashboard over a game: the full overlay, docked at the top or the bottom, or the HUD."""

from framescope.core import notices, text
from framescope.core.model.frames import GpuStatus
from framescope.core.stepwise import Steps
from framescope.dear_imgui.library import imgui
from framescope.layout import placement
from framescope.layout.area import Area
from framescope.layout.conclusion import conclude
from framescope.layout.headline import Headline, headline
from framescope.layout.placement import Placement, Spacing, Wishes
from framescope.layout.tooltips import Details
from framescope.panes.drawer import Drawer
from framescope.panes.registry import FIRST_PANE
from framescope.ui.dashboard import Dashboard
from framescope.view.state import ViewState
from framescope.widgets import figures, hud, theme
from framescope.widgets.canvas import Canvas

TWO_FRAMES_EM = 56  # a narrower timeline follows one frame
FULL, HUD = "framescope", "framescope HUD"  # the names of the windows
SLIM_HUD_EM = 20  # in a window that is lower than this

SMALL_WINDOW = "this window is too small for the panels. --window shows them in one of their own"


class OverlayDashboard(Dashboard):
    def __init__(self, view: ViewState) -> None:
        super().__init__(view)
        view.is_over_game = True
        self.drawer = Drawer(view, self.panes, self.buttons)
        self._is_grown = False
        self._live_pane = ""  # the pane that was open before the pause
        self._grown_timeline_px = 0.0
        self._is_hud = False

    @property
    def is_small(self) -> bool:
        return self._is_hud

    def arrange(self, screen: Area) -> Steps[list[Area]]:
        view, em, line = self.view, imgui.get_font_size(), None
        spacing = Spacing(em, imgui.get_style().window_padding.x, imgui.get_frame_height())
        if view.capture.frames:
            yield from view.analyse(may_lag=imgui.is_any_mouse_down())
            line = headline(view.table, view.selection)
            self.set_headline(line)
            yield
        self._follow_pause(screen, spacing)
        is_cramped = placement.is_too_small(screen, em, self._is_grown)
        if is_cramped and view.mode == "full":
            notices.warn_once("small window", SMALL_WINDOW)
        self._is_hud = is_cramped or view.mode == "hud"
        if self._is_hud:
            self._set_live_frames(screen.width / em)  # for a pause
            return [(yield from self._draw_hud(screen, line))]
        return (yield from self._draw_full(screen, spacing, line))

    def _follow_pause(self, screen: Area, spacing: Spacing) -> None:
        """Grow for a pause, and shrink after it. Nothing moves in the middle of a click."""
        view = self.view
        is_clicking = imgui.is_any_mouse_down() or imgui.is_mouse_released(0)
        if view.paused == self._is_grown or (view.paused and is_clicking):
            if not view.paused:
                self._live_pane = view.open_pane
            return
        self._is_grown = view.paused
        if not view.paused:
            view.open_pane = self._live_pane
            return
        usual_px = placement.usual_timeline_px(screen, spacing)
        most_px = round(placement.MOST_TIMELINE_SHARE * screen.height)
        self._grown_timeline_px = max(usual_px, min(self.frame_panel.timeline.wanted_px, most_px))
        wishes = Wishes(False, True, True, self._timeline_px(screen))
        if placement.place(screen, spacing, wishes).timeline:
            view.open_pane = view.open_pane or FIRST_PANE

    def _set_live_frames(self, width_em: float) -> None:
        """Follow one frame, which gives work most room, or two if a GPU's runs into the next."""
        has_gpu = (self.view.table.gpu_status == GpuStatus.READY).any()
        self.view.set_live_frames(2 if has_gpu and width_em > TWO_FRAMES_EM else 1)

    def _timeline_px(self, screen: Area) -> float:
        chosen_px = round(self.view.settings.timeline_height * screen.height)
        return chosen_px or (self._grown_timeline_px if self._is_grown else 0)

    def _draw_hud(self, screen: Area, line: Headline | None) -> Steps[Area]:
        view, settings, em = self.view, self.view.settings, imgui.get_font_size()
        size_em = hud.SLIM_SIZE_EM if screen.height < SLIM_HUD_EM * em else hud.SIZE_EM
        width, height = (round(ems * em) for ems in size_em)
        room_x, room_y = max(1, screen.width - width), max(1, screen.height - height)
        left = round(screen.left + settings.hud_x * room_x)
        top = round(screen.top + settings.hud_y * room_y)
        area, contents = Area(left, top, left + width, top + height), line and self._hud_contents()
        yield
        canvas, inner = self.begin_window(HUD, area)
        if contents:
            hud.paint(canvas, inner, contents, self.moving)
        else:
            canvas.label(inner, "No frames yet", theme.DIM)
        pointer = canvas.pointer("hud", inner)
        if pointer.dragging:
            moved = imgui.get_io().mouse_delta
            settings.hud_x = _fraction(settings.hud_x + moved.x / room_x)
            settings.hud_y = _fraction(settings.hud_y + moved.y / room_y)
        elif pointer.clicked:
            if placement.is_too_small(screen, em, is_grown=False):
                view.hold()  # it has room only while paused
            view.set_mode("full")
        elif pointer.hovered:
            title = f"Click for the full overlay ({view.options.mode_key.upper()})"
            self.tooltip = Details(title, note="Drag to move.")
        imgui.end()
        return area

    def _hud_contents(self) -> hud.Hud:
        view, answer = self.view, self.view.analyst.chosen.answer
        hitches = text.counted(count, "hitch", "es") if (count := view.hitch_count) else ""
        pace = view.table, figures.felt_pace(answer), conclude(answer), view.budget_ns
        news = self.status(), hitches, len(view.adviser.advice)
        return hud.Hud(*pace, view.has_gpu_times, *news, answer.on_demand_ns is not None)

    def status(self) -> str:
        view = self.view
        if view.is_frozen:
            return f"{view.options.freeze_key.upper()} thaw"
        if view.is_streaming:
            return "recording"
        if view.news.startswith("saved"):
            return "saved"
        if not view.source.recorder_status().is_enabled:
            return "off"
        return f"{view.options.pause_key.upper()} {'resume' if view.paused else 'pause'}"

    def _draw_full(
        self, screen: Area, spacing: Spacing, line: Headline | None
    ) -> Steps[list[Area]]:
        panel, settings = self.frame_panel, self.view.settings
        has_pane = bool(line and self.drawer.open_pane and (self._is_grown or self._live_pane))
        wishes = Wishes(settings.is_at_bottom, self._is_grown, has_pane, self._timeline_px(screen))
        placed = placement.place(screen, spacing, wishes)
        if line and placed.timeline:
            self._set_live_frames(placed.timeline.width / spacing.em)
            panel.timeline.is_compact = not self._is_grown
            yield from panel.timeline.prepare()
        if placed.pane:
            yield from self.drawer.prepare(placed.pane, spacing.em)

        canvas, inner = self.begin_window(FULL, placed.window)
        yield
        did = yield from panel.header.draw(canvas, placed.header, line)
        self.tooltip, self.is_typing = did.tooltip, did.is_typing
        if did.words.dragging:
            settings.is_at_bottom = did.words.y > (screen.top + screen.bottom) / 2
        if not line:
            canvas.label(inner._replace(top=placed.header.bottom), self._why_empty(), theme.DIM)
        else:
            yield
            if placed.history and placed.timeline:
                on_plots = yield from panel.draw_plots(canvas, placed.history, placed.timeline)
                self.tooltip = on_plots or self.tooltip
                yield
            self.tooltip = self.drawer.draw(canvas, placed.tabs, placed.pane, line) or self.tooltip
            self._resize_handle(canvas, placed, inner, screen)
        imgui.end()
        return [placed.window, *self.draw_popup(inner.right, placed.header.bottom + spacing.gap_px)]

    def _why_empty(self) -> str:
        if not self.view.source.recorder_status().is_enabled:
            return "Recording is off: the game called fs.set_enabled(False)."
        return "No frame has ended yet. If this stays, call fs.frame() once a frame."

    def _resize_handle(self, canvas: Canvas, placed: Placement, inner: Area, screen: Area) -> None:
        """Draw the grip on the edge that faces the game, which sets the timeline's height."""
        settings, window = self.view.settings, placed.window
        if not placed.timeline:
            return
        is_at_bottom = settings.is_at_bottom
        edge = (
            window._replace(bottom=inner.top) if is_at_bottom else window._replace(top=inner.bottom)
        )
        pointer = canvas.pointer("resize", edge)
        middle, half = round((edge.left + edge.right) / 2), canvas.px(1.4)
        y = round((edge.top + edge.bottom) / 2) - 1
        colour = theme.ACCENT if pointer.hovered or pointer.held else theme.BOUNDARY
        canvas.fill(Area(middle - half, y, middle + half, y + 2), colour, 1)
        if pointer.double_clicked:
            settings.timeline_height = 0.0
        elif pointer.dragging:
            grown_px = y - pointer.y if is_at_bottom else pointer.y - y
            height_px = max(placed.timeline.height + grown_px, canvas.px(3))
            settings.timeline_height = _fraction(height_px / screen.height)
        elif pointer.hovered:
            self.tooltip = Details("Drag to resize", note="Double-click for the usual height.")


def _fraction(value: float) -> float:
    return min(max(value, 0.0), 1.0)
