"""What the user set in the overlay, kept in their config folder from one run to the next."""

import dataclasses
import json
import os
import sys
from dataclasses import dataclass
from typing import Any

from framescope.core.formats import atomic_write
from framescope.core.notices import warn_once

MAX_BYTES = 1 << 20
MAX_FOLDED = 200
# Percentages. Any less opaque, and grey text would be lost in the game's picture.
TEXT_SIZES, OPACITIES = (85, 100, 115, 130, 150), (80, 90, 96, 100)


@dataclass
class Settings:
    """The look and the layout. The HUD's position is a fraction of the room that it can move in."""

    is_at_bottom: bool = False
    timeline_height: float = 0.0  # of the window; 0 for the usual height
    text_percent: int = 100
    opacity_percent: int = 96
    hud_x: float = 1.0
    hud_y: float = 0.0
    folded: tuple[str, ...] = ()  # the names of tracks

    def toggle_folded(self, name: str) -> None:
        others = tuple([each for each in self.folded if each != name])
        self.folded = others if name in self.folded else (*others[-MAX_FOLDED:], name)


def path() -> str:
    folder = os.environ.get("XDG_CONFIG_HOME", "")
    if not os.path.isabs(folder):
        folder = {
            "win32": os.environ.get("APPDATA", "~"),
            "darwin": "~/Library/Application Support",
        }.get(sys.platform, "~/.config")
    return os.path.join(os.path.expanduser(folder), "framescope", "settings.json")


def _checked(value: Any, default: Any) -> Any:
    if isinstance(default, tuple):
        return tuple(map(str, value)) if isinstance(value, list) else default
    if isinstance(default, float):
        return float(value) if isinstance(value, int | float) and 0 <= value <= 1 else default
    return value if type(value) is type(default) else default


class SettingsFile:
    """The file behind `settings`, which it fills in. It keeps the keys of later releases."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._path = path()
        self._found: dict[str, Any] = {}
        self._is_damaged = False
        try:
            with open(self._path, "rb") as file:
                self._found = {**json.loads(file.read(MAX_BYTES).strip() or b"{}")}
        except (FileNotFoundError, NotADirectoryError):
            pass
        except (OSError, ValueError, TypeError, RecursionError) as error:
            self._is_damaged = True
            warn_once("settings", f"cannot read {self._path}, so the defaults apply: {error}")
        for name, default in vars(settings).items():
            setattr(settings, name, _checked(self._found.get(name), default))
        settings.text_percent = min(max(settings.text_percent, TEXT_SIZES[0]), TEXT_SIZES[-1])
        settings.opacity_percent = min(max(settings.opacity_percent, OPACITIES[0]), OPACITIES[-1])
        self._saved = dataclasses.replace(settings)

    def save(self) -> None:
        """Write the settings, if they have changed."""
        if self._settings == self._saved:
            return
        self._saved = dataclasses.replace(self._settings)
        try:
            os.makedirs(os.path.dirname(self._path), exist_ok=True)
            if self._is_damaged:
                os.replace(self._path, f"{self._path}.damaged")
                self._is_damaged = False
            with atomic_write.replacing(self._path, is_precious=False) as file:
                file.write(json.dumps(self._found | vars(self._settings), indent=2).encode())
        except OSError as error:
            warn_once("settings", f"cannot save the layout to {self._path}: {error.strerror}")
