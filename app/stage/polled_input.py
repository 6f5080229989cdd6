"""Makes events for the overlay out of the state that a game polls, if it reads no events."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from framescope.view.input_router import InputRouter


class PolledInput:
    def __init__(self) -> None:
        self._keys: set[str] = set()
        self._buttons: set[int] = set()

    def reset(self) -> None:
        self._keys, self._buttons = set(), set()

    def feed(self, router: "InputRouter", keys: set[str], buttons: set[int]) -> None:
        for name in keys ^ self._keys:
            router.key(name, name in keys)
        for button in buttons ^ self._buttons:
            router.mouse_button(button, button in buttons)
        self._keys, self._buttons = keys, buttons
