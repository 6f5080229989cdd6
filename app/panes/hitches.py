"""The hitches, grouped by their cause, and why the selected frame was slow."""

from typing import NamedTuple

from framescope.core import text
from framescope.core.analysis.hitches.cause import Cause
from framescope.core.analysis.hitches.detect import Hitch, hitches_of, start_up_stalls
from framescope.core.analysis.hitches.explain import explain
from framescope.core.analysis.hitches.groups import HitchGroup, grouped
from framescope.core.analysis.pace.verdict import budget_ns_of
from framescope.core.analysis.samples.stacks import GameLine
from framescope.core.model.capture import Capture
from framescope.core.model.conditions import Trigger
from framescope.core.stepwise import Steps
from framescope.layout import tooltips, wording
from framescope.layout.area import Area
from framescope.layout.tooltips import Details
from framescope.panes.pane import Cached, Pane, say_why_empty
from framescope.view import site_search
from framescope.view.state import ViewState
from framescope.widgets import table, theme
from framescope.widgets.canvas import Canvas, Pointer
from framescope.widgets.table import Column, Holds, Line

MAX_LISTED, MAX_REMEMBERED = 200, 1000  # the worst are listed
EXPLAINED_AT_A_TIME = 2  # beside a running game: each takes milliseconds
_COLUMNS = (
    Column("Extra", 4.8, hint="How much more time the cause took than in the frames before."),
    Column("Cause", 16, Holds.NAME),
    Column("Frame", 4, hint="Of a group, the worst.", rank=1),
    Column("Time", 4.4, hint="Of the whole frame.", rank=1),
)


class HitchEntry(NamedTuple):
    """A line of the table: a group, a hitch, a further cause, or a call that led to a cause."""

    hitch: Hitch
    cause: Cause | None
    depth: int = 1
    group: HitchGroup | None = None
    is_further: bool = False
    call: GameLine | None = None


def _duration_ns(hitch: Hitch) -> int:
    return hitch.frame.needed_ns


class HitchesPane(Pane):
    title, hint = "Hitches", "The frames that stuttered, and why"

    def __init__(self, view: ViewState, buttons: dict[str, Pointer]) -> None:
        super().__init__(view, buttons)
        self._hitches: Cached[list[Hitch]] = Cached()
        self._causes: Cached[dict[tuple[int, int], list[Cause]]] = Cached()
        self._described: Cached[Details] = Cached()
        self.shown: list[HitchEntry] = []

    def _all(self) -> list[Hitch]:
        """Return the hitches and the stalls just after start-up, the worst first."""
        whole = self.view.whole
        return self._hitches.get(
            whole,
            lambda: sorted(
                [*hitches_of(whole), *start_up_stalls(whole)], key=_duration_ns, reverse=True
            )[:MAX_LISTED],
        )

    @property
    def has_tab(self) -> bool:
        return self.view.capture.has_frames

    @property
    def why_absent(self) -> str:
        return "This trace has no frames, and so no hitches."

    @property
    def badge(self) -> int | None:
        return self.view.hitch_count

    @property
    def is_urgent(self) -> bool:
        return self.view.hitch_count > 0

    def remark(self) -> tuple[str, int] | None:
        """Return why the selected frame was slow, if it was."""
        selected = self.selected()
        if not selected or _duration_ns(selected) <= theme.OVER_BUDGET * budget_ns_of(
            selected.capture, selected.frame
        ):
            return None
        causes = self.causes(*selected)
        return (text.printable(str(causes[0])), theme.WARN) if causes else None

    def _known(self, capture: Capture) -> dict[tuple[int, int], list[Cause]]:
        return self._causes.get(capture.sites, dict)  # another file has other sites

    def _is_explained(self, hitch: Hitch) -> bool:
        return (hitch.frame.start_ns, hitch.frame.gpu_status) in self._known(hitch.capture)

    def causes(self, capture: Capture, position: int) -> list[Cause]:
        frame, known = capture.frames[position], self._known(capture)
        if (key := (frame.start_ns, frame.gpu_status)) not in known:
            if len(known) >= MAX_REMEMBERED:
                known.clear()
            known[key] = explain(capture, position)
        return known[key]

    def prepare(self) -> Steps[None]:
        waiting = [hitch for hitch in self._all() if not self._is_explained(hitch)]
        for hitch in waiting if self.view.is_file else waiting[:EXPLAINED_AT_A_TIME]:
            yield
            self.causes(*hitch)

    def selected(self) -> Hitch | None:
        """Return the selected frame, hitch or not, if exactly one is selected."""
        first, last = self.view.selection or (0, -1)
        return Hitch(self.view.capture, first) if first == last else None

    def _is_selected(self, hitch: Hitch) -> bool:
        selected = self.selected()
        return bool(selected and selected.frame.number == hitch.frame.number)

    def _entries(self) -> list[HitchEntry]:
        hitches, selected = self._all(), self.selected()
        groups = grouped((each, self.causes(*each)) for each in hitches if self._is_explained(each))
        entries = []
        if selected and not any(map(self._is_selected, hitches)):
            entries += self._entries_of(selected, 1)
        for group in groups:
            if len(group.hitches) == 1:
                entries += self._entries_of(group.hitches[0], 1)
                continue
            entries.append(HitchEntry(group.hitches[0], group.cause, group=group))
            if any(map(self._is_selected, group.hitches)):
                entries += [each for hitch in group.hitches for each in self._entries_of(hitch, 2)]
        others = (h for h in hitches if not (self._is_explained(h) and self.causes(*h)))
        return entries + [HitchEntry(hitch, None) for hitch in others]

    def _entries_of(self, hitch: Hitch, depth: int) -> list[HitchEntry]:
        """Return the line of `hitch`. The selected one has all its causes, each with its calls."""
        causes = self.causes(*hitch)
        if not causes or not self._is_selected(hitch):
            return [HitchEntry(hitch, next(iter(causes), None), depth)]
        entries = []
        for cause in causes:
            entries.append(HitchEntry(hitch, cause, depth, is_further=cause is not causes[0]))
            callers = [each for each in cause.path if each != (cause.file, cause.line, cause.name)]
            entries += [
                HitchEntry(hitch, cause, depth + 1, call=call) for call in reversed(callers)
            ]
        return entries

    def line(self, index: int) -> Line:
        hitch, cause, depth, group, is_further, call = self.shown[index]
        when = str(hitch.frame.number), text.duration(_duration_ns(hitch))
        is_selected = self._is_selected(hitch)
        if call:
            place = wording.place(call.file, call.line)
            words = f"from {text.printable(call.function)} ({place})"
            return Line(("", words, "", ""), theme.DIM, depth=depth)
        if not cause:
            why = "Much like the frames before it." if self._is_explained(hitch) else "…"
            return Line(("", why, *when), theme.DIM, depth=depth, is_selected=is_selected)
        place, colour = wording.place(cause.file, cause.line), theme.TEXT
        if group:
            name = f"{text.printable(cause.name)} ×{len(group.hitches):,}"
            cells = (
                f"+{text.duration(group.extra_ns)}",
                f"{name} ({place})" if place else name,
                *when,
            )
            return Line(
                cells, colour, depth=1, is_folded=not any(map(self._is_selected, group.hitches))
            )
        extra, what = f"+{text.duration(cause.extra_ns)}", text.printable(cause.what)
        cells = extra, what, *(("", "") if is_further else when)
        return Line(cells, colour, depth=depth, is_selected=is_selected and not is_further)

    def draw(self, canvas: Canvas, area: Area) -> Details | None:
        view, (row, body) = self.view, self.split(canvas, area)
        if controls := view.controls:
            hint, is_armed = "Pause the view at the next hitch", Trigger() in controls.triggers
            if row.check("auto-pause", "Pause on a hitch", hint, is_armed):
                controls.toggle_trigger(Trigger())
        hint = "This hitch is older than the history"
        if view.whole is not view.capture and row.add("back", "Back to the history", hint):
            view.show_whole()
        self.shown = self._entries()
        if not self.shown:
            why = "No hitches: no frame was well over both the budget and its neighbours."
            say_why_empty(canvas, body, why)
            return row.tooltip

        row.say("Click a hitch to see it, and a cause or a call for its source.")
        did = table.paint(canvas, "hitches", body, _COLUMNS, len(self.shown), self.line)
        if did.clicked is not None:
            self._follow(self.shown[did.clicked])
        if did.hovered is not None and not did.tooltip:
            return self._describe(self.shown[did.hovered])
        return did.tooltip or row.tooltip

    def _describe(self, entry: HitchEntry) -> Details | None:
        if entry.group or entry.call or self._is_selected(entry.hitch):
            return None
        capture, frame = entry.hitch.capture, entry.hitch.frame
        return self._described.get(
            (capture, frame.number), lambda: tooltips.of_frame(capture, frame)
        )

    def _follow(self, entry: HitchEntry) -> None:
        """Select a hitch, or show the source of a part of the one that is selected."""
        view, cause, call = self.view, entry.cause, entry.call
        if call:
            site = site_search.of_line(view.capture.sites, call.function, call.file, call.line)
            view.inspect(site, call.line, call.file)
        elif entry.group and any(map(self._is_selected, entry.group.hitches)):
            view.selection = None  # which folds the group
        elif not self._is_selected(entry.hitch):
            view.show_hitch(entry.hitch)
            if cause:
                view.culprit = site = site_search.of_cause(view.capture.sites, cause)
                view.show_source(site, cause.line, cause.file)
        elif cause:
            view.inspect(site_search.of_cause(view.capture.sites, cause), cause.line, cause.file)
