"""Our names for keys, which each host looks up among its library's constants."""

from collections.abc import Mapping
from typing import Any

from framescope.options import HOTKEYS, MODIFIERS

_NAMES = (*HOTKEYS, "space", "left", "right", "home", "end", "backspace", "delete", "escape")


def key_table(constants: Any, prefix: str, unusual: Mapping[str, str]) -> dict[int, str]:
    """Key code to name. `unusual` maps the constants that are not just our name in capitals."""
    table = {}
    for name in _NAMES:
        for constant in (name, name.upper(), f"_{name}"):
            if (code := getattr(constants, prefix + constant, None)) is not None:
                table[int(code)] = name
    for constant, name in unusual.items():
        if (code := getattr(constants, prefix + constant, None)) is not None:
            table[int(code)] = name
    return table


# pygame and PySDL2 share SDL's names, under different prefixes.
SDL_UNUSUAL = {
    "RETURN": "enter",
    "KP_ENTER": "enter",
    "BACKQUOTE": "grave",
    **{
        side + constant: name
        for side in "LR"
        for constant, name in zip(("SHIFT", "CTRL", "ALT", "GUI"), MODIFIERS, strict=True)
    },
}
