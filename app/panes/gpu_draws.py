"""The GPU pane's table of the draws of one frame, each with its own time."""

from collections.abc import Callable, Collection
from typing import Any

from framescope.core import text
from framescope.core.analysis.gpu.gpu_groups import DrawGroup, DrawKey, draw_groups, only
from framescope.core.model import gpu_detail
from framescope.core.model.gpu_detail import DrawKind, GpuDetail
from framescope.core.stepwise import Steps
from framescope.layout import tooltips
from framescope.layout.area import Area
from framescope.layout.tooltips import Details
from framescope.panes.pane import Cached, say_why_empty
from framescope.view.state import ViewState
from framescope.widgets import table, theme
from framescope.widgets.buttons import Buttons
from framescope.widgets.canvas import Canvas
from framescope.widgets.table import Column, Holds, Line, Sort

_HOW_TO_ASK = "“Time a frame” measures each OpenGL draw of the game's next frame."
_NONE_SAVED = "This capture has no frame in detail. Record one with --gpu-detail FRAME."
_NO_DRAWS_YET = (
    "Waiting for a frame with draws. Those of PyOpenGL, pyglet, arcade, moderngl and zengl "
    "can be timed one by one."
)


def _lowest(names: Collection[int | None]) -> int:
    return min([-1 if name is None else name for name in names])


_NUMBER = Column("#", 3.4, hint="Its place in the frame.", rank=1)
_COUNT = Column("Draws", 4, hint="With clears and dispatches.")
_TIME = Column("GPU time", 5.6, hint=gpu_detail.OVERLAP_NOTE)
_ORDERS: dict[Column, Callable[[DrawGroup], Any]] = {
    Column("Function", 9, Holds.NAME): lambda group: min(group.sites),
    _NUMBER: lambda group: group.first,
    _COUNT: lambda group: group.draws,
    _TIME: lambda group: group.duration_ns,
    Column("Program", 5.2, hint="Its GL name.", rank=2): lambda group: _lowest(group.programs),
    Column("Target", 4.6, hint="The framebuffer's GL name.", rank=2): lambda g: _lowest(g.targets),
    Column("Vertices", 5.6, hint="Of all instances.", rank=3): lambda group: group.vertices or 0,
    Column("Instances", 5.6, rank=4): lambda group: group.instances or 0,
    Column("Line", 9, Holds.PLACE, rank=1): lambda g: min([(s.file, s.line) for s in g.sites]),
}


def _names(names: Collection[int | None], zero: str) -> str:
    known = [name for name in names if name is not None]
    if len(known) > 1:
        return f"{len(known)} in all"
    return "".join(str(name or zero) for name in known)


class DrawsPage:
    title, hint = "Draws", "Every draw of one frame, with its own GPU time"

    def __init__(self, view: ViewState) -> None:
        self._view = view
        self.keys: list[DrawKey] = []
        self.details: list[GpuDetail] = []
        self.shown: list[DrawGroup] = []
        self._order, self._descends = _TIME, True
        self._picked: int | None = None  # a frame's number; None is for the newest
        self._read: Cached[list[GpuDetail]] = Cached()
        self._grouped: Cached[list[DrawGroup]] = Cached()

    @property
    def detail(self) -> GpuDetail | None:
        shown = [each for each in self.details if each.frame == self._picked] or self.details
        return shown[-1] if shown else None

    def prepare(self) -> Steps[None]:
        capture = self._view.whole
        kept = capture.attachments.get(gpu_detail.KEPT_ATTACHMENT)
        yield
        found = self._read.get((capture.sites, kept), lambda: gpu_detail.details_of(capture))
        self.details = [detail for detail in found if not detail.is_pending]

    def _draw_buttons(self, row: Buttons) -> None:
        if controls := self._view.controls:
            hint = "Measure each draw of the next frame. That slows it, but it counts as no hitch."
            if row.add(
                "gpu detail", "Time a frame", hint, controls.awaits_gpu_detail, theme.ACCENT
            ):
                controls.request_gpu_detail()
                if self._view.paused:
                    self._view.show_whole()  # the result joins the capture that is held
                self._picked = None
        if not (detail := self.detail):
            return
        row.heading("Group by", 4.6)
        for key in DrawKey:
            if row.check(f"by {key}", key, "", key in self.keys):
                self.keys = [each for each in DrawKey if (each in self.keys) != (each == key)]
        if len(self.details) > 1 and row.add("older detail", "Older", "Show another timed frame"):
            numbers = [each.frame for each in self.details]
            self._picked = numbers[numbers.index(detail.frame) - 1]

    def draw(self, canvas: Canvas, row: Buttons, body: Area) -> Details | None:
        self._draw_buttons(row)
        controls = self._view.controls
        if not (detail := self.detail):
            hint = _NO_DRAWS_YET if controls and controls.awaits_gpu_detail else _HOW_TO_ASK
            say_why_empty(canvas, body, hint if controls else _NONE_SAVED)
            return None
        foot = body._replace(left=body.left + canvas.px(0.35), top=body.bottom - canvas.px(1.4))
        canvas.label(foot, _summary(detail), theme.WARN if detail.warning else theme.DIM)

        left_out = [_NUMBER if self.keys else _COUNT, *([_TIME] if detail.warning else [])]
        columns = [column for column in _ORDERS if column not in left_out]
        if self._order in left_out:
            self._order = _COUNT if self.keys else _NUMBER
            self._descends = self._order is _COUNT
        key = detail.draws, self.keys, self._order, self._descends
        self.shown = self._grouped.get(key, lambda: self._sorted(detail))
        whole_ns = 0 if detail.warning else sum(group.duration_ns for group in self.shown)
        sort = Sort(columns.index(self._order), self._descends)

        def line(index: int) -> Line:
            return _line(self.shown[index], left_out, whole_ns)

        did = table.paint(
            canvas, "draws", body._replace(bottom=foot.top), columns, len(self.shown), line, sort
        )
        if did.sorted_by is not None:
            self._order = column = columns[did.sorted_by]
            descends_first = column.holds is Holds.NUMBER and column is not _NUMBER
            self._descends = sort.after_click(did.sorted_by, descends_first).descends
        if did.hovered is None or not (site := only(self.shown[did.hovered].sites)):
            return did.tooltip
        if did.clicked is not None:
            self._view.inspect(site)
        cells = zip(columns[1:-1], line(did.hovered).cells[1:-1], strict=True)
        facts = (*((c.title, cell) for c, cell in cells if cell), *tooltips.source_facts(site))
        return Details(text.printable(site.name), facts, detail.warning, site)

    def _sorted(self, detail: GpuDetail) -> list[DrawGroup]:
        groups = draw_groups(detail.draws, self.keys)
        return sorted(groups, key=_ORDERS[self._order], reverse=self._descends)


def _summary(detail: GpuDetail) -> str:
    words = f"Frame {detail.frame}: {text.counted(len(detail.draws), 'draw')}"
    words += f", and {detail.untimed:,} untimed" if detail.untimed else ""
    if detail.warning:
        return f"{words}. This driver's GPU times are wrong, so they are left out."
    took = text.duration(sum([draw.duration_ns for draw in detail.draws]))
    return f"{words}, {took}. Draws overlap on a GPU: trust the large times, and the sums."


def _line(group: DrawGroup, left_out: list[Column], whole_ns: int) -> Line:
    site, kind = only(group.sites), only(group.kinds)
    name = text.printable(site.name) if site else text.counted(len(group.sites), "line")
    is_shaped = DrawKind.DRAW in group.kinds
    cells = [
        name + (f" ({kind.name.lower()})" if kind else ""),
        f"{group.first if _COUNT in left_out else group.draws:,}",
        *([] if _TIME in left_out else [text.duration(group.duration_ns)]),
        _names(group.programs, "none"),
        _names(group.targets, "window"),
        *(text.value(count) if is_shaped else "" for count in (group.vertices, group.instances)),
        text.location(site.file, site.line) if site else "",
    ]
    swatch = theme.bar_colour(site) if site else theme.MERGED
    return Line(cells, swatch=swatch, share=group.duration_ns / whole_ns if whole_ns else 0)
