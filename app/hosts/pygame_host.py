"""pygame and pygame-ce."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from framescope.core import gl
from framescope.core.notices import UnsupportedError
from framescope.hosts.pygame_input import PygameInput
from framescope.hosts.stage import Stage
from framescope.hosts.window import Cursor, GameWindow
from framescope.renderers.picture import Camera
from framescope.surface import Surface

if TYPE_CHECKING:
    from framescope.input_router import InputRouter
    from framescope.renderers.renderer import Renderer

_NEEDS_GL = "in pygame it needs a window made with the OPENGL flag"


class _Display(GameWindow):
    def __init__(self, pygame: Any, game_input: PygameInput, uses_gl: bool) -> None:
        self._pygame, self._input = pygame, game_input
        self._uses_gl = uses_gl

    def surface(self) -> Surface:
        size = self._pygame.display.get_window_size()
        return Surface(size, size)

    def refresh_hz(self) -> float:
        return float(getattr(self._pygame.display, "get_current_refresh_rate", int)())

    def request_close(self) -> None:
        self._pygame.event.post(self._pygame.event.Event(self._pygame.QUIT))

    def make_renderer(self) -> "Renderer":
        if not self._uses_gl:
            raise UnsupportedError(_NEEDS_GL)
        return super().make_renderer()

    def make_camera(self) -> Camera:
        if not self._uses_gl:
            raise UnsupportedError(_NEEDS_GL)
        return super().make_camera()

    def poll_input(self, router: "InputRouter") -> None:
        self._input.poll(router)

    def cursor(self) -> Cursor:
        return self._input.cursor()

    def lend_cursor(self, lent: bool) -> None:
        self._input.lend_cursor(lent)

    def restore_pointer(self) -> None:
        self._input.restore_pointer()


class _Host:
    def __init__(self, stage: Stage, pygame: Any) -> None:
        self._stage, self._pygame = stage, pygame
        self._display: _Display | None = None
        self._asked_for_gl: bool | None = None
        self._input = PygameInput(stage, pygame, lambda: self._display)
        display, hook = pygame.display, stage.patches.hook
        hook(display, "flip", self._present)
        hook(display, "update", self._present)
        hook(display, "set_mode", self._set_mode)
        for module, name in ((display, "toggle_fullscreen"), (display, "quit"), (pygame, "quit")):
            hook(module, name, self._after_release)
        for name in ("tick", "tick_busy_loop"):
            stage.time_waits(pygame.time.Clock, name, f"Clock.{name}")
        for name in ("wait", "delay"):
            stage.time_waits(pygame.time, name, f"time.{name}")

    def _window(self) -> _Display | None:
        surface = self._pygame.display.get_surface()
        if surface and not self._display:
            # The surface's flag can be set for a plain window too, where SDL itself uses GL.
            uses_gl = self._asked_for_gl
            if uses_gl is None:
                uses_gl = bool(surface.get_flags() & self._pygame.OPENGL and gl.current_context())
            self._display = _Display(self._pygame, self._input, uses_gl)
        return self._display if surface else None

    def _present(self, real: Callable[..., Any], *args: Any, **keywords: Any) -> Any:
        window = self._window()
        if not window:
            return real(*args, **keywords)
        return self._stage.present(window, real, *args, **keywords)

    def _set_mode(self, real: Callable[..., Any], *args: Any, **keywords: Any) -> Any:
        surface = self._after_release(real, *args, **keywords)
        flags = args[1] if len(args) > 1 else keywords.get("flags", 0)
        self._asked_for_gl = bool(flags & self._pygame.OPENGL)
        return surface

    def _after_release(self, real: Callable[..., Any], *args: Any, **keywords: Any) -> Any:
        """For the calls that may destroy the window or its context."""
        if window := self._window():
            self._stage.release(window)
        self._display = None
        return real(*args, **keywords)


def install(stage: Stage, pygame: Any) -> None:
    _Host(stage, pygame)
