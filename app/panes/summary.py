"""The answer, the frame's split, the advice and the top lines, each a click from its evidence."""

from framescope.core import text
from framescope.core.analysis.answer import answer_text
from framescope.core.analysis.calls.lines import LineTime
from framescope.core.analysis.hitches.detect import START_UP_FRAMES
from framescope.core.analysis.pace.parts import Part
from framescope.core.model.samples import SAMPLING
from framescope.core.model.sites import Site
from framescope.core.stepwise import Steps
from framescope.layout import wording
from framescope.layout.area import Area
from framescope.layout.tooltips import Details
from framescope.panes.pane import Pane, say_why_empty
from framescope.panes.tips import Tips
from framescope.view import site_search
from framescope.view.state import ViewState
from framescope.widgets import history, table, theme
from framescope.widgets.buttons import Buttons
from framescope.widgets.canvas import Canvas, Pointer
from framescope.widgets.table import Column, Holds, Line

MAX_LINES = 50
LEAST_SHARE = 0.01  # of the frame, for a part to be named
LEAST_LINE_NS = 5_000
_TITLES = {
    Part.WORK: "Lines that work most",
    Part.GIL: "Lines that held the GIL",
    Part.BLOCKED: "Lines that were blocked",
}
_TIME = "In a mean frame, from samples: with its library calls, but not the game's own functions."
_MEANINGS = {
    Part.WORK: "The game's code, and the libraries that it calls.",
    Part.GC: "Python looking for objects to free.",
    Part.GIL: "Another Python thread ran instead.",
    Part.BLOCKED: "A lock, a file, the network or a busy machine kept it off the CPU.",
    Part.PRESENT: "Handing the picture over, and waiting for the GPU or the display.",
    Part.IDLE: "The frame limiter, or a sleep.",
    Part.OVERLAY: "Our own time. The HUD takes less.",
}


class SummaryPane(Pane):
    title, hint = "Summary", "What holds the game back, and at which lines"

    def __init__(self, view: ViewState, buttons: dict[str, Pointer]) -> None:
        super().__init__(view, buttons)
        self._picked: Part | None = None  # whose lines the user asked for
        self._tips = Tips(view, buttons)
        self.sentence = ""
        self.shown: list[LineTime] = []

    @property
    def badge(self) -> int | None:
        return len(self.view.adviser.advice)

    @property
    def _part(self) -> Part:
        """The part whose lines are listed: unless one was picked, that of the answer's cost."""
        if self._picked is not None:
            return self._picked
        found = self.view.analyst.chosen.answer
        found = found.work or found
        has_lines = found.cost and found.part in _TITLES  # a busy machine blocks at no line
        return found.part if has_lines and found.part is not None else Part.WORK

    def prepare(self) -> Steps[None]:
        yield
        view, found = self.view, self.view.analyst.chosen
        hitch_count = 0 if view.selection else view.hitch_count
        only_frame = found.frames[0].number if view.selection and len(found.frames) == 1 else None
        self.sentence = text.printable(answer_text.sentence(found.answer, hitch_count, only_frame))
        self.shown = [each for each in found.lines(self._part) if each.own_ns >= LEAST_LINE_NS]
        del self.shown[MAX_LINES:]
        is_starting = not view.paused and view.source.frame_count <= 2 * START_UP_FRAMES
        if view.has_source_beside and not (view.inspected or is_starting) and self.shown:
            view.show_source(*self._place(self.shown[0]))

    def _place(self, line: LineTime) -> tuple[Site, int, str]:
        sites = self.view.capture.sites
        site = site_search.of_line(sites, line.call or line.function, line.file, line.line)
        return site, line.line, line.file

    def draw(self, canvas: Canvas, area: Area) -> Details | None:
        """Draw the sections from the top down. Each takes its height, and the last the rest."""
        on_answer, area = self._draw_answer(canvas, area)
        on_split, area = self._draw_split(canvas, area)
        on_tips, area = self._tips.draw(canvas, area)
        return self._draw_lines(canvas, area) or on_answer or on_split or on_tips

    def _draw_answer(self, canvas: Canvas, area: Area) -> tuple[Details | None, Area]:
        view, cost, pad = self.view, self.view.analyst.chosen.answer.cost, canvas.px(0.35)
        bottom = canvas.paragraph(
            area._replace(left=area.left + pad, top=area.top + 2), self.sentence, theme.TEXT
        )
        own, rest = area.split_top(bottom - area.top + 2, canvas.px(0.25))
        pointer = canvas.pointer("answer", own)
        if not (pointer.hovered and cost and cost.file):
            return None, rest
        canvas.fill(own, theme.faded(theme.ACCENT, 0.1))
        if pointer.clicked:
            site = site_search.of_line(view.capture.sites, cost.name, cost.file, cost.line)
            view.inspect(site, cost.line, cost.file)
        return Details("Click for its source", note=f"{view.chosen_words()}."), rest

    def _draw_split(self, canvas: Canvas, area: Area) -> tuple[Details | None, Area]:
        breakdown, pad = self.view.analyst.chosen.breakdown, canvas.px(0.35)
        bar, rest = area.split_top(canvas.px(0.6), canvas.px(0.15))
        row, rest = self.split(canvas, rest)
        frame_ns, x, tooltip = max(1.0, breakdown.mean_ns(*Part)), bar.left + pad, None
        for part in history.STACKED:
            time_ns, colour = breakdown.mean_ns(part), theme.PART_COLOURS[part]
            left, x = x, x + (bar.width - 2 * pad) * time_ns / frame_ns
            canvas.fill(bar._replace(left=round(left), right=round(x)), colour)
        for part in sorted(Part, key=breakdown.mean_ns, reverse=True):
            if breakdown.mean_ns(part) >= LEAST_SHARE * frame_ns:
                tooltip = self._draw_part(row, part, breakdown.mean_ns(part), frame_ns) or tooltip
        return tooltip, rest

    def _draw_part(
        self, row: Buttons, part: Part, time_ns: float, frame_ns: float
    ) -> Details | None:
        view, name = self.view, wording.PARTS[part]
        pointer = row.chip(part.label, f"{name} {wording.brief(time_ns)}", theme.PART_COLOURS[part])
        if not (pointer and pointer.hovered):
            return None
        if pointer.clicked and part in _TITLES:
            self._picked = part
        elif pointer.clicked:
            first = view.table.after_start_up
            most = first + int(view.analyst.split.split_ns[first:, part].argmax())
            view.select(most, most)
        action = "its lines" if part in _TITLES else "the frame that has most of it"
        title = f"{name}: {time_ns / frame_ns:.0%} of the frame"
        return Details(title, note=f"{_MEANINGS[part]} Click for {action}.")

    def _draw_lines(self, canvas: Canvas, area: Area) -> Details | None:
        if area.height < 2 * canvas.em:
            return None
        if not self.shown:
            say_why_empty(canvas, area, self._why_no_lines())
            return None
        columns = (
            Column("Time", 4.4, hint=_TIME),
            Column("Share", 3.4, hint="Of the whole frame.", rank=1),
            Column(_TITLES[self._part], 9, Holds.NAME, f"{self.view.chosen_words()}."),
            Column("Source", 8, Holds.PLACE),
        )
        did = table.paint(canvas, "lines", area, columns, len(self.shown), self.line)
        if did.clicked is not None and self.shown[did.clicked].file:
            self.view.inspect(*self._place(self.shown[did.clicked]))
        return did.tooltip

    def line(self, index: int) -> Line:
        each, view = self.shown[index], self.view
        function = "the top level" if each.function == "<module>" else each.function
        name = f"{each.call}, in {function}" if each.call else function
        if not each.is_frames_thread:
            name = f"{name} (thread {each.thread})" if name else f"thread {each.thread}"
        share = each.own_ns / max(1.0, view.analyst.chosen.breakdown.mean_ns(*Part))
        place = wording.place(each.file, each.line)
        return Line(
            (
                wording.brief(each.own_ns),
                f"{share:.0%}" if share >= 0.01 else "<1%",
                text.printable(name),
                place,
            ),
            share=each.own_ns / self.shown[0].own_ns,
            is_selected=bool(view.inspected) and view.inspected_place == (each.file, each.line),
        )

    def _why_no_lines(self) -> str:
        if self.view.analyst.chosen.is_sampled:
            return "No sample of these frames met a line of the game's. Select more of them."
        sampling = self.view.whole.attachments.get(SAMPLING)
        if not isinstance(sampling, dict):
            return "No lines were sampled. `framescope run` samples them, unless given --no-sample."
        problem = text.printable(str(sampling.get("problem") or ""))
        return f"Line sampling is off: {problem}." if problem else "These frames have no samples."
