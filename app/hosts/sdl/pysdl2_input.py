"""PySDL2's events and polling functions, less what the overlay took."""

import ctypes
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from framescope.core import real_time
from framescope.hosts.sdl.open_windows import SdlWindows
from framescope.patching.pointers import address
from framescope.stage.polled_input import PolledInput
from framescope.stage.sdl.stranded_buttons import StrandedButtons
from framescope.stage.sdl.unread_events import RawEvent, UnreadEvents
from framescope.stage.stage import Stage
from framescope.stage.window import RECENTRING_S, Cursor, classify_cursor
from framescope.view.key_names import SDL_UNUSUAL, key_table

if TYPE_CHECKING:
    from framescope.view.input_router import InputRouter

_BUTTONS = (0, 2, 1, 3, 4)  # SDL counts left, middle, right
_REAL = (
    *("GetKeyboardState", "GetMouseState", "GetRelativeMouseState", "WarpMouseInWindow"),
    *("GetRelativeMouseMode", "SetRelativeMouseMode", "ShowCursor"),
    *("GetWindowGrab", "SetWindowGrab"),
)


class Pysdl2Input:
    def __init__(self, stage: Stage, sdl2: Any, windows: SdlWindows) -> None:
        self._stage, self._sdl2, self._windows = stage, sdl2, windows
        self._keys = key_table(sdl2, "SDLK_", SDL_UNUSUAL)
        self._real = {name: getattr(sdl2, f"SDL_{name}") for name in _REAL}
        self._key_states = self._real["GetKeyboardState"](None)
        self._scancodes: dict[str, int] = {}  # of the keys that were pressed, by our name
        self._lifted: list[int] = []
        self._polled = PolledInput()
        # Whether the game has read its whole queue: in this frame, and in this or the last.
        self._has_read_all = self._reads_all = False
        self.is_quiet = False
        self._unread = UnreadEvents(windows.sdl)
        self._stranded = StrandedButtons(windows.sdl)
        self._game_pointer = (0, 0)
        self._recentred_s = -RECENTRING_S
        self._lent_settings: dict[str, bool] | None = None  # the game's, while we have the cursor
        hooks: dict[str, Callable[..., Any]] = {
            "PumpEvents": self._pump,
            "PollEvent": self._poll,
            "WaitEvent": self._wait,
            "WaitEventTimeout": self._wait,
            "PeepEvents": self._peep,
            "GetMouseState": partial(self._mouse_state, False),
            "GetRelativeMouseState": partial(self._mouse_state, True),
            "WarpMouseInWindow": self._warp,
            "ShowCursor": self._show_cursor,
            "GetRelativeMouseMode": partial(self._get_setting, "relative"),
            "SetRelativeMouseMode": partial(self._set_setting, "relative"),
            "GetWindowGrab": partial(self._get_setting, "grab"),
            "SetWindowGrab": partial(self._set_setting, "grab"),
        }
        for name, hook in hooks.items():
            stage.patches.hook(sdl2, f"SDL_{name}", hook)
        stage.patches.cleanups.append(self._press_keys_again)

    def _ask(self, question: Callable[..., Any], *args: Any) -> Any:
        return self._stage.ask(self._windows.main, question, *args)

    def _route(self, router: "InputRouter", where: int) -> bool:
        sdl2, main = self._sdl2, self._windows.main
        event = sdl2.SDL_Event.from_address(where)
        kind = event.type
        if kind in (sdl2.SDL_KEYDOWN, sdl2.SDL_KEYUP):
            key = event.key.keysym
            name = self._keys.get(key.sym) or f"key {key.sym}"
            self._scancodes[name] = key.scancode
            return self._polled.key(router, name, kind == sdl2.SDL_KEYDOWN)
        if kind == sdl2.SDL_TEXTINPUT:
            return router.text(event.text.text.decode(errors="replace"))
        if kind == sdl2.SDL_WINDOWEVENT:
            self._follow_window(router, event.window.event)
        is_mouse = sdl2.SDL_MOUSEMOTION <= kind <= sdl2.SDL_MOUSEWHEEL
        if not (is_mouse and main and event.motion.windowID == main.number):
            return False
        if kind == sdl2.SDL_MOUSEWHEEL:
            return router.mouse_wheel(-event.wheel.preciseX, event.wheel.preciseY)
        position = main.event_position(event.motion.x, event.motion.y)  # a button's are there too
        if not (is_ours := router.mouse_move(position)):
            self._game_pointer = position
        if kind == sdl2.SDL_MOUSEMOTION:
            return is_ours
        number = event.button.button
        button = _BUTTONS[number - 1] if 1 <= number <= len(_BUTTONS) else number
        down = kind == sdl2.SDL_MOUSEBUTTONDOWN
        if self._stranded.swallows(button, down, partial(self._post_click, event)):
            return True
        return self._polled.button(router, button, down)

    def _follow_window(self, router: "InputRouter", change: int) -> None:
        sdl2 = self._sdl2
        if change == sdl2.SDL_WINDOWEVENT_LEAVE:
            router.mouse_move(None)
        elif change == sdl2.SDL_WINDOWEVENT_FOCUS_GAINED:
            self._stranded.regain_focus()
        elif change == sdl2.SDL_WINDOWEVENT_FOCUS_LOST:
            if router.is_dragging:
                self._stranded.strand(self._held_buttons())
            router.release_all()

    def _post_click(self, release: Any) -> None:
        sdl2 = self._sdl2
        for kind, state in ((sdl2.SDL_MOUSEBUTTONDOWN, 1), (sdl2.SDL_MOUSEBUTTONUP, 0)):
            event = sdl2.SDL_Event.from_buffer_copy(release)
            event.type, event.button.state = kind, state
            sdl2.SDL_PushEvent(event)

    def _held_buttons(self) -> set[int]:
        held = self._real["GetMouseState"](None, None)
        return {button for bit, button in enumerate(_BUTTONS) if held >> bit & 1}

    # Games keep a pointer to SDL's own array of key states, so our keys are lifted in there.
    # While SDL pumps they must be down again, or it would drop their releases.

    def _press_keys_again(self) -> None:
        while self._lifted:
            self._key_states[self._lifted.pop()] = 1

    def _lift_our_keys(self, router: "InputRouter") -> None:
        for name in router.hidden_keys():
            if self._key_states[scancode := self._scancodes.get(name, 0)]:
                self._key_states[scancode] = 0
                self._lifted.append(scancode)

    def _pumping(self, real: Callable[..., Any], *args: Any) -> Any:
        self._press_keys_again()
        return real(*args)

    def _is_ours(self, event: Any) -> bool:
        """Route an event that the game is reading in turn. Return whether the overlay took it."""
        if not (where := address(event)) or self._unread.was_shown(
            RawEvent.from_address(where).type
        ):
            return False
        return bool(self._ask(self._route, where))

    def _sift(self, router: "InputRouter") -> None:
        """Take the overlay's input out of the queue, which the game will not read whole."""
        self._follow_pointer(router)
        self._unread.sift(lambda event: self._route(router, address(event)))

    def _follow_pointer(self, router: "InputRouter") -> None:
        main = self._windows.main
        position = main.pointer() if main else None
        if not router.mouse_move(position) and position:
            self._game_pointer = position

    def _pump(self, real: Callable[[], None]) -> None:
        self._pumping(real)
        if not self._reads_all:
            self._ask(self._sift)
        self._ask(self._lift_our_keys)
        self._windows.events_read()

    def _poll(self, real: Callable[[Any], int], event: Any) -> int:
        if address(event):
            self._has_read_all = self._reads_all = True
        while (found := self._pumping(real, event)) and self._is_ours(event):
            pass
        self._ask(self._lift_our_keys)
        if not found:
            self._windows.events_read()
        return int(found)

    def _wait(self, real: Callable[..., int], event: Any, timeout_ms: int = -1, /) -> Any:
        if address(event):
            self._has_read_all = self._reads_all = True
        found = self._windows.wait_for_event(
            None if timeout_ms < 0 else timeout_ms,
            lambda left_ms: self._pumping(real, event, *([left_ms] if timeout_ms >= 0 else [])),
            lambda found: found and self._is_ours(event),
        )
        self._ask(self._lift_our_keys)
        return found

    def _peep(
        self, real: Callable[..., int], events: Any, room: int, action: int, *kinds: int
    ) -> int:
        sdl2 = self._sdl2
        if action != sdl2.SDL_GETEVENT or not address(events):
            return real(events, room, action, *kinds)
        first_type, last_type = kinds
        if first_type <= sdl2.SDL_KEYDOWN and last_type >= sdl2.SDL_MOUSEWHEEL:
            self._has_read_all = self._reads_all = True
        else:
            self._ask(self._sift)
        # One at a time: callers take a short answer to mean that the queue is empty.
        slots, count = (sdl2.SDL_Event * max(0, room)).from_address(address(events)), 0
        while count < room and (found := real(slots[count], 1, action, *kinds)):
            if found < 0:
                return found
            if not self._is_ours(slots[count]):
                count += 1
        self._ask(self._lift_our_keys)
        return count

    def poll(self, router: "InputRouter") -> None:
        """Give `router` the input of a game that only pumps its events."""
        self._reads_all, self._has_read_all = self._has_read_all, False
        if self._reads_all:
            return
        sdl2 = self._sdl2
        self._sift(router)
        # A full queue takes no more events, but the state still changes.
        self._follow_pointer(router)
        self._press_keys_again()
        codes = {sdl2.SDL_GetScancodeFromKey(code): name for code, name in self._keys.items()}
        pressed = {name: scancode for scancode, name in codes.items() if self._key_states[scancode]}
        self._scancodes |= pressed
        self._polled.feed_keys(router, set(pressed))
        self._polled.feed_buttons(router, self._held_buttons())
        self._lift_our_keys(router)

    def pump_frozen(self) -> None:
        self._pumping(self._windows.sdl.PumpEvents)
        self._ask(self._sift)
        self._ask(self._lift_our_keys)

    def _mouse_state(self, is_relative: bool, real: Callable[..., int], x: Any, y: Any) -> int:
        held = real(x, y)
        router: InputRouter | None = self._ask(lambda router: router)
        if not router:
            return held
        if router.hides_pointer:
            for pointer, value in zip((x, y), self._game_pointer, strict=True):
                if where := address(pointer):
                    ctypes.c_int.from_address(where).value = 0 if is_relative else value
        for bit, button in enumerate(_BUTTONS):
            if router.hides_button(button) or button in self._stranded.buttons:
                held &= ~(1 << bit)
        return held

    def _warp(self, real: Callable[..., None], window: Any, x: int, y: int) -> None:
        if self._lent_settings is None:
            real(window, x, y)
        self._game_pointer, self._recentred_s = (x, y), real_time.game_s()

    def _show_cursor(self, real: Callable[[int], int], toggle: int) -> int:
        if self._lent_settings is None:
            return real(toggle)
        before = self._lent_settings["visible"]
        self._lent_settings["visible"] = before if toggle < 0 else bool(toggle)
        return int(before)

    def _get_setting(self, name: str, real: Callable[..., int], *args: Any) -> int:
        return real(*args) if self._lent_settings is None else int(self._lent_settings[name])

    def _set_setting(self, name: str, real: Callable[..., Any], *args: Any) -> Any:
        if self._lent_settings is None:
            return real(*args)
        self._lent_settings[name] = bool(args[-1])
        return 0

    def _main_window(self) -> Any:
        main = self._windows.main
        return ctypes.cast(main.handle if main else 0, ctypes.POINTER(self._sdl2.SDL_Window))

    def _settings(self) -> dict[str, bool]:
        return self._lent_settings or {
            "visible": bool(self._real["ShowCursor"](-1)),
            "relative": bool(self._real["GetRelativeMouseMode"]()),
            "grab": bool(self._real["GetWindowGrab"](self._main_window())),
        }

    def cursor(self) -> Cursor:
        return classify_cursor(self._recentred_s, **self._settings())

    def lend_cursor(self, lent: bool) -> None:
        settings, real = self._settings(), self._real
        self._lent_settings = settings if lent else None
        real["SetWindowGrab"](self._main_window(), settings["grab"] and not lent)
        real["ShowCursor"](settings["visible"] or lent)
        real["SetRelativeMouseMode"](settings["relative"] and not lent)
        if not lent and not settings["relative"] and self.cursor() == Cursor.GRABBED:
            real["WarpMouseInWindow"](self._main_window(), *self._game_pointer)

    def restore_pointer(self) -> None:
        self._real["GetRelativeMouseState"](None, None)
