"""pyGLFW, and so vispy and moderngl-window's glfw backend.

The hooks sit on its ctypes library, below both the snake_case and the camelCase functions. There
the callbacks that the game set earlier, or from C, are in reach too.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from framescope.hosts.glfw.window import CALLBACKS, CURSOR, Glfw, GlfwWindow
from framescope.patching.pointers import address
from framescope.stage.idleness import IDLE_S
from framescope.stage.stage import Stage
from framescope.view.key_names import glfw_key_name

_RELEASE = 0


class _Window(GlfwWindow):
    @property
    def is_quiet(self) -> bool:
        return self._glfw.held.is_empty  # a quick look at the events would pass those by

    def after_freeze(self) -> None:
        """Do nothing: callbacks wait for the game's next look at events, as they would have."""


class _Host:
    def __init__(self, stage: Stage, glfw: Any) -> None:
        self._stage = stage
        library, patches = glfw._glfw, stage.patches
        self._raw = Glfw(lambda name: address(library[name]))
        self._windows: dict[int, GlfwWindow] = {}
        self._latest: tuple[Any, GlfwWindow] | None = None  # with its handle

        patches.hook(library, "glfwCreateWindow", self._create_window)
        stage.quick_hooks.present(library, "glfwSwapBuffers", self._swap_buffers, arguments=1)
        patches.hook(library, "glfwDestroyWindow", self._destroy_window)
        patches.hook(library, "glfwTerminate", self._terminate)
        stage.quick_hooks.look(library, "glfwPollEvents", self._poll_events, self._polled_events)
        for name in ("glfwWaitEvents", "glfwWaitEventsTimeout"):
            patches.hook(library, name, self._wait_events)
        for name in CALLBACKS:
            patches.hook(library, f"glfwSet{name}Callback", partial(self._set_callback, name))
        for name in ("SetCursorPos", "GetInputMode", "SetInputMode"):
            patches.hook(library, f"glfw{name}", partial(self._masked, name))
        for name in ("GetKey", "GetMouseButton", "GetCursorPos"):
            gate = stage.gates.keys if name == "GetKey" else stage.gates.pointer
            patches.hook_behind(gate, library, f"glfw{name}", partial(self._polled, name))
        patches.cleanups.append(self._unhook_windows)

    def _create_window(self, real: Callable[..., Any], *args: Any) -> Any:
        if handle := real(*args):
            self._raw.handles.add(address(handle))
        return handle

    def _unhook_windows(self) -> None:
        self._raw.held.replay()
        for window in self._windows.values():
            window.unhook()

    def _window(self, handle: Any) -> GlfwWindow:
        if self._latest and handle is self._latest[0]:  # ctypes is slow to give an address
            return self._latest[1]
        key = address(handle)
        if key not in self._windows:
            self._windows[key] = _Window(self._stage, self._raw, key)
            self._raw.handles.add(key)
        self._latest = handle, self._windows[key]
        return self._windows[key]

    def _swap_buffers(self, real: Callable[..., Any], handle: Any) -> Any:
        stage, since_ns = self._stage, self._stage.now_ns()
        if not handle:
            return real(handle)
        return stage.present(self._window(handle), partial(real, handle), since_ns=since_ns)

    def _idle(self, will_block: bool, since_ns: int = 0) -> None:
        for window in list(self._windows.values()):
            window.finish()
            self._stage.idle(window, will_block, since_ns)

    def _replay(self) -> bool:
        """Give the game the events of a freeze. Return whether there were any."""
        if had_events := self._raw.held.replay():
            self._stage.routine.close()  # the next one can be quiet
        return had_events

    def _poll_events(self, real: Callable[..., Any]) -> None:
        self._replay()
        self._polled_events(real(), self._stage.now_ns())

    def _polled_events(self, _: object, since_ns: int) -> None:
        self._idle(False, since_ns)

    def _wait_events(self, real: Callable[..., Any], *timeout: Any) -> None:
        if self._replay():  # those were the events to wait for
            return
        self._idle(not timeout or getattr(timeout[0], "value", timeout[0]) >= IDLE_S)
        self._stage.wait("wait for events", real, *timeout)

    def _destroy_window(self, real: Callable[..., Any], handle: Any) -> Any:
        if not handle:
            return real(handle)
        window = self._window(handle)  # kept, so that its callbacks outlive the call
        self._stage.release(window)
        del self._windows[window.handle]
        self._raw.handles.discard(window.handle)
        self._raw.held.forget(window.handle)
        self._latest = None
        return real(handle)

    def _terminate(self, real: Callable[..., Any]) -> Any:
        windows, self._windows, self._latest = self._windows, {}, None
        while self._raw.handles:
            self._raw.held.forget(self._raw.handles.pop())
        for window in windows.values():
            self._stage.release(window)
        if windows:
            self._stage.profiler.gpu.forget_all()
        return real()

    def _set_callback(self, name: str, real: Callable[..., Any], handle: Any, callback: Any) -> Any:
        window = self._windows.get(address(handle))
        if not window or name not in window.theirs:
            return real(handle, callback)
        previous, window.theirs[name] = window.theirs[name], address(callback)
        return CALLBACKS[name](previous or 0)

    def _polled(self, name: str, real: Callable[..., Any], handle: Any, *args: Any) -> Any:
        result, stage = self._masked(name, real, handle, *args), self._stage
        stage.gates.open_for(stage.ask(stage.window, lambda router: router))
        return result

    def _masked(self, name: str, real: Callable[..., Any], handle: Any, *args: Any) -> Any:
        """What a game that polls must not see, or do, while we have the input."""
        window = self._windows.get(address(handle))
        if not window:
            return real(handle, *args)
        ask = partial(self._stage.ask, window)
        is_lent = window.lent_mode is not None
        if name == "GetKey" and ask(lambda router: glfw_key_name(args[0]) in router.hidden_keys()):
            real(handle, *args)  # uses up a sticky key
            return _RELEASE
        if name == "GetMouseButton" and ask(lambda router: router.hides_button(args[0])):
            real(handle, *args)
            return _RELEASE
        if name == "GetCursorPos" and ask(lambda router: router.hides_pointer):
            args[0][0], args[1][0] = window.game_pointer
            return None
        if name == "SetCursorPos":
            window.game_pointer = args[0], args[1]
            if is_lent:
                return None
        if name.endswith("InputMode") and is_lent and args[0] == CURSOR:
            window.lent_mode = args[-1] if name == "SetInputMode" else window.lent_mode
            return window.lent_mode
        return real(handle, *args)


def install(stage: Stage, glfw: Any) -> None:
    _Host(stage, glfw)
