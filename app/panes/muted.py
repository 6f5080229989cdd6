"""The functions that have no spans, or always have them."""

from framescope.core import text
from framescope.core.model.conditions import TraceState
from framescope.layout.area import Area
from framescope.layout.tooltips import Details
from framescope.panes.pane import Pane, say_why_empty
from framescope.widgets import table, theme
from framescope.widgets.canvas import Canvas
from framescope.widgets.table import Column, Holds, Line

_COLUMNS = (
    Column("Function", 11, Holds.NAME),
    Column("State", 13, Holds.WORDS),
    Column("Source", 12, Holds.PLACE),
)
_WORDS = {
    TraceState.TINY: "muted: tiny and frequent",
    TraceState.TANGLED: "muted: it crosses scopes",
    TraceState.UNWATCHED: "muted: its caller is busy",
    TraceState.MUTED_BY_USER: "muted by you",
    TraceState.PINNED: "pinned",
}


class MutedPane(Pane):
    title, hint = "Muted", "Functions that are too small to be worth a span"
    is_setting = True

    @property
    def has_tab(self) -> bool:
        return self.view.controls is not None

    @property
    def badge(self) -> int:
        return len(self.view.whole.muted)

    def draw(self, canvas: Canvas, area: Area) -> Details | None:
        controls, sites = self.view.controls, self.view.capture.sites
        assert controls
        if (states := controls.trace_states()) is None:
            why = (
                "Automatic spans are off. `framescope run` and fs.attach(trace=True) turn them on."
            )
            say_why_empty(canvas, area, why)
            return None
        numbers = sorted(states, key=lambda number: (sites[number].name, number))
        if not states:
            say_why_empty(
                canvas,
                area,
                "Nothing is muted. A function mutes itself if it is tiny and very frequent.",
            )
            return None

        def line(index: int) -> Line:
            site, state = sites[numbers[index]], states[numbers[index]]
            cells = text.printable(site.name), _WORDS[state], text.location(site.file, site.line)
            return Line(cells, theme.DIM if state.is_muted else theme.TEXT, theme.bar_colour(site))

        row, body = self.split(canvas, area)
        row.say("A muted function has no spans: samples estimate its time.")
        did = table.paint(canvas, "muted", body, _COLUMNS, len(states), line)
        if did.hovered is None:
            return None
        number = numbers[did.hovered]
        state = states[number]
        if did.clicked is not None:
            controls.set_trace_state(
                number, TraceState.PINNED if state.is_muted else TraceState.MUTED_BY_USER
            )
        if state.is_muted:
            return Details("Click to pin it", note="Pinned, it always has spans, at some cost.")
        return Details("Click to mute it")
