"""The dashboard over a game: the full overlay or the HUD, which the user can move."""

from framescope.dear_imgui.library import imgui
from framescope.layout.area import Area
from framescope.layout.headline import Headline, headline
from framescope.layout.steps import Steps
from framescope.layout.tooltips import Details
from framescope.panes.drawer import Drawer
from framescope.ui.dashboard import Dashboard
from framescope.ui.frame_panel import Measures
from framescope.view.state import ViewState
from framescope.widgets import hud, theme
from framescope.widgets.canvas import Canvas

AUTO_HEIGHT = 0.52  # of the window, at most, with no pane open: the game must stay visible


class OverlayDashboard(Dashboard):
    def __init__(self, view: ViewState) -> None:
        super().__init__(view)
        self.drawer = Drawer(view, self.panes, self.buttons)
        self._fitted_px = 0.0
        self._is_on_tabs = False

    def arrange(self, screen: Area) -> Steps[list[Area]]:
        view, em = self.view, imgui.get_font_size()
        line = headline(view.table, view.selection) if view.capture.frames else None
        if view.mode == "hud" or screen.width < 18 * em or screen.height < 12 * em:
            return [self._draw_hud(screen, line)]
        return (yield from self._draw_full(screen, line))

    def _draw_hud(self, screen: Area, line: Headline | None) -> Area:
        view, settings, em = self.view, self.view.settings, imgui.get_font_size()
        width, height = (round(ems * em) for ems in hud.SIZE_EM)
        room_x, room_y = max(1, screen.width - width), max(1, screen.height - height)
        left = round(screen.left + settings.hud_x * room_x)
        top = round(screen.top + settings.hud_y * room_y)
        area = Area(left, top, left + width, top + height)
        canvas, inner = self.begin_window("framescope HUD", area)
        if line:
            status = self._hud_status()
            hud.paint(canvas, inner, view.table, line, view.budget_ns, view.gpu_is_doubtful, status)
        else:
            canvas.label(inner, "No frames yet", theme.DIM)
        pointer = canvas.pointer("hud", inner)
        if pointer.dragging:
            moved = imgui.get_io().mouse_delta
            settings.hud_x = _fraction(settings.hud_x + moved.x / room_x)
            settings.hud_y = _fraction(settings.hud_y + moved.y / room_y)
        elif pointer.clicked:
            view.set_mode("full")
        elif pointer.hovered:
            self.tooltip = Details("Click for the full overlay", note="Drag to move.")
        imgui.end()
        return area

    def _hud_status(self) -> str:
        view = self.view
        if view.is_streaming:
            return "rec"
        if view.news.startswith("saved"):
            return "saved"
        if not view.source.recorder_status().is_enabled:
            return "off"
        return "paused" if view.paused else view.options.mode_key.upper()

    def _draw_full(self, screen: Area, line: Headline | None) -> Steps[list[Area]]:
        view, sizer = self.view, Canvas(self.lettering, painting=False)
        sizes = self.frame_panel.measure(sizer, screen)
        panel_px, drawer_px = sizes.toolbar_px + sizer.px(3.6), 0.0
        if line:
            yield from view.analyse()
            yield from self.frame_panel.timeline.prepare()
            if pane := self.panes.with_tabs().get(view.open_pane):
                yield from pane.prepare()
            panel_px = self._lay_out(sizer, screen, sizes)
            drawer_px = self.drawer.height_px(sizer, screen.height)
            yield
        height_px = round(min(panel_px + drawer_px, screen.height))
        room_px = screen.height - height_px
        top = round(screen.top + min(view.settings.panel_y * screen.height, room_px))
        area = screen._replace(top=top, bottom=top + height_px)

        canvas, inner = self.begin_window("framescope", area)
        panel = inner._replace(bottom=inner.bottom - drawer_px)
        did = yield from self.frame_panel.draw(canvas, panel, sizes, line, self._why_empty())
        self.tooltip, self.is_typing = did.tooltip, did.is_typing
        self._is_on_tabs = area._replace(top=panel.bottom).contains(*imgui.get_io().mouse_pos)
        if did.figures.dragging:
            moved_px = top - screen.top + imgui.get_io().mouse_delta.y
            view.settings.panel_y = _fraction(min(moved_px, room_px) / screen.height)
        if line:
            yield
            on_drawer = self.drawer.draw(canvas, inner._replace(top=panel.bottom), line)
            self.tooltip = on_drawer or self.tooltip
            self._resize_handle(canvas, area._replace(top=inner.bottom), screen, top + drawer_px)
        imgui.end()
        return [area, *self.draw_popup(inner.right, inner.top + sizes.toolbar_px + sizes.gap_px)]

    def _lay_out(self, sizer: Canvas, screen: Area, sizes: Measures) -> float:
        """Lay the timeline out, and return the overlay's height without its drawer."""
        view, pad = self.view, imgui.get_style().window_padding.x
        plot_px, fixed_px = screen.width - 2 * pad - sizes.gutter_px, 2 * pad + sizes.head_px
        view.viewport.live_frames = 2 if plot_px < 90 * sizer.em else 3
        left_px = screen.left + pad + sizes.gutter_px
        wanted_px = fixed_px + self.frame_panel.timeline.lay_out(sizer, left_px, plot_px)
        # The tabs must not move away under the pointer as rows come and go.
        if not (self._fitted_px and (view.open_pane or self._is_on_tabs)):
            self._fitted_px = wanted_px
        fitted_px = min(self._fitted_px, AUTO_HEIGHT * screen.height)
        chosen_px = view.settings.panel_height * screen.height
        return max(fixed_px + sizer.px(4.8), chosen_px or fitted_px)

    def _why_empty(self) -> str:
        if not self.view.source.recorder_status().is_enabled:
            return "Recording is off: the game called fs.set_enabled(False)."
        return "No frame has ended yet. If this stays, call fs.frame() once a frame."

    def _resize_handle(self, canvas: Canvas, edge: Area, screen: Area, top: float) -> None:
        pointer, settings = canvas.pointer("resize", edge), self.view.settings
        middle, half = round((edge.left + edge.right) / 2), canvas.px(1.4)
        y = round((edge.top + edge.bottom) / 2) - 1
        colour = theme.ACCENT if pointer.hovered or pointer.held else theme.BOUNDARY
        canvas.fill(Area(middle - half, y, middle + half, y + 2), colour, 1)
        if pointer.double_clicked:
            settings.panel_height = 0.0
        elif pointer.dragging:
            settings.panel_height = _fraction((pointer.y + edge.height / 2 - top) / screen.height)
        elif pointer.hovered:
            self.tooltip = Details("Drag to resize", note="Double-click to fit the tracks.")


def _fraction(value: float) -> float:
    return min(max(value, 0.0), 1.0)
