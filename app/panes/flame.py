"""A flame graph of the chosen frames, top-down or bottom-up."""

import functools

from framescope.core import text
from framescope.core.analysis.calls.flame import Flame, flames
from framescope.core.model.sites import Kind, Site
from framescope.core.stepwise import Steps
from framescope.dear_imgui.library import imgui
from framescope.layout import flame_boxes, tooltips, wording
from framescope.layout.area import Area
from framescope.layout.flame_boxes import FlameBox
from framescope.layout.tooltips import Details
from framescope.panes.pane import Pane, say_why_empty
from framescope.view.state import BarMenu, ViewState
from framescope.widgets import bars, theme
from framescope.widgets.buttons import Buttons
from framescope.widgets.canvas import Canvas, Pointer

ROW_EM = 1.35
BATCH_FRAMES, LIVE_BATCH_FRAMES = 500, 12
LIVE_FRAMES = 48


class FlamePane(Pane):
    title, hint = "Flame", "All the calls of the selected frames, each as wide as its time"

    def __init__(self, view: ViewState, buttons: dict[str, Pointer]) -> None:
        super().__init__(view, buttons)
        self.is_bottom_up = self.has_waits = False
        self.zoom: tuple[Site, ...] = ()
        self.shown: list[tuple[FlameBox, Area]] = []
        self._top = Flame(Site("", Kind.SCOPE))
        self._frame_count = 1
        self._made_for: object = None

    def prepare(self) -> Steps[None]:
        found, is_live = self.view.analyst.chosen, not self.view.paused
        if (key := (found, self.is_bottom_up, self.has_waits)) == self._made_for:
            return
        frames = found.frames[-LIVE_FRAMES:] if is_live else found.frames
        top, size = Flame(self._top.site), LIVE_BATCH_FRAMES if is_live else BATCH_FRAMES
        for first in range(0, len(frames), size):
            yield
            batch = frames[first : first + size]
            for track, flame in flames(found.capture, batch, self.is_bottom_up, self.has_waits):
                if not track.warning:  # or its times are wrong
                    flame_boxes.merge(
                        top, Flame(top.site, flame.total_ns, False, {flame.site: flame})
                    )
        self._frame_count = len(frames) if found.capture.has_frames else 1
        self._top, self._made_for = top, key

    def _draw_buttons(self, row: Buttons) -> None:
        for name, face, hint, is_bottom_up in (
            ("top-down", "Top-down", "Under each function, what it calls", False),
            ("bottom-up", "Bottom-up", "Each function's own time, and under it its callers", True),
        ):
            if row.add(name, face, hint, self.is_bottom_up == is_bottom_up):
                self.is_bottom_up, self.zoom = is_bottom_up, ()
        if row.check("waits", "Waits", "Show time that was no work too", self.has_waits):
            self.has_waits = not self.has_waits
        if self.zoom and row.add("unzoom", "Zoom out"):
            self.zoom = ()
        row.say(f"{self.view.chosen_words()}. Click a bar to zoom.")

    def draw(self, canvas: Canvas, area: Area) -> Details | None:
        row, body = self.split(canvas, area)
        self._draw_buttons(row)
        self.shown, tooltip = [], None
        if not self._top.total_ns:
            say_why_empty(canvas, body, "These frames have no spans and no samples.")
            return row.tooltip
        imgui.set_cursor_screen_pos(body.top_left)
        if imgui.begin_child("flame", (body.width, max(1.0, body.height))):
            tooltip = self._draw_graph(Canvas(canvas.lettering), body)
        imgui.end_child()
        return tooltip or row.tooltip

    def _draw_graph(self, canvas: Canvas, body: Area) -> Details | None:
        right = body.right - imgui.get_style().scrollbar_size
        boxes = flame_boxes.place(self._top, self.zoom, body.left, right)
        row_px, top = canvas.px(ROW_EM), body.top - round(imgui.get_scroll_y())
        bottom = top + row_px * (1 + max((box.row for box in boxes), default=0))
        pointer = canvas.pointer("flames", Area(body.left, top, right, bottom))
        tooltip = None
        for box in boxes:
            y = top + box.row * row_px
            if not body.top - row_px < y < body.bottom:
                continue
            area = Area(round(box.left_px), y, round(box.right_px) - 1, y + row_px - 1)
            self.shown.append((box, area))
            self._paint(canvas, area, box)
            if pointer.hovered and area.contains(pointer.x, pointer.y):
                canvas.outline(area, theme.TEXT)
                tooltip = self._describe(box)
                if pointer.right_clicked and box.row:
                    zoom = functools.partial(setattr, self, "zoom", box.path)
                    self.view.open_menu(BarMenu(box.flame.site, zoom, pointer.x, pointer.y))
                if pointer.clicked:
                    self.zoom = box.path[:-1] if box.path == self.zoom else box.path
                    if box.row and box.flame.site.file:
                        self.view.show_source(box.flame.site)
        return tooltip

    def _paint(self, canvas: Canvas, area: Area, box: FlameBox) -> None:
        flame, words = box.flame, self.view.filter.strip().casefold()
        is_lit = words in flame.site.name.casefold()
        colour = theme.bar_colour(flame.site, box.row) if box.row else theme.FRAME
        time_ns = flame.total_ns / self._frame_count
        if flame.is_estimated:
            bars.paint_estimate(canvas, area, colour, is_lit)
        else:
            canvas.fill(area, colour if is_lit else theme.faded(colour, 0.22))
        if area.width > 2 * canvas.em:
            mark = "~" if flame.is_estimated else ""
            took = mark + wording.brief(time_ns) if mark else text.duration(time_ns)
            bars.letter(
                canvas, area, flame.site, (took,), theme.TEXT if is_lit else theme.FAINT, mark
            )

    def _describe(self, box: FlameBox) -> Details:
        flame, count = box.flame, self._frame_count
        about = "about " if flame.is_estimated else ""
        unit = " a frame" if self.view.capture.has_frames else ""
        track = self._top.children[box.path[0]]
        facts = [("Time", about + text.duration(flame.total_ns / count) + unit)]
        if box.row:
            if not self.is_bottom_up:
                facts.append(("Self time", about + text.duration(flame.self_ns / count) + unit))
            facts.append(("Share", f"{flame.total_ns / track.total_ns:.1%} of {track.site.name}"))
            facts += tooltips.hottest_facts(self.view.analyst.chosen.busy_lines, flame.site)
            facts += tooltips.source_facts(flame.site)
        note = "An estimate from samples." if flame.is_estimated else ""
        return Details(text.printable(flame.site.name), tuple(facts), note, flame.site)
