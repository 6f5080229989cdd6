"""The capture in view against an earlier one."""

import os
from typing import NamedTuple

from framescope.core import text
from framescope.core.analysis.advice.piece import Advice
from framescope.core.analysis.compare.compare import FRAME_VERDICTS, Comparison, compare
from framescope.core.analysis.compare.line_changes import LineChange
from framescope.core.analysis.compare.significance import LEFT_OVER, Change
from framescope.core.analysis.hitches.steady import steady_frames
from framescope.core.analysis.sections.frame_times import pacing
from framescope.core.model.capture import Capture
from framescope.core.model.sites import Site
from framescope.layout.area import Area
from framescope.layout.tooltips import Details
from framescope.panes.pane import Cached, Pane, say_why_empty
from framescope.view import site_search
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
    Column("Verdict", 5.2, Holds.WORDS, "Point at a row of noise to see why it is that."),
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
    site, before_ns, after_ns, ratio, verdict, *_ = change
    place = text.location(site.file, site.line) if site.file else ""
    figures = *_figures(before_ns, after_ns), _change(ratio)
    cells = text.printable(site.name), *figures, verdict, place
    return Line(cells, _COLOURS.get(verdict, theme.DIM), theme.bar_colour(site))


class _Entry(NamedTuple):
    line: Line
    note: str = ""  # for its tooltip
    place: tuple[str, str, int] | None = None  # a function, file and line to inspect
    site: Site | None = None


def _frame_entries(*captures: Capture) -> list[_Entry]:
    old, new = (pacing(capture, steady_frames(capture)) for capture in captures)
    old_ms, new_ms = (side["on_demand_ms"] or side["frame_ms"] for side in (old, new))
    times_ms = [(f"Frame time, {n}", old_ms[n], new_ms[n]) for n in ("p50", "p99", "max")]
    if not (old["on_demand_ms"] or new["on_demand_ms"]):
        times_ms.append(("Jitter", old["jitter_ms"], new["jitter_ms"]))
    rows = [(name, *_figures(1e6 * a, 1e6 * b)) for name, a, b in times_ms if a and b]
    return [_Entry(Line(cells, theme.ACCENT)) for cells in rows]


def _line_entry(change: LineChange) -> _Entry:
    line, place = change.line, text.location(change.line.file, change.line.line)
    name = text.printable(f"Line {line.line}: {line.call or line.function}")
    cells = name, *_figures(*change.times_ns), "", change.verdict, place
    return _Entry(
        Line(cells, _COLOURS[change.verdict]), place=(line.function, line.file, line.line)
    )


def _advice_entry(piece: Advice, verdict: str) -> _Entry:
    place = text.location(piece.file, piece.line) if piece.file else ""
    cost = text.duration(piece.cost_ns) if piece.cost_ns else ""
    figures = (cost, "–") if verdict == "gone" else ("–", cost)
    cells = text.printable(f"Advice: {piece.title}"), *figures, "", "", verdict, place
    return _Entry(Line(cells, _COLOURS[verdict]), text.printable(piece.evidence))


def _entries(found: Comparison, before: Capture, after: Capture) -> list[_Entry]:
    sites = [
        _Entry(site_line(each), each.why and f"No verdict: {each.why}.", site=each.site)
        for each in found.changes
        if each.why != LEFT_OVER
    ]
    real = sum(change.is_real for change in found.changes)
    return [
        *(_advice_entry(piece, "new") for piece in found.advice.new),
        *(_advice_entry(piece, "gone") for piece in found.advice.gone),
        *sites[:real],
        *map(_line_entry, found.lines),
        *_frame_entries(before, after),
        *sites[real:],
    ]


def _paint_verdicts(canvas: Canvas, area: Area, found: Comparison) -> tuple[Area, Details | None]:
    """Paint a row for each verdict. Returns the room below, and a tooltip for one that was cut."""
    rows = [(name.capitalize(), each.verdict, str(each)) for name, each in found.aspects.items()]
    if found.memory.verdict in ("new", "gone"):
        rows.append(("Leak", found.memory.verdict, text.printable(found.memory.text)))
    elif found.memory.before and found.memory.after:
        rows.append(("Memory", "", text.printable(found.memory.text)))
    tooltip, row_px = None, canvas.px(table.ROW_EM)
    title_px, verdict_px, words_px = (area.left + canvas.px(em) for em in (0.35, 5, 9.5))
    for title, verdict, words in rows:
        row, area = area._replace(bottom=area.top + row_px), area._replace(top=area.top + row_px)
        colour = _COLOURS.get(verdict, theme.DIM)
        canvas.label(row._replace(left=title_px), title, theme.TEXT)
        canvas.label(row._replace(left=verdict_px), verdict, colour)
        canvas.label(row._replace(left=words_px), words, theme.DIM)
        if canvas.pointer(title, row).hovered and words_px + canvas.width(words) > row.right:
            tooltip = Details(title, note=words)
    return area._replace(top=area.top + canvas.px(0.4)), tooltip


class ComparisonPane(Pane):
    title, hint = "Compare", ""

    def __init__(self, view: ViewState, buttons: dict[str, Pointer]) -> None:
        super().__init__(view, buttons)
        self.shown: list[Line] = []
        self._found: Cached[tuple[Comparison, list[_Entry]]] = Cached()

    @property
    def has_tab(self) -> bool:
        return self.view.is_file

    def _compare(self, before: Capture) -> tuple[Comparison, list[_Entry]]:
        found = compare(before, self.view.whole)
        return found, _entries(found, before, self.view.whole)

    def draw(self, canvas: Canvas, area: Area) -> Details | None:
        if not self.view.baseline:
            say_why_empty(canvas, area, "Pick an earlier capture with “Compare with”, at the top.")
            return None
        (path, before), (row, body) = self.view.baseline, self.split(canvas, area)
        found, entries = self._found.get((before, self.view.whole), lambda: self._compare(before))
        self.shown = [entry.line for entry in entries]
        name, verdict = text.printable(os.path.basename(path)), found.frame_verdict
        words = f"Against {name}: {FRAME_VERDICTS[verdict]}."
        if abs(found.drift - 1) > 0.05:
            words += f" The large sites together: {found.drift - 1:+.0%}."
        row.say(words, _COLOURS.get(verdict, theme.TEXT))
        body, tooltip = _paint_verdicts(canvas, body, found)
        did = table.paint(canvas, "changes", body, _COLUMNS, len(entries), self.shown.__getitem__)
        if did.hovered is None:
            return did.tooltip or tooltip
        entry = entries[did.hovered]
        if did.clicked is not None and entry.site:
            self.view.inspect(entry.site)
        elif did.clicked is not None and entry.place:
            _, file, line = entry.place
            self.view.inspect(site_search.of_line(self.view.whole.sites, *entry.place), line, file)
        return Details(entry.line.cells[0], note=entry.note) if entry.note else did.tooltip
