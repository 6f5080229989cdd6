"""Counts and times over the selected frames, flat or as a call tree."""

from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

from framescope.core import text
from framescope.core.analysis.calls import statistics
from framescope.core.analysis.calls.statistics import Figures, Node
from framescope.core.analysis.hitches.steady import steady_frames
from framescope.core.model.sites import Kind, Site
from framescope.layout import tooltips, wording
from framescope.layout.area import Area
from framescope.layout.tooltips import Details
from framescope.panes.pane import Cached, Pane, say_why_empty
from framescope.view.state import ViewState
from framescope.widgets import table, theme
from framescope.widgets.buttons import Buttons
from framescope.widgets.canvas import Canvas, Pointer
from framescope.widgets.table import Column, Holds, Line, Sort

_SHARE_HINT = "Of the frames' time: self time in the flat list, total time in the tree."
_COLUMNS = (
    Column("Name", 13, Holds.NAME),
    Column("Count", 4.9, hint=f"Its calls in these frames. {wording.ESTIMATE_NOTE}"),
    Column("Total", 4.9, hint="With the spans inside it. Recursion counts once."),
    Column("Self", 4.9, hint="Without the spans inside it."),
    Column("Mean", 4.9, hint="Of one span, as far as it is inside these frames.", rank=1),
    Column("p95", 4.4, hint="19 in 20 of its spans took no longer.", rank=2),
    Column("Max", 4.4, hint="Its longest span, as far as it is inside these frames.", rank=1),
    Column("Share", 4.2, hint=_SHARE_HINT),
    Column("Source", 11, Holds.PLACE, rank=3),
)
_NAME, _COUNT, _TOTAL, _SELF, _MEAN, _P95, _MAX, _SHARE = range(8)
# The field of Figures that each column of numbers shows.
_FIELDS = dict(enumerate(("calls", "total_ns", "self_ns", "mean_ns", "p95_ns", "max_ns"), 1))

_Path: TypeAlias = tuple[int | Site, ...]  # a track, then the sites down to a node


class SiteEntry(NamedTuple):
    name: str
    figures: Figures | None  # None for a track
    path: _Path = ()
    has_children: bool = False


class StatisticsPane(Pane):
    title, hint = "Statistics", "Counts and times of the selected frames"

    def __init__(self, view: ViewState, buttons: dict[str, Pointer]) -> None:
        super().__init__(view, buttons)
        self.is_tree, self.is_per_frame = False, True
        self.shown: list[SiteEntry] = []
        self._sort = Sort(_SELF, descends=True)
        self._folded: frozenset[_Path] = frozenset()
        self._flat: Cached[list[Figures]] = Cached()
        self._tree: Cached[list[tuple[str, int, list[Node]]]] = Cached()
        self._entries: Cached[list[SiteEntry]] = Cached()
        self._frames_ns = self._divisor = 1
        self._gpu_suffix = ""

    def all_frames(self) -> range:
        """Return the positions of the frames after start-up, whose imports would swamp the rest."""
        capture = self.view.capture
        count = len(capture.frames)
        return range(count - len(steady_frames(capture) or capture.frames), count)

    def _frames(self) -> range:
        view = self.view
        return self.all_frames() if view.is_file and not view.selection else view.chosen()

    def _name(self, figures: Figures) -> str:
        site = figures.site
        return site.name + self._gpu_suffix if site.kind == Kind.GPU else site.name

    def _shared_ns(self, figures: Figures) -> int:
        """Return the time that the Share column compares with the frames' time."""
        return figures.total_ns if self.is_tree else figures.self_ns

    def _sorted(self, several: list[Figures]) -> list[int]:
        """Return the indices of `several`, in the order of the table."""
        column = self._sort.column
        keys: list[Any]
        if column == _NAME:
            keys = [self._name(each).casefold() for each in several]
        elif column == _SHARE:
            keys = [self._shared_ns(each) for each in several]
        else:
            keys = [getattr(each, _FIELDS[column]) for each in several]
        return sorted(range(len(keys)), key=keys.__getitem__, reverse=self._sort.descends)

    def _branch(
        self, nodes: list[Node], path: _Path, folded: frozenset[_Path]
    ) -> Iterator[SiteEntry]:
        stack = [(nodes[n], path) for n in reversed(self._sorted([each.figures for each in nodes]))]
        while stack:
            (figures, children), above = stack.pop()
            yield SiteEntry(
                self._name(figures), figures, own := (*above, figures.site), bool(children)
            )
            if own not in folded:
                order = self._sorted([child.figures for child in children])
                stack += [(children[n], own) for n in reversed(order)]

    def _make_entries(self, chosen: range) -> list[SiteEntry]:
        capture, words = self.view.capture, self.view.filter.strip().casefold()
        self._gpu_suffix = " (GPU, wrong)" if self.view.gpu_is_doubtful else " (GPU)"
        frames, key = capture.frames[chosen.start : chosen.stop], (capture, chosen)
        if not self.is_tree:
            flat = self._flat.get(key, lambda: statistics.flat(capture, frames))
            entries = [SiteEntry(self._name(flat[n]), flat[n]) for n in self._sorted(flat)]
            return [entry for entry in entries if words in entry.name.casefold()]
        entries, folded = [], frozenset() if words else self._folded  # a fold would hide a match
        tree = self._tree.get(
            key, lambda: [(t.name, t.number, r) for t, r in statistics.tree(capture, frames)]
        )
        for name, number, roots in tree:
            entries.append(SiteEntry(name, None, (number,), True))
            entries += () if (number,) in folded else self._branch(roots, (number,), folded)
        if not words:
            return entries
        matches = [entry.path for entry in entries if words in entry.name.casefold()]
        kept = {path[:length] for path in matches for length in range(1, len(path) + 1)}
        return [entry._replace(has_children=False) for entry in entries if entry.path in kept]

    def line(self, index: int) -> Line:
        name, figures, path, has_children = self.shown[index]
        is_folded = path in self._folded if has_children else None
        if not figures:
            return Line((text.printable(name),), theme.ACCENT, depth=1, is_folded=is_folded)
        site = figures.site
        place = text.location(site.file, site.line) if site.file else ""
        share, calls = self._shared_ns(figures) / self._frames_ns, figures.calls / self._divisor
        count = f"{calls:,.0f}" if calls >= 100 else f"{calls:.3g}" if calls >= 0.01 else "<0.01"
        sums_ns = figures.total_ns / self._divisor, figures.self_ns / self._divisor
        of_one = [text.duration(ns) for ns in (figures.mean_ns, figures.p95_ns, figures.max_ns)]
        numbers = [count, *map(text.duration, sums_ns), *of_one, f"{share:.1%}"]
        if figures.is_estimated:
            numbers = [f"~{each}" for each in numbers]
            if not figures.spans:  # nothing tells one call from another
                numbers[_P95 - 1] = numbers[_MAX - 1] = "?"
            if not figures.is_counted:
                numbers[_COUNT - 1] = numbers[_MEAN - 1] = "?"
        cells = (text.printable(name), *numbers, place)
        # An idle thread's wait tops the list, and is no work.
        is_wait = site.kind == Kind.WAIT or site.waits_for_threads
        colour, is_selected = theme.DIM if is_wait else theme.TEXT, site == self.view.inspected
        return Line(cells, colour, theme.bar_colour(site), len(path), is_folded, share, is_selected)

    def _draw_buttons(self, row: Buttons, chosen: range) -> None:
        view = self.view
        if row.add("flat", "Flat", "Each site once", not self.is_tree):
            self.is_tree, self._sort = False, Sort(_SELF, descends=True)
        if row.add("tree", "Call tree", "Merged by the path of calls", self.is_tree):
            self.is_tree, self._sort = True, Sort(_TOTAL, descends=True)
        if not view.capture.has_frames:
            row.say("Of the selected stretch" if view.selection else "Of the whole trace")
            return
        hint = "Divide the count, total and self by the number of frames"
        if row.check("per frame", "Per frame", hint, self.is_per_frame):
            self.is_per_frame = not self.is_per_frame
        every, hint = self.all_frames(), "All but start-up. Or drag in the history"
        if chosen != every and row.add("all", "All frames", hint):
            if view.is_file:
                view.selection = None
            else:
                view.select(every[0], every[-1])
        if chosen:
            first, last = (view.table.number[position] for position in (chosen[0], chosen[-1]))
            words = wording.frames(first, last)
            row.say(f"{words}, with start-up" if first == 0 else words)

    def draw(self, canvas: Canvas, area: Area) -> Details | None:
        view, chosen, (row, body) = self.view, self._frames(), self.split(canvas, area)
        self._draw_buttons(row, chosen)
        key = (view.capture, chosen, self.is_tree, self._sort, self._folded, view.filter)
        self.shown = self._entries.get(key, lambda: self._make_entries(chosen))
        if not self.shown:
            why = "No name matches the filter." if view.filter else "These frames have no spans."
            say_why_empty(canvas, body, why)
            return row.tooltip
        self._frames_ns = max(1, int(view.table.duration_ns[chosen.start : chosen.stop].sum()))
        self._divisor = len(chosen) if self.is_per_frame and view.capture.has_frames else 1
        did = table.paint(
            canvas, "statistics", body, _COLUMNS, len(self.shown), self.line, self._sort
        )
        if did.sorted_by is not None and did.sorted_by <= _SHARE:
            self._sort = self._sort.after_click(did.sorted_by, did.sorted_by != _NAME)
        if did.clicked is not None:
            _, figures, path, has_children = self.shown[did.clicked]
            if has_children and (did.is_on_fold or not figures):
                self._folded ^= {path}
            elif figures:
                view.inspect(figures.site)
        if did.hovered is not None and not did.tooltip:
            return self._describe(self.shown[did.hovered].figures)
        return did.tooltip or row.tooltip

    def _describe(self, figures: Figures | None) -> Details | None:
        if not figures:
            return None
        site, name = figures.site, text.printable(figures.site.name)
        facts = tuple(tooltips.hottest_facts(self.view.analyst.chosen.busy_lines, site))
        if not figures.is_estimated:
            return Details(name, facts, site=site) if facts else None
        calls = round(figures.calls / self._divisor) if figures.is_counted else None
        title = f"{name} {wording.estimate(figures.total_ns / self._divisor, calls)}"
        return Details(title, facts, wording.ESTIMATE_NOTE, site)
