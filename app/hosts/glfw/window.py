"""A GLFW window, through the raw entry points of whichever copy of GLFW made it."""

import contextlib
import ctypes
from collections.abc import Callable, Iterator
from ctypes import CFUNCTYPE, POINTER, c_double, c_float, c_int, c_void_p
from functools import partial
from typing import TYPE_CHECKING, Any

from framescope.core import interrupts, real_threads
from framescope.hosts.glfw.held_calls import KINDS, HeldCalls
from framescope.layout.surface import Surface
from framescope.stage.stage import Stage
from framescope.stage.window import Cursor, GameWindow
from framescope.view.key_names import glfw_key_name

if TYPE_CHECKING:
    from framescope.view.input_router import InputRouter

CURSOR = 0x33001
NORMAL, _HIDDEN, _DISABLED = 0x34001, 0x34002, 0x34003
_CURSORS = {NORMAL: Cursor.VISIBLE, _HIDDEN: Cursor.HIDDEN, _DISABLED: Cursor.GRABBED}
_HOVERED, _CLIENT_API = 0x2000B, 0x22001

_ROUTED = ("Key", "Char", "MouseButton", "CursorPos", "CursorEnter", "Scroll", "FramebufferSize")
CALLBACKS = {name: KINDS[name] for name in _ROUTED}
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "GetCurrentContext": (c_void_p,),
    "GetCursorPos": (None, c_void_p, c_void_p, c_void_p),
    "GetFramebufferSize": (None, c_void_p, c_void_p, c_void_p),
    "GetInputMode": (c_int, c_void_p, c_int),
    "GetPrimaryMonitor": (c_void_p,),
    "GetTime": (c_double,),
    "GetVideoMode": (POINTER(c_int * 6), c_void_p),
    "GetWindowAttrib": (c_int, c_void_p, c_int),
    "GetWindowContentScale": (None, c_void_p, c_void_p, c_void_p),
    "GetWindowMonitor": (c_void_p, c_void_p),
    "GetWindowSize": (None, c_void_p, c_void_p, c_void_p),
    "MakeContextCurrent": (None, c_void_p),
    "SetClipboardString": (None, c_void_p, ctypes.c_char_p),
    "SetCursorPos": (None, c_void_p, c_double, c_double),
    "SetInputMode": (None, c_void_p, c_int, c_int),
    "SetTime": (None, c_double),
    "SetWindowShouldClose": (None, c_void_p, c_int),
    **{f"Set{name}Callback": (c_void_p, c_void_p, c_void_p) for name in CALLBACKS},
}


class Glfw:
    """`glfw.GetWindowSize` is glfwGetWindowSize. These calls pass by any hook."""

    def __init__(self, address: Callable[[str], int]) -> None:
        for name, signature in _SIGNATURES.items():
            setattr(self, name, ctypes.PYFUNCTYPE(*signature)(address(f"glfw{name}")))
        self.SwapBuffers = CFUNCTYPE(None, c_void_p)(address("glfwSwapBuffers"))  # frees the GIL
        self.PollEvents = CFUNCTYPE(None)(address("glfwPollEvents"))
        self.held = HeldCalls(address)
        self.handles: set[int] = set()  # of the game's windows, as far as we know them

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Callable[..., Any]: ...


class GlfwWindow(GameWindow):
    """Owns the input callbacks, and passes on what the overlay does not take."""

    owns_context = True

    def __init__(self, stage: Stage, glfw: Glfw, handle: int) -> None:
        self._glfw, self.handle = glfw, handle
        self._ask = partial(stage.ask, self)
        self._routine = stage.routine
        self._is_holding = False
        self._surface: Surface | None = None
        self._ours: dict[str, Any] = {}
        self._interruption: BaseException | None = None
        self.theirs: dict[str, int | None] = {}  # the addresses of the game's callbacks
        self.game_pointer: tuple[float, float] = self._pair("GetCursorPos", c_double)
        self.lent_mode: int | None = None  # the game's cursor mode, while we have freed it

    def _pair(self, function: str, kind: Any) -> tuple[Any, Any]:
        x, y = kind(), kind()
        getattr(self._glfw, function)(self.handle, ctypes.byref(x), ctypes.byref(y))
        return x.value, y.value

    def surface(self) -> Surface:
        # Kept until a resize: on X11 each of these is a round trip to the server.
        if not (self._surface and self._ours):
            sizes = self._pair("GetFramebufferSize", c_int), self._pair("GetWindowSize", c_int)
            self._surface = Surface(*sizes, self._pair("GetWindowContentScale", c_float)[0])
        return self._surface

    def set_clipboard(self, text: str) -> bool:
        self._glfw.SetClipboardString(self.handle, text.encode(errors="replace"))
        return True

    def refresh_hz(self) -> float:
        glfw = self._glfw
        if not real_threads.is_main():
            return 0.0
        monitor = glfw.GetWindowMonitor(self.handle) or glfw.GetPrimaryMonitor()
        mode = monitor and glfw.GetVideoMode(monitor)
        return float(mode.contents[5]) if mode else 0.0

    def request_close(self) -> None:
        self._glfw.SetWindowShouldClose(self.handle, True)

    @contextlib.contextmanager
    def current(self) -> Iterator[None]:
        glfw, before = self._glfw, self._glfw.GetCurrentContext()
        # A context may be current on one thread only, so one that has none leaves it alone.
        switch = before not in (None, self.handle)
        switch = switch and glfw.GetWindowAttrib(self.handle, _CLIENT_API)
        if switch:
            glfw.MakeContextCurrent(self.handle)
        try:
            yield
        finally:
            if switch:
                glfw.MakeContextCurrent(before)

    def swap(self) -> None:
        self._glfw.SwapBuffers(self.handle)

    @contextlib.contextmanager
    def clock_stopped(self) -> Iterator[None]:
        """raylib's clock and ImGui's delta time are GLFW's too."""
        stopped_at_s = self._glfw.GetTime()
        try:
            yield
        finally:
            self._glfw.SetTime(stopped_at_s)

    @contextlib.contextmanager
    def events_held(self) -> Iterator[None]:
        held = self._glfw.held
        held.behind_ours[self.handle] = self.theirs
        with contextlib.ExitStack() as undo:
            held.intercept(undo, [self.handle], but=self._ours)
            held.intercept(undo, self._glfw.handles - {self.handle})
            self._is_holding = True
            undo.callback(setattr, self, "_is_holding", False)
            yield

    def pump_frozen(self) -> bool:
        self._glfw.PollEvents()
        self.finish()
        return self._glfw.held.is_closing

    def after_freeze(self) -> None:
        self._glfw.held.replay()

    def cursor(self) -> Cursor:
        mode = self._glfw.GetInputMode(self.handle, CURSOR)
        if self.lent_mode and mode != NORMAL:  # set from C meanwhile
            self.lend_cursor(True)
        return _CURSORS.get(self.lent_mode or mode, Cursor.VISIBLE)

    def lend_cursor(self, lent: bool) -> None:
        mode = self._glfw.GetInputMode(self.handle, CURSOR)
        wanted, self.lent_mode = self.lent_mode or mode, mode if lent else None
        self._glfw.SetInputMode(self.handle, CURSOR, NORMAL if lent else wanted)

    def restore_pointer(self) -> None:
        self._glfw.SetCursorPos(self.handle, *self.game_pointer)

    def poll_input(self, router: "InputRouter") -> None:
        if self._ours:
            return
        for name, kind in CALLBACKS.items():
            self._ours[name] = kind(partial(self._on_event, name))
            self.theirs[name] = self._set_callback(name, self._ours[name])
        if self._glfw.GetWindowAttrib(self.handle, _HOVERED):
            router.mouse_move(self._pair("GetCursorPos", c_double))

    def _set_callback(self, name: str, callback: Any) -> int | None:
        previous: int | None = getattr(self._glfw, f"Set{name}Callback")(self.handle, callback)
        return previous

    def unhook(self) -> None:
        for name, ours in self._ours.items():
            present = self._set_callback(name, self.theirs[name])
            if present != ctypes.cast(ours, c_void_p).value:  # someone has chained to ours
                self._set_callback(name, present)
        _retired.append(self)

    def finish(self) -> None:
        interruption, self._interruption = self._interruption, None
        if interruption:
            raise interruption

    @interrupts.cannot_raise
    def _on_event(self, name: str, handle: int, *args: Any) -> None:
        try:
            if name == "FramebufferSize":
                self._surface = None
                self._routine.close()
            if not self._ask(self._route, name, *args):
                if name == "CursorPos":
                    self.game_pointer = args[0], args[1]
                if self._is_holding:
                    self._glfw.held.hold(name, handle, *args)
                elif theirs := self.theirs[name]:
                    CALLBACKS[name](theirs)(handle, *args)
        except (KeyboardInterrupt, SystemExit) as interruption:  # ctypes would swallow it
            self._interruption = interruption
            self._routine.close()

    def _route(self, router: "InputRouter", name: str, *args: Any) -> bool:
        match name, args:
            case "Key", [key, _scancode, action, _modifiers]:
                return router.key(glfw_key_name(key), bool(action))
            case "Char", [code_point]:
                return router.text(chr(code_point))
            case "MouseButton", [button, action, _modifiers]:
                return router.mouse_button(button, bool(action))
            case "CursorPos", [x, y]:
                return router.mouse_move((x, y))
            case "Scroll", [sideways, upwards]:
                return router.mouse_wheel(-sideways, upwards)
            case "CursorEnter", [has_entered] if not has_entered:
                router.mouse_move(None)
        return False


_retired: list[GlfwWindow] = []  # their callbacks may be running, or be called by others' still
