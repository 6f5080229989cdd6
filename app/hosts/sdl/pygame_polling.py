"""pygame's functions that poll the keys and the pointer, less what the overlay took."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from framescope.hosts.sdl.pygame_cursor import PygameCursor
from framescope.stage.sdl.stranded_buttons import StrandedButtons
from framescope.stage.stage import Stage

if TYPE_CHECKING:
    from framescope.view.input_router import InputRouter

POLLED_BUTTONS = (0, 2, 1, 3, 4)  # our numbers, in the order of mouse.get_pressed()


class PygamePolling:
    """`router` returns the overlay's, up to date. `keys` has our names by pygame's codes."""

    def __init__(
        self,
        router: Callable[[], "InputRouter | None"],
        keys: Mapping[int, str],
        cursor: PygameCursor,
        stranded: StrandedButtons,
    ) -> None:
        self._router, self._keys, self._cursor, self._stranded = router, keys, cursor, stranded

    def install(self, stage: Stage, mouse: Any, key: Any) -> None:
        hook_behind, gates = stage.patches.hook_behind, stage.gates
        for name in ("get_pressed", "get_just_pressed", "get_just_released"):
            hook_behind(gates.pointer, mouse, name, self._buttons)
            hook_behind(gates.keys, key, name, self._key_states)
        hook_behind(gates.pointer, mouse, "get_pos", self._get_pos)
        hook_behind(gates.pointer, mouse, "get_rel", self._get_rel)

    def _buttons(self, real: Callable[..., Any], *args: Any, **keywords: Any) -> Any:
        states = real(*args, **keywords)
        if (router := self._router()) and any(states):
            buttons = zip(states, POLLED_BUTTONS, strict=False)
            return tuple(
                down and not (router.hides_button(button) or button in self._stranded.buttons)
                for down, button in buttons
            )
        return states

    def _key_states(self, real: Callable[..., Any]) -> Any:
        states = real()
        router = self._router()
        hidden = router.hidden_keys() if router else ()
        if not hidden:
            return states
        # It is indexed by key and stored by scancode: one that holds its own indices translates.
        values = list(tuple.__iter__(states))
        scancodes = type(states)(range(len(values)))
        for code, name in self._keys.items():
            if name in hidden:
                values[scancodes[code]] = False
        for name in hidden:
            if name.startswith("key "):
                values[scancodes[int(name[4:])]] = False
        return type(states)(values)

    def _hides_pointer(self) -> bool:
        router = self._router()
        return bool(router and router.hides_pointer)

    def _get_pos(self, real: Callable[..., Any], *args: Any, **keywords: Any) -> Any:
        position = real(*args, **keywords)
        on_desktop = any(args) or any(keywords.values())
        return self._cursor.game_pointer if not on_desktop and self._hides_pointer() else position

    def _get_rel(self, real: Callable[..., Any]) -> Any:
        moved = real()
        return (0, 0) if self._hides_pointer() else moved
