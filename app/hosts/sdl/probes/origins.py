"""Remembers where each picture was loaded, without keeping it alive."""

import contextlib
import os
import weakref
from pathlib import PurePath
from typing import Any, NamedTuple

MAX_REMEMBERED = 8192  # pictures, and files
HABIT_LOADS = 4  # of one file


class Origin(NamedTuple):
    file: str
    line: int


class _Known(NamedTuple):
    picture: "weakref.ref[Any]"
    origin: Origin


def path_of(given: object) -> str | None:
    """Return the name of the file that a loader was given, or None for anything else."""
    return str(given) if type(given) is str or isinstance(given, PurePath) else None


def _modified_ns(path: str) -> int:
    with contextlib.suppress(OSError, ValueError):
        return os.stat(path).st_mtime_ns
    return 0


class PictureLines:
    """A line for each picture."""

    # No weak reference has a callback, which would run our code in the midst of the game's.
    def __init__(self) -> None:
        self._known: dict[int, _Known] = {}
        self._prune_at = 64

    def note(self, picture: Any, origin: Origin) -> None:
        if len(self._known) >= self._prune_at:
            known = self._known.copy()  # a loader's thread may be adding to it
            alive = [(key, each) for key, each in known.items() if each.picture() is not None]
            self._known = dict(alive[-MAX_REMEMBERED // 2 :])
            self._prune_at = 2 * len(self._known) + 64
        self._known[id(picture)] = _Known(weakref.ref(picture), origin)

    def of(self, picture: Any) -> Origin | None:
        known = self._known.get(id(picture))
        return known.origin if known and known.picture() is picture else None


class Origins:
    def __init__(self) -> None:
        self.loaded = PictureLines()
        self.made = PictureLines()  # only while a probe runs
        self._loads: dict[str, int] = {}
        self._modified_ns: dict[str, int] = {}  # at a file's second load

    def count_load(self, path: str) -> None:
        if path in self._loads or len(self._loads) < MAX_REMEMBERED:
            loads = self._loads[path] = self._loads.get(path, 0) + 1
            if loads == 2:
                self._modified_ns[path] = _modified_ns(path)

    def is_habit(self, path: str) -> bool:
        return self._loads.get(path, 0) >= HABIT_LOADS

    def has_changed(self, path: str) -> bool:
        """Return whether the file was written since it was first loaded again."""
        return path in self._modified_ns and self._modified_ns[path] != _modified_ns(path)
