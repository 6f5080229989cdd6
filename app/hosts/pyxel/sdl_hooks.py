"""Stands in for the functions of SDL with which pyxel presents, sleeps and reads its input."""

import atexit
import ctypes
from collections.abc import Callable
from functools import partial
from typing import Any

from framescope.core import interrupts
from framescope.core.model.sites import Kind
from framescope.core.notices import Boundary, is_our_fault
from framescope.core.recorder.protocols import Scope
from framescope.hosts.pyxel.events import PyxelEvents
from framescope.hosts.pyxel.linked_sdl import LinkedSdl
from framescope.hosts.pyxel.window import PyxelWindow
from framescope.patching.pointers import address
from framescope.renderers.sdl.library import Sdl
from framescope.stage.stage import Stage

_callbacks: list[object] = []  # never freed: detach() may come from inside one


class SdlHooks:
    def __init__(self, stage: Stage, linked: LinkedSdl, period_s: Callable[[], float]) -> None:
        self._stage, self._linked, self._period_s = stage, linked, period_s
        self._sdl = sdl = Sdl(linked.functions)
        self._events = PyxelEvents(stage, sdl)
        self._game_pointers: dict[str, tuple[int, int]] = {}  # by the function that gave each
        self._boundary = Boundary("the hooks on pyxel")
        self._phase: Scope | None = None  # what pyxel is doing, until its next call
        self._is_sleeping = self._sees_sleeps = False
        self._errors: list[BaseException] = []
        stage.freezer.sdl_functions.append(address(sdl.GetTicks))
        stage.patches.cleanups.append(self._give_back_events)
        hooks: dict[str, Callable[..., Any]] = {
            "GL_SwapWindow": self._swap,
            "Delay": self._delay,
            "PollEvent": self._poll,
            "GetMouseState": partial(self._pointer, "GetMouseState"),
            "GetGlobalMouseState": partial(self._pointer, "GetGlobalMouseState"),
            "WarpMouseInWindow": self._warp,
            "Quit": self._quit,
        }
        for name, hook in hooks.items():
            self._redirect(name, hook)
        atexit.register(self._release)  # pyxel runs these as it quits, while it has its window

    def begin_render(self) -> None:
        """Call when the game has drawn, and pyxel is about to put that in the window."""
        self._begin_phase("pyxel's render", Kind.LIBRARY)

    def resume_game(self) -> None:
        """Call when pyxel gives control back. Raises what could not pass through, as Ctrl+C."""
        self._sees_sleeps = True
        self._end_phase()
        if self._errors:
            raise self._errors.pop()
        if interrupts.waiting:
            interrupts.release()

    def _begin_phase(self, name: str, kind: Kind) -> None:
        self._end_phase()
        if not self._stage.is_closed:
            self._phase = self._stage.profiler.recorder.scope_at(self._stage.wait_site(name, kind))
            self._phase.__enter__()

    def _end_phase(self) -> None:
        phase, self._phase, self._is_sleeping = self._phase, None, False
        if phase:
            phase.__exit__(None, None, None)

    def _redirect(self, name: str, hook: Callable[..., Any]) -> None:
        real = getattr(self._sdl, name)
        _callbacks.append(callback := type(real)(partial(self._call, hook, real)))
        if self._linked.redirect(f"SDL_{name}", address(callback)):
            undo = partial(self._linked.redirect, f"SDL_{name}", address(real))
            self._stage.patches.cleanups.append(undo)

    @interrupts.cannot_raise
    def _call(self, hook: Callable[..., Any], real: Callable[..., Any], *args: Any) -> Any:
        if self._boundary.failed:
            return real(*args)
        try:
            return hook(*args)
        except BaseException as error:
            self._boundary.fail(error) if is_our_fault(error) else self._errors.append(error)
            return 0

    def _delay(self, time_ms: int) -> None:
        """pyxel sleeps for half of what is left, again and again. That is one span."""
        if not self._is_sleeping:
            self._begin_phase("idle", Kind.WAIT)
            self._is_sleeping = self._sees_sleeps = True
        self._sdl.Delay(time_ms)

    def _swap(self, handle: int) -> None:
        self._end_phase()
        window = self._events.window or PyxelWindow(self._events)
        self._stage.note_limit(self._period_s())
        self._stage.present(window, window.swap)
        # A loop that began before we came has the real SDL_Delay's address in a register.
        if not self._sees_sleeps:
            self._begin_phase("idle", Kind.WAIT)

    def _poll(self, destination: int) -> int:
        self._end_phase()
        if (event := self._events.next_for_game()) is None:
            return 0
        ctypes.memmove(destination, ctypes.byref(event), ctypes.sizeof(event))
        return 1

    def _give_back_events(self) -> None:
        while self._events.held:
            self._sdl.PushEvent(ctypes.byref(self._events.held.popleft()))

    def _pointer(self, name: str, x_address: int, y_address: int) -> int:
        """pyxel polls the pointer. While it is on the overlay, it stays where it last was."""
        buttons: int = getattr(self._sdl, name)(x_address, y_address)
        x, y = ctypes.c_int.from_address(x_address), ctypes.c_int.from_address(y_address)
        is_hidden = self._stage.ask(self._events.window, self._events.hides_pointer)
        if is_hidden and name in self._game_pointers:
            x.value, y.value = self._game_pointers[name]
        self._game_pointers[name] = x.value, y.value
        return buttons

    def _warp(self, handle: int, x: int, y: int) -> None:
        self._events.note_warp()
        if not self._events.lent:
            self._sdl.WarpMouseInWindow(handle, x, y)

    def _release(self) -> None:
        window, self._events.window = self._events.window, None
        if window and not self._stage.is_closed:
            self._stage.release(window)

    def _quit(self) -> None:
        self._release()
        self._stage.last_call()
        self._sdl.Quit()
