"""Makes events for the overlay out of the state that a game polls, where it gets no events."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from framescope.view.input_router import InputRouter


class PolledInput:
    """Real events go through it too, so that polling does not repeat them."""

    def __init__(self) -> None:
        self._keys: set[str] = set()
        self._buttons: set[int] = set()

    def key(self, router: "InputRouter", name: str, down: bool) -> bool:
        """Pass an event on, and return whether the overlay took it."""
        (self._keys.add if down else self._keys.discard)(name)
        return router.key(name, down)

    def button(self, router: "InputRouter", button: int, down: bool) -> bool:
        """Pass an event on, and return whether the overlay took it."""
        (self._buttons.add if down else self._buttons.discard)(button)
        return router.mouse_button(button, down)

    def feed_keys(self, router: "InputRouter", held: set[str]) -> None:
        for name in held ^ self._keys:
            self.key(router, name, name in held)

    def feed_buttons(self, router: "InputRouter", held: set[int]) -> None:
        for button in held ^ self._buttons:
            self.button(router, button, button in held)
