"""Tells the game's own code from that of libraries, Python and ourselves."""

import os
import sys
from collections.abc import Iterable
from types import CodeType, FrameType

_STANDARD_FOLDER = os.path.join(os.path.dirname(os.__file__), "")


def is_within(module: str, package: str) -> bool:
    return module == package or module.startswith(f"{package}.")


def _is_installed(file: str) -> bool:
    return "site-packages" in file or "dist-packages" in file


def is_pythons(file: str) -> bool:
    return file.startswith((_STANDARD_FOLDER, "<")) and not _is_installed(file)


def is_installed_or_pythons(file: str) -> bool:
    return _is_installed(file) or is_pythons(file)


class GameCode:
    """Decides whose code a function is, and remembers it for each file."""

    def __init__(self) -> None:
        self.launcher_file = ""  # it is `__main__` too, until the game takes its place
        self.launcher_module = ""  # no frame beyond its own is the game's
        self._libraries = {"framescope"}
        self._loops: tuple[str, ...] = ("asyncio.",)
        self._home = ""
        self._known: dict[tuple[str, str], bool] = {}

    def add_libraries(self, packages: Iterable[str], loops: Iterable[str]) -> None:
        """Name the packages that are never the game's, and those that hold a main loop."""
        self._libraries.update(packages)
        self._loops += tuple(f"{loop}." for loop in loops)
        self._known.clear()

    def set_main_module(self, name: str) -> None:
        """Name the game's module. Run with -m it may be installed, even inside a library."""
        top = name.partition(".")[0]
        is_foreign = top in self._libraries or top in sys.stdlib_module_names
        self._home = name.removesuffix(".__main__").rpartition(".")[0] if is_foreign else top
        self._home = "" if is_foreign and self._home == top else self._home
        self._known.clear()

    def is_ours(self, module: object) -> bool:
        return is_within(str(module), "framescope") and not is_within(str(module), self._home)

    def is_loop(self, module: str) -> bool:
        """Return whether `module` is part of a library's main loop."""
        return f"{module}.".startswith(self._loops)

    def is_game(self, code: CodeType, module: object) -> bool:
        return self.is_game_function(code.co_qualname, code.co_filename, module)

    def is_game_function(self, qualified_name: str, file: str, module: object) -> bool:
        key = (module if isinstance(module, str) else "", file)
        if key not in self._known:
            self._known[key] = self._decide(*key)
        # The methods that dataclasses write have the module of their class, and no file.
        return self._known[key] and not qualified_name.startswith("__create_fn__")

    def _decide(self, module: str, file: str) -> bool:
        if file == self.launcher_file:
            return False
        if module == "__main__" or (self._home and is_within(module, self._home)):
            return True
        return not (is_installed_or_pythons(file) or module.partition(".")[0] in self._libraries)

    def find(self, innermost: FrameType) -> FrameType | None:
        """Return the game's frame that led to `innermost`, if any."""
        frame: FrameType | None = innermost
        while frame:
            module = frame.f_globals.get("__name__")
            if self.is_game(frame.f_code, module):
                return frame
            frame = None if module == self.launcher_module else frame.f_back
        return None

    def caller(self, innermost: FrameType) -> FrameType:
        """Return the game's frame or, where a library's loop runs the game, the library's."""
        return self.find(innermost) or self.first_foreign(innermost)

    def first_foreign(self, innermost: FrameType) -> FrameType:
        """Return the innermost frame that is not ours."""
        frame: FrameType | None = innermost
        while frame and self.is_ours(frame.f_globals.get("__name__")):
            frame = frame.f_back
        return frame or innermost

    def drawer(self, innermost: FrameType) -> FrameType:
        """Like caller(), but where a library's loop draws by itself, the library's frame."""
        found = self.caller(innermost)
        between: list[FrameType] = []
        frame: FrameType | None = innermost
        while frame and frame is not found:
            module = str(frame.f_globals.get("__name__"))
            if between and self.is_loop(module):
                return between[0]
            between += [] if self.is_ours(module) else [frame]
            frame = frame.f_back
        return found
