"""Zooming, panning and measuring in the timeline."""

from framescope.dear_imgui.library import imgui
from framescope.layout.axis import Axis
from framescope.panes.timeline_hover import Hovered
from framescope.view.state import ViewState
from framescope.widgets.canvas import Pointer

ZOOM_PER_NOTCH = 0.7
DRAG_PX = 12  # sideways, before a drag counts as a pan and not just a scroll


class TimelineGestures:
    def __init__(self, view: ViewState) -> None:
        self._view = view
        self._is_measuring = False
        self._drag_from = (0.0, 0.0)

    def zoom_to(self, start_ns: int, end_ns: int) -> None:
        self._view.viewport.is_squeezed = False
        self._view.viewport.fit(start_ns, end_ns)

    def navigate(self, axis: Axis, pointer: Pointer, hovered: Hovered | None) -> float:
        """Zoom, pan or measure as the pointer asks, and return how far a drag moved down."""
        view, io = self._view, imgui.get_io()
        is_panning = (
            pointer.dragging
            and not self._is_measuring
            and abs(imgui.get_mouse_drag_delta().x) > DRAG_PX
        )
        if is_panning or (pointer.hovered and (io.mouse_wheel or io.mouse_wheel_h)):
            axis = view.viewport.unsqueeze(axis, pointer.x)
        if pointer.hovered and io.mouse_wheel:
            notches = max(-20.0, min(io.mouse_wheel, 20.0))
            view.viewport.zoom(ZOOM_PER_NOTCH**notches, axis.time_ns(pointer.x))
        if pointer.hovered and io.mouse_wheel_h:
            view.viewport.pan(round(-io.mouse_wheel_h * axis.width_ns / 10))
        if pointer.double_clicked and hovered and hovered.range_ns:
            self.zoom_to(*hovered.range_ns)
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
        if not axis.squeezes:
            view.viewport.pan(round((from_x - pointer.x) * axis.ns_per_px))
        return pointer.y - from_y
