"""Routes the game's input where there is no overlay to do it."""

from collections.abc import Callable, Mapping

from framescope.options import Options
from framescope.stage.freezer import Freezer


class BareRouter:
    """Answers the hosts as an InputRouter does. It takes two keys from a frozen game."""

    def __init__(
        self,
        freezer: Freezer,
        options: Options,
        actions: Mapping[str, Callable[[], None]] | None = None,
    ) -> None:
        """`actions` are for more keys, which it takes at any time."""
        self._freezer, self._actions = freezer, actions or {}
        self._frozen_actions = {
            **self._actions,
            options.step_key.lower(): freezer.step,
            options.freeze_key.lower(): freezer.thaw,
        }
        self.cursor_is_grabbed = self.cursor_is_borrowed = self.cursor_is_hidden = False
        self.is_typing = False
        self._buttons: dict[int, bool] = {}  # held, and whether we got the press
        self._keys: set[str] = set()  # held, and ours

    @property
    def is_dragging(self) -> bool:
        return any(self._buttons.values())

    @property
    def hides_pointer(self) -> bool:
        return self.cursor_is_borrowed

    def hides_button(self, button: int) -> bool:
        return self._buttons.get(button, False)

    def hidden_keys(self) -> list[str]:
        return list(self._keys)

    def sync_pointer(self) -> None:
        """Nothing is drawn under it."""

    def mouse_move(self, position: tuple[float, float] | None) -> bool:
        return self.hides_pointer

    def mouse_wheel(self, right: float, up: float) -> bool:
        return self.hides_pointer

    def mouse_button(self, button: int, down: bool) -> bool:
        if down:
            self._buttons[button] = self.hides_pointer
            return self.hides_pointer
        return self._buttons.pop(button, False)

    def key(self, name: str, down: bool) -> bool:
        if name in self._keys:
            if not down:
                self._keys.remove(name)
            return True
        actions = self._frozen_actions if self._freezer.is_frozen else self._actions
        if down and name in actions:
            self._keys.add(name)
            actions[name]()
        return name in self._keys

    def text(self, characters: str) -> bool:
        return bool(self._keys)

    def release_all(self) -> None:
        self._buttons.clear()
        self._keys.clear()
