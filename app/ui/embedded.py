"""The overlay's dashboard inside a game's own ImGui context, for fs.draw_panels()."""

from contextlib import AbstractContextManager

from framescope.core import real_time
from framescope.core.notices import Boundary, UnsupportedError
from framescope.core.stepwise import finish
from framescope.dear_imgui.library import imgui
from framescope.options import Options
from framescope.ui.overlay_dashboard import OverlayDashboard
from framescope.ui.pacing import TICK_S
from framescope.view import actions
from framescope.view.input_router import STEP_KEYS
from framescope.view.settings import SettingsFile
from framescope.view.source import CaptureSource
from framescope.view.state import ViewState

_KEY_NAMES = {
    "grave": "grave_accent",
    "scrolllock": "scroll_lock",
    "pageup": "page_up",
    "pagedown": "page_down",
    "left": "left_arrow",
    "right": "right_arrow",
}


def _is_pressed(name: str, repeat: bool = False) -> bool:
    name = name.lower()
    key = getattr(imgui.Key, f"_{name}" if name.isdigit() else _KEY_NAMES.get(name, name))
    return imgui.is_key_pressed(key, repeat)


class Embedded:
    def __init__(
        self, source: CaptureSource, options: Options, scope: AbstractContextManager[object]
    ) -> None:
        """`scope` is entered around each draw(), so that its time counts as ours."""
        self.view = ViewState(source, options)
        if self.view.mode == "off":
            self.view.set_mode("full")
        self.dashboard = OverlayDashboard(self.view)
        self._settings = SettingsFile(self.view.settings)
        self._scope = scope
        self._boundary = Boundary("draw_panels()")
        self._refreshed_s = 0.0
        self._is_hovered = False

    def draw(self) -> None:
        if self._boundary.failed:
            return
        with self._boundary, self._scope:
            context = imgui.get_current_context()
            if context is None or not context.within_frame_scope:
                raise UnsupportedError(
                    "call it between new_frame() and render() of imgui-bundle's ImGui"
                )
            before = imgui.internal.ErrorRecoveryState()
            imgui.internal.error_recovery_store_state(before)
            try:
                self._draw()
            except BaseException:
                _recover(before)
                raise

    def _draw(self) -> None:
        view, io, now_s = self.view, imgui.get_io(), real_time.perf_counter()
        if not io.want_text_input:
            self._keys()
        if view.mode == "hidden":
            self._is_hovered = False
            return
        refresh = now_s - self._refreshed_s >= TICK_S or not len(view.capture.frames)
        self._refreshed_s = now_s if refresh else self._refreshed_s
        view.sync(refresh)
        self._is_hovered = any(
            area.contains(*io.mouse_pos) for area in finish(self.dashboard.draw())
        )
        if not imgui.is_any_mouse_down():
            self._settings.save()

    def _keys(self) -> None:
        view = self.view
        if _is_pressed(view.options.mode_key):
            view.cycle_mode()
        if _is_pressed(view.options.pause_key) or (self._is_hovered and _is_pressed("space")):
            view.toggle_pause()
        for name, action in actions.by_key(view).items():
            if _is_pressed(name):
                action()
        if self._is_hovered and view.paused:
            for name, frames in STEP_KEYS.items():
                if _is_pressed(name, repeat=True):
                    view.step(frames)
            if _is_pressed("home"):
                view.fit_all()


def _recover(state: imgui.internal.ErrorRecoveryState) -> None:
    """Close what we left open, or the game's own render() would raise."""
    io = imgui.get_io()
    names = [f"config_error_recovery_enable_{what}" for what in ("assert", "tooltip", "debug_log")]
    settings = {name: getattr(io, name) for name in names}
    for name in names:
        setattr(io, name, False)
    imgui.internal.error_recovery_try_to_recover_state(state)
    for name, value in settings.items():
        setattr(io, name, value)
