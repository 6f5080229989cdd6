"""The time scale, the row of frames, marks, and the measuring tape."""

import numpy as np

from framescope.core import text
from framescope.core.analysis.pace.rolling_split import RollingSplit
from framescope.core.analysis.pace.verdict import budget_ns_of, judged
from framescope.core.model.frames import Frame
from framescope.layout import wording
from framescope.layout.area import Area
from framescope.layout.axis import Axis, ticks
from framescope.layout.scene import Scene
from framescope.widgets import theme
from framescope.widgets.canvas import Canvas

TICK_EM = 9  # at least, between the scale's labels


def paint_scale(canvas: Canvas, area: Area, axis: Axis, zero_ns: int, grid_bottom: float) -> None:
    pad = canvas.px(0.3)
    marks = ticks(axis, zero_ns, canvas.px(TICK_EM))
    widest = max((canvas.width(label) for _, label in marks), default=0)
    if widest + 3 * pad > canvas.px(TICK_EM):
        marks = ticks(axis, zero_ns, widest + 3 * pad)
    xs = np.floor([x for x, _ in marks])
    canvas.boxes(xs, min(area.top + pad, area.bottom), xs + 1, area.bottom, theme.BOUNDARY)
    canvas.boxes(xs, area.bottom, xs + 1, grid_bottom, theme.GRID)
    for x, label in marks if area.height else ():
        limit = min([area.right, *(each.left_px for each in axis.squeezes if each.left_px > x)])
        if x + pad + canvas.width(label) <= limit:
            canvas.text(x + pad, area.top, area.height, label, theme.FAINT)


def paint_squeezes(canvas: Canvas, area: Area, axis: Axis, bottom: float) -> None:
    """Shade each wait that is drawn narrow, and give its true length in `area`, the scale."""
    waits = [each for each in axis.squeezes if each.right_px - each.left_px > 2 * canvas.em]
    for start_ns, end_ns, left_px, right_px in waits:
        band = Area(round(left_px), area.top, round(right_px), bottom)
        canvas.fill(band, theme.SQUEEZE)
        label = f"» {wording.brief(end_ns - start_ns)} «"
        if area.height and canvas.width(label) <= band.width + 2:
            canvas.centred(band._replace(bottom=area.bottom), label, theme.DIM)
    for _, _, left_px, right_px in set(axis.squeezes).difference(waits):  # our own time
        canvas.fill(Area(round(left_px), area.top, round(right_px), bottom), theme.SQUEEZE)
    if waits:
        edges = np.rint([x for each in waits for x in (each.left_px, each.right_px - 1)])
        dashes = np.arange(area.top, bottom - 2, canvas.px(0.5), dtype=np.float64)
        xs, ys = edges.repeat(len(dashes)), np.tile(dashes, len(edges))
        canvas.boxes(xs, ys, xs + 1, ys + canvas.px(0.25), theme.BOUNDARY)


def paint_frames(
    canvas: Canvas,
    area: Area,
    scene: Scene,
    split: RollingSplit,
    selection: tuple[int, int] | None,
    lines_bottom: float,
) -> None:
    table, boxes = scene.excerpt.table, scene.frames
    capture = scene.excerpt.capture
    frames = [capture.frames[position] for position in boxes.first.tolist()]
    durations_ns = np.array([frame.needed_ns for frame in frames])
    budgets_ns = np.array([budget_ns_of(capture, frame) for frame in frames])
    single = boxes.first == boxes.last
    colours = np.full(len(single), theme.FRAME, np.uint32)
    colours[single & (durations_ns > theme.OVER_BUDGET * budgets_ns)] = theme.rgb(0x38332A)
    colours[single & (durations_ns > theme.FAR_OVER_BUDGET * budgets_ns)] = theme.rgb(0x3F2A30)
    canvas.boxes(boxes.left_px, area.top, boxes.inset_right_px(), area.bottom - 1, colours)
    if selection:
        first, last = selection
        ends = np.array([table.start_ns[first], table.end_ns[last]])
        left, right = np.floor(scene.axis.xs_px(ends))
        canvas.fill(Area(left, area.bottom - 3, right, area.bottom - 1), theme.ACCENT)

    edges_px: set[float] = set()
    for left, right, position, last in boxes.wider_than(canvas.em):
        if position == last:
            edges_px.update((left, right))
            face = Area(left, area.top, right, area.bottom - 1)
            frame = capture.frames[position]
            if x := _letter_frame(canvas, face, frame, budget_ns_of(capture, frame)):
                parts_ns, unsure_ns = split.split_ns[position].tolist(), split.unsure_ns(position)
                verdict = wording.VERDICTS[judged(capture, frame, parts_ns, unsure_ns)]
                canvas.label(face._replace(left=x), verdict, theme.DIM)
    lines_px = np.array([x for x in edges_px if area.left < x < area.right - 1])
    canvas.boxes(lines_px - 1, area.bottom, lines_px, lines_bottom, theme.BOUNDARY)


def _letter_frame(canvas: Canvas, area: Area, frame: Frame, budget_ns: int) -> float | None:
    """Return where the frame's verdict goes, if there is room for it."""
    pad = canvas.px(0.35)
    if (room := area.width - 2 * pad) < 1.8 * canvas.em:
        return None
    took = text.duration(frame.duration_ns)
    for name in (f"Frame {frame.number}  ", f"{frame.number}  ", ""):
        if canvas.width(name + took) <= room:
            x = canvas.text(area.left + pad, area.top, area.height, name, theme.DIM)
            colour = theme.budget_colour(frame.needed_ns, budget_ns, theme.TEXT)
            x = canvas.text(x, area.top, area.height, took, colour) + 2 * pad
            return x if x + canvas.px(6.5) < area.right else None
    return None


def paint_marks(canvas: Canvas, area: Area, scene: Scene, lines_bottom: float) -> None:
    boxes, size = scene.marks, canvas.px(0.33)
    if not len(boxes.first):
        return
    limits_px = np.append(boxes.left_px, area.right)[1:]
    line_colour = theme.faded(theme.WARN, 0.5)
    canvas.boxes(boxes.left_px, area.bottom, boxes.left_px + 1, lines_bottom, line_colour)
    for left, right, first, last, limit in zip(
        *(c.tolist() for c in (*boxes, limits_px)), strict=True
    ):
        name = scene.excerpt.capture.sites[int(scene.excerpt.mark_site[first])].name
        label = text.printable(name) if first == last else f"{last - first + 1} marks"
        label = canvas.fitted(label, min(limit - right - 3 * size, canvas.px(16)))
        end = right + canvas.width(label) + 2 * size if label else right + size
        canvas.fill(Area(left, area.top + 1, min(end, area.right), area.bottom), theme.WARN, 2)
        canvas.text(right + size, area.top + 1, area.height - 1, label, theme.rgb(0x231A08))


def paint_measure(
    canvas: Canvas, area: Area, axis: Axis, measure: tuple[int, int], labelled: bool
) -> None:
    start_ns, end_ns = sorted(measure)
    if end_ns < axis.start_ns or start_ns > axis.end_ns:
        return
    left, right = np.floor(axis.xs_px(np.array([start_ns, end_ns])))
    canvas.fill(Area(left, area.top, right, area.bottom), theme.faded(theme.ACCENT, 0.16))
    edges = np.array([left, right])
    canvas.boxes(edges, area.top, edges + 1, area.bottom, theme.ACCENT)
    if not labelled:
        return
    label = text.duration(end_ns - start_ns)
    width = canvas.width(label) + canvas.px(0.8)
    x = round(min(max((left + right - width) / 2, area.left), area.right - width))
    tag = Area(x, area.top, x + width, area.top + canvas.px(1.2))
    canvas.fill(tag, theme.ACCENT, 0.25 * canvas.em)
    canvas.centred(tag, label, theme.rgb(0x0A1622))
