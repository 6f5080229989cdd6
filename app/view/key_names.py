"""Our names for keys, which each host looks up among its library's constants."""

import string
from collections.abc import Mapping
from typing import Any

from framescope.options import HOTKEYS, MODIFIERS

_NAMES = (*HOTKEYS, "space", "left", "right", "home", "end", "backspace", "delete", "escape")


def key_table(constants: Any, prefix: str, unusual: Mapping[str, str]) -> dict[int, str]:
    """Return our name for each key code. `unusual` has the constants that are named otherwise."""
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

_SCANCODE = 1 << 30  # SDL's code for a key that types nothing is its scancode, with this bit
_SDL_NAMES = {
    **{ord(character): character for character in string.ascii_lowercase + string.digits},
    **{_SCANCODE + 57 + number: f"f{number}" for number in range(1, 13)},
    **dict(enumerate(("scrolllock", "pause", "insert", "home", "pageup"), _SCANCODE + 71)),
    **dict(enumerate(("end", "pagedown", "right", "left"), _SCANCODE + 77)),
    **dict(enumerate(("ctrl", "shift", "alt", "super") * 2, _SCANCODE + 224)),
    8: "backspace",
    9: "tab",
    13: "enter",
    27: "escape",
    32: "space",
    96: "grave",
    127: "delete",
    _SCANCODE + 88: "enter",
}


def sdl_key_name(code: int) -> str:
    return _SDL_NAMES.get(code) or f"key {code}"


# GLFW's codes are the same in every binding.
_GLFW_NAMES = {
    **{ord(character): character.lower() for character in "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"},
    **{289 + number: f"f{number}" for number in range(1, 13)},
    **dict(enumerate(("escape", "enter", "tab", "backspace", "insert", "delete"), 256)),
    **dict(enumerate(("pageup", "pagedown", "home", "end"), 266)),
    **dict(enumerate(("shift", "ctrl", "alt", "super") * 2, 340)),
    32: "space",
    96: "grave",
    262: "right",
    263: "left",
    281: "scrolllock",
    284: "pause",
    335: "enter",
}


def glfw_key_name(code: int) -> str:
    return _GLFW_NAMES.get(code) or f"key {code}"
