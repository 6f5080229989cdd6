"""Picks a file. Our own, since the system's dialog needs zenity or kdialog on Linux."""

import os
import time
from collections.abc import Callable
from typing import NamedTuple

from framescope.core import text
from framescope.core.formats import registry
from framescope.dear_imgui.library import imgui
from framescope.layout.area import Area
from framescope.layout.tooltips import Details
from framescope.panes.pane import say_why_empty
from framescope.widgets import table, theme
from framescope.widgets.buttons import Buttons
from framescope.widgets.canvas import Canvas, Pointer
from framescope.widgets.table import Column, Holds, Line

_COLUMNS = (Column("Name", 11, Holds.NAME), Column("Size", 5), Column("Modified", 9.5))
_SUFFIXES = (*registry.READABLE_SUFFIXES, ".gz", ".trace")  # other tools use the last two


class FolderEntry(NamedTuple):
    name: str
    status: os.stat_result | None  # None for a folder

    @property
    def modified_s(self) -> float:
        return self.status.st_mtime if self.status else 0.0


def _listing(folder: str) -> list[FolderEntry]:
    """Return the folders by name, then files with the newest first."""
    folders, files = [], []
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir() and not entry.name.startswith("."):
                folders.append(entry.name)
            elif entry.is_file() and entry.name.lower().endswith(_SUFFIXES):
                files.append(FolderEntry(entry.name, entry.stat()))
    files.sort(key=lambda each: (-each.modified_s, each.name))
    return [*(FolderEntry(name, None) for name in sorted(folders, key=str.casefold)), *files]


def _line(entry: FolderEntry) -> Line:
    name, status = text.printable(entry.name), entry.status
    if not status:
        return Line((name + os.sep,), theme.ACCENT)
    size = status.st_size
    words = f"{size / 1e6:,.1f} MB" if size >= 999_500 else f"{size / 1e3:.3g} kB"
    return Line((name, words, time.strftime("%Y-%m-%d %H:%M", time.localtime(status.st_mtime))))


class FileDialog:
    def __init__(
        self,
        title: str,
        verb: str,
        path: str,
        on_pick: Callable[[str], str],
        captures_folder: str = "",
    ) -> None:
        """`on_pick` returns a problem to show, or nothing. `captures_folder` gets a button."""
        self._captures_folder = captures_folder
        self.is_done = False
        self._title, self._verb, self._on_pick = title, verb, on_pick
        self._problem = self._overwrites = ""
        self._name = os.path.basename(path)  # of a file to save: it stays from folder to folder
        self._enter(os.path.dirname(path))

    def _enter(self, folder: str) -> None:
        self._folder = os.path.abspath(folder)
        self.path, self._problem = os.path.join(self._folder, self._name), ""
        self.entries, self._wants_focus = [FolderEntry("..", None)], True
        try:
            self.entries += _listing(self._folder)
        except OSError as error:
            self._problem = f"cannot list it: {error.strerror}"

    def _pick(self, path: str) -> None:
        path = os.path.join(self._folder, os.path.expanduser(path))
        if os.path.isdir(path):
            self._enter(path)
        elif self._verb == "Save" and os.path.exists(path) and path != self._overwrites:
            self.path = self._overwrites = path
            self._problem = "That file exists. Save again to replace it."
        else:
            self.path, self._problem = path, self._on_pick(path)
            self.is_done = not self._problem

    def _click(self, entry: FolderEntry) -> None:
        path = os.path.join(self._folder, entry.name)
        if entry.status and self._verb == "Save":  # only the button may replace a file
            self.path, self._problem, self._overwrites = path, "", ""
        else:
            self._pick(path)

    def draw(self, canvas: Canvas, area: Area, buttons: dict[str, Pointer]) -> Details | None:
        """Draw the dialog in `area`, and return a tooltip."""
        line_px, gap = imgui.get_frame_height(), canvas.px(0.5)
        head = Buttons(canvas, area._replace(bottom=area.top + line_px), buttons)
        head.from_right, usual = True, self._captures_folder
        if os.path.isdir(usual) and head.add("captures", "Captures", text.printable(usual)):
            self._enter(usual)
        head.say(self._title, theme.TEXT)
        is_entered = self._field(area._replace(top=area.top + line_px + gap))

        foot = Buttons(canvas, area._replace(top=area.bottom - line_px), buttons)
        if foot.add("pick", self._verb, is_lit=True) or is_entered:
            self._pick(self.path)
        if foot.add("cancel", "Cancel") or imgui.is_key_pressed(imgui.Key.escape):
            self.is_done = True
        if self._verb == "Save":
            foot.say(f"The suffix picks the format: {registry.listed()}")
        elif self._verb == "Open":
            foot.say("You can also drop a file on the window.")

        body = area._replace(top=area.top + 2 * (line_px + gap), bottom=foot.area.top - gap)
        if self._problem:
            body = body._replace(bottom=body.bottom - canvas.px(2.8))
            below = area._replace(top=body.bottom)
            say_why_empty(canvas, below, text.printable(self._problem), theme.WARN)
        entries, name = self.entries, f"files in {self._folder!a}"  # each has its own scroll
        did = table.paint(canvas, name, body, _COLUMNS, len(entries), lambda n: _line(entries[n]))
        # The second half of a double-click on a folder would land on whatever is inside it.
        if did.clicked is not None and imgui.get_io().mouse_clicked_last_count[0] < 2:
            self._click(entries[did.clicked])
        return did.tooltip or head.tooltip

    def _field(self, area: Area) -> bool:
        """Draw the field for the path, and return whether Enter was pressed."""
        imgui.set_cursor_screen_pos(area.top_left)
        imgui.set_next_item_width(area.width)
        if self._wants_focus:
            imgui.set_keyboard_focus_here()
            self._wants_focus = False
        shown = self.path.encode(errors="replace").decode()  # a name need not be valid text
        is_changed, typed = imgui.input_text("##path", shown)
        self.path = typed if is_changed else self.path
        return imgui.is_key_pressed(imgui.Key.enter, repeat=False)
