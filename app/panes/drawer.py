"""The overlay's tabs, the line of status beside them, and the pane that is open."""

from framescope.core import text
from framescope.dear_imgui.library import imgui
from framescope.layout.area import Area
from framescope.layout.headline import Headline
from framescope.layout.tooltips import Details
from framescope.panes.registry import PaneSet
from framescope.view.state import ViewState
from framescope.widgets import theme
from framescope.widgets.buttons import Buttons
from framescope.widgets.canvas import Canvas, Pointer


class Drawer:
    def __init__(self, view: ViewState, panes: PaneSet, buttons: dict[str, Pointer]) -> None:
        self._view, self._panes, self._buttons = view, panes, buttons

    def height_px(self, canvas: Canvas, room_px: float) -> float:
        """Return the height of the tabs and the open pane, in a window that has `room_px`."""
        tabs_px = canvas.px(0.3) + imgui.get_frame_height()
        if pane := self._panes.with_tabs().get(self._view.open_pane):
            return tabs_px + min(canvas.px(pane.height_em), round(0.33 * room_px))
        return tabs_px

    def draw(self, canvas: Canvas, area: Area, line: Headline) -> Details | None:
        """Draw the tabs and the open pane, and return a tooltip."""
        view, top, panes = self._view, area.top + canvas.px(0.3), self._panes.with_tabs()
        strip = area._replace(top=top, bottom=top + imgui.get_frame_height())
        row, open_pane = Buttons(canvas, strip, self._buttons), panes.get(view.open_pane)
        for name, pane in panes.items():
            badge, is_open = pane.badge, pane is open_pane
            face = f"{pane.title} {badge}" if badge else pane.title
            colour = theme.BAD if pane.is_urgent else theme.DIM
            if row.add(name, face, "" if is_open else pane.hint, is_open, colour):
                view.open_pane = "" if is_open else name
        words, colour = self.status(line)
        tooltip = row.tooltip
        is_cut = row.say(words, colour)
        if is_cut and row.area.width > 0 and canvas.pointer("status", row.area).hovered:
            tooltip = Details(words)
        body = area._replace(top=strip.bottom + canvas.px(0.4))
        if open_pane and body.height > 3 * canvas.em:
            tooltip = open_pane.draw(canvas, body) or tooltip
        return tooltip

    def status(self, line: Headline) -> tuple[str, int]:
        """Return the words beside the tabs, and their colour."""
        if news := self._view.news:
            return text.printable(news), theme.ACCENT
        if remark := self._panes.remark():
            return remark
        return f"framescope takes {text.duration(line.overlay_ns)} a frame", theme.FAINT
