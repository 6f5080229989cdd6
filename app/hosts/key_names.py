"""Our names for keys, which each host looks up among its library's constants."""

from collections.abc import Mapping
from typing import Any

from framescope.options import HOTKEYS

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
