"""The capture in view against an earlier one."""

import os

from framescope.core import text
from framescope.core.capture import Capture
from framescope.core.compare import Comparison, compare
from framescope.core.report import distribution_ms, steady_frames
from framescope.core.report_text import FRAME_VERDICTS
from framescope.layout.area import Area
from framescope.layout.details import Details
from framescope.panes.pane import Cached, Pane, say_why_empty
from framescope.view_state import ViewState
from framescope.widgets import table, theme
from framescope.widgets.canvas import Canvas, Pointer
from framescope.widgets.table import Column, Line

_COLUMNS = (
    Column("In a frame"),
    *(Column(title, 4.8) for title in ("Before", "After", "Change")),
    Column("Verdict", 5, False),
    Column("Source", 14, False),
)
_COLOURS = {"slower": theme.BAD, "new": theme.WARN, "faster": theme.GOOD, "gone": theme.GOOD}


class ComparePane(Pane):
    title, hint = "Compare", ""

    def __init__(self, view: ViewState, buttons: dict[str, Pointer]) -> None:
        super().__init__(view, buttons)
        self.before: tuple[str, Capture] | None = None
        self._found: Cached[tuple[Comparison, list[Line]]] = Cached()

    def _compare(self, before: Capture) -> tuple[Comparison, list[Line]]:
        sides = [
            distribution_ms(f.duration_ns for f in steady_frames(c))
            for c in (before, self.view.whole)
        ]
        lines = []
        for name in ("p50", "p95", "p99", "max"):
            if (old_ms := sides[0][name]) and (new_ms := sides[1][name]):
                times = text.duration(old_ms * 1e6), text.duration(new_ms * 1e6)
                lines.append(
                    Line(
                        (f"Frame time, {name}", *times, f"{new_ms / old_ms - 1:+.1%}"), theme.ACCENT
                    )
                )
        return compare(before, self.view.whole), lines

    def draw(self, canvas: Canvas, area: Area) -> Details | None:
        if not self.before:
            say_why_empty(canvas, area, "Pick an earlier capture with `Compare with`, at the top.")
            return None
        (path, before), (row, body) = self.before, self.split(canvas, area)
        found, head = self._found.get((before, self.view.whole), lambda: self._compare(before))
        drift = f" The large sites together changed by {found.drift - 1:+.0%}, which is taken out."
        words = (
            f"Against {os.path.basename(path)}. Frame time: {FRAME_VERDICTS[found.frame_verdict]}."
        )
        row.say(text.printable(words) + drift * (abs(found.drift - 1) > 0.05))

        def line(index: int) -> Line:
            if index < len(head):
                return head[index]
            site, before_ns, after_ns, ratio, verdict = found.changes[index - len(head)]
            times = text.duration(before_ns), text.duration(after_ns)
            place = text.location(site.file, site.line) if site.file else ""
            cells = (
                text.printable(site.name),
                *times,
                f"{ratio - 1:+.1%}" if ratio else "",
                verdict,
                place,
            )
            return Line(cells, _COLOURS.get(verdict, theme.DIM), theme.bar_colour(site))

        did = table.paint(canvas, "changes", body, _COLUMNS, len(head) + len(found.changes), line)
        if did.clicked is not None and did.clicked >= len(head):
            self.view.inspect(found.changes[did.clicked - len(head)].site)
        return None
