"""The frame panel: the header, the history and the timeline, which every dashboard has."""

from framescope.core.stepwise import Steps
from framescope.dear_imgui.library import imgui
from framescope.layout.area import Area
from framescope.layout.tooltips import Details
from framescope.panes.history import FrameHistory
from framescope.panes.timeline import Timeline
from framescope.ui.header import Header
from framescope.view.state import ViewState
from framescope.widgets.canvas import Canvas, Pointer
from framescope.widgets.moving import MovingParts


class FramePanel:
    def __init__(self, view: ViewState, buttons: dict[str, Pointer], moving: MovingParts) -> None:
        self._view = view
        self.header = Header(view, buttons, moving)
        self.history = FrameHistory(view, moving)
        self.timeline = Timeline(view, buttons)

    @property
    def filter_area(self) -> Area:
        return self.header.filter_area

    def draw_plots(self, canvas: Canvas, history: Area, timeline: Area) -> Steps[Details | None]:
        """Draw the history and the timeline under it, and return a tooltip. There are frames."""
        has_history = self._view.capture.has_frames
        timeline = timeline if has_history else timeline._replace(top=history.top)
        yield from self.timeline.lay_out(canvas, timeline, _gutter_px(canvas, timeline))
        yield
        on_history = (
            (yield from self.history.draw(canvas, history, _gutter_px(canvas, history)))
            if has_history
            else None
        )
        yield
        scroll_bar_px = imgui.get_style().window_padding.x - 1
        return (yield from self.timeline.draw(canvas, scroll_bar_px)) or on_history


def _gutter_px(canvas: Canvas, area: Area) -> int:
    """Return the width for names, left of the plots."""
    return canvas.px(4 if area.width < 30 * canvas.em else 7)
