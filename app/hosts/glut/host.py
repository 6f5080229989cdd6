"""Hooks PyOpenGL's GLUT. Each callback that GLUT has is ours, and passes on to the game's."""

import atexit
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from framescope.core import interrupts
from framescope.core.gpu.gl import entry_points, noted_state
from framescope.core.notices import Boundary
from framescope.core.recorder.call_rules import Effect, Rule
from framescope.hosts.glut.input import OF_KEYS, OF_POINTER
from framescope.hosts.glut.library import (
    ACTION_EXIT,
    ACTION_ON_CLOSE,
    INIT_STATE,
    Glut,
    callable_from,
)
from framescope.hosts.glut.loop import Event, Loop
from framescope.hosts.glut.single_buffer import SHAPES, SingleBufferWindow
from framescope.hosts.glut.window import GlutWindow
from framescope.renderers.gl.settings import DRAW_BUFFER, FRONT
from framescope.stage.draw_calls import ALL
from framescope.stage.stage import Stage

# We need these whether or not the game has them. A wheel callback would take the wheel's events
# from the game's mouse callback.
_OF_INPUT = (*OF_KEYS, "Mouse", "Motion", "PassiveMotion", "Entry")
_ALWAYS = (*_OF_INPUT, "Reshape", "Close")
_WITH_MODIFIERS = (*OF_KEYS, "Mouse", "MouseWheel")
_SYNONYMS = {"WMClose": "Close"}
_LEFT_ALONE = ("Timer", "MenuDestroy")


class _Host:
    def __init__(self, stage: Stage, module: Any) -> None:
        self._stage, self._module = stage, module
        self._recall = module.special.contextdata.getValue
        self._glut = Glut(module.special.GLUT)
        self._loop = loop = Loop(stage, self._glut, module, self._current)
        self._windows: dict[int, GlutWindow] = {}
        self._doomed: dict[int, GlutWindow] = {}  # the game has destroyed them, and GLUT soon will
        self._game_mode = 0  # its window
        self._is_shutting_down, self._pid = False, os.getpid()
        self._their_idle: Callable[..., object] | None = None
        self._setters: dict[str, Any] = {}  # PyOpenGL's, such as glutMouseFunc
        self._ours: dict[str, Any] = {}
        self._menus: dict[int, object] = {}

        hook = stage.patches.hook
        for name, value in list(vars(module).items()):
            if isinstance(value, module.special.GLUTCallback):
                self._hook_setter(name.removeprefix("glut").removesuffix("Func"), value)
            elif re.fullmatch(SHAPES, name):
                stage.draw_calls.count(module, name, Rule(effects=Effect.DRAWS, hides=ALL))
        hook(module.glutTimerFunc, "wrappedOperation", loop.timers.add)
        hook(sys.modules["OpenGL.raw.GLUT"], "glutCreateMenu", self._create_menu)
        hooks: dict[str, Callable[..., Any]] = {
            "CreateWindow": self._create_window,
            "CreateSubWindow": self._create_window,
            "DestroyWindow": self._destroy_window,
            "EnterGameMode": self._enter_game_mode,
            "LeaveGameMode": self._leave_game_mode,
            "Exit": self._shut_down,
            "MainLoop": loop.main_loop,
            "MainLoopEvent": loop.main_loop_event,
            "SwapBuffers": self._swap_buffers,
            "PostRedisplay": self._post_redisplay,
            "PostWindowRedisplay": self._post_redisplay,
            "GetModifiers": self._get_modifiers,
            "SetCursor": partial(self._wish, GlutWindow.set_cursor),
            "WarpPointer": partial(self._wish, GlutWindow.warp_pointer),
        }
        for name, function in hooks.items():
            hook(module, f"glut{name}", function)
        hook(module, "fgDeinitialize", self._shut_down)
        self._window()  # of a game that is already running
        stage.patches.cleanups.append(self._drop_spare_callbacks)
        atexit.register(self._before_python_ends)  # which also keeps our callbacks alive

    def _hook_setter(self, name: str, setter: Any) -> None:
        event = _SYNONYMS.get(name, name)
        if event == "Close" and not self._glut.is_freeglut:  # Apple's would then close no window
            return
        if name not in _LEFT_ALONE and hasattr(self._module.special.GLUT, f"glut{name}Func"):
            self._setters[name] = setter
            self._ours[name] = setter.callbackType(partial(self._on_event, event))
            self._stage.patches.hook(setter, "wrappedOperation", partial(self._set_callback, name))

    def _current(self) -> GlutWindow | None:
        return self._windows.get(self._glut.GetWindow())

    def _window(self) -> GlutWindow | None:
        """Return GLUT's current window. One that is older than our hooks is adopted."""
        number = self._glut.GetWindow()
        if number in self._windows:
            return self._windows[number]
        if not number or number in self._doomed or not entry_points.current_context():
            return None
        self._adopt()
        for name, setter in self._setters.items():  # PyOpenGL keeps them for each context
            if (callback := self._recall(setter.CONTEXT_DATA_KEY)) and name != "Joystick":
                self._set_callback(name, getattr(self._glut, f"{name}Func"), callback)
        return self._windows[number]

    def _adopt(self) -> None:
        # Asked for one buffer, GLUT may get two, and then draws on the front one.
        is_single = (gl := entry_points.Gl()).has((1, 0)) and gl.integer(DRAW_BUFFER) == FRONT
        window = (SingleBufferWindow if is_single else GlutWindow)(self._glut, self._loop)
        self._windows[window.number] = window
        for name, ours in self._ours.items():
            if _SYNONYMS.get(name, name) in _ALWAYS:
                getattr(self._glut, f"{name}Func")(ours)
        if is_single:
            self._loop.flushes.hook(self._module)

    def _create_window(self, real: Callable[..., int], *args: Any, **keywords: Any) -> int:
        number = real(*args, **keywords)
        if entry_points.current_context():
            self._adopt()
        return number

    def _enter_game_mode(self, real: Callable[[], int]) -> int:
        self._doom(self._game_mode)
        result = self._create_window(real)
        self._game_mode = self._glut.GetWindow()
        return result

    def _leave_game_mode(self, real: Callable[[], None]) -> None:
        self._doom(self._game_mode)
        real()

    def _set_callback(self, name: str, real: Callable[..., Any], callback: Any, *args: Any) -> Any:
        theirs, event = callable_from(callback), _SYNONYMS.get(name, name)
        if name == "Idle":
            self._their_idle, self._loop.has_idle_callback = theirs, bool(theirs)
        elif name.startswith("Menu"):  # GLUT has one of each for all windows
            return real(self._wrap(name, callback) if theirs else callback, *args)
        elif window := self._window():
            window.theirs[event] = theirs
        else:
            return real(callback, *args)
        return real(self._ours[name] if theirs or event in _ALWAYS else callback, *args)

    def _create_menu(self, real: Callable[[Any], int], callback: Any) -> int:
        ours = self._wrap("Menu", callback)
        self._menus[menu := real(ours)] = ours
        return menu

    def _wrap(self, name: str, callback: Any) -> Any:
        """Return a C callback that runs `callback` as a turn of the loop."""
        theirs = callable_from(callback)
        assert theirs

        @interrupts.cannot_raise
        def run(*args: Any) -> int:
            self._loop.run(Event(self._current(), name, partial(theirs, *args)))
            return 0

        ours = type(callback)(run)
        if name != "Menu":
            self._ours[name] = ours
        return ours

    @interrupts.cannot_raise
    def _on_event(self, name: str, *args: Any) -> None:
        if name == "Idle":
            if self._their_idle:
                self._loop.run(Event(None, name, self._their_idle))
        elif name == "Close":
            self._on_close()
        elif window := self._current():
            self._on_window_event(window, name, args)

    def _on_window_event(self, window: GlutWindow, name: str, args: tuple[Any, ...]) -> None:
        theirs = window.theirs.get(name)
        if name == "Reshape":
            window.resize(*args)
            theirs = theirs or window.fit_viewport
        if self._is_taken(window, name, args) or not theirs:
            self._loop.pass_over(self._windows)
            return
        is_kept = self._loop.is_holding and name in _WITH_MODIFIERS
        modifiers = self._glut.GetModifiers() if is_kept else None
        self._loop.run(Event(window, name, partial(theirs, *args), modifiers))

    def _is_taken(self, window: GlutWindow, name: str, args: tuple[Any, ...]) -> bool:
        """Keys go to the window under the pointer, so those of every window may be ours."""
        main = self._stage.window
        if isinstance(main, GlutWindow) and (
            name in OF_KEYS or (name in OF_POINTER and window is main)
        ):
            is_taken = self._stage.ask(main, main.input.route, name, *args)
            self._loop.answer_input()
            return bool(is_taken)
        return False

    def _swap_buffers(self, real: Callable[[], None]) -> Any:
        window = self._window()
        if isinstance(window, SingleBufferWindow):  # for which it only flushes
            return self._loop.flushes.flush(real)
        return self._loop.present(window, real) if window else real()

    def _post_redisplay(self, real: Callable[..., None], *number: Any) -> None:
        real(*number)
        if window := self._windows.get(*number) if number else self._current():
            window.wants_display = True
            self._loop.note_pace()

    def _get_modifiers(self, real: Callable[[], int]) -> int:
        replayed = self._loop.replayed_modifiers
        return real() if replayed is None else replayed

    def _wish(self, is_granted: Callable[..., bool], real: Callable[..., None], *args: Any) -> None:
        if not (window := self._current()) or is_granted(window, *args):
            real(*args)

    def _destroy_window(self, real: Callable[[Any], None], window: Any) -> None:
        self._doom(window)
        real(window)

    def _doom(self, number: int) -> None:
        if window := self._windows.get(number):
            for child in [each for each in self._windows.values() if each.parent == number]:
                self._doom(child.number)
            self._release(window)
            self._doomed[number] = window

    def _release(self, window: GlutWindow) -> None:
        with Boundary("letting go of a window"):
            self._loop.wake()
            self._stage.release(window)
        window.is_gone = True
        noted_state.front_buffered.discard(window.gl.context)
        self._windows.pop(window.number, None)

    def _on_close(self) -> None:
        """Unless the game has told it otherwise, freeglut then ends the process by C's exit()."""
        number = self._glut.GetWindow()
        was_doomed = number in self._doomed
        if not (window := self._doomed.get(number) or self._windows.get(number)):
            return
        self._loop.wake()
        if theirs := window.theirs.get("Close"):
            theirs()
        if not window.is_gone:
            self._release(window)
        self._doomed.pop(number, None)
        is_last = not (self._windows or self._doomed) and self._loop.is_gluts
        # After a detach, we no longer know which windows the game destroys.
        ends_loop = is_last if was_doomed or self._stage.is_closed else not window.parent
        exits = self._glut.Get(ACTION_ON_CLOSE) == ACTION_EXIT and not self._is_shutting_down
        if ends_loop and exits:
            self._stage.last_call(exits_with_0=True)

    def _before_python_ends(self) -> None:
        """freeglut closes its windows in C's exit(), when no Python is left to be called back."""
        for _ in self._in_each((*self._doomed, *self._windows)):
            self._glut.CloseFunc(None)

    def _drop_spare_callbacks(self) -> None:
        """For each callback, GLUT changes its current window, which the game does not expect."""
        if entry_points.current_context():  # else this is not GLUT's thread
            for number in self._in_each(self._windows):
                for name in _OF_INPUT:
                    if not self._windows[number].theirs.get(name):
                        getattr(self._glut, f"{name}Func")(None)

    def _in_each(self, numbers: Iterable[int]) -> Iterator[int]:
        """Make each window current in turn, if freeglut is running in this process."""
        glut = self._glut
        if glut.is_freeglut and os.getpid() == self._pid and glut.Get(INIT_STATE):
            before = glut.GetWindow()
            for number in numbers:
                glut.SetWindow(number)
                yield number
            if before:
                glut.SetWindow(before)

    def _shut_down(self, real: Callable[[], None]) -> None:
        self._is_shutting_down = True
        try:
            real()
        finally:
            self._is_shutting_down = False
            self._loop.forget()


def install(stage: Stage, module: Any) -> None:
    if module.special.GLUT:  # else the library is missing, and PyOpenGL says so at the first call
        _Host(stage, module)
