"""Puts the full overlay or the HUD together in the current ImGui frame."""

from typing import NamedTuple

from framescope.core import notices
from framescope.dear_imgui.library import imgui
from framescope.layout import tooltips
from framescope.layout.area import Area
from framescope.layout.headline import Headline, headline
from framescope.layout.steps import Steps
from framescope.layout.tooltips import Details
from framescope.panes.drawer import Drawer
from framescope.panes.history import HistoryPane
from framescope.panes.timeline import TimelinePane
from framescope.view.state import ViewState
from framescope.widgets import hud, popups, theme, toolbar, tooltip
from framescope.widgets.canvas import Canvas, Lettering, Pointer

AUTO_HEIGHT = 0.52  # of the window, at most, with no pane open: the game must stay visible

_FLAGS = (
    imgui.WindowFlags_.no_decoration
    | imgui.WindowFlags_.no_move
    | imgui.WindowFlags_.no_scroll_with_mouse
    | imgui.WindowFlags_.no_saved_settings
    | imgui.WindowFlags_.no_focus_on_appearing
    | imgui.WindowFlags_.no_nav
    | imgui.WindowFlags_.no_docking
)


class Measures(NamedTuple):
    gap_px: float
    gutter_px: float
    toolbar_px: float
    cpu_px: float
    head_px: float  # all that is above the timeline


class Panels:
    def __init__(self, view: ViewState) -> None:
        self._view = view
        self._lettering = Lettering()
        self.history = HistoryPane(view)
        self.timeline = TimelinePane(view)
        self.buttons: dict[str, Pointer] = {}
        self.drawer = Drawer(view, self.buttons)
        self.filter_area = Area(0, 0, 0, 0)
        self.tooltip: Details | None = None
        self.is_typing = False
        self.is_square = False
        self._fitted_px = 0.0
        self._is_on_tabs = False

    @property
    def lacks_glyphs(self) -> bool:
        return self._lettering.lacks_glyphs

    def draw(self) -> Steps[list[Area]]:
        """Returns the parts of the screen that were covered."""
        view, em = self._view, imgui.get_font_size()
        viewport, margin = imgui.get_main_viewport(), round(0.45 * em)
        (x, y), (width, height) = viewport.work_pos, viewport.work_size
        screen = Area(x + margin, y + margin, x + width - margin, y + height - margin)
        line = headline(view.table, view.selection) if len(view.capture.frames) else None
        self.tooltip, self.is_typing = None, False
        self.buttons.clear()
        # No `finally`: steps that are dropped half done must not touch ImGui.
        pop_theme = theme.push(em, self.is_square)
        yield
        areas = yield from self._arrange(screen, line)
        if self.tooltip:
            tooltip.paint(self.tooltip, self._lettering)
        pop_theme()
        return areas

    def _arrange(self, screen: Area, line: Headline | None) -> Steps[list[Area]]:
        em = imgui.get_font_size()
        if self._view.mode == "hud" or screen.width < 18 * em or screen.height < 12 * em:
            return [self._hud(screen, line)]
        return (yield from self._full(screen, line))

    def _begin(self, name: str, area: Area, flags: int = 0) -> tuple[Canvas, Area]:
        imgui.set_next_window_pos(area[:2])
        imgui.set_next_window_size((area.width, area.height))
        imgui.begin(name, flags=_FLAGS | flags)
        pad = imgui.get_style().window_padding.x
        inner = Area(area.left + pad, area.top + pad, area.right - pad, area.bottom - pad)
        return Canvas(self._lettering), inner

    def _why_empty(self) -> str:
        if not self._view.profiler.recorder.enabled:
            return "Recording is off: the game called fs.set_enabled(False)."
        return "No frame has ended yet. If this stays, call fs.frame() once a frame."

    def _hud(self, screen: Area, line: Headline | None) -> Area:
        view, em = self._view, imgui.get_font_size()
        width, height = (round(ems * em) for ems in hud.SIZE_EM)
        room = (max(1, screen.width - width), max(1, screen.height - height))
        kept = view.settings
        left = round(screen.left + kept.hud_x * room[0])
        top = round(screen.top + kept.hud_y * room[1])
        area = Area(left, top, left + width, top + height)
        canvas, inner = self._begin("framescope HUD", area)
        if line:
            status = "paused" if view.paused else view.options.mode_key.upper()
            status = status if view.profiler.recorder.enabled else "off"
            status = "saved" if view.news.startswith("saved") else status
            status = "rec" if view.saves and view.saves.stream else status
            hud.paint(canvas, inner, view.table, line, view.budget_ns, view.gpu_is_doubtful, status)
        else:
            canvas.label(inner, "No frames yet", theme.DIM)
        pointer = canvas.pointer("hud", inner)
        if pointer.dragging:
            moved = imgui.get_io().mouse_delta
            kept.hud_x = _fraction(kept.hud_x + moved.x / room[0])
            kept.hud_y = _fraction(kept.hud_y + moved.y / room[1])
        elif pointer.clicked:
            view.set_mode("full")
        elif pointer.hovered:
            self.tooltip = Details("Click for the full overlay", note="Drag to move.")
        imgui.end()
        return area

    def _measure(self, screen: Area) -> Measures:
        sizer = Canvas(self._lettering, painting=False)
        gap, toolbar_px = sizer.px(0.45), imgui.get_frame_height()
        gutter_px = sizer.px(6.8 if screen.width < 70 * sizer.em else 8.5)
        cpu_px, gpu_px = map(sizer.px, self.history.heights_em(screen.height > 48 * sizer.em))
        history_px = (cpu_px + gpu_px + 2 + gap) * self._view.capture.has_frames
        return Measures(gap, gutter_px, toolbar_px, cpu_px, toolbar_px + gap + history_px)

    def _upper_px(self, sizer: Canvas, screen: Area, sizes: Measures) -> float:
        """Lays the timeline out. Returns the panel's height without its drawer."""
        view, pad = self._view, imgui.get_style().window_padding.x
        plot_px, fixed_px = screen.width - 2 * pad - sizes.gutter_px, 2 * pad + sizes.head_px
        view.live_frames = 2 if plot_px < 90 * sizer.em else 3
        left_px = screen.left + pad + sizes.gutter_px
        wanted_px = fixed_px + self.timeline.lay_out(sizer, left_px, plot_px)
        # The tabs must not move away under the pointer as rows come and go.
        if not (self._fitted_px and (view.drawer or self._is_on_tabs)):
            self._fitted_px = wanted_px
        fitted_px = min(self._fitted_px, AUTO_HEIGHT * screen.height)
        chosen_px = view.settings.panel_height * screen.height
        return max(fixed_px + sizer.px(4.8), chosen_px or fitted_px)

    def _full(self, screen: Area, line: Headline | None) -> Steps[list[Area]]:
        settings, sizes = self._view.settings, self._measure(screen)
        sizer = Canvas(self._lettering, painting=False)
        upper_px, drawer_px = sizes.toolbar_px + sizer.px(3.6), 0.0
        if line:
            self._view.excerpt()
            yield
            upper_px = self._upper_px(sizer, screen, sizes)
            drawer_px = self.drawer.height_px(sizer, screen.height)
            yield
        height_px = round(min(upper_px + drawer_px, screen.height))
        room_px = screen.height - height_px
        top = round(screen.top + min(settings.panel_y * screen.height, room_px))
        area = screen._replace(top=top, bottom=top + height_px)

        canvas, inner = self._begin("framescope", area)
        upper = inner._replace(bottom=inner.bottom - drawer_px)
        figures = yield from self._timeline_part(canvas, upper, sizes, line)
        self._is_on_tabs = area._replace(top=upper.bottom).contains(*imgui.get_io().mouse_pos)
        if figures.dragging:
            moved_px = top - screen.top + imgui.get_io().mouse_delta.y
            settings.panel_y = _fraction(min(moved_px, room_px) / screen.height)
        if line:
            yield
            on_drawer = self.drawer.draw(canvas, inner._replace(top=upper.bottom), line)
            self.tooltip = on_drawer or self.tooltip
            self._resize_handle(canvas, area._replace(top=inner.bottom), screen, top + drawer_px)
        imgui.end()
        return [area, *self._popup(inner.right, inner.top + sizes.toolbar_px + sizes.gap_px)]

    def _timeline_part(
        self, canvas: Canvas, area: Area, sizes: Measures, line: Headline | None
    ) -> Steps[Pointer]:
        """The toolbar, the history and the timeline. Returns the pointer on the figures."""
        bar = area._replace(bottom=area.top + sizes.toolbar_px)
        has_frames = self._view.capture.has_frames
        figures = self._toolbar(canvas, bar, sizes.gutter_px, line if has_frames else None)
        if not line:
            canvas.label(area._replace(top=bar.bottom), self._why_empty(), theme.DIM)
            return figures
        yield
        top, on_history = area.top + sizes.head_px, None
        if has_frames:
            plots = area._replace(top=bar.bottom + sizes.gap_px, bottom=top - sizes.gap_px)
            on_history = self.history.draw(canvas, plots, sizes.gutter_px, sizes.cpu_px)
            yield
        right = area.right + imgui.get_style().window_padding.x - 1  # for the scroll bar
        on_timeline = yield from self.timeline.draw(canvas, area._replace(top=top, right=right))
        self.tooltip = on_timeline or on_history or self.tooltip
        return figures

    def _toolbar(
        self, canvas: Canvas, bar: Area, gutter_px: float, line: Headline | None
    ) -> Pointer:
        view = self._view
        selected = ""
        if view.selection:
            first, last = (view.table.number[position] for position in view.selection)
            selected = f"Frame {first}" if first == last else f"Frames {first}–{last}"
        elif not view.profiler.recorder.enabled:
            selected = "Recording is off"
        count = len(notices.said) + len(view.whole.drops) + len(view.whole.warnings)
        model = toolbar.Toolbar(
            None if view.is_file else view.paused,
            line,
            selected,
            view.budget_ns,
            view.gpu_is_doubtful,
            view.filter,
            count,
            view.popup,
        )
        buttons, figures, self.filter_area, view.filter, self.is_typing = toolbar.paint(
            canvas, bar, gutter_px, model
        )

        hints = {
            "pause": f"Hold the view while the game runs on ({view.options.pause_key.upper()})",
            "hud": f"Shrink to the HUD ({view.options.mode_key.upper()})",
            "help": "Keys and gestures",
            "notices": "Warnings, and what was not recorded",
        }
        self.buttons.update(buttons)
        for name, pointer in buttons.items():
            if pointer.hovered and not view.popup:
                self.tooltip = Details(hints[name])
            if pointer.clicked and name == "pause":
                view.toggle_pause()
            elif pointer.clicked and name == "hud":
                view.set_mode("hud")
            elif pointer.clicked:
                view.toggle_popup(name)
        if figures.hovered and not figures.dragging and line:
            self.tooltip = tooltips.of_headline(line, bool(view.selection), view.gpu_is_doubtful)
        return figures

    def _resize_handle(self, canvas: Canvas, edge: Area, screen: Area, top: float) -> None:
        pointer = canvas.pointer("resize", edge)
        middle, half = round((edge.left + edge.right) / 2), canvas.px(1.4)
        y = round((edge.top + edge.bottom) / 2) - 1
        colour = theme.ACCENT if pointer.hovered or pointer.held else theme.BOUNDARY
        canvas.fill(Area(middle - half, y, middle + half, y + 2), colour, 1)
        if pointer.double_clicked:
            self._view.settings.panel_height = 0.0
        elif pointer.dragging:
            self._view.settings.panel_height = _fraction(
                (pointer.y + edge.height / 2 - top) / screen.height
            )
        elif pointer.hovered:
            self.tooltip = Details("Drag to resize", note="Double-click to fit the tracks.")

    def _popup(self, right: float, top: float) -> list[Area]:
        view = self._view
        if view.popup == "help":
            sections = popups.help_text(view.options, view.is_file)
        elif view.popup == "notices":
            sections = popups.notices_text(
                [*view.whole.warnings, *notices.said.values()], view.whole.drops
            )
        else:
            return []
        return [popups.paint(sections, right, top, self._lettering)]


def _fraction(value: float) -> float:
    return min(max(value, 0.0), 1.0)
