"""The list of hitches, and why the selected frame was slow."""

from framescope.core import text
from framescope.core.analysis.hitches.cause import Cause
from framescope.core.analysis.hitches.detect import Hitch, hitches_of
from framescope.core.analysis.hitches.explain import explain
from framescope.core.analysis.verdict import verdict
from framescope.core.model.capture import Capture
from framescope.core.model.conditions import Trigger
from framescope.core.model.sites import Kind, Site
from framescope.layout.area import Area
from framescope.layout.tooltips import Details
from framescope.panes.pane import Cached, Pane, say_why_empty
from framescope.view.state import ViewState
from framescope.widgets import table, theme
from framescope.widgets.canvas import Canvas, Pointer
from framescope.widgets.table import Column, Holds, Line, Sort

MAX_REMEMBERED = 1000
_VERDICTS = (
    "CPU-bound and GPU-bound: that one was busy. Waiting: in a sleep or a present. "
    "Blocked: by a lock, I/O, another thread or the system."
)
_COLUMNS = (
    Column("Frame", 4.2),
    Column("Time", 4.4),
    Column("Verdict", 6.2, Holds.WORDS, _VERDICTS, rank=1),
    Column("Extra", 4.8, hint="How much more time the cause took than in the frames before."),
    Column("Cause", 30, Holds.NAME),
)
_FRAME, _TIME = 0, 1  # the columns that sort
_KINDS = {kind.label: kind for kind in reversed(Kind)}


class HitchesPane(Pane):
    title, hint = "Hitches", "The frames that stuttered, and why"

    def __init__(self, view: ViewState, buttons: dict[str, Pointer]) -> None:
        super().__init__(view, buttons)
        self._hitches: Cached[list[Hitch]] = Cached()
        self._causes: Cached[dict[tuple[int, int], list[Cause]]] = Cached()
        self._sort = Sort(_TIME, descends=True)
        self.shown: list[tuple[Hitch, Cause | None]] = []

    def _all(self) -> list[Hitch]:
        whole = self.view.whole
        return self._hitches.get(whole, lambda: hitches_of(whole))

    @property
    def badge(self) -> int:
        view = self.view
        return len(self._all()) if view.whole.kept else int(view.table.is_hitch.sum())

    @property
    def is_urgent(self) -> bool:
        return self.badge > 0

    def remark(self) -> tuple[str, int] | None:
        """Return why the selected frame was slow, or else its verdict."""
        if not (selected := self.selected()):
            return None
        causes, frame, budget_ns = self.causes(*selected), selected.frame, self.view.budget_ns
        if causes and frame.duration_ns > theme.OVER_BUDGET * budget_ns:
            return text.printable(str(causes[0])), theme.WARN
        return f"Verdict: {verdict(selected.capture, frame)}", theme.DIM

    def causes(self, capture: Capture, position: int) -> list[Cause]:
        frame = capture.frames[position]
        known = self._causes.get(capture.sites, dict)  # another file has other sites
        if (key := (frame.start_ns, frame.gpu_status)) not in known:
            if len(known) >= MAX_REMEMBERED:
                known.clear()
            known[key] = explain(capture, position)
        return known[key]

    def selected(self) -> Hitch | None:
        """Return the selected frame, hitch or not, if exactly one is selected."""
        first, last = self.view.selection or (0, -1)
        return Hitch(self.view.capture, first) if first == last else None

    def _entries(self) -> list[tuple[Hitch, Cause | None]]:
        column, descends = self._sort
        hitches, selected = list(self._all()), self.selected()
        hitches.sort(
            key=lambda h: h.frame.duration_ns if column == _TIME else h.frame.number,
            reverse=descends,
        )
        number = selected.frame.number if selected else -1
        if selected and all(hitch.frame.number != number for hitch in hitches):
            hitches.insert(0, selected)
        entries: list[tuple[Hitch, Cause | None]] = []
        for hitch in hitches:
            entries.append((hitch, None))
            if hitch.frame.number == number:
                entries += [(hitch, cause) for cause in self.causes(*hitch)[1:]]
        return entries

    def _cause(self, index: int) -> Cause | None:
        hitch, cause = self.shown[index]
        return cause or next(iter(self.causes(*hitch)), None)

    def _line(self, index: int) -> Line:
        (hitch, further), cause, selected = self.shown[index], self._cause(index), self.selected()
        frame = hitch.frame
        why = (
            (f"+{text.duration(cause.extra_ns)}", text.printable(cause.what))
            if cause
            else ("", "Much like the frames before it.")
        )
        is_selected = bool(selected and selected.frame.number == frame.number)
        if further:
            return Line(("", "", "", *why), theme.DIM, is_selected=True)
        cells = (
            str(frame.number),
            text.duration(frame.duration_ns),
            verdict(hitch.capture, frame),
            *why,
        )
        return Line(cells, theme.TEXT if frame.is_hitch else theme.DIM, is_selected=is_selected)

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
        if not view.capture.has_frames:
            say_why_empty(canvas, area, "This trace has no frames, and so no hitches.")
            return None
        if not self.shown:
            say_why_empty(
                canvas,
                body,
                "No hitches: no frame was well over both the budget and its neighbours.",
            )
            return row.tooltip

        row.say("Click a hitch to see it, and a cause for its source.")
        did = table.paint(
            canvas, "hitches", body, _COLUMNS, len(self.shown), self._line, self._sort
        )
        if did.sorted_by is not None and did.sorted_by in (_FRAME, _TIME):
            self._sort = self._sort.after_click(did.sorted_by, descends_first=True)
        cause = None if did.hovered is None else self._cause(did.hovered)
        if did.clicked is not None:
            if not self._line(did.clicked).is_selected:
                hitch, _ = self.shown[did.clicked]
                view.show_hitch(hitch)
            elif cause:
                view.inspect(self._site_of(cause), cause.line, cause.file)
        return did.tooltip or row.tooltip

    def _site_of(self, cause: Cause) -> Site:
        """Return the site of the cause's spans. A sampled line is not where its function begins."""
        sites = [
            s
            for _, s in self.view.capture.sites.items()
            if (s.name, s.kind.label) == (cause.name, cause.kind)
        ]
        near = [site for site in sites if site.file == cause.file and site.line <= cause.line]
        if cause.kind == "call":
            near = [s for s in near if s.kind == Kind.LIBRARY and s.line == cause.line] or near[:1]
        unknown = Site(cause.name, _KINDS.get(cause.kind, Kind.SCOPE), cause.file, cause.line)
        return max(near or sites[:1] or [unknown], key=lambda site: site.line)
