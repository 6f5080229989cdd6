"""Calls back right after a module has run, before its importer can bind any name from it."""

import contextlib
import sys
from collections.abc import Callable, Iterable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


class _Loader:
    """Stands in for the real loader only until the module runs."""

    def __init__(self, spec: ModuleSpec, callback: Callable[[ModuleType], None]) -> None:
        self._spec = spec
        self._loader: Any = spec.loader
        self._callback = callback

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self._spec.loader = module.__loader__ = self._loader
        self._loader.exec_module(module)
        self._callback(module)


class ImportWatch:
    def __init__(self, names: Iterable[str], callback: Callable[[str, ModuleType], None]) -> None:
        self._waiting = list(names)
        self._callback = callback

    def start(self) -> None:
        sys.meta_path.insert(0, self)
        for name in self._waiting[:]:
            if module := sys.modules.get(name):
                self._imported(name, module)

    def stop(self) -> None:
        self._waiting.clear()
        with contextlib.suppress(ValueError):
            sys.meta_path.remove(self)

    def _imported(self, name: str, module: ModuleType) -> None:
        if name in self._waiting:
            self._waiting.remove(name)
            self._callback(name, module)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None, /
    ) -> ModuleSpec | None:
        if name not in self._waiting or self not in sys.meta_path:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec:
                if hasattr(spec.loader, "exec_module"):
                    loader: Any = _Loader(spec, lambda module: self._imported(name, module))
                    spec.loader = loader
                return spec
        return None
