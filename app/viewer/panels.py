"""The panes, docked, under a row of buttons for files."""

import os
from collections.abc import Callable

from framescope.cli import file_commands
from framescope.cli.terminal import UsageError
from framescope.core import text
from framescope.core.formats.registry import suffix_of
from framescope.core.model.capture import Capture
from framescope.dear_imgui.library import imgui
from framescope.layout.area import Area
from framescope.layout.headline import Headline, headline
from framescope.layout.steps import Steps
from framescope.layout.tooltips import WORK_NOTE
from framescope.panes.pane import Pane
from framescope.ui.overlay_panels import Panels
from framescope.view.state import ViewState
from framescope.viewer.compare_pane import ComparePane
from framescope.viewer.file_dialog import FileDialog
from framescope.widgets import theme
from framescope.widgets.canvas import Canvas
from framescope.widgets.table import Buttons

TIMELINE = "Timeline"
_DOCKED = (
    imgui.WindowFlags_.no_scrollbar
    | imgui.WindowFlags_.no_scroll_with_mouse
    | imgui.WindowFlags_.no_collapse
)


class ViewerPanels(Panels):
    def __init__(self, view: ViewState) -> None:
        super().__init__(view)
        self.path = ""
        self.dialog: FileDialog | None = None
        self.comparing = ComparePane(view, self.buttons)
        shared = [self.drawer.panes[name] for name in ("statistics", "hitches", "gpu", "inspector")]
        self._panes: list[Pane] = [*shared, self.comparing]
        self._raised = ""  # a pane to bring to the front
        self._is_wide: bool | None = None  # what the panes were last docked for

    @property
    def is_raising(self) -> bool:
        """A pane is on its way to the front, which takes ImGui some frames."""
        return bool(self._raised)

    def open(self, path: str, capture: Capture | None = None) -> str:
        """Returns a problem, or nothing."""
        try:
            capture = capture or file_commands.load(path)
        except UsageError as error:
            return str(error)
        view, self.path = self._view, path
        view.profiler.paused, view.inspected = capture, None
        view.sync(refresh=True)
        view.selection = None
        if capture.has_frames and len(capture.frames) > 1:
            worst = 1 + int(view.table.duration_ns[1:].argmax())
            view.fit(
                *(
                    int(times_ns[at])
                    for times_ns, at in (
                        (view.table.start_ns, max(1, worst - 1)),
                        (view.table.end_ns, worst),
                    )
                )
            )
        else:
            view.fit_all()
        self._raised = self._panes[bool(self.drawer.hitches.badge)].title
        return ""

    def compare_with(self, path: str, capture: Capture | None = None) -> str:
        try:
            self.comparing.before = path, capture or file_commands.load(path)
        except UsageError as error:
            return str(error)
        self._raised = self.comparing.title
        return ""

    def _save_as(self, path: str) -> str:
        view = self._view
        first, last = view.selection or (0, 0)
        capture = (
            view.capture.of_frames(view.capture.frames[first : last + 1])
            if view.selection
            else view.whole
        )
        try:
            suffix_of(path)
            capture.save(path)
        except (OSError, ValueError) as error:
            return str(error)
        view.tell(f"saved {path}")
        return ""

    def _why_empty(self) -> str:
        return "This file has no spans." if self.path else "Open a capture, or drop one here."

    def _arrange(self, screen: Area, line: Headline | None) -> Steps[list[Area]]:
        view, (width, height) = self._view, imgui.get_io().display_size
        if is_of_all := bool(line and not view.selection):  # a file's last second is not special
            line = headline(view.table, (view.table.after_start_up, len(view.capture.frames) - 1))
        bar_px = imgui.get_frame_height() + 2 * imgui.get_style().window_padding.x
        self._file_bar(Area(0, 0, width, bar_px), line)
        self._dock(Area(0, bar_px, width, height))
        if found := self._window(TIMELINE):
            canvas, area = found
            sizes = self._measure(area._replace(bottom=area.top + height))
            if line:
                self.timeline.lay_out(
                    canvas, area.left + sizes.gutter_px, max(1, area.width - sizes.gutter_px)
                )
            figures = yield from self._timeline_part(canvas, area, sizes, line)
            if is_of_all and figures.hovered and self.tooltip:
                note = f"Of all the frames after start-up. {WORK_NOTE}"
                self.tooltip = self.tooltip._replace(note=note)
        imgui.end()
        for pane in self._panes:
            if (found := self._window(pane.title)) and line:
                self.tooltip = pane.draw(*found) or self.tooltip
            imgui.end()
        if self._view.drawer:
            self._raised, self._view.drawer = self.drawer.panes[self._view.drawer].title, ""
        elif self._raised and imgui.get_frame_count() > 2:
            imgui.set_window_focus(self._raised)
            self._raised = ""
        self._popup(screen.right, 2.5 * bar_px)
        self._draw_dialog(width, height)
        return [Area(0, 0, width, height)]

    def _window(self, title: str) -> tuple[Canvas, Area] | None:
        if not imgui.begin(title, flags=_DOCKED)[0]:
            return None
        corner, room = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail()
        imgui.dummy((0, 0))
        is_roomy = min(room.x / 3, room.y) > 4 * imgui.get_font_size()
        area = Area(corner.x, corner.y, corner.x + room.x, corner.y + room.y)
        return (Canvas(self._lettering), area) if is_roomy else None

    def _dock(self, area: Area) -> None:
        imgui.push_style_var(imgui.StyleVar_.window_padding, (0, 0))
        self._begin("dock", area, imgui.WindowFlags_.no_bring_to_front_on_focus)
        imgui.pop_style_var()
        builder, root = imgui.internal, imgui.get_id("root")
        is_wide = area.width > 70 * imgui.get_font_size()
        if is_wide != self._is_wide or not builder.dock_builder_get_node(root):
            self._is_wide = is_wide
            self._split(root, area, is_wide)
        # ImGui takes all of a window's shrinking from its central node, which is the timeline.
        if central := builder.dock_builder_get_central_node(root):
            central.set_local_flags(0)
        imgui.dock_space(root, flags=builder.DockNodeFlagsPrivate_.no_window_menu_button)
        imgui.end()

    def _split(self, root: int, area: Area, is_wide: bool) -> None:
        builder = imgui.internal
        builder.dock_builder_add_node(root, builder.DockNodeFlagsPrivate_.dock_space)
        builder.dock_builder_set_node_size(root, (area.width, area.height))
        halves = builder.dock_builder_split_node(root, imgui.Dir.down, 0.46)
        builder.dock_builder_dock_window(TIMELINE, halves.id_at_opposite_dir)
        left = right = halves.id_at_dir
        if is_wide:
            sides = builder.dock_builder_split_node(left, imgui.Dir.right, 0.42)
            left, right = sides.id_at_opposite_dir, sides.id_at_dir
        for pane in self._panes:
            builder.dock_builder_dock_window(
                pane.title, right if pane.title == "Inspector" else left
            )
        builder.dock_builder_finish(root)
        self._raised = self._raised or self._panes[0].title

    def _file_bar(self, area: Area, line: Headline | None) -> None:
        imgui.push_style_var(imgui.StyleVar_.window_rounding, 0)
        view, (canvas, inner) = self._view, self._begin("files", area)
        imgui.pop_style_var()
        row, near = (
            Buttons(canvas, inner, self.buttons),
            os.path.join(os.path.dirname(self.path), ""),
        )
        saves = "Save the selection as" if view.selection else "Save as"
        actions: list[tuple[str, str, Callable[[str], str]]] = [("Open", "Open", self.open)]
        if self.path:
            actions += [
                ("Compare with", "Compare", self.compare_with),
                (saves, "Save", self._save_as),
            ]
        for face, verb, action in actions:
            if row.add(verb, f"{face}…"):
                self.dialog = FileDialog(
                    face,
                    verb,
                    os.path.abspath(near) + os.sep + "capture.fscope" * (verb == "Save"),
                    action,
                )
        if line and view.capture.has_frames and (view.news or self.drawer.hitches.selected()):
            row.say(*self.drawer.status(line))
        else:
            about = ", ".join([os.path.basename(self.path), *view.whole.machine.values()])
            row.say(
                text.printable(view.news or about * bool(self.path)),
                theme.ACCENT if view.news else theme.DIM,
            )
        imgui.end()

    def _draw_dialog(self, width: float, height: float) -> None:
        if not (dialog := self.dialog):
            return
        em = imgui.get_font_size()
        x, y = max(em, width // 2 - 23 * em), max(em, height // 2 - 16 * em)
        # As large as the screen, so that no click reaches the panes behind it.
        canvas, _ = self._begin(
            "dialog", Area(0, 0, width, height), imgui.WindowFlags_.no_background
        )
        imgui.internal.bring_window_to_display_front(imgui.internal.get_current_window())
        canvas.fill(Area(0, 0, width, height), theme.SHADE)
        canvas.fill(Area(x, y, width - x, height - y), theme.POPUP, 0.5 * em)
        x, y = x + canvas.px(0.8), y + canvas.px(0.6)
        self.tooltip = dialog.draw(canvas, Area(x, y, width - x, height - y), self.buttons)
        imgui.end()
        self.is_typing = True  # every key is the dialog's
        self.dialog = None if dialog.is_done else dialog
