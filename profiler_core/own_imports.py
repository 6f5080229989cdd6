"""Keeps our imports and the game's apart, where the game has its own `numbers.py` or `random.py`.

This runs before anything else of ours, so it imports only what the interpreter already has.
"""

import _thread  # noqa: TID251  gevent and eventlet leave get_native_id() alone
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

_DEPENDENCIES = ("numpy", "imgui_bundle", "zstandard", "jinja2", "markupsafe")
_STANDARD_FOLDER = os.path.dirname(os.__file__)


def _loaded_at_start() -> list[str]:
    """Return the modules that Python imported by itself, of which `site` is the last."""
    names = list(sys.modules)
    return names[: max((names.index(n) for n in ("__main__", "site") if n in names), default=0) + 1]


_UNSHADOWABLE = {*_loaded_at_start(), *sys.builtin_module_names}


def shadowed_names(folder: str) -> set[str]:
    """Return the modules in `folder` that have the name of one that we may need."""
    try:
        entries = os.listdir(folder or ".")
    except OSError:
        return set()
    names = set()
    for entry in entries:
        name = entry.removesuffix(".py")
        is_needed = name in sys.stdlib_module_names or name in _DEPENDENCIES
        if is_needed and (entry != name or os.path.isfile(f"{folder or '.'}/{name}/__init__.py")):
            names.add(name)
    is_library = folder == _STANDARD_FOLDER or folder.endswith(("site-packages", "dist-packages"))
    return set() if is_library else names - _UNSHADOWABLE


def _take(names: set[str]) -> "dict[str, ModuleType]":
    taken = [name for name in list(sys.modules) if name.partition(".")[0] in names]
    return {name: sys.modules.pop(name) for name in taken}


class _OwnImports:
    """Inside `with`, the game's folder and its shadowing modules are out of sight."""

    def __init__(self) -> None:
        self._threads: list[int] = []  # once for each `with` that is open
        self._folder: str | None = None
        self._names: set[str] = set()
        self._ours: dict[str, ModuleType] = {}
        self._games: dict[str, ModuleType] = {}

    @property
    def is_importing(self) -> bool:
        """Whether an import on this thread, now, is ours."""
        return _thread.get_native_id() in self._threads

    @property
    def hides_modules(self) -> bool:
        """Whether the game shadows a module. If so, a `with` must not last while the game runs."""
        with self:
            return bool(self._names)

    def _is_the_games(self, name: str) -> bool:
        file = getattr(sys.modules.get(name), "__file__", None) or ""
        own = os.path.join(os.path.abspath(self._folder or ""), name)
        return os.path.abspath(file) in (f"{own}.py", os.path.join(own, "__init__.py"))

    def __enter__(self) -> None:
        self._threads.append(_thread.get_native_id())
        if len(self._threads) > 1 or not sys.path:
            return
        if sys.path[0] != self._folder:
            sys.modules.update({n: m for n, m in self._ours.items() if n not in sys.modules})
            self._folder, self._names, self._ours = sys.path[0], shadowed_names(sys.path[0]), {}
        if self._names:
            del sys.path[0]
            self._games = _take(set(filter(self._is_the_games, self._names)))
            sys.modules.update(self._ours)

    def __exit__(self, *exception: object) -> None:
        self._threads.remove(_thread.get_native_id())
        if not self._threads and self._names and self._folder is not None:
            self._ours = _take(self._names)
            sys.modules.update(self._games)
            sys.path.insert(0, self._folder)


own_imports = _OwnImports()
