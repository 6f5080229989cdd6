"""Starts a game as `python game.py` or `python -m game` would."""

import atexit
import builtins
import contextlib
import importlib.machinery
import io
import os
import pkgutil
import re
import runpy
import sys
import threading  # noqa: TID251  to end the game's threads
from collections.abc import Sequence
from types import ModuleType
from typing import Any, NamedTuple

from framescope.cli.terminal import UsageError
from framescope.cli.tracebacks import hide_our_frames
from framescope.core.own_imports import own_imports

_our_main = sys.modules.get("__main__")  # held, or its globals would be cleared when replaced


class Game(NamedTuple):
    target: str
    is_module: bool
    arguments: Sequence[str]

    @property
    def main_module(self) -> str:
        return self.target if self.is_module else ""

    def check(self) -> None:
        if not self.is_module and not os.path.exists(self.target):
            hint = "" if self.target.endswith(".py") else f" (for a module, use -m {self.target})"
            raise UsageError(f"cannot open {self.target!r}: no such file{hint}")

    def run(self) -> None:
        """Run the game in a new `__main__`, as the interpreter would."""
        main = sys.modules["__main__"] = _new_main()
        target = ["-m", self.target] if self.is_module else [self.target]
        sys.orig_argv = [*interpreter_command(), *target, *self.arguments]
        sys.argv = ["-m" if self.is_module else self.target, *self.arguments]
        try:
            if self.is_module:
                _set_first_path(os.getcwd())
                _run_module(self.target, alter_argv=True)
            elif pkgutil.get_importer(path := _absolute(self.target)):  # a folder or a zip file
                _set_first_path(path, always=True)
                _run_module("__main__", alter_argv=False)
            else:
                _run_script(self.target, main)
        except (SystemExit, UsageError):
            raise
        except BaseException:
            # The interpreter reports it, and so exits as it would have, by SIGINT after Ctrl+C.
            hide_our_frames(__name__)
            raise


def wind_down() -> None:
    """The first steps of the interpreter's exit, as multiprocessing takes them. Each runs once."""
    private: Any = threading
    with contextlib.suppress(KeyboardInterrupt):  # it only ends the wait for the game's threads
        private._shutdown()
    atexit._run_exitfuncs()


def _new_main() -> ModuleType:
    main = ModuleType("__main__")
    names = vars(main)
    names["__loader__"] = importlib.machinery.BuiltinImporter
    if sys.version_info < (3, 14):
        names["__annotations__"] = {}
    names["__builtins__"] = builtins
    return main


def interpreter_command() -> list[str]:
    """Return the interpreter and its own options, as they were given before our command."""
    command = sys.orig_argv[: -len(sys.argv)] or [sys.executable]
    if re.fullmatch("-[A-Za-z]*[mc]", command[-1]):  # which may end a group, as in -um
        group = command.pop()[:-1]
        if group != "-":
            command.append(group)
    return command


def _absolute(path: str) -> str:
    """Return `path` as the interpreter completes it: only Windows tidies it."""
    if sys.platform == "win32" and path.endswith(("/", "\\")):
        return os.path.join(os.path.abspath(path), "")
    if sys.platform == "win32" or path == os.curdir:
        return os.path.abspath(path)
    return os.path.join(os.getcwd(), path)


def _set_first_path(folder: str, always: bool = False) -> None:
    if not sys.flags.safe_path:
        sys.path[0] = folder
    elif always:
        sys.path.insert(0, folder)
    with own_imports:  # leaving it sets aside those of our modules that the game has itself
        pass


def _run_module(name: str, alter_argv: bool) -> None:
    # What the interpreter itself calls for -m. run_module() would undo __main__ on return.
    private: Any = runpy
    try:
        private._run_module_as_main(name, alter_argv)
    except SystemExit as stop:
        if isinstance(stop.__context__, private._Error):
            raise UsageError(f"cannot run {name!r}: {stop.__context__}") from None
        raise


def _run_script(target: str, main: ModuleType) -> None:
    path = _absolute(target)
    try:
        with io.open_code(path) as file:
            source = file.read()
    except OSError as error:
        raise UsageError(f"cannot open {target!r}: {error.strerror}") from None
    _set_first_path(os.path.dirname(os.path.realpath(path)))
    loader: Any = importlib.machinery.SourceFileLoader("__main__", path)
    if path.endswith(".pyc"):
        loader = importlib.machinery.SourcelessFileLoader("__main__", path)
        code = loader.get_code("__main__")
    else:
        code = compile(source, path, "exec", dont_inherit=True)
    names = vars(main)
    names.update(__file__=path, __loader__=loader)
    if sys.version_info < (3, 15):
        names["__cached__"] = None
    exec(code, names)
    for name in ("__file__", "__cached__"):  # exit handlers and threads see this, too
        names.pop(name, None)
