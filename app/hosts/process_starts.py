"""Watches the program start other processes: to name them, and for --children to reach them."""

import os
import re
import sys
import traceback
from collections.abc import Callable, Mapping
from typing import Any

from framescope.children import inheritance
from framescope.children.ledger import Ledger, NoteKind
from framescope.core import real_threads, real_time
from framescope.core.text import printable
from framescope.hosts import registry
from framescope.options import Options
from framescope.stage.stage import Stage

MAX_NAME_LENGTH = 80
SAVING_S = 10

_SCRIPT = re.compile(r"""[^\s"'/\\]+\.py[wz]?\b""")
_MODULE = re.compile(r"(?<= )-m (?!pip\b|venv\b|framescope\b)[\w.]+")
_MAY_LEAD_TO_PYTHON = re.compile(
    r"""(^|[\s"'/\\])(pythonw?[\d.]*|pyw?|pgzrun|[^\s/\\]+\.(sh|bat|cmd))(\.exe)?($|[\s"'])""", re.I
)
_PASSING_MODULES = ("subprocess", "os", "framescope.patching.hook", __name__)
_ENVIRONMENT_AT = {"execve": 2, "spawnve": 3}  # among the arguments


def _command_line(command: Any) -> str:
    words = command if isinstance(command, list | tuple) else [command]
    return " ".join(
        os.fsdecode(word) for word in words if isinstance(word, str | bytes | os.PathLike)
    )


class ProcessStarts:
    """Calls `on_child(name, runs_a_script)` when the program starts what may be a Python game."""

    def __init__(
        self, stage: Stage, options: Options, on_child: Callable[[str, bool], None]
    ) -> None:
        self._stage, self._on_child = stage, on_child
        self._inheritance = self._ledger = None
        if options.children:
            self._inheritance = inheritance.Inheritance(options, registry.WATCHED)
            self._inheritance.export()
            self._ledger = Ledger.inherited()
            stage.patches.cleanups.append(self._inheritance.withdraw)
        names = ["system", "execv", "execve"]  # the other os.exec* call these
        if sys.platform == "win32":  # elsewhere os.spawn* call them too
            names += ["startfile", "spawnv", "spawnve"]
        for name in names:
            self._hook_in_os(name)
        stage.when_imported("subprocess", self._hook_subprocess)
        stage.when_imported("multiprocessing.process", self._hook_multiprocessing)

    def _hook_subprocess(self, module: Any) -> None:
        if hasattr(module, "Popen"):  # else it is the game's own subprocess.py
            self._stage.patches.hook(module.Popen, "_execute_child", self._execute_child)
            if self._ledger:
                self._stage.patches.hook(module.Popen, "kill", self._kill)

    def _hook_multiprocessing(self, module: Any) -> None:
        self._stage.patches.hook(module.BaseProcess, "start", self._start_process)

    def _hook_in_os(self, name: str) -> None:
        def start(real: Callable[..., Any], *args: Any, **keywords: Any) -> Any:
            at = _ENVIRONMENT_AT.get(name, len(args))
            environment = self._environment(args[at] if at < len(args) else None)
            if environment is not None and at < len(args):
                args = (*args[:at], environment, *args[at + 1 :])
            words = next((each for each in args if isinstance(each, list | tuple)), args[:1])
            self._note(_command_line(words), is_restart=name.startswith("exec"))
            return real(*args, **keywords)

        takes_descriptors = getattr(os, name) in os.supports_fd
        self._stage.patches.hook(os, name, start)
        if takes_descriptors:
            os.supports_fd.add(getattr(os, name))

    def _execute_child(self, real: Callable[..., None], process: Any, *args: Any) -> None:
        command, executable, before, closes, passed, folder, given, *rest = args
        is_ours = self._is_ours()
        if is_ours and self._inheritance:
            environment = inheritance.without_ours(os.environ if given is None else given)
        else:
            environment = self._environment(given)
        if not is_ours:
            self._note(_command_line(command))
        real(process, command, executable, before, closes, passed, folder, environment, *rest)
        if self._ledger and not is_ours:
            self._ledger.post(NoteKind.STARTED, str(process.pid))

    def _kill(self, real: Callable[[Any], None], process: Any) -> None:
        """After Ctrl+C, subprocess.run() gives its child 0.25 s, in which no game can save."""
        if (
            isinstance(sys.exception(), KeyboardInterrupt)
            and self._ledger
            and self._ledger.has_game
        ):
            due_s = real_time.monotonic() + SAVING_S
            while process.poll() is None and real_time.monotonic() < due_s:
                real_threads.sleep(0.02)
        real(process)

    def _start_process(self, real: Callable[[Any], None], process: Any) -> None:
        target = getattr(process, "_target", None) or type(process)
        self._environment(None)
        if not str(getattr(target, "__module__", "")).startswith(("multiproc", "concurrent.")):
            self._on_child(f"{getattr(target, '__qualname__', 'its target')}()", False)  # no pool's
        real(process)

    def _is_ours(self) -> bool:
        """Return whether framescope starts this one, such as the second window or an editor."""
        frames = traceback.walk_stack(sys._getframe())
        modules = (frame.f_globals.get("__name__") for frame, _ in frames)
        caller = next((module for module in modules if module not in _PASSING_MODULES), "")
        return self._stage.profiler.game_code.is_ours(caller)

    def _environment(self, given: Mapping[Any, Any] | None) -> Any:
        """Return the environment for a child. Launchers often set a PYTHONPATH of their own."""
        if not self._inheritance or self._stage.is_closed:
            return given
        if given is not None:
            return self._inheritance.added_to(given)
        self._inheritance.export()
        return None

    def _note(self, command: str, is_restart: bool = False) -> None:
        name = ""
        may_be_python = _MAY_LEAD_TO_PYTHON.search(command)
        if script := _SCRIPT.search(command) or (may_be_python and _MODULE.search(command)):
            name = script[0]
        elif may_be_python and " pip " not in command:
            name = re.sub(r"\S*[/\\]", "", command)
        if self._ledger:
            self._ledger.post(NoteKind.STARTING, name)
        if name:
            self._on_child(printable(name[:MAX_NAME_LENGTH]), bool(script) or is_restart)
