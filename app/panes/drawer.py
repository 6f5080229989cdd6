"""The tabs under the timeline, the line of status beside them, and the pane that is open."""

from framescope.core import text
from framescope.dear_imgui.library import imgui
from framescope.layout.area import Area
from framescope.layout.headline import Headline
from framescope.layout.tooltips import Details, pace
from framescope.panes.gpu import GpuPane
from framescope.panes.hitches import HitchesPane
from framescope.panes.inspector import InspectorPane
from framescope.panes.muted import MutedPane
from framescope.panes.pane import Pane, hint_of
from framescope.panes.saving import SavingPane
from framescope.panes.statistics import StatisticsPane
from framescope.view.state import ViewState
from framescope.widgets import theme
from framescope.widgets.canvas import Canvas, Pointer
from framescope.widgets.table import Buttons


class Drawer:
    def __init__(self, view: ViewState, buttons: dict[str, Pointer]) -> None:
        self._view, self._buttons = view, buttons
        self.hitches = HitchesPane(view, buttons)
        self.panes: dict[str, Pane] = {
            "hitches": self.hitches,
            "statistics": StatisticsPane(view, buttons),
            "inspector": InspectorPane(view, buttons),
            "gpu": GpuPane(view, buttons),
            "muted": MutedPane(view, buttons),
            "save": SavingPane(view, buttons),
        }

    def height_px(self, canvas: Canvas, room_px: float) -> float:
        pane_px = min(canvas.px(7.5 if self._view.drawer == "save" else 17), round(0.33 * room_px))
        return canvas.px(0.3) + imgui.get_frame_height() + pane_px * bool(self._view.drawer)

    def draw(self, canvas: Canvas, area: Area, line: Headline) -> Details | None:
        view, top = self._view, area.top + canvas.px(0.3)
        strip = area._replace(top=top, bottom=top + imgui.get_frame_height())
        row, open_pane = Buttons(canvas, strip, self._buttons), self.panes.get(view.drawer)
        for name, pane in self.panes.items():
            badge = pane.badge
            is_urgent = (name == "hitches" and badge) or (
                name == "save" and view.saves and view.saves.stream
            )
            face, colour = (
                f"{pane.title} {badge}" if badge else pane.title,
                theme.BAD if is_urgent else theme.DIM,
            )
            if row.add(name, face, pane.hint * (pane is not open_pane), pane is open_pane, colour):
                view.drawer = "" if pane is open_pane else name
        words, colour = self.status(line)
        found = hint_of(row)
        is_cut = row.say(words, colour)
        if is_cut and row.area.width > 0 and canvas.pointer("status", row.area).hovered:
            found = Details(words)
        body = area._replace(top=strip.bottom + canvas.px(0.4))
        if open_pane and body.height > 3 * canvas.em:
            found = open_pane.draw(canvas, body) or found
        return found

    def status(self, line: Headline) -> tuple[str, int]:
        view = self._view
        if view.news:
            return text.printable(view.news), theme.ACCENT
        if selected := self.hitches.selected():
            causes, frame = self.hitches.causes(*selected), selected.frame
            if causes and frame.duration_ns > theme.OVER_BUDGET * view.budget_ns:
                return text.printable(str(causes[0])), theme.WARN
            return f"Verdict: {pace(frame, view.budget_ns)}", theme.DIM
        return f"framescope takes {text.duration(line.overlay_ns)} a frame", theme.FAINT
