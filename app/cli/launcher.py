"""Starts a game as `python game.py`, `python -m game` or its own command would."""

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
from enum import Enum, auto
from types import ModuleType
from typing import Any, NamedTuple

from framescope.cli.terminal import UsageError
from framescope.cli.tracebacks import hide_our_frames
from framescope.core.own_imports import own_imports

_our_main = sys.modules.get("__main__")  # held, or its globals would be cleared when replaced


class Starter(Enum):
    """What would start the game without us."""

    PYTHON = auto()  # `python game.py`, or a folder or a zip file
    MODULE = auto()  # `python -m game`
    PYGAME_ZERO = auto()  # `pgzrun game.py`
    COMMAND = auto()  # a command that an installed package declares
    SHELL = auto()  # a shell script or a batch file, which only a supervisor can run


class Game(NamedTuple):
    target: str
    starter: Starter
    arguments: Sequence[str]
    function: str = ""  # of a command, as module:name
    remedy: str = ""  # another way to start it, in case this one gives no frames

    @property
    def main_module(self) -> str:
        return self.target if self.starter == Starter.MODULE else self.function.partition(":")[0]

    def run(self) -> None:
        """Run the game in a new `__main__`, as the interpreter would."""
        main = sys.modules["__main__"] = _new_main()
        is_module = self.starter == Starter.MODULE
        target = ["-m", self.target] if is_module else [self.target]
        sys.orig_argv = [*interpreter_command(), *target, *self.arguments]
        sys.argv = ["-m" if is_module else self.target, *self.arguments]
        try:
            if is_module:
                _set_first_path(os.getcwd())
                _run_module(self.target, alter_argv=True)
            elif self.starter == Starter.COMMAND:
                _run_command(self.target, self.function)
            elif self.starter == Starter.PYGAME_ZERO:
                _run_in_pygame_zero(self.target)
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


def _read(target: str) -> bytes:
    try:
        with io.open_code(_absolute(target)) as file:
            return file.read()
    except OSError as error:
        raise UsageError(f"cannot open {target!r}: {error.strerror}") from None


def _run_command(name: str, function: str) -> None:
    with own_imports:
        import shutil

    sys.argv[0] = shutil.which(name) or name
    _set_first_path(os.path.dirname(sys.executable))  # and not the working folder
    sys.exit(pkgutil.resolve_name(function)())


def _run_in_pygame_zero(target: str) -> None:
    """Take pgzrun's steps. It would give the code a bare file name, by which we find no source."""
    path = _absolute(target)
    code = compile(_read(target), path, "exec", dont_inherit=True)
    _set_first_path(os.path.dirname(sys.executable))  # prepare_mod() puts the game's before it
    runner = __import__("pgzero.runner").runner
    game = ModuleType(os.path.splitext(os.path.basename(path))[0])
    game.__file__ = path
    sys.modules.setdefault(game.__name__, game)
    vars(sys)["_pgzrun"] = True  # so that pgzrun.go() does nothing
    runner.prepare_mod(game)
    exec(code, vars(game))
    runner.run_mod(game)


def _run_script(target: str, main: ModuleType) -> None:
    path, source = _absolute(target), _read(target)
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
