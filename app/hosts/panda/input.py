"""Filters a Panda3D window's input device, from which all of the game's input flows."""

import contextlib
import math
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from framescope.core import real_time
from framescope.stage.window import RECENTRING_S, Cursor, classify_cursor

if TYPE_CHECKING:
    from framescope.view.input_router import InputRouter

_MOUSE = {"mouse1": 0, "mouse3": 1, "mouse2": 2, "mouse4": 3, "mouse5": 4}
_WHEEL = {"wheel_up": (0, 1), "wheel_down": (0, -1), "wheel_left": (1, 0), "wheel_right": (-1, 0)}
_KEYS = {"control": "ctrl", "meta": "super", "`": "grave"}


class _Event(NamedTuple):
    """A copy of a ButtonEvent, which points into its list and does not keep that alive."""

    type: int
    button: Any
    keycode: int
    time: float


def _key_name(button: str) -> str:
    return _KEYS.get(button) or button.removeprefix("arrow_").replace("_", "")


class PandaInput:
    # GraphicsWindow's methods, under both their names. Each is hooked by ours of the first name.
    HOOKED = (
        ("get_pointer", "getPointer"),
        ("move_pointer", "movePointer"),
        ("request_properties", "requestProperties"),
    )

    def __init__(self, core: Any, window: Any, ask: Callable[..., Any]) -> None:
        self._core, self._window, self._ask = core, window, ask
        self._device = window.get_input_device(0)
        kinds = core.ButtonEvent
        self._senders = {
            kinds.T_down: "button_down",
            kinds.T_repeat: "button_down",
            kinds.T_resume_down: "button_resume_down",
            kinds.T_up: "button_up",
            kinds.T_raw_down: "raw_button_down",
            kinds.T_raw_up: "raw_button_up",
        }
        self._held: list[_Event] = []  # the game's events, during a freeze
        self._real_pointer: tuple[float, float] | None = None
        self._game_pointer: tuple[float, float] | None = None
        self._fake: tuple[float, float] | None = None
        self._is_faking = False
        self._recentred_s = -RECENTRING_S
        self._lent_settings: tuple[bool, int] | None = None  # the game's, while we have the cursor

    def route(self, router: "InputRouter") -> None:
        self._route_pointer(router)
        if self._device.has_button_event():
            self._route_events(router, self._take_events())

    def _route_events(self, router: "InputRouter", events: list[_Event]) -> None:
        """Put those back into the device that the overlay does not take."""
        self._send(event for event in events if not self._takes(router, event))

    def _take_events(self) -> list[_Event]:
        if not self._device.has_button_event():
            return []
        taken, handle = self._device.get_button_events(), self._core.ButtonHandle
        return [
            _Event(each.type, handle(each.button.index), each.keycode, each.time)
            for each in taken.events
        ]

    def _send(self, events: Iterable[_Event]) -> None:
        kinds, device = self._core.ButtonEvent, self._device
        for event in events:
            if event.type == kinds.T_keystroke:
                device.keystroke(event.keycode, event.time)
            elif method := self._senders.get(event.type):
                getattr(device, method)(event.button, event.time)

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        """Lasts for a freeze. Events that have been routed are kept out of the device."""
        self.hold_events()
        try:
            yield
        finally:
            unrouted = self._take_events()
            self._send(self._held)
            self._held = []
            self._ask(lambda router: self._route_events(router, unrouted))

    def hold_events(self) -> None:
        self._held += self._take_events()

    def _takes(self, router: "InputRouter", event: _Event) -> bool:
        kinds, name = self._core.ButtonEvent, event.button.name
        if event.type == kinds.T_keystroke:
            return router.text(chr(event.keycode))
        if event.type not in self._senders:
            return False
        down = event.type not in (kinds.T_up, kinds.T_raw_up)
        if name in _MOUSE:
            return router.mouse_button(_MOUSE[name], down)
        if name in _WHEEL:
            return router.mouse_wheel(*_WHEEL[name]) if down else router.hides_pointer
        if name[1:] in ("shift", "control", "alt", "meta"):  # each comes with its sideless twin
            return False
        if event.type == kinds.T_raw_up:
            return False
        return router.key(_key_name(name), down)

    def _route_pointer(self, router: "InputRouter") -> None:
        pointer = self._device.get_pointer()
        position = (pointer.x, pointer.y) if pointer.in_window else None
        if not (self._is_faking and position == self._fake):
            self._real_pointer = position
        was_faking, self._is_faking = self._is_faking, router.mouse_move(self._real_pointer)
        if not self._is_faking:
            self._game_pointer = self._real_pointer
        if self._is_faking or was_faking:
            self._fake_pointer()

    def _fake_pointer(self) -> None:
        self._fake = None
        if self._game_pointer:
            x, y = self._game_pointer
            self._fake = math.nextafter(x, math.inf), y  # told from a real move to that place
            self._device.set_pointer_in_window(*self._fake)
        else:
            self._device.set_pointer_out_of_window()

    def get_pointer(self, real: Callable[..., Any], device: int) -> Any:
        """The window asks the system afresh, and updates the device."""
        real(self._window, device)
        self._ask(self._route_pointer)
        return self._window.get_input_device(device).get_pointer()

    def move_pointer(self, real: Callable[..., Any], device: int, x: int, y: int) -> Any:
        self._game_pointer, self._recentred_s = (x, y), real_time.game_s()
        if self._lent_settings:
            self._fake_pointer()
            return True
        if self._is_faking:  # the window ignores a move to where it thinks the pointer is
            self._device.set_pointer_in_window(x + 1, y)
        return real(self._window, device, x, y)

    def request_properties(self, real: Callable[..., Any], properties: Any) -> Any:
        if self._lent_settings:
            hidden, mode = self._lent_settings
            self._lent_settings = (
                properties.cursor_hidden if properties.has_cursor_hidden() else hidden,
                properties.mouse_mode if properties.has_mouse_mode() else mode,
            )
            properties = self._core.WindowProperties(properties)
            properties.clear_cursor_hidden()
            properties.clear_mouse_mode()
        return real(self._window, properties)

    def _settings(self) -> tuple[bool, int]:
        properties = self._window.get_properties()
        return self._lent_settings or (properties.get_cursor_hidden(), properties.get_mouse_mode())

    def cursor(self) -> Cursor:
        return self._classify(*self._settings())

    def _classify(self, hidden: bool, mode: int) -> Cursor:
        modes = self._core.WindowProperties
        return classify_cursor(
            self._recentred_s, not hidden, mode == modes.M_confined, mode == modes.M_relative
        )

    def lend_cursor(self, lent: bool) -> None:
        settings, self._lent_settings = self._settings(), None
        properties = self._core.WindowProperties()
        hidden, mode = (False, properties.M_absolute) if lent else settings
        properties.set_cursor_hidden(hidden)
        properties.set_mouse_mode(mode)
        self._window.request_properties(properties)
        self._lent_settings = settings if lent else None
        if not lent and self._classify(hidden, mode) == Cursor.GRABBED:
            self.restore_pointer()

    def restore_pointer(self) -> None:
        if self._game_pointer:
            self._real_pointer = x, y = self._game_pointer
            self._window.move_pointer(0, int(x), int(y))
