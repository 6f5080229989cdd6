"""The timeline: its ruler and its tracks, laid out and drawn."""

import functools

from framescope.core.stepwise import Steps
from framescope.dear_imgui.library import imgui
from framescope.layout import culprit
from framescope.layout.area import Area
from framescope.layout.axis import Axis
from framescope.layout.scene import Scene, Sizes
from framescope.layout.squeeze import squeezed
from framescope.layout.tooltips import Details
from framescope.panes.pane import Cached
from framescope.panes.timeline_gestures import TimelineGestures
from framescope.panes.timeline_hover import Hovered, TimelineHover
from framescope.view.state import BarMenu, ViewState
from framescope.widgets import counters, ruler, theme, tracks, vblanks
from framescope.widgets.buttons import Buttons
from framescope.widgets.canvas import Canvas, Pointer

SCALE_EM, ROW_EM, SQUEEZE_EM = 1.1, 1.3, 4.6
LEAST_SCALED_EM = 8.5  # a lower timeline has no scale, but for a capture with no frames


class Timeline:
    def __init__(self, view: ViewState, buttons: dict[str, Pointer]) -> None:
        self._view, self._buttons = view, buttons
        self._area = Area(0, 0, 0, 0)
        self._scale_px = 0
        self._scrolled_to: object = None
        self.is_compact = False
        self.wanted_px = 0.0  # the height that would show all of the tracks
        self._palette = tracks.Palette(view.capture.sites)
        self._culprit: Cached[culprit.Place | None] = Cached()
        self._hover, self._gestures = TimelineHover(view), TimelineGestures(view)
        self.scene: Scene | None = None
        self.tracks_top_px = 0.0  # on screen, where the scene's heights count from

    def prepare(self) -> Steps[None]:
        """Do the costly work for lay_out()."""
        view = self._view
        in_view = view.viewport.frames_in_view()
        yield from view.analyst.update_nearby(view.capture, view.table, in_view, not view.paused)
        yield
        view.viewport.excerpt(view.paused)
        yield

    def lay_out(self, canvas: Canvas, area: Area, gutter_px: float) -> Steps[None]:
        """Place the tracks in `area`. If it `is_compact`, they share its rows to be in sight."""
        view, viewport = self._view, self._view.viewport
        if self._palette.sites is not view.capture.sites:
            self._palette = tracks.Palette(view.capture.sites)
        width_px = max(1, area.width - gutter_px)
        axis = Axis(viewport.start_ns, viewport.width_ns, area.left + gutter_px, width_px)
        excerpt = viewport.excerpt(view.paused)
        if viewport.is_squeezed:
            squeeze_px = min(canvas.px(SQUEEZE_EM), width_px // 7)
            axis = squeezed(axis, excerpt, viewport.frames_in_view(), squeeze_px)
            yield
        least_px = canvas.px(LEAST_SCALED_EM if self.is_compact else LEAST_SCALED_EM - 3)
        has_scale = area.height >= least_px or not view.capture.has_frames
        self._area, self._scale_px = area, canvas.px(SCALE_EM) if has_scale else 0
        sizes = Sizes(canvas.px(ROW_EM), canvas.px(0.18), canvas.px(1.5))
        rows = viewport.rows(view.paused, view.analyst.shares.depths)
        fixed_px = sizes.row_px + sizes.gap_px * (1 + len(rows.tracks))
        count = sum(len(each.depths) for each in rows.tracks) + 1
        self.wanted_px = fixed_px + canvas.px(SCALE_EM) + count * sizes.row_px
        if self.is_compact:
            room_px = area.height - self._scale_px - fixed_px + sizes.gap_px
            rows = rows.cut_to(int(room_px // sizes.row_px), excerpt)
        yield
        self.scene = Scene(excerpt, axis, rows, view.settings.folded, sizes)

    def draw(self, canvas: Canvas, scroll_bar_px: float) -> Steps[Details | None]:
        """Draw what has been laid out, with a scroll bar at its right. Returns a tooltip."""
        view, scene, area = self._view, self.scene, self._area
        assert scene
        axis = scene.axis
        scale = Area(axis.left_px, area.top, axis.right_px, area.top + self._scale_px)
        frames = scale._replace(top=scale.bottom, bottom=scale.bottom + scene.sizes.row_px)
        body = area._replace(
            top=frames.bottom + scene.sizes.gap_px, right=area.right + scroll_bar_px
        )

        ruler.paint_squeezes(canvas, scale, axis, area.bottom)
        ruler.paint_scale(canvas, scale, axis, self._zero_ns(), area.bottom)
        yield
        if view.capture.has_frames:
            ruler.paint_frames(
                canvas, frames, scene, view.analyst.split, view.selection, area.bottom
            )
        else:
            canvas.label(frames, "This trace has no frames.", theme.FAINT)
        if scale.height:
            ruler.paint_marks(canvas, scale, scene, area.bottom)

        pointer = canvas.pointer("ruler", scale._replace(bottom=body.top))
        hovered = self._draw_toggle(canvas, frames._replace(left=area.left, right=frames.left))
        hovered = (
            self._hover.on_ruler(scene, pointer, pointer.y < frames.top, canvas.px(0.5)) or hovered
        )
        self._gestures.navigate(axis, pointer, hovered)
        if view.measure:
            ruler.paint_measure(canvas, scale._replace(bottom=body.top), axis, view.measure, True)

        yield
        imgui.set_cursor_screen_pos(body.top_left)
        size = (body.width, max(1.0, body.height))
        if imgui.begin_child("tracks", size, window_flags=imgui.WindowFlags_.no_scroll_with_mouse):
            hovered = (
                yield from self._draw_tracks(Canvas(canvas.lettering), body, scene)
            ) or hovered
        imgui.end_child()
        return hovered.details if hovered else None

    def _draw_toggle(self, canvas: Canvas, area: Area) -> Hovered | None:
        viewport, row = self._view.viewport, Buttons(canvas, area.lowered(-1), self._buttons)
        hint = "Draw long waits narrow, so that the work gets the room. A zoom or a pan ends it."
        face = "Squeeze" if area.width > canvas.px(6) else "» «"
        if self._view.capture.has_frames and row.check("squeeze", face, hint, viewport.is_squeezed):
            viewport.toggle_squeeze()
        return Hovered(row.tooltip) if row.tooltip else None

    def _point_out_culprit(self, canvas: Canvas, scene: Scene, top: float, height: float) -> None:
        """Outline what the selected hitch is blamed on, and scroll to it once."""
        view = self._view
        if not (view.culprit and view.selection):
            self._scrolled_to = None
            return
        frame = view.capture.frames[view.selection.first]
        site, excerpt = view.culprit, scene.excerpt
        span = self._culprit.get(
            (site, frame.start_ns, excerpt), lambda: culprit.find(excerpt, frame, site)
        )
        if span and (area := scene.place(*span)):
            canvas.outline(area.lowered(top), theme.WARN)
            if self._scrolled_to != (wanted := (view.culprit, frame.start_ns, height)):
                self._scrolled_to = wanted
                imgui.set_scroll_y(max(0.0, area.bottom + scene.sizes.row_px - height))

    def _zero_ns(self) -> int:
        """Return the time that the scale counts from: the start of the first chosen frame."""
        view, chosen = self._view, self._view.chosen()
        return int(view.table.start_ns[chosen.start if chosen and view.capture.has_frames else 0])

    def _draw_tracks(self, canvas: Canvas, body: Area, scene: Scene) -> Steps[Hovered | None]:
        view, axis = self._view, scene.axis
        scroll_px = round(imgui.get_scroll_y())
        top = self.tracks_top_px = body.top - scroll_px
        yield from scene.fill(scroll_px, scroll_px + body.height, view.analyst.shares)
        self._palette.set_filter(view.filter)
        for band in scene.tracks:
            if -band.height_px < band.top_px - scroll_px < body.height:
                yield from tracks.paint(canvas, body.left, top, scene, band, self._palette)
        tracks.paint_folded(canvas, body.left, top, scene, view.viewport.shows_all)
        self._point_out_culprit(canvas, scene, top, body.height)
        vblanks.paint(canvas, body.left, top, scene)
        yield
        counters.paint(canvas, body.left, top, scene)
        if view.measure:
            ruler.paint_measure(canvas, body, axis, view.measure, labelled=False)

        content = Area(axis.left_px, top, axis.right_px, top + max(scene.height_px, body.height))
        gutter = canvas.pointer("names", content._replace(left=body.left, right=axis.left_px))
        pointer = canvas.pointer("bars", content)
        if gutter.hovered and (wheel := imgui.get_io().mouse_wheel):
            imgui.set_scroll_y(scroll_px - wheel * 2 * scene.sizes.row_px)
        hovered = self._hover.on_name(scene, gutter, gutter.y - top) or self._hover.on_bars(
            scene, pointer, top, canvas.px(0.15)
        )
        if scroll_by_px := self._gestures.navigate(axis, pointer, hovered):
            imgui.set_scroll_y(scroll_px - scroll_by_px)

        if pointer.right_clicked and hovered and hovered.details.site and hovered.range_ns:
            zoom = functools.partial(self._gestures.zoom_to, *hovered.range_ns)
            view.open_menu(BarMenu(hovered.details.site, zoom, pointer.x, pointer.y))
        if hovered and hovered.outline:
            canvas.outline(hovered.outline.lowered(top), theme.TEXT)
        span = hovered.details.related if hovered else None
        if span and (lit := scene.place(span.track.number, span.depth, span.start_ns, span.end_ns)):
            canvas.fill(lit.lowered(top), theme.faded(theme.TEXT, 0.25))
            canvas.outline(lit.lowered(top), theme.WARN)
        return hovered
