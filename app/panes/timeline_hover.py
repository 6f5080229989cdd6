"""What is under the pointer in the timeline, and what a click on that does."""

from typing import NamedTuple

from framescope.core import text
from framescope.dear_imgui.library import imgui
from framescope.layout import tooltips
from framescope.layout.area import Area
from framescope.layout.scene import COUNTERS, Hit, Scene
from framescope.layout.tooltips import Details
from framescope.panes.pane import Cached
from framescope.view.shown_frames import Selection
from framescope.view.state import ViewState
from framescope.widgets.canvas import Pointer


class Hovered(NamedTuple):
    details: Details
    range_ns: tuple[int, int] | None = None  # what a double-click fits
    outline: Area | None = None


class TimelineHover:
    """Each method is for one part of the timeline, and returns None if nothing there is hovered."""

    def __init__(self, view: ViewState) -> None:
        self._view = view
        self._described: Cached[Details] = Cached()

    def on_ruler(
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
            view.selection, view.culprit = Selection(position, position), None
        frame = view.capture.frames[position]
        details = self._described.get(
            (view.capture, position), lambda: tooltips.of_frame(view.capture, frame)
        )
        return Hovered(details, (frame.start_ns, frame.end_ns))

    def _on_folded(self, pointer: Pointer) -> Hovered:
        viewport = self._view.viewport
        if pointer.clicked:
            viewport.shows_all = not viewport.shows_all
        note = "Threads that only wait here, and calls that span the whole view, such as main()."
        return Hovered(
            Details("Click to hide" if viewport.shows_all else "Click to show", note=note)
        )

    def on_name(self, scene: Scene, pointer: Pointer, y_px: float) -> Hovered | None:
        if not pointer.hovered or y_px >= scene.height_px:
            return None
        if scene.is_on_folded(y_px):
            return self._on_folded(pointer)
        if scene.is_on_display(y_px):
            return Hovered(tooltips.of_display(scene.excerpt.capture))
        band, counter = scene.track_at(y_px), scene.counter_at(y_px)
        if pointer.clicked:
            self._view.settings.toggle_folded(band.track.name if band else COUNTERS)
        name = band.track.name if band else counter.series.site.name if counter else "counters"
        note = (band.track.warning or band.track.note) if band else ""
        return Hovered(Details(text.printable(name), note=note or "Click to fold or unfold."))

    def on_bars(
        self, scene: Scene, pointer: Pointer, top: float, slack_px: float
    ) -> Hovered | None:
        if not pointer.hovered or pointer.dragging:
            return None
        y_px = pointer.y - top
        if hit := scene.hit(pointer.x, y_px, slack_px):
            range_ns = int(hit.bars.row.start_ns[hit.first]), int(hit.bars.row.end_ns[hit.last])
            outline = scene.place(hit.bars.track, hit.bars.depth, *range_ns)
            described = self._describe(scene, hit)
            if pointer.clicked and described.site and not imgui.get_io().key_mods:
                self._view.inspect(described.site)
            return Hovered(described, range_ns, outline)
        if scene.is_on_folded(y_px):
            return self._on_folded(pointer)
        if estimate := scene.estimate_at(pointer.x, y_px):
            bar, outline = estimate
            if pointer.clicked and not imgui.get_io().key_mods:
                self._view.inspect(bar.site)
            described = tooltips.of_estimate(bar, self._view.analyst.nearby.busy_lines)
            return Hovered(described, (bar.start_ns, bar.end_ns), outline)
        if scene.is_on_display(y_px):
            return Hovered(tooltips.of_display(scene.excerpt.capture))
        if gap := scene.gap_at(pointer.x, y_px):
            return Hovered(tooltips.of_gap(*gap), gap)
        if counter := scene.counter_at(y_px):
            return Hovered(tooltips.of_counter(counter.series, scene.axis.time_ns(pointer.x)))
        return None

    def _describe(self, scene: Scene, hit: Hit) -> Details:
        """Return the tooltip of a box. It is kept: a long span's self time is slow to find."""
        bars, excerpt, analyst = hit.bars, scene.excerpt, self._view.analyst
        band = scene.track_at(bars.top_px)
        estimates = [bar for bar, _ in band.estimates] if band else []

        def describe() -> Details:
            if hit.first == hit.last:
                span = excerpt.span(bars.track, bars.depth, hit.first)
                is_chosen = any(frame.number == span.frame for frame in analyst.chosen.frames)
                known = (analyst.chosen if is_chosen else analyst.nearby).busy_lines
                return tooltips.of_span(excerpt, span, known, analyst.shares, estimates)
            return tooltips.of_merged(excerpt, bars.row, hit.first, hit.last)

        return self._described.get((excerpt, bars.track, bars.depth, hit.first, hit.last), describe)
