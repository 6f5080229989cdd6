"""Replaces functions in other people's libraries, reversibly."""

import contextlib
import ctypes
import functools
import gc
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

_MISSING = object()
_IMMUTABLE_TYPE = 1 << 8


def _assign(owner: Any, name: str, value: Any) -> None:
    if isinstance(owner, type) and owner.__flags__ & _IMMUTABLE_TYPE:
        # A subclass would miss the objects that the game already has, such as its Clock.
        attributes = gc.get_referents(vars(owner))[0]
        if value is _MISSING:
            del attributes[name]
        else:
            attributes[name] = value
        ctypes.PYFUNCTYPE(None, ctypes.py_object)(("PyType_Modified", ctypes.pythonapi))(owner)
    elif value is _MISSING:
        delattr(owner, name)
    else:
        setattr(owner, name, value)


def _rebind(replacements: dict[int, Any]) -> None:
    """Catches `from library import function`, in every module. The keys are ids."""
    for module in list(sys.modules.values()):
        # type(), since isinstance() would wake a lazy module.
        if issubclass(type(module), ModuleType):
            names = object.__getattribute__(module, "__dict__")
            for name, value in list(names.items()):
                if id(value) in replacements:
                    names[name] = replacements[id(value)]


class Patches:
    def __init__(self) -> None:
        self._made: list[tuple[Any, str, Any, Any]] = []
        self._rebound = 0
        self.cleanups: list[Callable[[], object]] = []

    def replace(self, owner: Any, name: str, make: Callable[[Any], Any]) -> None:
        """`make` gets the original. A name that this version of the library lacks is skipped."""
        original: Any = getattr(owner, name, _MISSING)
        if original is _MISSING:
            return
        replacement = make(original)
        with contextlib.suppress(AttributeError, TypeError):
            functools.update_wrapper(replacement, original, updated=())
        self._made.append((owner, name, vars(owner).get(name, _MISSING), replacement))
        _assign(owner, name, replacement)

    def hook(self, owner: Any, name: str, hook: Callable[..., Any]) -> None:
        """Route calls to `hook(original, *args, **keywords)`."""

        def make(original: Any) -> Callable[..., Any]:
            if isinstance(owner, type):
                return lambda *args, **keywords: hook(original, *args, **keywords)
            return _Unbound(hook, original)

        self.replace(owner, name, make)

    def rebind_imported_names(self) -> None:
        made, self._rebound = self._made[self._rebound :], len(self._made)
        _rebind({id(old): new for owner, _, old, new in made if isinstance(owner, ModuleType)})

    def undo(self) -> None:
        made, self._made = self._made, []
        for owner, name, original, replacement in reversed(made):
            if vars(owner).get(name) is replacement:  # else someone has wrapped ours in turn
                _assign(owner, name, original)
        _rebind({id(new): old for owner, _, old, new in made if isinstance(owner, ModuleType)})
        while self.cleanups:
            self.cleanups.pop()()


class _Unbound(functools.partial[Any]):
    """Like the builtin it replaces, it does not become a method when a class holds it."""

    def __get__(self, instance: object, owner: type | None = None) -> "_Unbound":
        return self

    def __reduce__(self) -> str:
        return str(self.__dict__["__qualname__"])
