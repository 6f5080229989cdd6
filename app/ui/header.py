"""The header: the buttons that hold the game or the view, the conclusion, and the filter."""

from typing import NamedTuple

from framescope.core import notices
from framescope.core.analysis.pace.parts import Part
from framescope.core.stepwise import Steps
from framescope.dear_imgui.library import imgui
from framescope.layout import tooltips, wording
from framescope.layout.area import Area
from framescope.layout.conclusion import conclude
from framescope.layout.headline import Headline
from framescope.layout.tooltips import Details
from framescope.view.state import ViewState
from framescope.widgets import figures, header, history, theme
from framescope.widgets.buttons import Buttons
from framescope.widgets.canvas import Canvas, Pointer
from framescope.widgets.header import Phrase
from framescope.widgets.moving import MovingParts

MAX_FILTER_LENGTH = 200
LEAST_LEGEND_SHARE = 0.02
_LEGEND = {**wording.PARTS, Part.GC: "Garbage", Part.GIL: "GIL", Part.PRESENT: "Display"}


class HeaderInput(NamedTuple):
    words: Pointer  # on all that is no button
    tooltip: Details | None
    is_typing: bool


class Header:
    def __init__(self, view: ViewState, buttons: dict[str, Pointer], moving: MovingParts) -> None:
        self._view, self._buttons, self._moving = view, buttons, moving
        self.filter_area = Area(0, 0, 0, 0)
        self._phrases: list[Phrase] = []

    @property
    def words(self) -> str:
        """All that the last draw() had to say, whether or not there was room."""
        return " ".join(each.text(self._moving.trail) for each in self._phrases)

    def draw(self, canvas: Canvas, area: Area, line: Headline | None) -> Steps[HeaderInput]:
        view, row = self._view, Buttons(canvas, area, self._buttons)
        if not view.is_file:
            self._draw_transport(row)
        row.from_right = True
        self._draw_small_buttons(row, is_roomy=area.width > canvas.px(56))
        is_typing = area.width > canvas.px(36) and self._draw_filter(canvas, row, area.width)
        yield

        words = row.area._replace(left=row.area.left + canvas.px(0.3))
        self._phrases = self._phrases_of(line) if line and view.capture.has_frames else []
        header.paint(canvas, words, self._phrases, self._moving)
        pointer, tooltip = canvas.pointer("figures", words), None if view.popup else row.tooltip
        if pointer.hovered and not pointer.dragging and self._phrases and line:
            tooltip = tooltips.of_headline(line, bool(view.selection), view.gpu_is_doubtful)
        return HeaderInput(pointer, tooltip, is_typing)

    def _draw_transport(self, row: Buttons) -> None:
        """Draw the buttons at the left, which stop and start things."""
        view = self._view
        face, hint = "Resume" if view.paused else "Pause", "Hold the view while the game runs on"
        if row.add(
            "pause", face, hint, view.paused, key=view.options.pause_key, as_wide_as="Resume"
        ):
            view.toggle_pause()
        if not (controls := view.controls) or not controls.can_freeze_in_window:
            return
        is_frozen, options = controls.is_frozen, view.options
        if not is_frozen and row.area.width < 30 * imgui.get_font_size():
            return  # the conclusion needs the room
        face, hint = (
            ("Thaw", "Let the game run") if is_frozen else ("Freeze", "Stop the game itself")
        )
        if row.add("freeze", face, hint, is_frozen, key=options.freeze_key, as_wide_as="Freeze"):
            (controls.thaw if is_frozen else controls.freeze)()
        if is_frozen and row.add("step", "Step", "Run one frame", key=options.step_key):
            controls.step()

    def _draw_small_buttons(self, row: Buttons, is_roomy: bool) -> None:
        view = self._view
        if row.add("help", "?", "Keys, gestures and colours", view.popup == "help", theme.DIM):
            view.toggle_popup("help")
        key, hint = view.options.mode_key, "Shrink to a small box"
        if is_roomy and view.is_over_game and row.add("hud", "HUD", hint, False, theme.DIM, key):
            view.set_mode("hud")
        count = len(notices.said) + len(view.whole.drops) + len(view.whole.warnings)
        hint, is_open = "Warnings, and what was not recorded", view.popup == "notices"
        if count and row.add("notices", f"! {count}", hint, is_open, theme.WARN):
            view.toggle_popup("notices")

    def _draw_filter(self, canvas: Canvas, row: Buttons, header_px: float) -> bool:
        """Draw the filter's box, and return whether it has the keyboard."""
        if not (box := row.take(min(max(canvas.px(4), 0.07 * header_px), canvas.px(12)))):
            return False
        imgui.set_cursor_screen_pos(box.top_left)
        imgui.set_next_item_width(box.width)
        flags = imgui.InputTextFlags_.escape_clears_all
        _, typed = imgui.input_text_with_hint("##filter", "Filter", self._view.filter, flags)
        canvas.width(typed)  # to notice glyphs that are missing
        self.filter_area, self._view.filter = box, typed[:MAX_FILTER_LENGTH]
        return imgui.is_item_active()

    def _phrases_of(self, line: Headline) -> list[Phrase]:
        view, answer = self._view, self._view.analyst.chosen.answer
        if view.selection:
            name = wording.frames(*(view.table.number.item(end) for end in view.selection))
            pace = header.selection_phrases(name, view.budget_ns)
        elif not view.source.recorder_status().is_enabled:
            return [Phrase(0, "Recording is off", theme.ACCENT)]
        elif felt := figures.felt_pace(answer):
            took_ns = answer.steps.typical_ns if answer.steps else answer.on_demand_ns
            pace = header.felt_phrases(*felt, took_ns or answer.frame_ns)
        else:
            pace = header.rate_phrases(view.budget_ns)
        return [*pace, *header.conclusion_phrases(conclude(answer)), *self._legend(line)]

    def _legend(self, line: Headline) -> list[Phrase]:
        means_ns = self._moving.trail.parts_ns
        parts = [
            (_LEGEND[part], figures.part_ns(part), theme.PART_COLOURS[part])
            for part in history.STACKED
            if part == Part.WORK or means_ns[part] >= LEAST_LEGEND_SHARE * line.frame_ns
        ]
        if line.gpu_ns is not None and self._view.has_gpu_times:
            parts.insert(1, ("GPU", figures.gpu_ns, theme.GPU))
        return header.legend_phrases(parts)
