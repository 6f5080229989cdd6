"""Picks a file. Our own, since the system's dialog needs zenity or kdialog on Linux."""

import os
from collections.abc import Callable

from framescope.core import text
from framescope.imgui_library import imgui
from framescope.layout.area import Area
from framescope.panes.pane import say_why_empty
from framescope.widgets import table, theme
from framescope.widgets.canvas import Canvas, Pointer
from framescope.widgets.table import Buttons, Column, Line

_COLUMNS = (Column("Name"), Column("Size", 6))
_SUFFIXES = (".fscope", ".json", ".gz", ".trace")


def _listing(folder: str) -> list[tuple[str, int | None]]:
    """Folders first, and those have no size."""
    found: list[tuple[str, int | None]] = []
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir() and not entry.name.startswith("."):
                found.append((entry.name, None))
            elif entry.is_file() and entry.name.lower().endswith(_SUFFIXES):
                found.append((entry.name, entry.stat().st_size))
    return [
        ("..", None),
        *sorted(found, key=lambda each: (each[1] is not None, each[0].casefold())),
    ]


class FileDialog:
    def __init__(self, verb: str, path: str, on_pick: Callable[[str], str]) -> None:
        """`on_pick` returns a problem to show, or nothing."""
        self.is_done = self.is_typing = False
        self._verb, self._on_pick = verb, on_pick
        self._problem = self._overwrites = ""
        self._enter(os.path.dirname(path))
        self._path = path

    def _enter(self, folder: str) -> None:
        self._folder = os.path.abspath(folder)
        self._path, self._problem = os.path.join(self._folder, ""), ""
        try:
            self.entries = _listing(self._folder)
        except OSError as error:
            self.entries, self._problem = [("..", None)], f"cannot list it: {error.strerror}"

    def _pick(self, path: str) -> None:
        path = os.path.expanduser(path)
        if os.path.isdir(path):
            self._enter(path)
        elif self._verb == "Save" and os.path.exists(path) and path != self._overwrites:
            self._path = self._overwrites = path
            self._problem = "That file exists. Save again to replace it."
        else:
            self._path, self._problem = path, self._on_pick(path)
            self.is_done = not self._problem

    def draw(self, canvas: Canvas, area: Area, buttons: dict[str, Pointer]) -> None:
        line_px, gap = imgui.get_frame_height(), canvas.px(0.4)
        imgui.set_cursor_screen_pos(area[:2])
        imgui.set_next_item_width(area.width)
        is_entered = self._field()
        foot = Buttons(canvas, area._replace(top=area.bottom - line_px), buttons)
        if foot.add("pick", self._verb, is_lit=True) or is_entered:
            self._pick(self._path)
        self.is_done |= foot.add("cancel", "Cancel")
        body = area._replace(top=area.top + line_px + gap, bottom=foot.area.top - gap)
        if self._problem:
            body = body._replace(bottom=body.bottom - canvas.px(2.8))
            say_why_empty(canvas, area._replace(top=body.bottom), text.printable(self._problem))
        else:
            foot.say("You can also drop a file on the window." * (self._verb != "Save"))
        entries = self.entries

        def line(index: int) -> Line:
            name, size = entries[index]
            if size is None:
                return Line((text.printable(name) + os.sep,), theme.ACCENT)
            return Line(
                (
                    text.printable(name),
                    f"{size / 1e6:,.1f} MB" if size > 1e5 else f"{size / 1e3:.1f} kB",
                )
            )

        if (
            index := table.paint(canvas, "files", body, _COLUMNS, len(entries), line).clicked
        ) is not None:
            self._pick(os.path.join(self._folder, entries[index][0]))

    def _field(self) -> bool:
        """Returns whether Enter was pressed."""
        shown = self._path.encode(errors="replace").decode()  # a name need not be valid text
        is_changed, typed = imgui.input_text("##path", shown)
        self._path = typed if is_changed else self._path
        self.is_typing = imgui.is_item_active()
        return imgui.is_item_deactivated() and imgui.is_key_pressed(imgui.Key.enter)
