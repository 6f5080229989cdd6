"""The settings for how the panels look: their text, their opacity and where they dock."""

from framescope.layout.area import Area
from framescope.layout.tooltips import Details
from framescope.panes.pane import Pane
from framescope.view.settings import OPACITIES, TEXT_SIZES
from framescope.widgets.buttons import Buttons
from framescope.widgets.canvas import Canvas

HEADING_EM = 5


def _choice(row: Buttons, title: str, choices: tuple[int, ...], chosen: int) -> int:
    """Add a button for each percentage, and return the one that is chosen now."""
    row.heading(title, HEADING_EM)
    picked = [n for n in choices if row.add(f"{title} {n}", f"{n}%", is_lit=n == chosen)]
    return picked[0] if picked else chosen


class AppearancePane(Pane):
    title, hint = "Appearance", "The size of the text, and how much of the game shows through"
    is_setting = True

    def draw(self, canvas: Canvas, area: Area) -> Details | None:
        settings = self.view.settings
        row, area = self.split(canvas, area)
        settings.text_percent = _choice(row, "Text size", TEXT_SIZES, settings.text_percent)
        if not self.view.is_over_game:
            return None
        row, area = self.split(canvas, area)
        settings.opacity_percent = _choice(row, "Opacity", OPACITIES, settings.opacity_percent)
        row, area = self.split(canvas, area)
        row.heading("Dock at", HEADING_EM)
        for face, is_at_bottom in (("Top", False), ("Bottom", True)):
            hint = "Or drag the header there"
            if row.add(face.lower(), face, hint, settings.is_at_bottom == is_at_bottom):
                settings.is_at_bottom = is_at_bottom
        return row.tooltip
