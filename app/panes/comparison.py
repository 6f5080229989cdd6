"""The capture in view against an earlier one."""

import os

from framescope.core import text
from framescope.core.analysis.compare.compare import FRAME_VERDICTS, Comparison, compare
from framescope.core.analysis.compare.significance import Change
from framescope.core.analysis.hitches.detect import hitches_of
from framescope.core.analysis.sections.frame_times import distribution_ms
from framescope.core.analysis.steady import steady_frames
from framescope.core.model.capture import Capture
from framescope.layout.area import Area
from framescope.layout.tooltips import Details
from framescope.panes.pane import Cached, Pane, say_why_empty
from framescope.view.state import ViewState
from framescope.widgets import table, theme
from framescope.widgets.canvas import Canvas, Pointer
from framescope.widgets.table import Column, Holds, Line

_TIME = "Its own time in a typical frame, with its library calls. A mean, if it is rare."
_ADJUSTED = "The change, less what the large sites share: that is mostly the machine's speed."
_COLUMNS = (
    Column("In a frame", 11, Holds.NAME),
    *(Column(title, 4.6, hint=_TIME) for title in ("Before", "After")),
    Column("Change", 4.8),
    Column("Adjusted", 5, hint=_ADJUSTED),
    Column("Verdict", 5.2, Holds.WORDS, "Noise: the frames vary too much, or it is too small."),
    Column("Source", 11, Holds.PLACE),
)
_COLOURS = {"slower": theme.BAD, "new": theme.WARN, "faster": theme.GOOD, "gone": theme.GOOD}


def _change(ratio: float | None) -> str:
    if not ratio:
        return ""
    return f"×{ratio:,.1f}" if ratio >= 3 else f"{ratio - 1:+.1%}"


def _figures(before_ns: float, after_ns: float) -> tuple[str, str, str]:
    before, after = (text.duration(each) if each else "–" for each in (before_ns, after_ns))
    return before, after, _change(after_ns / before_ns if before_ns else None)


def site_line(change: Change) -> Line:
    site, before_ns, after_ns, ratio, verdict, _ = change
    place = text.location(site.file, site.line) if site.file else ""
    figures = *_figures(before_ns, after_ns), _change(ratio)
    cells = text.printable(site.name), *figures, verdict, place
    return Line(cells, _COLOURS.get(verdict, theme.DIM), theme.bar_colour(site))


def _frame_lines(*captures: Capture) -> list[Line]:
    old, new = (distribution_ms(f.duration_ns for f in steady_frames(c)) for c in captures)
    rows = [
        (f"Frame time, {name}", *_figures(1e6 * old_ms, 1e6 * new_ms))
        for name in ("p50", "p95", "p99", "max")
        if (old_ms := old[name]) and (new_ms := new[name])
    ]
    if rows:
        old_count, new_count = (f"{len(hitches_of(capture)):,}" for capture in captures)
        rows.append(("Hitches, in all", old_count, new_count, ""))
    return [Line(cells, theme.ACCENT) for cells in rows]


class ComparisonPane(Pane):
    title, hint = "Compare", ""

    def __init__(self, view: ViewState, buttons: dict[str, Pointer]) -> None:
        super().__init__(view, buttons)
        self.shown: list[Line] = []
        self._found: Cached[tuple[Comparison, list[Line]]] = Cached()

    @property
    def has_tab(self) -> bool:
        return self.view.is_file

    def _compare(self, before: Capture) -> tuple[Comparison, list[Line]]:
        found = compare(before, self.view.whole)
        return found, [*_frame_lines(before, self.view.whole), *map(site_line, found.changes)]

    def draw(self, canvas: Canvas, area: Area) -> Details | None:
        if not self.view.baseline:
            say_why_empty(canvas, area, "Pick an earlier capture with “Compare with”, at the top.")
            return None
        (path, before), (row, body) = self.view.baseline, self.split(canvas, area)
        found, self.shown = self._found.get(
            (before, self.view.whole), lambda: self._compare(before)
        )
        name, verdict = text.printable(os.path.basename(path)), FRAME_VERDICTS[found.frame_verdict]
        words = f"Against {name}. A typical frame: {verdict}."
        if abs(found.drift - 1) > 0.05:
            words += f" The large sites together: {found.drift - 1:+.0%}."
        row.say(words)
        did = table.paint(
            canvas, "changes", body, _COLUMNS, len(self.shown), self.shown.__getitem__
        )
        first_change = len(self.shown) - len(found.changes)
        if did.clicked is not None and did.clicked >= first_change:
            self.view.inspect(found.changes[did.clicked - first_change].site)
        return did.tooltip
