"""The overlay's tabs, the line of status beside them, and the pane that is open."""

from framescope.core import text
from framescope.core.stepwise import Steps
from framescope.dear_imgui.library import imgui
from framescope.layout import placement
from framescope.layout.area import Area
from framescope.layout.headline import Headline
from framescope.layout.tooltips import Details
from framescope.panes.pane import Pane
from framescope.panes.registry import PaneSet
from framescope.view.state import ViewState
from framescope.widgets import theme
from framescope.widgets.buttons import Buttons
from framescope.widgets.canvas import Canvas, Pointer


class Drawer:
    def __init__(self, view: ViewState, panes: PaneSet, buttons: dict[str, Pointer]) -> None:
        self._view, self._panes, self._buttons = view, panes, buttons
        self.pane_area = Area(0, 0, 0, 0)  # where the open pane was last drawn

    @property
    def open_pane(self) -> Pane | None:
        name = self._view.open_pane
        return self._panes[name] if name and self._panes[name].has_tab else None

    @property
    def _beside(self) -> Pane | None:
        """The inspector, if it stands beside the open pane."""
        view = self._view
        return self._panes["inspector"] if view.has_source_beside and view.inspected else None

    def prepare(self, area: Area, em: float) -> Steps[None]:
        """Do the costly work for drawing the open pane in `area`."""
        if pane := self.open_pane:
            is_list = not (pane.is_setting or pane.stands_beside)
            self._view.has_source_beside = is_list and area.width >= placement.WIDE_EM * em
            yield from pane.prepare()
            if beside := self._beside:
                yield from beside.prepare()

    def draw(self, canvas: Canvas, tabs: Area, area: Area | None, line: Headline) -> Details | None:
        """Draw the tabs, and the open pane in `area`. Returns a tooltip."""
        pane, beside = self.open_pane, self._beside
        tooltip = self._draw_tabs(canvas, tabs, line)
        if not area or not pane:
            self._view.has_source_beside = False
            return tooltip
        if pane.is_setting:
            pages, area = area.split_top(imgui.get_frame_height(), canvas.px(0.4))
            tooltip = self._draw_pages(Buttons(canvas, pages, self._buttons)) or tooltip
        elif beside:
            width_px = round((1 - placement.SIDE_SHARE) * area.width)
            area, side = area.split_left(width_px, canvas.px(0.6))
            tooltip = beside.draw(canvas, side) or tooltip
        self.pane_area = area
        return pane.draw(canvas, area) or tooltip

    def _draw_tabs(self, canvas: Canvas, strip: Area, line: Headline) -> Details | None:
        view, panes, open_pane = self._view, self._panes.with_tabs(), self.open_pane
        row = Buttons(canvas, strip, self._buttons)
        settings = {name: pane for name, pane in panes.items() if pane.is_setting}
        is_urgent = any(pane.is_urgent for pane in settings.values())
        is_open = open_pane in settings.values()
        row.from_right = True
        hint = "Settings: text size, opacity, saving and muting"
        if row.gear("settings", hint, is_open, theme.BAD if is_urgent else theme.DIM):
            view.open_pane = "" if is_open else next(iter(settings))
        row.from_right = False
        for name, pane in panes.items():
            is_open = pane is open_pane
            if not pane.is_setting and row.tab(
                name, pane.title, "" if is_open else pane.hint, is_open, pane.badge, pane.is_urgent
            ):
                view.open_pane = "" if is_open else name
        words, colour = self.status(line)
        if row.area.width < canvas.px(6):
            return row.tooltip
        is_cut = row.say(words, colour, at_right=True)
        return (
            Details(words) if is_cut and canvas.pointer("status", row.area).hovered else row.tooltip
        )

    def _draw_pages(self, row: Buttons) -> Details | None:
        for name, pane in self._panes.with_tabs().items():
            is_open = pane is self.open_pane
            if pane.is_setting and row.tab(name, pane.title, pane.hint, is_open, pane.badge):
                self._view.open_pane = name
        return row.tooltip

    def status(self, line: Headline) -> tuple[str, int]:
        """Return the words beside the tabs, and their colour."""
        if news := self._view.news:
            return text.printable(news), theme.ACCENT
        if remark := self._panes.remark():
            return remark
        return f"framescope takes {text.duration(line.overlay_ns)} a frame", theme.FAINT
