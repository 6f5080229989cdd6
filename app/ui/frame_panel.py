"""The frame panel: the toolbar, the history and the timeline, one above the other."""

from typing import NamedTuple

from framescope.core import notices
from framescope.dear_imgui.library import imgui
from framescope.layout import tooltips
from framescope.layout.area import Area
from framescope.layout.headline import Headline
from framescope.layout.steps import Steps
from framescope.layout.tooltips import Details
from framescope.panes.history import FrameHistory
from framescope.panes.timeline import Timeline
from framescope.view.state import ViewState
from framescope.widgets import theme, toolbar
from framescope.widgets.canvas import Canvas, Pointer


class Measures(NamedTuple):
    gap_px: float
    gutter_px: float  # for the names, left of the plots
    toolbar_px: float
    cpu_px: float  # the height of the history's upper plot
    head_px: float  # all that is above the timeline


class FramePanelInput(NamedTuple):
    figures: Pointer  # on the toolbar's figures
    tooltip: Details | None
    is_typing: bool


class FramePanel:
    def __init__(self, view: ViewState, buttons: dict[str, Pointer]) -> None:
        self._view, self._buttons = view, buttons
        self.history = FrameHistory(view)
        self.timeline = Timeline(view)
        self.filter_area = Area(0, 0, 0, 0)

    def measure(self, sizer: Canvas, room: Area) -> Measures:
        """Return the sizes that suit a window with `room`."""
        gap_px, toolbar_px = sizer.px(0.45), imgui.get_frame_height()
        gutter_px = sizer.px(6.8 if room.width < 70 * sizer.em else 8.5)
        cpu_px, gpu_px = map(sizer.px, self.history.heights_em(room.height > 48 * sizer.em))
        history_px = cpu_px + gpu_px + 2 + gap_px if self._view.capture.has_frames else 0
        return Measures(gap_px, gutter_px, toolbar_px, cpu_px, toolbar_px + gap_px + history_px)

    def draw(
        self, canvas: Canvas, area: Area, sizes: Measures, line: Headline | None, why_empty: str
    ) -> Steps[FramePanelInput]:
        """Draw the panel, whose timeline has been laid out. With no `line`, say `why_empty`."""
        bar = area._replace(bottom=area.top + sizes.toolbar_px)
        has_frames = self._view.capture.has_frames
        did = self._draw_toolbar(canvas, bar, sizes.gutter_px, line if has_frames else None)
        if not line:
            canvas.label(area._replace(top=bar.bottom), why_empty, theme.DIM)
            return did
        yield
        top, on_history = area.top + sizes.head_px, None
        if has_frames:
            plots = area._replace(top=bar.bottom + sizes.gap_px, bottom=top - sizes.gap_px)
            on_history = self.history.draw(canvas, plots, sizes.gutter_px, sizes.cpu_px)
            yield
        right = area.right + imgui.get_style().window_padding.x - 1  # for the scroll bar
        on_timeline = yield from self.timeline.draw(canvas, area._replace(top=top, right=right))
        return did._replace(tooltip=on_timeline or on_history or did.tooltip)

    def _draw_toolbar(
        self, canvas: Canvas, bar: Area, gutter_px: float, line: Headline | None
    ) -> FramePanelInput:
        view = self._view
        contents = toolbar.Toolbar(
            paused=None if view.is_file else view.paused,
            headline=line,
            selected=self._selected(),
            budget_ns=view.budget_ns,
            gpu_is_doubtful=view.gpu_is_doubtful,
            filter=view.filter,
            notices=len(notices.said) + len(view.whole.drops) + len(view.whole.warnings),
            popup=view.popup,
        )
        did = toolbar.paint(canvas, bar, gutter_px, contents)
        self.filter_area, view.filter = did.filter_area, did.filter
        self._buttons.update(did.buttons)

        tooltip = None
        for name, pointer in did.buttons.items():
            if pointer.hovered and not view.popup:
                tooltip = Details(self._hint(name))
            if pointer.clicked:
                self._press(name)
        if did.figures.hovered and not did.figures.dragging and line:
            tooltip = tooltips.of_headline(line, bool(view.selection), view.gpu_is_doubtful)
        return FramePanelInput(did.figures, tooltip, did.is_typing)

    def _selected(self) -> str:
        """Return the words that stand in place of the frame rate, if any do."""
        view = self._view
        if view.selection:
            first, last = (view.table.number[position] for position in view.selection)
            return f"Frame {first}" if first == last else f"Frames {first}–{last}"
        return "" if view.source.recorder_status().is_enabled else "Recording is off"

    def _hint(self, button: str) -> str:
        options = self._view.options
        return {
            "pause": f"Hold the view while the game runs on ({options.pause_key.upper()})",
            "hud": f"Shrink to the HUD ({options.mode_key.upper()})",
            "help": "Keys and gestures",
            "notices": "Warnings, and what was not recorded",
        }[button]

    def _press(self, button: str) -> None:
        if button == "pause":
            self._view.toggle_pause()
        elif button == "hud":
            self._view.set_mode("hud")
        else:
            self._view.toggle_popup(button)
