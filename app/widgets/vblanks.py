"""The display's track: how long each frame stayed on the screen, and the estimated vblanks."""

import numpy as np

from framescope.core.analysis.frames.vblanks import refreshes
from framescope.layout.area import Area
from framescope.layout.scene import Scene
from framescope.widgets import theme
from framescope.widgets.canvas import Canvas

VBLANK_SPACING_PX = 6


def paint(canvas: Canvas, left: float, top: float, scene: Scene) -> None:
    """Paint the display's track. `top` is where the scene's heights count from."""
    if scene.display_top_px is None:
        return
    axis, table, capture = scene.axis, scene.excerpt.table, scene.excerpt.capture
    y = top + scene.display_top_px
    row = Area(axis.left_px, y, axis.right_px, y + scene.sizes.row_px - 1)
    canvas.label(
        row._replace(left=left + canvas.px(0.8), right=row.left - 3), "display (est.)", theme.DIM
    )
    if not (shown := scene.wide_frames):
        canvas.label(row, "Zoom in for presents and refreshes.", theme.FAINT)
        return
    period_ns, most = (
        capture.refresh_ns or capture.budget_ns,
        int(axis.width_px / VBLANK_SPACING_PX),
    )
    present_ns, missed, vblank_ns = refreshes(
        table.start_ns[shown], table.end_ns[shown], period_ns, most
    )
    xs = np.floor(axis.xs_px(vblank_ns[(vblank_ns > axis.start_ns) & (vblank_ns < axis.end_ns)]))
    canvas.boxes(xs, row.top + 2, xs + 1, row.bottom - 2, theme.BOUNDARY)

    lefts = np.floor(axis.xs_px(table.start_ns[shown] + period_ns))
    rights, size = np.floor(axis.xs_px(present_ns)), canvas.px(0.3)
    for x, right, count, is_in_view in zip(
        lefts, rights, missed, present_ns < axis.end_ns, strict=True
    ):
        if count and right > x:
            late = row._replace(left=x, right=right)
            canvas.fill(late, theme.faded(theme.BAD, 0.25))
            if canvas.width(label := f"{count:,} missed") < late.width - 3 * size:
                canvas.centred(late, label, theme.BAD)
        if is_in_view:
            middle = (row.top + row.bottom) / 2
            corners = (
                (right - size, middle + size),
                (right, middle - size),
                (right + size, middle + size),
            )
            canvas.list.add_triangle_filled(*corners, theme.BAD if count else theme.GOOD)
