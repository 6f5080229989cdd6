"""A dashboard: all that we draw in one window, which is the frame panel and the panes."""

from abc import ABC, abstractmethod

from framescope.core import notices
from framescope.core.stepwise import Steps
from framescope.dear_imgui.library import imgui
from framescope.layout.area import Area
from framescope.layout.headline import Headline
from framescope.layout.tooltips import Details
from framescope.layout.trail import Trail
from framescope.panes import bar_menu
from framescope.panes.registry import PaneSet
from framescope.ui.frame_panel import FramePanel
from framescope.view.state import ViewState
from framescope.widgets import popups, theme, tooltip
from framescope.widgets.canvas import Canvas, Lettering, Pointer
from framescope.widgets.moving import MovingParts

_FIXED = (
    imgui.WindowFlags_.no_decoration
    | imgui.WindowFlags_.no_move
    | imgui.WindowFlags_.no_scroll_with_mouse
    | imgui.WindowFlags_.no_saved_settings
    | imgui.WindowFlags_.no_focus_on_appearing
    | imgui.WindowFlags_.no_nav
    | imgui.WindowFlags_.no_docking
)


class Dashboard(ABC):
    """Owns the parts, the theme and the tooltip. A subclass decides where the parts go."""

    def __init__(self, view: ViewState) -> None:
        self.view = view
        self.lettering = Lettering()
        self.buttons: dict[str, Pointer] = {}  # those of the last draw(), by name
        self.moving = MovingParts()
        self.frame_panel = FramePanel(view, self.buttons, self.moving)
        self.panes = PaneSet(view, self.buttons)
        self.tooltip: Details | None = None
        self.is_typing = False
        self.is_square = False  # no round corners, which are slow to draw in software

    def draw(self, may_move: bool = False) -> Steps[list[Area]]:
        """Draw in the current ImGui frame, and return the parts of the screen that were covered.

        With `may_move`, ticks can then renew the parts that are listed in `moving`.
        """
        self.moving.begin(may_move)
        em = imgui.get_font_size()
        viewport, margin = imgui.get_main_viewport(), round(0.45 * em)
        (x, y), (width, height) = viewport.work_pos, viewport.work_size
        screen = Area(x + margin, y + margin, x + width - margin, y + height - margin)
        self.tooltip, self.is_typing = None, False
        self.buttons.clear()
        # No `finally`: steps that are dropped half done must not touch ImGui.
        pop_theme = theme.push(em, self.is_square, self.view.settings.opacity_percent / 100)
        yield
        areas = yield from self.arrange(screen)
        if self.tooltip and self.view.popup != "menu":
            tooltip.paint(self.tooltip, self.lettering)
        pop_theme()
        return areas

    @property
    def is_small(self) -> bool:
        """Whether the last draw() was of the HUD, which has little that a tick does not renew."""
        return False

    def status(self) -> str:
        """Return words that are on screen, and that the game or a save may change at any time."""
        return ""

    def set_headline(self, line: Headline) -> None:
        """Have the figures say what `line` does. The view must have been analysed."""
        view = self.view
        self.moving.trail = Trail.of(view.capture, view.table, view.analyst.split, line)

    @abstractmethod
    def arrange(self, screen: Area) -> Steps[list[Area]]:
        """Draw the parts within `screen`, and return the areas that they cover."""

    def begin_window(self, name: str, area: Area, flags: int = 0) -> tuple[Canvas, Area]:
        """Begin a bare ImGui window, and return its canvas and the area inside its padding."""
        imgui.set_next_window_pos(area.top_left)
        imgui.set_next_window_size((area.width, area.height))
        imgui.begin(name, flags=_FIXED | flags)
        pad = imgui.get_style().window_padding.x
        inner = Area(area.left + pad, area.top + pad, area.right - pad, area.bottom - pad)
        return Canvas(self.lettering), inner

    def draw_popup(self, right: float, top: float) -> list[Area]:
        """Draw the popup that is open, if any, and return the area that it covers."""
        view = self.view
        if view.popup == "menu" and view.menu:
            return [bar_menu.draw(view, view.menu, self.lettering, self.buttons)]
        if view.popup == "help":
            sections = popups.help_text(
                view.options, view.is_file, view.is_over_game, self.panes.absences()
            )
        elif view.popup == "notices":
            messages = [*view.whole.warnings, *notices.said.values()]
            sections = popups.notices_text(messages, view.whole.drops)
        else:
            return []
        return [popups.paint(sections, right, top, self.lettering)]
