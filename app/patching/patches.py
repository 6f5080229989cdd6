"""Replaces functions in other people's libraries, reversibly."""

import contextlib
import ctypes
import functools
import gc
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any, Protocol

from framescope.core import extension
from framescope.patching.hook import Hook, MethodHook

_MISSING = object()
_IMMUTABLE_TYPE = 1 << 8


def _namespace(owner: Any) -> dict[str, Any] | None:
    """The real dict of an owner that refuses setattr(): a type written in C, or a cffi library."""
    if isinstance(owner, type) and owner.__flags__ & _IMMUTABLE_TYPE:
        # A subclass would miss the objects that the game already has, such as its Clock.
        found = gc.get_referents(vars(owner))
    elif type(owner).__module__ == "_cffi_backend":
        found = gc.get_referents(owner)  # its cache of the names that were looked up
    else:
        return None
    return next(each for each in found if type(each) is dict)


def _own(owner: Any, name: str) -> Any:
    return (_namespace(owner) or vars(owner)).get(name, _MISSING)


def _assign(owner: Any, name: str, value: Any) -> None:
    if (names := _namespace(owner)) is None:
        delattr(owner, name) if value is _MISSING else setattr(owner, name, value)
        return
    if value is _MISSING:
        del names[name]
    else:
        names[name] = value
    if isinstance(owner, type):
        ctypes.PYFUNCTYPE(None, ctypes.py_object)(("PyType_Modified", ctypes.pythonapi))(owner)


def _rebind(replacements: dict[int, Any]) -> None:
    """Catches `from library import function`, in every module. The keys are ids."""
    for module in list(sys.modules.values()):
        # type(), since isinstance() would wake a lazy module.
        if issubclass(type(module), ModuleType):
            names = object.__getattribute__(module, "__dict__")
            for name, value in list(names.items()):
                if id(value) in replacements:
                    names[name] = replacements[id(value)]


class Gate(Protocol):
    is_open: bool  # the hooks behind it have nothing to do


def _in_modules(made: list[tuple[Any, str, Any, Any]]) -> list[tuple[Any, Any]]:
    """Return the old and new value of each patched name, unless a module makes it lazily."""
    return [
        (old, new)
        for owner, _, old, new in made
        if isinstance(owner, ModuleType) and old is not _MISSING
    ]


class Patches:
    def __init__(self) -> None:
        self._made: list[tuple[Any, str, Any, Any]] = []
        self._rebound = 0
        self.cleanups: list[Callable[[], object]] = []

    def replace(
        self, owner: Any, name: str, make: Callable[[Any], Any], is_proxy: bool = False
    ) -> None:
        """`make` gets the original. A name that this version of the library lacks is skipped."""
        original: Any = getattr(owner, name, _MISSING)
        if original is _MISSING:
            return
        replacement = make(original)
        if not is_proxy:  # which would pass these on to the original
            with contextlib.suppress(AttributeError, TypeError):
                functools.update_wrapper(replacement, original, updated=())
        self._made.append((owner, name, _own(owner, name), replacement))
        _assign(owner, name, replacement)

    def hook(self, owner: Any, name: str, hook: Callable[..., Any]) -> None:
        """Route calls to `hook(original, *args, **keywords)`."""
        kind = MethodHook if isinstance(owner, type) else Hook
        self.replace(owner, name, functools.partial(kind, name, hook))

    def hook_behind(self, gate: Gate, owner: Any, name: str, hook: Callable[..., Any]) -> None:
        """Like hook(), for a function that games call in loops. An open `gate` skips the hook."""

        def make(original: Any) -> Any:
            hooked = Hook(name, hook, original)
            return extension.native.Shortcut(gate, original, hooked) if extension.native else hooked

        self.replace(owner, name, make)

    def rebind_imported_names(self) -> None:
        made, self._rebound = self._made[self._rebound :], len(self._made)
        _rebind({id(old): new for old, new in _in_modules(made)})

    def undo(self) -> None:
        made, self._made = self._made, []
        for owner, name, original, replacement in reversed(made):
            if _own(owner, name) is replacement:  # else someone has wrapped ours in turn
                _assign(owner, name, original)
        _rebind({id(new): old for old, new in _in_modules(made)})
        while self.cleanups:
            self.cleanups.pop()()
