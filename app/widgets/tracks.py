"""The bars of each thread and GPU queue."""

import numpy as np
from numpy.typing import NDArray

from framescope.core import text
from framescope.core.model.frames import GpuStatus
from framescope.core.model.sites import MAX_SITES, Kind, Site, Sites
from framescope.core.stepwise import Steps
from framescope.layout import wording
from framescope.layout.area import Area
from framescope.layout.estimate_bars import EstimateBar
from framescope.layout.scene import Bars, Gaps, Scene, TrackBand
from framescope.layout.tooltips import GPU_WORDS
from framescope.widgets import bars, theme
from framescope.widgets.canvas import Canvas
from framescope.widgets.quads import Colours

_GAME_CODE = Site("game code", Kind.SCOPE)
_DIMMED_ALPHA = 0x38000000


class Palette:
    """Each site's colour, and whether the filter lets it shine. Filled in as sites are seen."""

    def __init__(self, sites: Sites) -> None:
        self.sites = sites
        self.filter = ""
        self._colours = np.zeros((2, MAX_SITES), np.uint32)  # for even rows and odd ones
        self._matches = np.zeros(MAX_SITES, np.int8)

    def set_filter(self, words: str) -> None:
        if (words := words.strip().casefold()) != self.filter:
            self.filter = words
            self._matches[:] = 0

    def colours(self, numbers: NDArray[np.uint32], depth: int) -> Colours:
        known = self._colours[depth % 2]
        colours: Colours = known.take(numbers)
        if np.count_nonzero(colours) < len(colours):
            for number in set(numbers[colours == 0].tolist()):
                known[number] = theme.bar_colour(self.sites[number], depth)
            colours = known.take(numbers)
        return colours

    def matches(self, numbers: NDArray[np.uint32]) -> NDArray[np.bool_]:
        for number in np.unique(numbers[self._matches[numbers] == 0]).tolist():
            name = text.printable(self.sites[number].name).casefold()
            self._matches[number] = 1 if self.filter in name else -1
        return self._matches[numbers] > 0


def paint_heading(canvas: Canvas, area: Area, name: str, collapsed: bool, colour: int) -> None:
    """Paint a name in the gutter, after the triangle that folds it."""
    paint_triangle(canvas, area, collapsed)
    canvas.label(area._replace(left=area.left + canvas.px(0.8), right=area.right - 3), name, colour)


def paint_triangle(canvas: Canvas, area: Area, collapsed: bool) -> None:
    size, middle = 0.25 * canvas.em, (area.top + area.bottom) / 2
    x = area.left + size + 1
    if collapsed:
        corners = (
            (x - size * 0.7, middle - size),
            (x + size, middle),
            (x - size * 0.7, middle + size),
        )
    else:
        corners = (
            (x - size, middle - size * 0.7),
            (x + size, middle - size * 0.7),
            (x, middle + size),
        )
    canvas.list.add_triangle_filled(*corners, theme.FAINT)


def paint(
    canvas: Canvas, left: float, top: float, scene: Scene, band: TrackBand, palette: Palette
) -> Steps[None]:
    """Paint one track. `top` is where the scene's heights count from."""
    axis, row_px = scene.axis, scene.sizes.row_px
    first_row = Area(left, top + band.top_px, axis.left_px, top + band.top_px + row_px - 1)
    name = text.printable(band.track.name)
    name, colour = (
        "Main" if name == "MainThread" else name,
        theme.GPU if band.track.is_gpu else theme.TEXT,
    )
    if band.track.warning:
        name, colour = f"{name} (wrong)", theme.WARN
    paint_heading(canvas, first_row, name, band.collapsed, colour)
    rule = round(first_row.top + band.height_px - scene.sizes.gap_px / 2 - 1)
    canvas.fill(Area(left, rule, axis.right_px, rule + 1), theme.LINE)

    if band.gaps:
        _paint_gaps(canvas, first_row, band.gaps, band.around, bool(palette.filter))
    if band.track.is_gpu:
        _paint_missing(canvas, first_row, scene)
    for each in band.bars:
        yield
        yield from _paint_bars(canvas, top + each.top_px, row_px - 1, each, palette)
    for estimate, area in band.estimates:
        yield
        _paint_estimate(canvas, area.lowered(top), estimate, palette.filter)


def _paint_estimate(canvas: Canvas, area: Area, bar: EstimateBar, words: str) -> None:
    is_lit, time_ns = words in bar.site.name.casefold(), bar.end_ns - bar.start_ns
    canvas.fill(area, theme.faded(theme.PANEL, 1))  # it may lie on "game code"
    bars.paint_estimate(canvas, area, theme.bar_colour(bar.site, bar.depth), is_lit)
    if area.width > 2 * canvas.em:
        figures = wording.estimate(time_ns, bar.calls), f"~{wording.brief(time_ns)}"
        bars.letter(canvas, area, bar.site, figures, theme.TEXT if is_lit else theme.FAINT, "~")


def paint_folded(canvas: Canvas, left: float, top: float, scene: Scene, is_shown: bool) -> None:
    """Paint the line that counts what folds away. `top` is where the scene's heights count from."""
    if scene.folded_top_px is not None:
        rows, y = scene.rows, top + scene.folded_top_px
        counts = (rows.idle_threads, "idle thread"), (rows.outer_calls, "outer call")
        words = ", ".join(text.counted(count, noun) for count, noun in counts if count)
        line = Area(left, y, scene.axis.right_px, y + scene.sizes.row_px - 1)
        paint_heading(canvas, line, words, not is_shown, theme.FAINT)


def _paint_gaps(canvas: Canvas, row: Area, gaps: Gaps, around: Site | None, dimmed: bool) -> None:
    site = around if around and around.name != "<module>" else _GAME_CODE
    boxes = gaps.boxes
    colour = theme.faded(theme.GAME_CODE, 0.1) if dimmed else theme.GAME_CODE
    canvas.boxes(boxes.left_px, row.top, boxes.right_px - 1, row.bottom, colour)
    for left, right, index, _ in boxes.wider_than(4 * canvas.em):
        area = Area(left, row.top, right, row.bottom)
        duration_ns = gaps.end_ns.item(index) - gaps.start_ns.item(index)
        colour = theme.FAINT if dimmed else theme.TEXT
        bars.letter(canvas, area, site, (text.duration(duration_ns),), colour)


def _paint_missing(canvas: Canvas, row: Area, scene: Scene) -> None:
    """Label each frame whose GPU results are missing, with the reason."""
    boxes = scene.frames
    status = scene.excerpt.table.gpu_status[boxes.first]
    for box in np.flatnonzero((status > GpuStatus.READY) & (boxes.first == boxes.last)).tolist():
        area = row._replace(left=boxes.left_px[box], right=boxes.right_px[box] - 1)
        canvas.fill(area, theme.GRID)
        word = GPU_WORDS[GpuStatus(status[box])]
        if canvas.width(word) < area.width:
            canvas.centred(area, word, theme.FAINT)


def _paint_bars(
    canvas: Canvas, top: float, height: float, placed: Bars, palette: Palette
) -> Steps[None]:
    row, (left_px, _, first, last) = placed.row, placed.boxes
    if not len(first):
        return
    sites = row.site[first]
    colours = palette.colours(sites, placed.depth)
    colours[(sites != row.site[last]) | (sites != row.site[(first + last) // 2])] = theme.MERGED
    unlit: set[int] = set()
    if palette.filter:
        matches = palette.matches(row.site[first[0] : last[-1] + 1])
        is_unlit = ~np.logical_or.reduceat(matches, first - first[0])
        colours[is_unlit] = colours[is_unlit] & 0xFFFFFF | _DIMMED_ALPHA
        unlit.update(first[is_unlit].tolist())
    canvas.boxes(left_px, top, placed.boxes.inset_right_px(), top + height, colours)

    for left, right, index, last_index in placed.boxes.wider_than(2 * canvas.em):
        yield
        area, site = Area(left, top, right, top + height), palette.sites[row.site.item(index)]
        colour = theme.DIM if site.kind == Kind.WAIT else theme.TEXT
        colour = theme.FAINT if index in unlit else colour
        if index == last_index:
            duration_ns = row.end_ns.item(index) - row.start_ns.item(index)
            bars.letter(canvas, area, site, (text.duration(duration_ns),), colour)
        elif canvas.width(count := f"×{last_index - index + 1:,}") < area.width - 4:
            canvas.centred(area, count, colour)
