"""The Inspector's source: the file, each line's time, and a warning if it is not what ran."""

import os

from framescope.core import text
from framescope.core.analysis.calls import lines
from framescope.core.analysis.pace.parts import Part
from framescope.core.formats import sources
from framescope.core.model import fingerprints
from framescope.core.model.sites import Kind
from framescope.layout import wording
from framescope.layout.area import Area
from framescope.layout.tooltips import Details
from framescope.panes.pane import Cached, say_why_empty
from framescope.view.state import ViewState
from framescope.widgets import source, theme
from framescope.widgets.canvas import Canvas
from framescope.widgets.source import Heat

CHANGED = "This file has changed since it ran: times may stand at the wrong lines."
CHANGED_ON_DISK = "This is the source as it ran. The file on disk has changed since."


def _written_ns(file: str) -> int:
    try:
        return os.stat(file).st_mtime_ns if sources.is_source(file) else 0
    except OSError:
        return 0


class SourceView:
    def __init__(self, view: ViewState) -> None:
        self._view = view
        self._read: Cached[tuple[list[str], str]] = Cached()
        self._heat: Cached[dict[int, Heat]] = Cached()
        self._scrolled_for: object = None
        self.lines: list[str] = []
        self.heat: dict[int, Heat] = {}
        self.warning = ""

    def _load(self, file: str) -> tuple[list[str], str]:
        """Return the file's lines, and a warning about them."""
        capture, on_disk = self._view.whole, sources.read(file)
        if (shown := capture.sources.get(file) or on_disk) is None:
            return [], ""
        if fingerprints.has_changed(capture, file, shown):
            return shown.split("\n"), CHANGED
        return shown.split("\n"), CHANGED_ON_DISK if on_disk not in (None, shown) else ""

    def _heat_of(self, file: str) -> dict[int, Heat]:
        found: dict[int, Heat] = {}
        for part in (Part.WORK, Part.BLOCKED):
            for each in self._view.analyst.chosen.lines(part):
                if each.file == file and (part == Part.WORK or each.is_frames_thread):
                    own_ns, total_ns, blocked_ns = found.get(each.line, Heat(0, 0))
                    blocked_ns += each.total_ns if part == Part.BLOCKED else 0
                    found[each.line] = Heat(
                        own_ns + each.own_ns, total_ns + each.total_ns, blocked_ns
                    )
        return found

    def _first_sight(self) -> int:
        """Return the line to scroll to. For a function as a whole, that is its hottest."""
        view, site, (file, line) = self._view, self._view.inspected, self._view.inspected_place
        if site and site.kind == Kind.CALL and (site.file, site.line) == (file, line):
            hottest = lines.hottest_line(view.analyst.chosen.busy_lines, site)
            return hottest.line if hottest else line
        return line

    def draw(self, canvas: Canvas, area: Area) -> Details | None:
        view, (file, line) = self._view, self._view.inspected_place
        key = (file, view.whole.sites, _written_ns(file))
        self.lines, self.warning = self._read.get(key, lambda: self._load(file))
        if not self.lines:
            advice = "cannot be read here. A capture saved with --sources holds it."
            why = f"{text.printable(file)} {advice}" if file else "It has no line of source."
            say_why_empty(canvas, area, why)
            return None
        self.heat = self._heat.get((view.analyst.chosen, file), lambda: self._heat_of(file))
        if self.warning:
            strip = area._replace(bottom=area.top + canvas.px(1.4))
            canvas.fill(strip, theme.faded(theme.WARN, 0.16))
            canvas.label(strip._replace(left=strip.left + canvas.px(0.4)), self.warning, theme.WARN)
            area = area._replace(top=strip.bottom)
        wanted = file, line, area.height
        scroll_to = self._first_sight() if wanted != self._scrolled_for else None
        self._scrolled_for = wanted
        hovered = source.paint(canvas, area, self.lines, self.heat, line, scroll_to)
        if hovered not in self.heat:
            return None
        facts = [("With all that it calls", wording.brief(self.heat[hovered].total_ns))]
        facts.append(("Without the game's functions", wording.brief(self.heat[hovered].own_ns)))
        if blocked_ns := self.heat[hovered].blocked_ns:
            facts.insert(1, ("  of that, blocked", wording.brief(blocked_ns)))
        note = f"{view.chosen_words()}: time in a mean frame, from samples."
        return Details(f"Line {hovered}", tuple(facts), note)
