"""Counts and times over the selected frames, flat or as a call tree."""

from collections.abc import Iterator
from typing import NamedTuple

from framescope.core import statistics, text
from framescope.core.statistics import Figures, Node
from framescope.layout.area import Area
from framescope.layout.details import Details
from framescope.panes.pane import Cached, Pane, hint_of, say_why_empty
from framescope.view_state import ViewState
from framescope.widgets import table, theme
from framescope.widgets.canvas import Canvas, Pointer
from framescope.widgets.table import Column, Line

# In the order of Figures.
_COLUMNS = (
    Column("Name"),
    Column("Count", 4.4),
    *(Column(title, 4.6) for title in ("Total", "Self", "Mean", "p95", "Max")),
    Column("Source", 14, False),
)
_SELF = 3


class Entry(NamedTuple):
    name: str
    figures: Figures | None  # None for a track
    path: tuple[int, ...] = ()  # its track, then the sites down to it
    has_children: bool = False


class StatisticsPane(Pane):
    title, hint = "Statistics", "Counts and times of the selected frames"

    def __init__(self, view: ViewState, buttons: dict[str, Pointer]) -> None:
        super().__init__(view, buttons)
        self.is_tree = False
        self.shown: list[Entry] = []
        self._sort = _SELF, True
        self._folded: frozenset[tuple[int, ...]] = frozenset()
        self._flat: Cached[list[Figures]] = Cached()
        self._tree: Cached[list[tuple[str, int, list[Node]]]] = Cached()
        self._entries: Cached[list[Entry]] = Cached()
        self._longest_ns = 1

    def _frames(self) -> range:
        view = self.view
        return (
            range(len(view.capture.frames))
            if view.is_file and not view.selection
            else view.chosen()
        )

    def _name(self, figures: Figures) -> str:
        capture = self.view.capture
        site = capture.sites[figures.site]
        return (
            site.name
            + " (GPU)" * (site.kind.label == "gpu")
            + " (muted)" * (figures.site in capture.muted)
        )

    def _sorted(self, several: list[Figures]) -> list[int]:
        column, descends = self._sort
        keys = [each[column] if column else self._name(each).casefold() for each in several]
        return sorted(range(len(keys)), key=keys.__getitem__, reverse=descends)

    def _branch(self, nodes: list[Node], path: tuple[int, ...]) -> Iterator[Entry]:
        stack = [(nodes[n], path) for n in reversed(self._sorted([each.figures for each in nodes]))]
        while stack:
            (figures, children), above = stack.pop()
            yield Entry(self._name(figures), figures, own := (*above, figures.site), bool(children))
            if own not in self._folded:
                order = self._sorted([child.figures for child in children])
                stack += [(children[n], own) for n in reversed(order)]

    def _make_entries(self, chosen: range) -> list[Entry]:
        capture, words = self.view.capture, self.view.filter.strip().casefold()
        frames, key = capture.frames[chosen.start : chosen.stop], (capture, chosen)
        if not self.is_tree:
            flat = self._flat.get(key, lambda: statistics.flat(frames, capture.sites))
            entries = [Entry(self._name(flat[n]), flat[n]) for n in self._sorted(flat)]
            return [entry for entry in entries if words in entry.name.casefold()]
        entries = []
        tree = self._tree.get(
            key, lambda: [(t.name, t.number, r) for t, r in statistics.tree(frames)]
        )
        for name, number, roots in tree:
            entries.append(Entry(name, None, (number,), True))
            entries += () if (number,) in self._folded else self._branch(roots, (number,))
        return entries

    def _line(self, index: int) -> Line:
        name, figures, path, has_children = self.shown[index]
        is_folded = path in self._folded if has_children else None
        if not figures:
            return Line((text.printable(name),), theme.ACCENT, is_folded=is_folded)
        site = self.view.capture.sites[figures.site]
        place = text.location(site.file, site.line) if site.file else ""
        cells = (
            text.printable(name),
            f"{figures.calls:,}",
            *map(text.duration, figures[2:]),
            place,
        )
        share = (figures.total_ns if self.is_tree else figures.self_ns) / self._longest_ns
        depth, is_selected = max(0, len(path) - 1), site == self.view.inspected
        return Line(cells, theme.TEXT, theme.bar_colour(site), depth, is_folded, share, is_selected)

    def draw(self, canvas: Canvas, area: Area) -> Details | None:
        view, chosen, (row, body) = self.view, self._frames(), self.split(canvas, area)
        if row.add("flat", "Flat", "Each site once", not self.is_tree):
            self.is_tree, self._sort = False, (_SELF, True)
        if row.add("tree", "Call tree", "Merged by the path of calls", self.is_tree):
            self.is_tree, self._sort = True, (_SELF - 1, True)
        if not view.capture.has_frames:
            row.say("Of the selected stretch" if view.selection else "Of the whole trace")
        elif chosen:
            first, last = (view.table.number[position] for position in (chosen[0], chosen[-1]))
            advice = ". Drag in the history to pick others." * (not view.selection)
            row.say((f"Frame {first}" if first == last else f"Frames {first}–{last}") + advice)

        key = (view.capture, chosen, self.is_tree, self._sort, self._folded, view.filter)
        self.shown = self._entries.get(key, lambda: self._make_entries(chosen))
        if not self.shown:
            why = "No name matches the filter." if view.filter else "These frames have no spans."
            say_why_empty(canvas, body, why)
            return hint_of(row)
        self._longest_ns = max(1, int(view.table.duration_ns[chosen.start : chosen.stop].sum()))
        did = table.paint(
            canvas, "statistics", body, _COLUMNS, len(self.shown), self._line, self._sort
        )
        if did.sorted_by is not None and did.sorted_by < len(Figures._fields):
            descends = not self._sort[1] if self._sort[0] == did.sorted_by else did.sorted_by > 0
            self._sort = did.sorted_by, descends
        if did.clicked is not None:
            _, figures, path, has_children = self.shown[did.clicked]
            if has_children and (did.is_on_fold or not figures):
                self._folded ^= {path}
            elif figures:
                view.inspect(view.capture.sites[figures.site])
        return hint_of(row)
