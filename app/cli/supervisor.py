"""`framescope run --children`: starts the program in a process of its own, and outlasts its games.

The program cannot do that itself: a launcher that lingered would keep its locks and ports from the
game, and on Windows a restart by os.exec* ends the process that the shell is waiting for.
"""

import contextlib
import json
import math
import os
import shutil
import signal
import subprocess
import sys
import tempfile

from framescope.children import inheritance
from framescope.children.ledger import Ledger, Note, NoteKind
from framescope.cli.descendants import Descendants
from framescope.cli.ending import Ending
from framescope.cli.launcher import Game, interpreter_command
from framescope.cli.run_plan import RunPlan
from framescope.cli.terminal import USAGE_EXIT_CODE, UsageError, say
from framescope.core import real_threads, real_time
from framescope.core.formats import registry
from framescope.hosts.registry import WATCHED
from framescope.options import Options

PERIOD_S = 0.05
# How long after a note its process may take to show a window, if the program has ended meanwhile.
PATIENCE_S = {
    NoteKind.STARTED: 10.0,
    NoteKind.PYTHON: 10.0,
    NoteKind.LOADING: 30.0,
    NoteKind.WINDOW: math.inf,
}
# For a Python to begin, behind a shell that has not waited for it or after a restart on Windows.
LIKELY_START_S, UNLIKELY_START_S = 10.0, 1.0
_ENDING_SIGNALS = (
    ("SIGINT", "SIGBREAK") if sys.platform == "win32" else ("SIGINT", "SIGTERM", "SIGHUP")
)
_UNEQUIPPED = (
    "a child process imported a window library, but its Python cannot import framescope. "
    "To profile it, install framescope there too"
)


def _has_the_terminal() -> bool:
    """Return whether Ctrl+C reaches the program by itself."""
    if sys.platform == "win32":
        return True
    with contextlib.suppress(OSError), open("/dev/tty", "rb", buffering=0) as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False


class Supervisor:
    def __init__(self, plan: RunPlan) -> None:
        self._plan = plan
        self._descendants = Descendants()
        self._ending = Ending(say)
        self._program = 0  # the id of its process
        self._awaited_until_s: dict[int, float] = {}  # for each process that is running
        self._python_due_s = 0.0
        self._unfinished: set[int] = set()  # processes with a window
        self._frameless: list[Note] = []
        self._has_seen_window = self._is_one_unequipped = self._is_stopping = False

    def run_framescope(self, arguments: list[str]) -> int:
        """Run `framescope` with `arguments` in a new process. Return the exit code."""
        _, *flags = interpreter_command()
        name, *rest = arguments
        command = [sys.executable, *flags, "-m", "framescope", name, "--supervised", *rest]
        return self._run(command, inheritance.without_ours(os.environ))

    def run_shell_script(self, script: Game, options: Options) -> int:
        """Run a shell script or a batch file, and return the exit code."""
        shell = (
            ["sh"]
            if script.target.endswith(".sh") and not os.access(script.target, os.X_OK)
            else []
        )
        environment = inheritance.Inheritance(options, WATCHED).added_to(os.environ)
        self._python_due_s = real_time.monotonic() + LIKELY_START_S
        code = self._run([*shell, os.path.abspath(script.target), *script.arguments], environment)
        if self._has_seen_window:
            return code
        say(f"no Python process that {script.target} started showed a window")
        return code or (USAGE_EXIT_CODE if self._plan.has_files else 0)

    def _run(self, command: list[str], environment: dict[str, str]) -> int:
        self._ledger = Ledger(tempfile.mkdtemp(prefix="framescope-"))
        try:
            self._start(command, environment)
            code = self._wait()
            self._finish()
        finally:
            shutil.rmtree(self._ledger.folder, ignore_errors=True)
        if code < 0 and sys.platform != "win32":
            if -code in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                signal.signal(-code, signal.SIG_DFL)
                signal.raise_signal(-code)
            return 128 - code
        return code or (USAGE_EXIT_CODE if self._ending.lacks_a_file else 0)

    def _start(self, command: list[str], environment: dict[str, str]) -> None:
        ours = {inheritance.LEDGER: self._ledger.folder, inheritance.PLAN: json.dumps(self._plan)}
        try:
            process = subprocess.Popen(command, env=environment | ours, close_fds=False)
        except OSError as error:
            raise UsageError(f"cannot run {command[0]!r}: {error.strerror}") from None
        self._program = process.pid
        self._descendants.follow(process.pid)
        process.returncode = 0  # so that Popen leaves the waiting to us
        for number in (getattr(signal, name) for name in _ENDING_SIGNALS):
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                signal.signal(number, self._pass_on)

    def _pass_on(self, number: int, _frame: object) -> None:
        self._is_stopping = True
        if sys.platform != "win32" and not (number == signal.SIGINT and _has_the_terminal()):
            for pid in {self._program, *self._games()} - {0}:
                with contextlib.suppress(OSError):
                    os.kill(pid, number)

    def _games(self) -> list[int]:
        return [pid for pid, until_s in self._awaited_until_s.items() if until_s == math.inf]

    def _wait(self) -> int:
        """Return the program's exit code or, if that is 0, that of a game that it left running."""
        while (code := self._descendants.exit_code(self._program)) is None:
            self._catch_up()
            real_threads.sleep(PERIOD_S)
        self._program = 0
        self._catch_up()  # how these ended was the program's business
        while self._is_a_game_likely():
            real_threads.sleep(PERIOD_S)
            games_code = self._catch_up()
            code = code or games_code
        return code

    def _is_a_game_likely(self) -> bool:
        if self._is_stopping:
            return bool(self._games())
        return real_time.monotonic() < max([self._python_due_s, *self._awaited_until_s.values()])

    def _catch_up(self) -> int:
        """Read the notes and forget what has ended. Return a game's code, if one has failed."""
        others = self._awaited_until_s.keys() - {self._program}
        codes = {pid: self._descendants.exit_code(pid) for pid in others}
        for note in self._ledger.take():  # second, to have the last notes of all that have ended
            self._read(note)
        failures = [code for pid in self._games() if (code := codes.get(pid))]
        for pid, code in codes.items():
            if code is not None:
                del self._awaited_until_s[pid]
        return next(iter(failures), 0)

    def _read(self, note: Note) -> None:
        now_s = real_time.monotonic()
        if note.kind in PATIENCE_S:
            pid = int(note.text) if note.kind == NoteKind.STARTED else note.pid
            if note.kind != NoteKind.STARTED or pid not in self._awaited_until_s:
                self._descendants.follow(pid)
                self._awaited_until_s[pid] = now_s + PATIENCE_S[note.kind]
        match note.kind:
            case NoteKind.STARTING:
                due_s = now_s + (LIKELY_START_S if note.text else UNLIKELY_START_S)
                self._python_due_s = max(self._python_due_s, due_s)
            case NoteKind.PYTHON:
                self._python_due_s = 0.0
            case NoteKind.WINDOW:
                self._has_seen_window = True
                self._unfinished.add(note.pid)
            case NoteKind.FAILED:  # which its launcher may neither show nor pass on
                say(f"the game in process {note.pid} crashed with {note.text}")
                self._ending.lacks_a_file |= self._plan.has_files
            case NoteKind.FINISHED:
                self._unfinished.discard(note.pid)
            case NoteKind.UNEQUIPPED:
                self._is_one_unequipped = True
            case NoteKind.LINES:
                for line in note.text.split("\n"):
                    say(line)
            case NoteKind.FRAMELESS_PROGRAM | NoteKind.FRAMELESS_CHILD:
                self._frameless.append(note)
            case NoteKind.LACKS_FILE:
                self._ending.lacks_a_file = True

    def _finish(self) -> None:
        """If no process had frames, write the files and the summary of those that had none."""
        for pid in sorted(self._unfinished):
            say(f"the game in process {pid} was killed or crashed before it could be summed up")
            self._ending.lacks_a_file |= self._plan.has_files
        if self._is_one_unequipped:
            say(_UNEQUIPPED)
        if self._ledger.has_game:
            return
        # A child leaves a capture only if it had a window. Then the program was its launcher.
        children = [note for note in self._frameless if note.kind == NoteKind.FRAMELESS_CHILD]
        latest = {note.pid: note for note in children or self._frameless}
        for number, note in enumerate(latest.values(), 1):
            self._stand_in_for(note, self._plan.for_game(number))

    def _stand_in_for(self, note: Note, plan: RunPlan) -> None:
        if note.text and not self._is_one_unequipped:
            say(note.text)
        capture = registry.load(self._ledger.capture_path(note.pid))
        for path in filter(None, (plan.save, plan.stream.path if plan.stream else None)):
            self._ending.write_capture(path, lambda: capture, plan.sources)
        if plan.screenshot:
            self._ending.write_screenshot(plan.screenshot, None)
        if note.text:  # else it failed to start, and has said why
            self._ending.sum_up(capture)
