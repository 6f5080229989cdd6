"""PySDL2, with OpenGL, a window surface or a renderer."""

from collections.abc import Callable
from functools import partial
from typing import Any

from framescope.hosts.sdl.non_gl_windows import NonGlWindow, SurfaceWindow
from framescope.hosts.sdl.open_windows import SdlWindows
from framescope.hosts.sdl.pysdl2_input import Pysdl2Input
from framescope.patching.pointers import address
from framescope.renderers.sdl.library import Rect, Sdl
from framescope.stage.sdl.window import SdlWindow
from framescope.stage.stage import Stage


class _SurfaceWindow(SurfaceWindow):
    """After a resize, the game may draw on its old surface until it asks for the new one."""

    def is_stale(self) -> bool:
        return not self.sdl.has_valid_surface(self.handle)


class _Host:
    def __init__(self, stage: Stage, sdl2: Any) -> None:
        self._sdl = Sdl(sdl2.dll.dll._dll)
        self._windows = SdlWindows(stage, self._sdl)
        self._windows.input = Pysdl2Input(stage, sdl2, self._windows)
        hooks: dict[str, Callable[..., Any]] = {
            "GL_SwapWindow": self._swap_window,
            "UpdateWindowSurface": self._update_surface,
            "UpdateWindowSurfaceRects": self._update_surface,
            "RenderPresent": self._render_present,
            "DestroyWindow": self._destroy_window,
            "DestroyWindowSurface": self._destroy_window,
            "DestroyRenderer": self._destroy_renderer,
            "GL_DeleteContext": self._release_all,
            "VideoQuit": self._release_all,
            "QuitSubSystem": self._release_all,
            "Quit": self._release_all,
        }
        for name, hook in hooks.items():
            stage.patches.hook(sdl2, f"SDL_{name}", hook)
        stage.time_waits(sdl2, "SDL_Delay", "SDL_Delay")

    def _swap_window(self, real: Callable[..., Any], window: Any) -> Any:
        if not self._sdl.GetWindowID(handle := address(window)):
            return real(window)
        ours = self._windows.get(handle, SdlWindow)
        return self._windows.present(ours, "swap", partial(real, window))

    def _update_surface(self, real: Callable[..., Any], window: Any, *rects: Any) -> Any:
        if not self._sdl.GetWindowID(handle := address(window)):
            return real(window, *rects)
        dirty = None
        if rects:
            boxes = (Rect * max(0, rects[1])).from_address(address(rects[0]))
            top = min((box[1] for box in boxes), default=0)
            dirty = range(top, max((box[1] + box[3] for box in boxes), default=0))
        ours = self._windows.get(handle, _SurfaceWindow)
        return self._windows.present(ours, "update", partial(real, window, *rects), dirty) or 0

    def _render_present(self, real: Callable[..., Any], renderer: Any) -> Any:
        # A renderer that draws on a surface of the game's has no window.
        if not (handle := self._sdl.RenderGetWindow(address(renderer))):
            return real(renderer)
        ours = self._windows.get(handle, NonGlWindow)
        return self._windows.present(ours, "present", partial(real, renderer))

    def _destroy_window(self, real: Callable[..., Any], window: Any) -> Any:
        self._windows.release(address(window))
        return real(window)

    def _destroy_renderer(self, real: Callable[..., Any], renderer: Any) -> Any:
        self._windows.release(self._sdl.RenderGetWindow(address(renderer)))
        return real(renderer)

    def _release_all(self, real: Callable[..., Any], *args: Any) -> Any:
        self._windows.release_all()
        return real(*args)


def install(stage: Stage, sdl2: Any) -> None:
    _Host(stage, sdl2)
