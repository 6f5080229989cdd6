"""A window of pyglet's, as the stage sees it."""

import contextlib
import sys
import weakref
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from framescope.layout.surface import Surface
from framescope.stage.window import Cursor, GameWindow

if TYPE_CHECKING:
    from framescope.view.input_router import InputRouter

_BUTTONS = {1: 0, 4: 1, 2: 2}  # pyglet's are bits: left, middle, right


class PygletWindow(GameWindow):
    owns_context = True

    def __init__(self, window: Any, keys: dict[int, str]) -> None:
        self._window: Any = weakref.proxy(window)
        self._keys = keys
        self.holds_events = False
        self.is_closing = False  # the game has been asked to, during this freeze
        self.lent_exclusive: bool | None = (
            None  # the game's setting, while we have freed the cursor
        )

    def surface(self) -> Surface:
        window = self._window
        dpi_scale = getattr(window, "dpi", 96) / 96
        return Surface(window.get_framebuffer_size(), window.get_size(), dpi_scale)

    def refresh_hz(self) -> float:
        return float(getattr(self._window.screen.get_mode(), "rate", 0) or 0)

    def set_clipboard(self, text: str) -> bool:
        if has_clipboard := hasattr(self._window, "set_clipboard_text"):  # from pyglet 2
            self._window.set_clipboard_text(text)
        return has_clipboard

    def request_close(self) -> None:
        # Posted: closing inside flip() would pull the window from under the game's loop.
        import pyglet.app

        if pyglet.app.event_loop.is_running:
            pyglet.app.platform_event_loop.post_event(self._window, "on_close")
        else:
            self._window.dispatch_event("on_close")

    @contextlib.contextmanager
    def current(self) -> Iterator[None]:
        keeper = sys.modules.get("pyglet.gl") or sys.modules["pyglet.graphics.api"].core
        before, ours = keeper.current_context, self._window.context
        if ours and before is not ours:
            self._window.switch_to()
        try:
            yield
        finally:
            if before and before is not ours:
                before.set_current()

    def swap(self) -> None:
        context = self._window.context
        context.present() if hasattr(context, "present") else self._window.flip()

    @contextlib.contextmanager
    def events_held(self) -> Iterator[None]:
        """The host holds new events. Those that pyglet has queued are set aside."""
        import pyglet.app

        window = self._window
        loop: Any = pyglet.app.event_loop
        with contextlib.ExitStack() as undo:
            queued, window._event_queue = window._event_queue, type(window._event_queue)()
            undo.callback(setattr, window, "_event_queue", queued)
            # While a window is dragged, Windows would have a timer run the game.
            loop.enter_blocking = lambda: None
            undo.callback(delattr, loop, "enter_blocking")
            if not window._mouse_visible:
                window.set_mouse_visible(True)
                undo.callback(window.set_mouse_visible, False)
            self.is_closing, self.holds_events = False, True
            undo.callback(setattr, self, "holds_events", False)
            yield

    def pump_frozen(self) -> bool:
        self._window.dispatch_events()
        return self.is_closing

    def cursor(self) -> Cursor:
        window = self._window
        is_exclusive = window._mouse_exclusive or getattr(window, "_exclusive_mouse", False)
        if is_exclusive if self.lent_exclusive is None else self.lent_exclusive:
            return Cursor.GRABBED
        return Cursor.VISIBLE if window._mouse_visible else Cursor.HIDDEN

    def lend_cursor(self, lent: bool) -> None:
        wanted, self.lent_exclusive = self.cursor() == Cursor.GRABBED, None
        self._window.set_exclusive_mouse(wanted and not lent)
        self.lent_exclusive = wanted if lent else None

    def route(self, router: "InputRouter", event: str, *args: Any) -> bool:
        if event in ("on_key_press", "on_key_release"):
            return router.key(self._keys.get(args[0]) or f"key {args[0]}", event == "on_key_press")
        if event.startswith("on_text"):
            return router.text(args[0] if event == "on_text" else "")
        if event == "on_deactivate":
            router.release_all()
            return False
        if event == "on_mouse_leave":
            router.mouse_move(None)
            return False
        x, y, *details = args
        _, height = self._window.get_size()
        is_ours = router.mouse_move((x, height - 1 - y))
        if event in ("on_mouse_press", "on_mouse_release"):
            button, *_ = details
            return router.mouse_button(_BUTTONS.get(button, button), event == "on_mouse_press")
        if event == "on_mouse_scroll":
            sideways, upwards, *_ = details
            return router.mouse_wheel(sideways, upwards)
        return is_ours and event != "on_mouse_enter"
