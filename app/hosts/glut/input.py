"""Turns the arguments of GLUT's input callbacks into the overlay's events."""

from typing import TYPE_CHECKING, Any

from framescope.core import real_time

if TYPE_CHECKING:
    from framescope.view.input_router import InputRouter

OF_KEYS = ("Keyboard", "KeyboardUp", "Special", "SpecialUp")
OF_POINTER = ("Mouse", "MouseWheel", "Motion", "PassiveMotion", "Entry")

_DOWN, _LEFT_THE_WINDOW = 0, 0
_BUTTONS = {1: 2, 2: 1}  # GLUT has the middle one before the right
_WHEEL = {3: (0, 1), 4: (0, -1), 5: (-1, 0), 6: (1, 0)}  # buttons, unless there is a wheel callback
_CHARACTER_NAMES = {
    "\x08": "backspace",
    "\t": "tab",
    "\r": "enter",
    "\x1b": "escape",
    "\x7f": "delete",
    " ": "space",
    "`": "grave",
}
_SPECIAL_NAMES = {
    **{number: f"f{number}" for number in range(1, 13)},
    **dict(enumerate(("left", "up", "right", "down", "pageup", "pagedown", "home", "end"), 100)),
    108: "insert",
    111: "delete",
    **dict(enumerate(("shift", "shift", "ctrl", "ctrl", "alt", "alt", "super", "super"), 112)),
}
_REPEATS_AFTER_S = 0.2


def _name_of(character: str) -> str:
    """Return "" for a symbol, whose key may come up as another one once Shift is let go."""
    if character in _CHARACTER_NAMES:
        return _CHARACTER_NAMES[character]
    if "\x01" <= character <= "\x1a":  # a letter, with Ctrl
        return chr(ord(character) + ord("a") - 1)
    return character.lower() if character.isascii() and character.isalnum() else ""


class GlutInput:
    def __init__(self) -> None:
        self._taken_at_s: dict[str, float] = {}  # of the keys that the overlay has
        self._unsure_releases: set[str] = set()
        self._taken: set[str | int] = set()  # symbols and turns of the wheel, until they come up

    def route(self, router: "InputRouter", callback: str, *args: Any) -> bool:
        """Return whether the overlay takes the event."""
        match callback, args:
            case "Keyboard" | "KeyboardUp", [byte, _x, _y]:
                return self._character(router, byte.decode("latin-1"), callback == "Keyboard")
            case "Special" | "SpecialUp", [code, _x, _y]:
                name = _SPECIAL_NAMES.get(code) or f"key {code}"
                return self._key(router, name, callback == "Special")
            case "Motion" | "PassiveMotion", [x, y]:
                return router.mouse_move((x, y))
            case "Mouse", [button, state, x, y]:
                router.mouse_move((x, y))
                return self._button(router, button, state == _DOWN)
            case "MouseWheel", [_wheel, direction, x, y]:
                router.mouse_move((x, y))
                return router.mouse_wheel(0, direction)
            case "Entry", [state] if state == _LEFT_THE_WINDOW:
                router.mouse_move(None)
        return False

    def _button(self, router: "InputRouter", button: int, down: bool) -> bool:
        if button not in _WHEEL:
            return router.mouse_button(_BUTTONS.get(button, button), down)
        return self._pair(button, down, down and router.mouse_wheel(*_WHEEL[button]))

    def _character(self, router: "InputRouter", character: str, down: bool) -> bool:
        if not (name := _name_of(character)):
            return self._pair(character, down, down and router.text(character))
        is_taken = self._key(router, name, down)
        if down:
            router.text(character)
        return is_taken

    def _pair(self, what: str | int, down: bool, is_taken: bool) -> bool:
        """Return whether an event is ours. A release goes where its press went."""
        was_taken = what in self._taken
        (self._taken.add if is_taken else self._taken.discard)(what)
        return is_taken if down else was_taken

    def _key(self, router: "InputRouter", name: str, down: bool) -> bool:
        now_s = real_time.perf_counter()
        if down:
            self._unsure_releases.discard(name)
            if is_taken := router.key(name, True):
                self._taken_at_s.setdefault(name, now_s)
            return is_taken
        # X11 repeats a held key as a release and a press, which would act again and again.
        if now_s - self._taken_at_s.get(name, now_s) > _REPEATS_AFTER_S:
            self._unsure_releases.add(name)
            return True
        self._taken_at_s.pop(name, None)
        return router.key(name, False)

    def settle(self, router: "InputRouter") -> None:
        """Call once GLUT has given all the events that it had."""
        while self._unsure_releases:
            del self._taken_at_s[name := self._unsure_releases.pop()]
            router.key(name, False)
