"""The overlay for an engine that owns its loop."""

import operator
from typing import TYPE_CHECKING

from framescope.core.model.sites import Kind
from framescope.core.notices import Boundary
from framescope.core.own_imports import own_imports
from framescope.layout.surface import Surface
from framescope.options import MODES, Options
from framescope.runtime import runtime

if TYPE_CHECKING:
    from framescope.renderers.gl.renderer import GlRenderer

_BUTTONS = {"left": 0, "right": 1, "middle": 2}


class Overlay:
    """An overlay that the game drives: feed it input, draw() before each swap, fs.frame() after.

    Positions count from the top left of the window. Each input method returns True if the
    overlay took the event, which the game should then ignore.
    """

    def __init__(
        self,
        *,
        mode: str = "full",
        history: int | None = None,
        budget_ms: float | None = None,
        gpu_latency: int | None = None,
        mode_key: str = "F3",
        pause_key: str = "F4",
    ) -> None:
        with own_imports:  # here, so that importing framescope loads no ImGui
            from framescope.renderers.gl.renderer import GlRenderer
            from framescope.ui.overlay_dashboard import OverlayDashboard
            from framescope.ui.refresher import Refresher
            from framescope.view.state import ViewState

        self._renderer_type = GlRenderer
        self._renderer: GlRenderer | None = None
        self._framebuffer = 0
        options = Options(
            overlay=_checked(mode),
            history=history,
            budget_ms=budget_ms,
            gpu_latency=gpu_latency,
            mode_key=mode_key,
            pause_key=pause_key,
        )
        runtime.configure(options)
        self._refresher = Refresher(OverlayDashboard(ViewState(runtime.source, options)))
        self._input = self._refresher.input
        site = runtime.profiler.sites.intern("overlay", Kind.OVERLAY)
        self._own_time = runtime.profiler.recorder.own_scope_at(site)
        self._boundary = Boundary("the overlay")
        self._is_open = False

    @property
    def mode(self) -> str:
        """What is shown: one of "full", "hud" and "hidden"."""
        return self._refresher.view.mode

    @mode.setter
    def mode(self, mode: str) -> None:
        self._refresher.view.set_mode(_checked(mode))
        self._input.changed = True

    def draw(
        self,
        framebuffer_size: tuple[int, int],
        window_size: tuple[float, float] | None = None,
        *,
        framebuffer: int = 0,
    ) -> None:
        """Draw on the window of the current OpenGL context.

        Give `window_size` if pointer positions are not in framebuffer pixels. Give
        `framebuffer`, the GL name of a framebuffer object, to draw into that instead.
        """
        self._framebuffer = operator.index(framebuffer)
        if self._renderer:
            self._renderer.framebuffer = self._framebuffer
        width, height = framebuffer_size
        window_width, window_height = window_size or framebuffer_size
        surface = Surface((int(width), int(height)), (window_width, window_height))
        if not self._is_open:
            self._is_open = True
            runtime.own_overlays += 1
        if self._boundary.failed or self._refresher.is_dormant:
            return
        with self._boundary, self._own_time:
            self._refresher.draw(surface, self._make_renderer)
            if self._refresher.wants_catching_up:
                self._refresher.catch_up()

    def _make_renderer(self) -> "GlRenderer":
        self._renderer = self._renderer_type()
        self._renderer.framebuffer = self._framebuffer
        return self._renderer

    def mouse_move(self, x: float, y: float) -> bool:
        return self._input.mouse_move((x, y)) and not self._boundary.failed

    def mouse_leave(self) -> None:
        self._input.mouse_move(None)

    def mouse_button(self, button: str, down: bool) -> bool:
        """Report a press or a release. `button` is "left", "right" or "middle"."""
        if button not in _BUTTONS:
            raise ValueError(f"button must be 'left', 'right' or 'middle', not {button!r}")
        return self._input.mouse_button(_BUTTONS[button], down) and not self._boundary.failed

    def mouse_wheel(self, right: float, up: float) -> bool:
        """Report a turn of the wheel, in notches."""
        return self._input.mouse_wheel(right, up) and not self._boundary.failed

    def key(self, name: str, down: bool) -> bool:
        """Report a key, such as "F4", "a", "space", "left", "backspace", "escape" or "shift"."""
        return not self._boundary.failed and self._input.key(name.lower(), down)

    def text(self, characters: str) -> bool:
        return self._input.text(characters) and not self._boundary.failed

    def close(self) -> None:
        """Free the GL objects, before their context is destroyed. A later draw() starts afresh."""
        if self._is_open:
            self._is_open = False
            runtime.own_overlays -= 1
        with self._boundary:
            self._refresher.release()
        runtime.profiler.gpu.release_current()


def _checked(mode: str) -> str:
    if mode not in MODES:
        raise ValueError(f"mode must be 'full', 'hud' or 'hidden', not {mode!r}")
    return mode
