"""The viewer's dashboard: the frame panel and the panes, docked under a row of file buttons."""

import os
from collections.abc import Callable

from framescope.core import text
from framescope.core.stepwise import Steps
from framescope.dear_imgui.library import imgui
from framescope.layout import placement
from framescope.layout.area import Area
from framescope.layout.headline import Headline, headline
from framescope.layout.tooltips import WORK_NOTE
from framescope.ui.dashboard import Dashboard
from framescope.view.shown_frames import Selection
from framescope.view.state import ViewState
from framescope.viewer.dock import TIMELINE, Dock, begin_docked
from framescope.viewer.file_dialog import FileDialog
from framescope.viewer.files import Files
from framescope.widgets import theme
from framescope.widgets.buttons import Buttons
from framescope.widgets.canvas import Canvas


class DockedDashboard(Dashboard):
    def __init__(self, view: ViewState, files: Files, captures_folder: str) -> None:
        """`captures_folder` is where games save, to which the file dialog has a short cut."""
        super().__init__(view)
        self.dialog: FileDialog | None = None
        self._files, self._captures_folder = files, captures_folder
        self._dock = Dock()

    @property
    def is_raising(self) -> bool:
        """Whether a pane is on its way to the front, which takes ImGui some frames."""
        return bool(self._dock.rising or self.view.open_pane)

    def ask_for_file(self, title: str, verb: str, on_pick: Callable[[str], str]) -> None:
        """Open the file dialog, in the folder of the open file or else the current one."""
        folder = os.path.abspath(os.path.dirname(self._files.path))
        if self.view.controls:  # the path is the game's own
            folder = (
                self._captures_folder
                if os.path.isdir(self._captures_folder)
                else os.path.expanduser("~")
            )
        if verb == "Save":
            self.view.hold()
        path = os.path.join(folder, "capture.fscope" if verb == "Save" else "")
        self.dialog = FileDialog(title, verb, path, on_pick, self._captures_folder)

    def arrange(self, screen: Area) -> Steps[list[Area]]:
        view, window = self.view, Area(0, 0, *imgui.get_io().display_size)
        line, tabs = self._headline(), self.panes.with_tabs()
        panes, view.has_source_beside = list(tabs.values()), self._dock.is_wide
        if line:
            yield from view.analyse(may_lag=imgui.is_any_mouse_down())
            self.set_headline(line)
            yield from self.frame_panel.timeline.prepare()
        bar_px = imgui.get_frame_height() + 2 * imgui.get_style().window_padding.x
        self._draw_file_bar(window._replace(bottom=bar_px))

        imgui.push_style_var(imgui.StyleVar_.window_padding, (0, 0))
        docked = window._replace(top=bar_px)
        self.begin_window("dock", docked, imgui.WindowFlags_.no_bring_to_front_on_focus)
        imgui.pop_style_var()
        self._dock.draw(docked, panes)
        imgui.end()

        if area := begin_docked(TIMELINE):
            yield from self._draw_frame_panel(area, window.height, line)
        imgui.end()
        for pane in panes:
            if (area := begin_docked(pane.title)) and line:
                yield from pane.prepare()
                self.tooltip = pane.draw(Canvas(self.lettering), area) or self.tooltip
            imgui.end()
        if view.open_pane:  # here all are open, so it asks for one to be raised
            self._dock.rising, view.open_pane = self.panes[view.open_pane].title, ""
        else:
            self._dock.raise_pane()
        self.draw_popup(screen.right, 2.5 * bar_px)
        if self.dialog:
            self._draw_dialog(self.dialog, window)
        return [window]

    def _headline(self) -> Headline | None:
        """Return the figures of the selection, or of all: a file's last second is not special."""
        view = self.view
        if not view.capture.frames:
            return None
        if not view.is_file:
            return headline(view.table, view.selection)
        everything = Selection(view.table.after_start_up, len(view.capture.frames) - 1)
        return headline(view.table, view.selection or everything)

    def _draw_frame_panel(self, area: Area, window_px: float, line: Headline | None) -> Steps[None]:
        panel, canvas = self.frame_panel, Canvas(self.lettering)
        is_of_all = self.view.is_file and not self.view.selection
        gap_px = canvas.px(0.45)
        header, rest = area.split_top(imgui.get_frame_height(), gap_px)
        did = yield from panel.header.draw(canvas, header, line)
        self.tooltip, self.is_typing = did.tooltip, did.is_typing
        if line:
            history, timeline = rest.split_top(placement.history_px(window_px, canvas.em), gap_px)
            self.tooltip = (yield from panel.draw_plots(canvas, history, timeline)) or self.tooltip
        else:
            why = "This file has no spans." if self._files.path else "Open a capture, or drop one."
            canvas.label(rest, why if self._files.can_open else "No frames yet", theme.DIM)
        if is_of_all and did.words.hovered and self.tooltip:
            note = f"Of all the frames after start-up. {WORK_NOTE}"
            self.tooltip = self.tooltip._replace(note=note)

    def _draw_file_bar(self, area: Area) -> None:
        imgui.push_style_var(imgui.StyleVar_.window_rounding, 0)
        canvas, inner = self.begin_window("files", area)
        imgui.pop_style_var()
        row, files = Buttons(canvas, inner, self.buttons), self._files
        actions: list[tuple[str, str, Callable[[str], str]]] = []
        if files.can_open:
            actions += [("Open", "Open", files.open)]
        if files.path and self.view.is_file:
            actions += [("Compare with", "Compare", files.compare_with)]
        if files.path:
            save = "Save the selection as" if self.view.selection else "Save as"
            actions += [(save, "Save", files.save_as)]
        for face, verb, action in actions:
            if row.add(verb, f"{face}…"):
                self.ask_for_file(face, verb, action)
        row.say(*self._status())
        imgui.end()

    def _status(self) -> tuple[str, int]:
        """Return the words beside the file buttons, and their colour."""
        view, path = self.view, self._files.path
        if news := view.news:
            return text.printable(news), theme.ACCENT
        if status := self._files.status:
            return text.printable(status), theme.WARN
        if view.capture.has_frames and (remark := self.panes.remark()):
            return remark
        about = [os.path.basename(path), *view.whole.machine.values()] if path else []
        return text.printable(", ".join(about)), theme.DIM

    def _draw_dialog(self, dialog: FileDialog, window: Area) -> None:
        em, width, height = imgui.get_font_size(), window.width, window.height
        x, y = max(em, width // 2 - 23 * em), max(em, height // 2 - 16 * em)
        # As large as the screen, so that no click reaches the panes behind it.
        canvas, _ = self.begin_window("dialog", window, imgui.WindowFlags_.no_background)
        imgui.internal.bring_window_to_display_front(imgui.internal.get_current_window())
        canvas.fill(window, theme.SHADE)
        canvas.fill(Area(x, y, width - x, height - y), theme.POPUP, 0.5 * em)
        x, y = x + canvas.px(0.8), y + canvas.px(0.6)
        self.tooltip = dialog.draw(canvas, Area(x, y, width - x, height - y), self.buttons)
        imgui.end()
        self.is_typing = True  # every key is the dialog's
        self.dialog = None if dialog.is_done else dialog
