"""Calls back right after a module has run, before its importer can bind any name from it."""

import contextlib
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_Context = Callable[[], contextlib.AbstractContextManager[object]]


class _Loader:
    """Stands in for the real loader only until the module runs."""

    def __init__(
        self, spec: ModuleSpec, callback: Callable[[ModuleType], None], context: _Context
    ) -> None:
        self._spec, self._context = spec, context
        self._loader: Any = spec.loader
        self._callback = callback

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self._spec.loader = module.__loader__ = self._loader
        with self._context():
            self._loader.exec_module(module)
        self._callback(module)


class ImportWatch:
    def __init__(self) -> None:
        self._waiting: dict[str, Callable[[ModuleType], None]] = {}
        self._contexts: dict[str, _Context] = {}
        sys.meta_path.insert(0, self)

    def add(self, name: str, callback: Callable[[ModuleType], None]) -> None:
        """Calls back at once if the module is already there."""
        self._waiting[name] = callback
        if module := sys.modules.get(name):
            self._imported(name, module)

    def surround(self, name: str, context: _Context) -> None:
        """Have a module that add() waits for run inside `with context()`."""
        self._contexts[name] = context

    def stop(self) -> None:
        self._waiting.clear()
        with contextlib.suppress(ValueError):
            sys.meta_path.remove(self)

    def _imported(self, name: str, module: ModuleType) -> None:
        if callback := self._waiting.pop(name, None):
            callback(module)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None, /
    ) -> ModuleSpec | None:
        if name not in self._waiting or self not in sys.meta_path:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec:
                if hasattr(spec.loader, "exec_module"):
                    context = self._contexts.get(name, contextlib.nullcontext)
                    loader: Any = _Loader(spec, lambda done: self._imported(name, done), context)
                    spec.loader = loader
                return spec
        return None
