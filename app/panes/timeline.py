"""The timeline: what is under the pointer, and zooming, panning and measuring."""

from typing import NamedTuple

from framescope.core import text
from framescope.core.analysis.excerpt import Excerpt
from framescope.dear_imgui.library import imgui
from framescope.layout import tooltips
from framescope.layout.area import Area
from framescope.layout.axis import Axis
from framescope.layout.scene import COUNTERS, Hit, Scene, Sizes
from framescope.layout.steps import Steps
from framescope.layout.tooltips import Details
from framescope.panes.pane import Cached
from framescope.view.state import Selection, ViewState
from framescope.widgets import counters, ruler, theme, tracks, vblanks
from framescope.widgets.canvas import Canvas, Pointer

ZOOM_PER_NOTCH = 0.7
SCALE_EM, ROW_EM = 1.25, 1.4


class Hovered(NamedTuple):
    details: Details
    range_ns: tuple[int, int] | None = None  # what a double-click fits
    outline: Area | None = None


class Timeline:
    def __init__(self, view: ViewState) -> None:
        self._view = view
        self._palette = tracks.Palette(view.capture.sites)
        self._described: Cached[Details] = Cached()
        self._is_measuring = False
        self._drag_from = (0.0, 0.0)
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

    def lay_out(self, canvas: Canvas, left_px: float, width_px: float) -> float:
        """Place the tracks, and return the height that would show them all."""
        view = self._view
        if self._palette.sites is not view.capture.sites:
            self._palette = tracks.Palette(view.capture.sites)
        axis = Axis(view.viewport.start_ns, view.viewport.width_ns, left_px, width_px)
        sizes = Sizes(canvas.px(ROW_EM), canvas.px(0.4), canvas.px(1.5))
        excerpt = view.viewport.excerpt(view.paused)
        rows = view.viewport.rows(view.paused, view.analyst.shares.depths)
        self.scene = Scene(excerpt, axis, rows, view.settings.folded, sizes)
        return canvas.px(SCALE_EM) + sizes.row_px + sizes.gap_px + self.scene.height_px

    def draw(self, canvas: Canvas, area: Area) -> Steps[Details | None]:
        """Draw in `area`, which includes the gutter and the scroll bar. Returns a tooltip."""
        view, scene = self._view, self.scene
        assert scene
        axis = scene.axis
        scale = Area(axis.left_px, area.top, axis.right_px, area.top + canvas.px(SCALE_EM))
        frames = scale._replace(top=scale.bottom, bottom=scale.bottom + scene.sizes.row_px)
        body = area._replace(top=frames.bottom + scene.sizes.gap_px)

        ruler.paint_scale(canvas, scale, axis, self._zero_ns(), area.bottom)
        yield
        if view.capture.has_frames:
            ruler.paint_frames(
                canvas, frames, scene, view.analyst.split, view.selection, area.bottom
            )
        else:
            canvas.label(frames, "This trace has no frames.", theme.FAINT)
        ruler.paint_marks(canvas, scale, scene, area.bottom)
        canvas.text(area.left, frames.top, frames.height, "Frames", theme.DIM)

        pointer = canvas.pointer("ruler", scale._replace(bottom=body.top))
        hovered = self._on_ruler(scene, pointer, pointer.y < frames.top, canvas.px(0.5))
        self._navigate(axis, pointer, hovered)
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
        hovered = self._on_name(scene, gutter, gutter.y - top) or self._on_bars(
            scene, pointer, top, canvas.px(0.15)
        )
        if scroll_by_px := self._navigate(axis, pointer, hovered):
            imgui.set_scroll_y(scroll_px - scroll_by_px)

        if hovered and hovered.outline:
            canvas.outline(hovered.outline.lowered(top), theme.TEXT)
        span = hovered.details.related if hovered else None
        if span and (lit := scene.place(span.track.number, span.depth, span.start_ns, span.end_ns)):
            canvas.fill(lit.lowered(top), theme.faded(theme.TEXT, 0.25))
            canvas.outline(lit.lowered(top), theme.WARN)
        return hovered

    def _on_ruler(
        self, scene: Scene, pointer: Pointer, on_scale: bool, slack_px: float
    ) -> Hovered | None:
        if not pointer.hovered or pointer.dragging:
            return None
        view = self._view
        boxes = scene.marks if on_scale else scene.frames
        if (box := boxes.at(pointer.x, slack_px if on_scale else 0)) is None:
            return None
        first, last = int(boxes.first[box]), int(boxes.last[box])
        if on_scale:
            return Hovered(tooltips.of_marks(scene.excerpt, first, last))
        if not view.capture.has_frames:
            return None
        position = min(
            max(int(view.table.end_ns.searchsorted(scene.axis.time_ns(pointer.x))), first), last
        )
        if pointer.clicked:
            view.hold()
            view.selection = Selection(position, position)
        frame = view.capture.frames[position]
        details = self._described.get(
            (view.capture, position), lambda: tooltips.of_frame(view.capture, frame)
        )
        return Hovered(details, (frame.start_ns, frame.end_ns))

    def _on_name(self, scene: Scene, pointer: Pointer, y_px: float) -> Hovered | None:
        if not pointer.hovered or y_px >= scene.height_px:
            return None
        if scene.is_on_display(y_px):
            return Hovered(tooltips.of_display(scene.excerpt.capture))
        band, counter = scene.track_at(y_px), scene.counter_at(y_px)
        if pointer.clicked:
            self._view.settings.toggle_folded(band.track.name if band else COUNTERS)
        name = band.track.name if band else counter.series.site.name if counter else "counters"
        note = (band.track.warning or band.track.note) if band else ""
        return Hovered(Details(text.printable(name), note=note or "Click to fold or unfold."))

    def _on_bars(
        self, scene: Scene, pointer: Pointer, top: float, slack_px: float
    ) -> Hovered | None:
        if not pointer.hovered or pointer.dragging:
            return None
        y_px = pointer.y - top
        if hit := scene.hit(pointer.x, y_px, slack_px):
            range_ns = int(hit.bars.row.start_ns[hit.first]), int(hit.bars.row.end_ns[hit.last])
            outline = scene.place(hit.bars.track, hit.bars.depth, *range_ns)
            described = self._describe(scene.excerpt, hit)
            if pointer.clicked and described.site and not imgui.get_io().key_mods:
                self._view.inspect(described.site)
            return Hovered(described, range_ns, outline)
        if estimate := scene.estimate_at(pointer.x, y_px):
            bar, outline = estimate
            if pointer.clicked and not imgui.get_io().key_mods:
                self._view.inspect(bar.site)
            described = tooltips.of_estimate(bar, self._view.analyst.nearby.lines())
            return Hovered(described, (bar.start_ns, bar.end_ns), outline)
        if scene.is_on_display(y_px):
            return Hovered(tooltips.of_display(scene.excerpt.capture))
        if gap := scene.gap_at(pointer.x, y_px):
            return Hovered(tooltips.of_gap(*gap), gap)
        if counter := scene.counter_at(y_px):
            return Hovered(tooltips.of_counter(counter.series, scene.axis.time_ns(pointer.x)))
        return None

    def _describe(self, excerpt: Excerpt, hit: Hit) -> Details:
        """Return the tooltip of a box. It is kept: a long span's self time is slow to find."""
        bars, analyst = hit.bars, self._view.analyst

        def describe() -> Details:
            if hit.first == hit.last:
                span = excerpt.span(bars.track, bars.depth, hit.first)
                is_chosen = any(frame.number == span.frame for frame in analyst.chosen.frames)
                known = (analyst.chosen if is_chosen else analyst.nearby).lines()
                return tooltips.of_span(excerpt, span, known, analyst.shares)
            return tooltips.of_merged(excerpt, bars.row, hit.first, hit.last)

        return self._described.get((excerpt, bars.track, bars.depth, hit.first, hit.last), describe)

    def _navigate(self, axis: Axis, pointer: Pointer, hovered: Hovered | None) -> float:
        """Zoom, pan or measure as the pointer asks, and return how far a drag moved down."""
        view, io = self._view, imgui.get_io()
        if pointer.hovered and io.mouse_wheel:
            notches = max(-20.0, min(io.mouse_wheel, 20.0))
            view.viewport.zoom(ZOOM_PER_NOTCH**notches, axis.time_ns(pointer.x))
        if pointer.hovered and io.mouse_wheel_h:
            view.viewport.pan(round(-io.mouse_wheel_h * axis.width_ns / 10))
        if pointer.double_clicked and hovered and hovered.range_ns:
            view.viewport.fit(*hovered.range_ns)
        if pointer.pressed:
            view.hold()
            self._is_measuring = io.key_shift or io.key_ctrl or io.key_alt
            self._drag_from = pointer.x, pointer.y
            view.measure = (axis.time_ns(pointer.x),) * 2 if self._is_measuring else view.measure
        if pointer.clicked:
            view.measure = None
        if not pointer.dragging:
            return 0
        if self._is_measuring and view.measure:
            x = min(max(pointer.x, axis.left_px), axis.right_px)
            anchor_ns, _ = view.measure
            view.measure = anchor_ns, axis.time_ns(x)
            return 0
        (from_x, from_y), self._drag_from = self._drag_from, (pointer.x, pointer.y)
        view.viewport.pan(round((from_x - pointer.x) * axis.ns_per_px))
        return pointer.y - from_y
