"""The site that was clicked: its history, its histogram, its source, and what to do about it."""

import numpy as np

from framescope import desktop
from framescope.core import sources, statistics, text
from framescope.core.excerpt import Ints
from framescope.core.sites import Kind, Site
from framescope.core.tracer import State
from framescope.core.triggers import Trigger
from framescope.layout.area import Area
from framescope.layout.details import Details
from framescope.panes.pane import Cached, Pane, hint_of, say_why_empty
from framescope.view_state import ViewState
from framescope.widgets import inspector, theme
from framescope.widgets.canvas import Canvas, Pointer
from framescope.widgets.table import Buttons

LIVE_FRAMES = 30  # while the game runs, a search of the whole history would cost too much
TRIGGER_FACTOR = 2


class InspectorPane(Pane):
    title, hint = "Inspector", "The history and the source of the bar that you click"

    def __init__(self, view: ViewState, buttons: dict[str, Pointer]) -> None:
        super().__init__(view, buttons)
        self._history: Cached[tuple[list[int], Ints, Ints]] = Cached()
        self._source: Cached[list[str] | None] = Cached()
        self._scrolled_to: tuple[str, int] | None = None
        self.lines: list[str] | None = None

    def _search(self, site: Site) -> tuple[list[int], Ints, Ints]:
        capture = self.view.capture
        numbers = [number for number, each in capture.sites.items() if each == site]
        frames = capture.frames if self.view.paused else capture.frames[-LIVE_FRAMES:]
        totals_ns, durations_ns = statistics.site_history(frames, numbers)
        return numbers, totals_ns, np.sort(durations_ns)

    def _read(self, file: str) -> list[str] | None:
        found = self.view.whole.sources.get(file) or sources.read(file)
        return None if found is None else found.split("\n")

    def draw(self, canvas: Canvas, area: Area) -> Details | None:
        view, (row, body) = self.view, self.split(canvas, area)
        if not (site := view.inspected):
            say_why_empty(canvas, area, "Click a bar in the timeline, or a line in Statistics.")
            return None
        numbers, totals_ns, ordered_ns = self._history.get(
            (view.capture, site), lambda: self._search(site)
        )
        self._controls(row, site, numbers, ordered_ns)
        words = text.printable(site.name) + " (muted)" * any(n in view.whole.muted for n in numbers)
        if len(ordered_ns):
            median, p95 = (text.duration(statistics.percentile(ordered_ns, n)) for n in (50, 95))
            words += f"   ×{len(ordered_ns):,}, median {median}, p95 {p95}"
        row.say(words, theme.TEXT)

        plots = body._replace(right=round(body.left + min(0.42 * body.width, canvas.px(30))))
        if len(ordered_ns):
            self._plots(canvas, plots, totals_ns, ordered_ns, theme.line_colour(site))
        else:
            say_why_empty(
                canvas, plots, "No span of it ended in these frames: it is muted, or still open."
            )
        self._show_source(canvas, body._replace(left=plots.right + canvas.px(0.6)))
        return hint_of(row)

    def _plots(
        self, canvas: Canvas, area: Area, totals_ns: Ints, ordered_ns: Ints, colour: int
    ) -> None:
        upper = area._replace(bottom=round(area.top + area.height / 2))
        axis = inspector.paint_history(canvas, upper, totals_ns, colour)
        inspector.paint_histogram(canvas, area._replace(top=upper.bottom), ordered_ns, colour)
        pointer = canvas.pointer("site history", upper)
        if pointer.clicked:
            skipped = len(self.view.capture.frames) - len(totals_ns)
            position = skipped + axis.columns().worst_at(pointer.x, totals_ns, canvas.px(0.2))
            self.view.select(position, position)

    def _show_source(self, canvas: Canvas, area: Area) -> None:
        file, line = place = self.view.inspected_place
        self.lines = self._source.get((file, self.view.whole.sites), lambda: self._read(file))
        if self.lines:
            inspector.paint_source(canvas, area, self.lines, line, place != self._scrolled_to)
            self._scrolled_to = place
        elif file:
            advice = "A capture saved with --sources holds it."
            say_why_empty(canvas, area, f"{text.printable(file)} cannot be read here. {advice}")
        else:
            say_why_empty(canvas, area, "It has no line of source.")

    def _controls(self, row: Buttons, site: Site, numbers: list[int], ordered_ns: Ints) -> None:
        view, (file, line) = self.view, self.view.inspected_place
        if file and row.add("copy", "Copy", f"Copy {text.location(file, line)}"):
            view.copy(f"{file}:{line}")
        if file and row.add("open", "Edit", "Open this line in your editor"):
            view.tell(desktop.open_editor(file, line))
        tracer = view.profiler.tracer
        if tracer and numbers and site.kind in (Kind.CALL, Kind.LIBRARY):
            state = tracer.state(numbers[0])
            if row.add("pin", "Pin", "Always record it, however tiny", state == State.PINNED):
                tracer.set_state(
                    numbers[0], State.ON_TRIAL if state == State.PINNED else State.PINNED
                )
            if row.add("mute", "Mute", "Record it no more", state.is_muted):
                tracer.set_state(
                    numbers[0], State.ON_TRIAL if state.is_muted else State.MUTED_BY_USER
                )
        if not view.is_file and len(ordered_ns):
            triggers = view.profiler.triggers
            armed = next((each for each in triggers.armed if each.name == site.name), None)
            trigger = armed or Trigger(
                site.name, TRIGGER_FACTOR * statistics.percentile(ordered_ns, 95)
            )
            face = f"Pause over {text.duration(trigger.limit_ns)}"
            if row.add(
                "trigger", face, "Pause the view when one of its spans takes longer", bool(armed)
            ):
                triggers.toggle(trigger)
