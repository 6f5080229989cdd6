"""A window of SDL's, whichever library opened it. This class suits one that draws with OpenGL."""

import contextlib
import ctypes
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Protocol

from framescope.layout.surface import Surface
from framescope.renderers.sdl.library import Sdl
from framescope.stage.sdl.unread_events import close_requests, drop_motion
from framescope.stage.window import Cursor, GameWindow

if TYPE_CHECKING:
    from framescope.view.input_router import InputRouter

_QUIT = 0x100
_EVENT_BYTES = 56


class SdlInput(Protocol):
    @property
    def is_quiet(self) -> bool:
        """Whether poll() has nothing to do for now."""

    def poll(self, router: "InputRouter") -> None: ...

    def pump_frozen(self) -> None:
        """Pump, and take the overlay's input out of the queue. The rest waits there."""

    def cursor(self) -> Cursor: ...

    def lend_cursor(self, lent: bool) -> None: ...

    def restore_pointer(self) -> None: ...


class SdlWindow(GameWindow):
    def __init__(self, sdl: Sdl, handle: int, game_input: SdlInput) -> None:
        self.sdl, self.handle, self._input = sdl, handle, game_input
        self.number: int = sdl.GetWindowID(handle)
        self.renderer: int = sdl.GetRenderer(handle) or 0
        self._context = sdl.GL_GetCurrentContext() if sdl.GL_GetCurrentWindow() == handle else None

    def exists(self) -> bool:
        """SDL never reuses a window's number."""
        if not self.sdl.GetWindowFromID(self.number):
            return False
        return bool((self.sdl.GetRenderer(self.handle) or 0) == self.renderer)

    @property
    def is_quiet(self) -> bool:
        return self._input.is_quiet

    def takes_paste(self) -> bool:
        return bool(self.sdl.GL_GetCurrentWindow() == self.handle)

    def pixel_size(self) -> tuple[int, int]:
        return self.sdl.pair(self.sdl.GL_GetDrawableSize, self.handle)

    def surface(self) -> Surface:
        return Surface(self.pixel_size(), self.sdl.pair(self.sdl.GetWindowSize, self.handle))

    def refresh_hz(self) -> float:
        mode = (ctypes.c_int * 6)()  # SDL_DisplayMode: format, width, height, refresh rate
        self.sdl.GetCurrentDisplayMode(self.sdl.GetWindowDisplayIndex(self.handle), mode)
        return float(mode[3])

    def set_clipboard(self, text: str) -> bool:
        return not self.sdl.SetClipboardText(text.encode(errors="replace"))

    def request_close(self) -> None:
        self.sdl.PushEvent((ctypes.c_uint32 * (_EVENT_BYTES // 4))(_QUIT))

    @contextlib.contextmanager
    def current(self) -> Iterator[None]:
        sdl = self.sdl
        window, context = sdl.GL_GetCurrentWindow(), sdl.GL_GetCurrentContext()
        if window == self.handle:
            self._context = context
        switch = window not in (None, self.handle) and self._context and self.exists()
        if switch:
            sdl.GL_MakeCurrent(self.handle, self._context)
        try:
            yield
        finally:
            if switch:
                sdl.GL_MakeCurrent(window, context)

    def present(self, real: Callable[[], Any]) -> Any:
        """`real` is the game's own call."""
        return real()

    def swap(self) -> None:
        self.sdl.GL_SwapWindow(self.handle)

    def pump_frozen(self) -> bool:
        earlier = close_requests(self.sdl)  # a game that only pumps never reads them
        self._input.pump_frozen()
        drop_motion(self.sdl)
        return close_requests(self.sdl) > earlier

    def pointer(self) -> tuple[int, int] | None:
        sdl = self.sdl
        return sdl.pair(sdl.GetMouseState) if sdl.GetMouseFocus() == self.handle else None

    def logical_size(self) -> tuple[int, int]:
        sdl = self.sdl
        is_live = self.renderer and self.exists()
        return sdl.pair(sdl.RenderGetLogicalSize, self.renderer) if is_live else (0, 0)

    def event_position(self, x: int, y: int) -> tuple[int, int]:
        """In the window. Under a logical size, SDL has scaled the event and rounded it."""
        sdl = self.sdl
        if not self.logical_size()[0]:
            return x, y
        low, middle, high = (
            sdl.pair(sdl.RenderLogicalToWindow, self.renderer, x + offset, y + offset)
            for offset in (-1, 0.5, 1)
        )
        exact = sdl.pair(sdl.GetMouseState)
        return exact if all(low[i] <= exact[i] <= high[i] for i in (0, 1)) else middle

    def poll_input(self, router: "InputRouter") -> None:
        self._input.poll(router)

    def cursor(self) -> Cursor:
        return self._input.cursor()

    def lend_cursor(self, lent: bool) -> None:
        self._input.lend_cursor(lent)

    def restore_pointer(self) -> None:
        self._input.restore_pointer()
