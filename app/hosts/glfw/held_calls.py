"""Keeps what GLFW would tell a frozen game's callbacks, and tells them later."""

import ctypes
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_double, c_float, c_int, c_uint, c_void_p
from functools import partial
from typing import Any, NamedTuple

from framescope.core import interrupts

# The arguments of each callback of a window, after the window.
_OF_WINDOWS: dict[str, tuple[Any, ...]] = {
    "Key": (c_int,) * 4,
    "Char": (c_uint,),
    "CharMods": (c_uint, c_int),
    "MouseButton": (c_int,) * 3,
    "Drop": (c_int, POINTER(c_char_p)),
    "WindowContentScale": (c_float, c_float),
    **dict.fromkeys(("CursorPos", "Scroll"), (c_double, c_double)),
    **dict.fromkeys(("WindowPos", "WindowSize", "FramebufferSize"), (c_int, c_int)),
    **dict.fromkeys(("CursorEnter", "WindowFocus", "WindowIconify", "WindowMaximize"), (c_int,)),
    **dict.fromkeys(("WindowClose", "WindowRefresh"), ()),
}
KINDS = {name: CFUNCTYPE(None, c_void_p, *rest) for name, rest in _OF_WINDOWS.items()}
_STATES = ("CursorPos", "WindowPos", "WindowSize", "FramebufferSize", "WindowRefresh")
_REPEAT = 2


class _Call(NamedTuple):
    name: str
    handle: int
    args: tuple[Any, ...]


class HeldCalls:
    def __init__(self, address: Callable[[str], int]) -> None:
        self._address = address
        self._calls: deque[_Call] = deque()
        self.is_closing = False
        # Where we have a callback of our own in front, this has the game's: by window, then name.
        self.behind_ours: dict[int, dict[str, int | None]] = {}

    @property
    def is_empty(self) -> bool:
        return not self._calls

    def intercept(self, undo: ExitStack, handles: Iterable[int], but: Iterable[str] = ()) -> None:
        """Until `undo`, hold the calls for these windows, but for the callbacks that are named."""
        for handle in handles:
            for name in _OF_WINDOWS.keys() - set(but):
                self._intercept(undo, name, handle)

    def _setter(self, name: str, handle: int) -> Callable[[Any], int | None]:
        """Return a function that sets a callback, and returns the address of the one before."""
        address = self._address(f"glfwSet{name}Callback")
        return partial(ctypes.PYFUNCTYPE(c_void_p, c_void_p, c_void_p)(address), handle)

    def _intercept(self, undo: ExitStack, name: str, handle: int) -> None:
        setter, ours = self._setter(name, handle), KINDS[name](partial(self.hold, name))
        theirs = setter(ours)
        undo.callback(lambda _kept_alive: setter(theirs), ours)

    @interrupts.cannot_raise
    def hold(self, name: str, handle: int, *args: Any) -> None:
        self.is_closing |= name == "WindowClose"
        if name == "Drop":  # GLFW frees the paths
            count, paths = args
            args = count, (c_char_p * count)(*paths[:count])
        if name == "Key":
            _key, _scancode, action, _modifiers = args
            if action == _REPEAT:
                return
        last = self._calls[-1] if self._calls else None
        if name in _STATES and last and (last.name, last.handle) == (name, handle):
            self._calls.pop()  # only the latest of a row matters
        self._calls.append(_Call(name, handle, args))

    def replay(self) -> bool:
        """Make the calls in order, to the callbacks that are set by now. Return if any were."""
        had_calls, self.is_closing = bool(self._calls), False
        while self._calls:
            name, handle, args = self._calls.popleft()
            if name in (behind := self.behind_ours.get(handle, {})):
                theirs = behind[name]
            else:  # GLFW has no getter
                setter = self._setter(name, handle)
                setter(theirs := setter(None))
            if theirs:
                KINDS[name](theirs)(handle, *args)
        return had_calls

    def forget(self, handle: int) -> None:
        """Call before a window is destroyed."""
        self._calls = deque(call for call in self._calls if call.handle != handle)
        self.behind_ours.pop(handle, None)
