"""Starts a game as `python game.py` or `python -m game` would."""

import atexit
import builtins
import contextlib
import importlib.machinery
import io
import os
import pkgutil
import runpy
import sys
import threading  # noqa: TID251  to end the game's threads
from collections.abc import Sequence
from types import ModuleType, TracebackType
from typing import Any, NamedTuple

from framescope.cli.terminal import UsageError
from framescope.core.own_imports import own_imports

_our_main = sys.modules.get("__main__")  # held, or its globals would be cleared when replaced


class Game(NamedTuple):
    target: str
    is_module: bool
    arguments: Sequence[str]

    def check(self) -> None:
        if not self.is_module and not os.path.exists(self.target):
            hint = "" if self.target.endswith(".py") else f" (for a module, use -m {self.target})"
            raise UsageError(f"cannot open {self.target!r}: no such file{hint}")

    def run(self) -> None:
        main = ModuleType("__main__")
        main.__dict__["__builtins__"] = builtins
        sys.modules["__main__"] = main
        sys.argv = ["-m" if self.is_module else self.target, *self.arguments]
        try:
            if self.is_module:
                _set_first_path(os.getcwd())
                _run_module(self.target, alter_argv=True)
            elif pkgutil.get_importer(self.target):  # a folder or a zip file with a __main__.py
                _set_first_path(os.path.abspath(self.target), always=True)
                _run_module("__main__", alter_argv=False)
            else:
                _run_script(self.target, main)
        except (SystemExit, UsageError):
            raise
        except BaseException:
            # The interpreter reports it, and so exits as it would have, by SIGINT after Ctrl+C.
            _hide_our_frames_from_excepthook()
            raise


def wind_down() -> None:
    """The first steps of the interpreter's exit, as multiprocessing takes them. Each runs once."""
    private: Any = threading
    with contextlib.suppress(KeyboardInterrupt):  # it only ends the wait for the game's threads
        private._shutdown()
    atexit._run_exitfuncs()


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
    path = os.path.join(os.getcwd(), target)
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
    main.__dict__.update(__file__=path, __cached__=None, __loader__=loader)
    exec(code, main.__dict__)


def _is_ours(traceback: TracebackType) -> bool:
    module = str(traceback.tb_frame.f_globals.get("__name__"))
    return module.startswith("framescope.") and not module.startswith("framescope.demo")


def _without_our_frames(
    traceback: TracebackType | None, after_launch: bool
) -> TracebackType | None:
    kept: list[TracebackType] = []
    while traceback:
        if after_launch and traceback.tb_frame.f_globals is globals():
            kept.clear()
        elif not _is_ours(traceback):
            kept.append(traceback)
        elif traceback.tb_frame.f_code.co_name == "exec_module":
            # Python trims importlib's frames only where no other comes between them.
            while kept and kept[-1].tb_frame.f_code.co_filename.startswith("<frozen importlib"):
                kept.pop()
        traceback = traceback.tb_next
    cleaned = None
    for entry in reversed(kept):
        cleaned = TracebackType(cleaned, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return cleaned


def _hide_our_frames_from_excepthook() -> None:
    game_hook = sys.excepthook

    def hook(kind: type[BaseException], error: BaseException, _: TracebackType | None) -> None:
        sys.excepthook = game_hook
        seen: set[int] = set()
        link: BaseException | None = error
        while link and id(link) not in seen:
            seen.add(id(link))
            link.__traceback__ = _without_our_frames(link.__traceback__, link is error)
            link = link.__cause__ or link.__context__
        game_hook(kind, error, error.__traceback__)

    sys.excepthook = hook
