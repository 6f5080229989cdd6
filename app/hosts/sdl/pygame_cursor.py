"""pygame's cursor: what the game wants of it, also while the overlay has freed it."""

from collections.abc import Callable
from functools import partial
from typing import Any

from framescope.core import real_time
from framescope.patching.patches import Patches
from framescope.stage.window import RECENTRING_S, Cursor, classify_cursor

_VISIBLE = Cursor.VISIBLE  # an enum's member is slow to look up


class PygameCursor:
    def __init__(self, patches: Patches, pygame: Any) -> None:
        self.game_pointer: tuple[int, int] = (0, 0)  # where the game last saw it, or put it
        self._recentred_s = -RECENTRING_S
        self._lent_settings: dict[str, Any] | None = None  # the game's, while we have the cursor
        event, mouse = pygame.event, pygame.mouse
        self._real = vars(mouse) | {"get_grab": event.get_grab, "set_grab": event.set_grab}
        self._is_visible = mouse.get_visible
        self._is_relative = getattr(mouse, "get_relative_mode", lambda: False)
        patches.hook(mouse, "set_pos", self._set_pos)
        for module, setting in ((event, "grab"), (mouse, "visible"), (mouse, "relative_mode")):
            patches.hook(module, f"get_{setting}", partial(self._get_setting, setting))
            patches.hook(module, f"set_{setting}", partial(self._set_setting, setting))

    def _set_pos(self, real: Callable[..., Any], *args: Any) -> None:
        if self._lent_settings is None:
            real(*args)
        x, y = args if len(args) == 2 else args[0]
        self.game_pointer, self._recentred_s = (int(x), int(y)), real_time.game_s()

    def _get_setting(self, setting: str, real: Callable[..., Any]) -> Any:
        return real() if self._lent_settings is None else self._lent_settings[setting]

    def _set_setting(self, setting: str, real: Callable[..., Any], value: Any) -> Any:
        if self._lent_settings is None:
            return real(value)
        before, self._lent_settings[setting] = self._lent_settings[setting], bool(value)
        return before if setting == "visible" else None

    def _settings(self) -> dict[str, Any]:
        getters = {
            name: self._real.get(f"get_{name}") for name in ("grab", "visible", "relative_mode")
        }
        return self._lent_settings or {name: get() for name, get in getters.items() if get}

    def wanted(self) -> Cursor:
        if self._is_visible() and not self._is_relative() and self._lent_settings is None:
            return _VISIBLE
        settings = self._settings()
        is_relative = settings.get("relative_mode", False)
        return classify_cursor(
            self._recentred_s, settings["visible"], settings["grab"], is_relative
        )

    def lend(self, lent: bool) -> None:
        settings = self._settings()
        self._lent_settings = settings if lent else None
        for name, value in settings.items():
            self._real[f"set_{name}"](name == "visible" if lent else value)
        is_held_by_sdl = settings["grab"] or settings.get("relative_mode")
        if not lent and not is_held_by_sdl and self.wanted() == Cursor.GRABBED:
            self._real["set_pos"](self.game_pointer)
