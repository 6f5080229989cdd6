"""pyGLFW, and so vispy and moderngl-window's glfw backend.

The hooks sit on its ctypes library, below both the snake_case and the camelCase functions. There
the callbacks that the game set earlier, or from C, are in reach too.
"""

import contextlib
import ctypes
import threading
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from framescope.hosts.key_names import key_table
from framescope.hosts.stage import Stage
from framescope.hosts.window import Cursor, GameWindow
from framescope.surface import Surface

if TYPE_CHECKING:
    from framescope.input_router import InputRouter

_CALLBACKS = ("Key", "Char", "MouseButton", "CursorPos", "CursorEnter", "Scroll", "FramebufferSize")
_UNUSUAL_KEYS = {
    "ENTER": "enter",
    "KP_ENTER": "enter",
    "GRAVE_ACCENT": "grave",
    "SCROLL_LOCK": "scrolllock",
    "PAGE_UP": "pageup",
    "PAGE_DOWN": "pagedown",
    **{
        f"{side}_{constant}": name
        for side in ("LEFT", "RIGHT")
        for constant, name in (
            ("SHIFT", "shift"),
            ("CONTROL", "ctrl"),
            ("ALT", "alt"),
            ("SUPER", "super"),
        )
    },
}
_MASKED = (
    "GetKey",
    "GetMouseButton",
    "GetCursorPos",
    "SetCursorPos",
    "GetInputMode",
    "SetInputMode",
)


def _address(pointer: Any) -> int:
    return ctypes.cast(pointer, ctypes.c_void_p).value or 0


class _Window(GameWindow):
    def __init__(self, host: "_Host", handle: Any) -> None:
        self._glfw, self._real, self._host = host.glfw, host.real, host
        self._handle = handle
        self._surface: Surface | None = None
        self._ask = partial(host.stage.ask, self)
        self.ours: dict[str, Any] = {}  # our callbacks, and the game's that they pass events to
        self.theirs: dict[str, Any] = {}
        self.game_pointer: tuple[float, float] = self._glfw.get_cursor_pos(handle)
        self.lent_mode: int | None = None  # the game's cursor mode, while we have freed it

    def surface(self) -> Surface:
        # Kept until a resize: on X11 each of these is a round trip to the server.
        if not (self._surface and self.ours):
            glfw, handle = self._glfw, self._handle
            sizes = glfw.get_framebuffer_size(handle), glfw.get_window_size(handle)
            self._surface = Surface(*sizes, glfw.get_window_content_scale(handle)[0])
        return self._surface

    def refresh_hz(self) -> float:
        glfw = self._glfw
        monitor = glfw.get_window_monitor(self._handle) or glfw.get_primary_monitor()
        on_main_thread = threading.current_thread() is threading.main_thread()
        return (
            float(glfw.get_video_mode(monitor).refresh_rate) if monitor and on_main_thread else 0.0
        )

    def request_close(self) -> None:
        self._glfw.set_window_should_close(self._handle, True)

    @contextlib.contextmanager
    def current(self) -> Iterator[None]:
        glfw, before = self._glfw, self._glfw.get_current_context()
        # A context may be current on one thread only, so one that has none leaves it alone.
        switch = before and _address(before) != _address(self._handle)
        switch = switch and glfw.get_window_attrib(self._handle, glfw.CLIENT_API)
        if switch:
            glfw.make_context_current(self._handle)
        try:
            yield
        finally:
            if switch:
                glfw.make_context_current(before)

    def cursor(self) -> Cursor:
        glfw = self._glfw
        modes = {glfw.CURSOR_DISABLED: Cursor.GRABBED, glfw.CURSOR_HIDDEN: Cursor.HIDDEN}
        return modes.get(glfw.get_input_mode(self._handle, glfw.CURSOR), Cursor.VISIBLE)

    def lend_cursor(self, lent: bool) -> None:
        glfw = self._glfw
        wanted = glfw.get_input_mode(self._handle, glfw.CURSOR)
        self.lent_mode = wanted if lent else None
        self._real["SetInputMode"](
            self._handle, glfw.CURSOR, glfw.CURSOR_NORMAL if lent else wanted
        )

    def restore_pointer(self) -> None:
        self._real["SetCursorPos"](self._handle, *self.game_pointer)

    def poll_input(self, router: "InputRouter") -> None:
        if self.ours:
            return
        for name in _CALLBACKS:
            # pyGLFW's factory also carries the game's exceptions out of the C call.
            factory = getattr(self._glfw, f"_GLFW{name.lower()}fun")
            self.ours[name] = factory(partial(self._on_event, name))
            self.theirs[name] = self._real[f"Set{name}Callback"](self._handle, self.ours[name])
        if self._glfw.get_window_attrib(self._handle, self._glfw.HOVERED):
            router.mouse_move(self._glfw.get_cursor_pos(self._handle))

    def unhook(self) -> None:
        for name in self.ours:
            self._real[f"Set{name}Callback"](self._handle, self.theirs[name])

    def _on_event(self, name: str, handle: Any, *args: Any) -> None:
        if name == "FramebufferSize":
            self._surface = None
        if not self._ask(self._route, name, *args):
            if name == "CursorPos":
                self.game_pointer = args[0], args[1]
            if self.theirs[name]:
                self.theirs[name](handle, *args)

    def _route(self, router: "InputRouter", name: str, *args: Any) -> bool:
        if name == "Key":
            return router.key(self._host.key_name(args[0]), bool(args[2]))
        if name == "Char":
            return router.text(chr(args[0]))
        if name == "MouseButton":
            return router.mouse_button(args[0], bool(args[1]))
        if name == "CursorPos":
            return router.mouse_move((args[0], args[1]))
        if name == "Scroll":
            return router.mouse_wheel(-args[0], args[1])
        if name == "CursorEnter" and not args[0]:
            router.mouse_move(None)
        return False


class _Host:
    def __init__(self, stage: Stage, glfw: Any) -> None:
        self.stage, self.glfw = stage, glfw
        library, patches = glfw._glfw, stage.patches
        self._keys = key_table(glfw, "KEY_", _UNUSUAL_KEYS)
        self._windows: dict[int, _Window] = {}
        setters = [f"Set{name}Callback" for name in _CALLBACKS]
        self.real = {name: getattr(library, f"glfw{name}") for name in (*setters, *_MASKED)}

        patches.hook(library, "glfwSwapBuffers", self._swap_buffers)
        patches.hook(library, "glfwDestroyWindow", self._destroy_window)
        patches.hook(library, "glfwTerminate", self._terminate)
        for name in ("glfwWaitEvents", "glfwWaitEventsTimeout"):
            patches.hook(library, name, partial(stage.wait, "glfw.wait_events"))
        for name in _CALLBACKS:
            patches.hook(library, f"glfwSet{name}Callback", partial(self._set_callback, name))
        for name in _MASKED:
            patches.hook(library, f"glfw{name}", partial(self._masked, name))
        patches.cleanups.append(self._unhook_windows)

    def _unhook_windows(self) -> None:
        for window in self._windows.values():
            window.unhook()

    def key_name(self, code: int) -> str:
        return self._keys.get(code) or f"key {code}"

    def _window(self, handle: Any) -> _Window:
        address = _address(handle)
        if address not in self._windows:
            self._windows[address] = _Window(self, handle)
        return self._windows[address]

    def _swap_buffers(self, real: Callable[..., Any], handle: Any) -> Any:
        return self.stage.present(self._window(handle), real, handle) if handle else real(handle)

    def _destroy_window(self, real: Callable[..., Any], handle: Any) -> Any:
        if not handle:
            return real(handle)
        window = self._window(handle)  # kept, so that its callbacks outlive the call
        self.stage.release(window)
        del self._windows[_address(handle)]
        return real(handle)

    def _terminate(self, real: Callable[..., Any]) -> Any:
        windows, self._windows = self._windows, {}
        for window in windows.values():
            self.stage.release(window)
        if windows:
            self.stage.profiler.gpu.forget_all()
        return real()

    def _set_callback(self, name: str, real: Callable[..., Any], handle: Any, callback: Any) -> Any:
        window = self._windows.get(_address(handle))
        if not window or name not in window.theirs:
            return real(handle, callback)
        previous, window.theirs[name] = window.theirs[name], callback
        return previous

    def _masked(self, name: str, real: Callable[..., Any], handle: Any, *args: Any) -> Any:
        """What a game that polls must not see, or do, while we have the input."""
        window = self._windows.get(_address(handle))
        if not window:
            return real(handle, *args)
        ask = partial(self.stage.ask, window)
        is_lent = window.lent_mode is not None
        if name == "GetKey" and ask(lambda router: self.key_name(args[0]) in router.hidden_keys()):
            real(handle, *args)  # uses up a sticky key
            return self.glfw.RELEASE
        if name == "GetMouseButton" and ask(lambda router: router.hides_button(args[0])):
            real(handle, *args)
            return self.glfw.RELEASE
        if name == "GetCursorPos" and ask(lambda router: router.hides_pointer):
            args[0][0], args[1][0] = window.game_pointer
            return None
        if name == "SetCursorPos":
            window.game_pointer = args[0], args[1]
            if is_lent:
                return None
        if name.endswith("InputMode") and is_lent and args[0] == self.glfw.CURSOR:
            window.lent_mode = args[-1] if name == "SetInputMode" else window.lent_mode
            return window.lent_mode
        return real(handle, *args)


def install(stage: Stage, glfw: Any) -> None:
    _Host(stage, glfw)
