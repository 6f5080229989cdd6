"""pygame and pygame-ce."""

import contextlib
import ctypes
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from framescope.core.gpu.gl import entry_points
from framescope.core.model.sites import Kind
from framescope.core.notices import Boundary
from framescope.hosts.sdl.non_gl_windows import NonGlWindow, SurfaceWindow
from framescope.hosts.sdl.open_windows import SdlWindows
from framescope.hosts.sdl.probes import probe
from framescope.hosts.sdl.pygame_input import PygameInput
from framescope.renderers.sdl.library import XRGB8888, Pixels, Sdl
from framescope.stage.routine import Habit
from framescope.stage.sdl.window import SdlWindow
from framescope.stage.stage import Stage

MAX_WINDOW_GAP = 1000  # SDL 2 has no list of windows, but numbers them in turn


class _Host:
    def __init__(self, stage: Stage, pygame: Any) -> None:
        self._stage, self._pygame = stage, pygame
        # Elsewhere, a symbol is also looked for in the libraries that this one uses.
        self._sdl = Sdl(ctypes.CDLL("SDL2" if sys.platform == "win32" else pygame.base.__file__))
        self._windows = SdlWindows(stage, self._sdl)
        self._windows.input = PygameInput(stage, pygame, self._windows)
        self._display: SdlWindow | None = None
        self._asked_for_gl: bool | None = None
        self._highest_number = 0
        self._renderers: dict[int, NonGlWindow] = {}  # by the id of the Python object
        display, hook = pygame.display, stage.patches.hook
        stage.quick_hooks.present(display, "flip", self._flip)
        stage.quick_hooks.present(display, "update", self._update)
        hook(display, "set_mode", self._set_mode)
        hook(display, "toggle_fullscreen", self._after_release)
        for module in (display, pygame):
            hook(module, "quit", self._quit)
        for name in ("tick", "tick_busy_loop"):
            stage.patches.replace(pygame.time.Clock, name, partial(self._timed_tick, name))
        for name in ("wait", "delay"):
            stage.time_waits(pygame.time, name, f"time.{name}")
        if hasattr(pygame, "Window"):
            hook(pygame.Window, "flip", self._flip_window)
            hook(pygame.Window, "destroy", self._destroy_window)
        for name in ("pygame._sdl2.video", "pygame._render"):
            stage.when_imported(name, lambda found: hook(found.Renderer, "present", self._present))

    def _timed_tick(self, name: str, real: Callable[..., int]) -> Callable[..., int]:
        """Return a method of Clock as a wait. Our part comes first, and so shortens the sleep."""
        stage, note_limit = self._stage, self._stage.note_limit

        def tick(*args: Any, **keywords: Any) -> int:
            stage.routine.habits |= Habit.TICKS
            frame_rate = args[1] if len(args) > 1 else keywords.get("framerate")
            if frame_rate is not None:
                try:  # noqa: SIM105
                    note_limit(1 / float(frame_rate))
                except (TypeError, ValueError, ArithmeticError):
                    pass  # it sets no limit, or pygame will raise
            return real(*args, **keywords)

        quick = stage.quick_hooks.limiter(real, tick)
        return stage.profiler.recorder.wrap_calls(quick, f"Clock.{name}", Kind.WAIT, True)

    def _handles(self) -> Iterator[int]:
        number = 0
        while (number := number + 1) <= self._highest_number + MAX_WINDOW_GAP:
            if handle := self._sdl.GetWindowFromID(number):
                self._highest_number = max(self._highest_number, number)
                yield handle

    def _display_window(self) -> SdlWindow | None:
        display, sdl = self._pygame.display, self._sdl
        if not (surface := display.get_surface()):
            return None
        if self._display and self._display.exists():
            return self._display
        try:
            size = display.get_window_size()
        except self._pygame.error:  # a set_mode() that failed leaves a surface and no window
            return None
        # A pygame.Window carries this mark. So does the display, once one was made for it.
        handle = min(
            self._handles(),
            key=lambda h: (
                bool(sdl.GetWindowData(h, b"pg_window")),
                sdl.pair(sdl.GetWindowSize, h) != size,
            ),
        )
        uses_gl = self._asked_for_gl
        if uses_gl is None:  # the flag is also set for a window without GL where SDL itself uses GL
            has_flag = surface.get_flags() & self._pygame.OPENGL and entry_points.current_context()
            uses_gl = bool(has_flag and not sdl.GetRenderer(handle))
        window = self._display = self._windows.get(handle, SdlWindow if uses_gl else SurfaceWindow)
        if isinstance(window, SurfaceWindow) and window.logical_size()[0]:
            window.scaled_pixels = self._scaled_pixels
        return window

    def _scaled_pixels(self) -> Pixels:
        surface = self._pygame.display.get_surface()
        return Pixels(surface._pixels_address, surface.get_pitch(), surface.get_size(), XRGB8888)

    def _flip(self, real: Callable[[], None]) -> Any:
        since_ns, window = self._stage.now_ns(), self._display_window()
        return self._windows.present(window, "flip", real, None, since_ns) if window else real()

    def _update(self, real: Callable[..., None], *args: Any) -> Any:
        if len(args) == 1 and isinstance(args[0], Iterator):
            args = (list(args[0]),)
        since_ns, window = self._stage.now_ns(), self._display_window()
        dirty = self._rows(args) if args else None
        if not isinstance(window, SurfaceWindow) or (args and dirty is None):
            return real(*args)  # which raises
        return self._windows.present(window, "update", partial(real, *args), dirty, since_ns)

    def _rows(self, args: tuple[Any, ...]) -> range | None:
        """Return the rows of update()'s rectangles, or None if it would refuse them.

        There may be thousands. An object for each would set off the game's garbage collector.
        """
        rect = self._pygame.Rect
        try:
            around = rect(*args)
        except TypeError:
            try:
                (several,) = args
                rects = [each for each in several or () if each is not None]
                around = rect(rects[0]).unionall(rects) if rects else rect(0, 0, 0, 0)
            except (TypeError, ValueError):
                return None
        return range(around.top, around.bottom)

    def _flip_window(self, real: Callable[[Any], None], window: Any) -> Any:
        handle = self._sdl.GetWindowFromID(window.id)
        if not window.opengl and not self._sdl.HasWindowSurface(handle):
            return real(window)  # which raises
        ours = self._windows.get(handle, SdlWindow if window.opengl else SurfaceWindow)
        return self._windows.present(ours, "flip", partial(real, window))

    def _destroy_window(self, real: Callable[[Any], None], window: Any) -> None:
        with contextlib.suppress(self._pygame.error):  # destroyed already
            self._windows.release(self._sdl.GetWindowFromID(window.id))
        real(window)

    def _present(self, real: Callable[[Any], None], renderer: Any) -> Any:
        # A Renderer tells neither its handle nor its window, but holds the handle in a field.
        count = type(renderer).__basicsize__ // ctypes.sizeof(ctypes.c_void_p)
        fields = (ctypes.c_size_t * count).from_address(id(renderer))[:]
        window = self._renderers.get(id(renderer))
        if not (window and window.renderer in fields and window.exists()):
            handle = next((h for h in self._handles() if self._sdl.GetRenderer(h) in fields), None)
            if not handle:
                return real(renderer)
            self._renderers = {key: old for key, old in self._renderers.items() if old.exists()}
            window = self._renderers[id(renderer)] = self._windows.get(handle, NonGlWindow)
        return self._windows.present(window, "present", partial(real, renderer))

    def _set_mode(self, real: Callable[..., Any], *args: Any, **keywords: Any) -> Any:
        surface = self._after_release(real, *args, **keywords)
        flags = args[1] if len(args) > 1 else keywords.get("flags", 0)
        self._asked_for_gl = bool(flags & self._pygame.OPENGL)
        return surface

    def _after_release(self, real: Callable[..., Any], *args: Any, **keywords: Any) -> Any:
        """Release the display, then make a call that may destroy its window or context."""
        if window := self._display_window():
            self._windows.release(window.handle)
        self._display = None
        return real(*args, **keywords)

    def _quit(self, real: Callable[[], None]) -> None:
        self._after_release(self._windows.release_all)
        real()


def install(stage: Stage, pygame: Any) -> None:
    _Host(stage, pygame)
    if stage.wants_probes and stage.profiler.backend.native:
        with Boundary("probing for advice"):
            probe.install(stage, pygame)
