"""Starts the second window's process, and holds the game's ends of its two pipes."""

import contextlib
import io
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

from framescope.core import extension
from framescope.core.notices import UnsupportedError

PIPE_BYTES = 1 << 20
MAX_LINE_BYTES = 1 << 16
_PROGRAM = (
    "import sys; sys.path += sys.argv[2:];"  # for a framescope that only the game's path holds
    "from framescope.cli import second_window; second_window.main(sys.argv[1])"
)

if sys.platform == "win32":
    import _winapi
    import msvcrt

    def wide_pipe() -> tuple[int, int]:
        reading, writing = _winapi.CreatePipe(None, PIPE_BYTES)
        flags = os.O_BINARY | os.O_NOINHERIT
        return msvcrt.open_osfhandle(reading, flags), msvcrt.open_osfhandle(writing, flags)

    def _start(command: list[str], **streams: Any) -> None:
        # With a hidden console of its own, it outlives Ctrl+C in the game's.
        flags = subprocess.CREATE_NO_WINDOW | subprocess.BELOW_NORMAL_PRIORITY_CLASS
        process = subprocess.Popen(command, creationflags=flags, **streams)
        process.returncode = 0  # nobody waits for it, which Popen would warn of

    _handle_of = msvcrt.get_osfhandle

else:
    import fcntl

    def wide_pipe() -> tuple[int, int]:
        reading, writing = os.pipe()
        with contextlib.suppress(AttributeError, OSError):  # only Linux can widen one
            fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
        return reading, writing

    def _start(command: list[str], **streams: Any) -> None:
        # The shell ends at once, so the game has no child that os.wait() would wait for.
        shell = ["/bin/sh", "-c", 'exec 3<&0; "$@" <&3 3<&- &', "sh"]
        subprocess.run([*shell, *command], start_new_session=True, check=False, **streams)

    _handle_of = int


class Pipes:
    """The game's ends. Use each on one thread of ours, which then closes it.

    Our threads block SIGPIPE. No program that the game starts inherits either end.
    """

    def __init__(self, to_window: int, from_window: int) -> None:
        self._open = {"writing": to_window, "reading": from_window}

    @property
    def writing_handle(self) -> int:
        """What the system's own call for writing takes."""
        return _handle_of(self._open["writing"])

    def lines(self) -> Iterator[bytes]:
        """Yield what the window's process writes, until it ends."""
        # No buffered file: one that a thread is reading when Python exits is a fatal error.
        pipe, rest = io.FileIO(self._open["reading"], closefd=False), b""
        while data := pipe.read(MAX_LINE_BYTES):
            *whole, rest = (rest[-MAX_LINE_BYTES:] + data).split(b"\n")
            yield from (line + b"\n" for line in whole)

    def close(self, *ends: str) -> None:
        for end in ends:
            if (descriptor := self._open.pop(end, None)) is not None:
                with contextlib.suppress(OSError):  # the game may have closed every descriptor
                    os.close(descriptor)


def start(greeting: dict[str, Any]) -> Pipes:
    """Start the window's process, which gets `greeting`. Raises UnsupportedError."""
    if not extension.native:
        raise UnsupportedError(f"it needs the C recorder: {extension.remedy}")
    if getattr(sys, "frozen", False) or not sys.executable:
        raise UnsupportedError("this program has no Python to run it with")
    paths = [path for path in sys.path[1:] if isinstance(path, str) and os.path.isabs(path)]
    command = [sys.executable, "-P", "-c", _PROGRAM, json.dumps(greeting), *paths]
    (its_input, to_window), (from_window, its_output) = wide_pipe(), os.pipe()
    pipes = Pipes(to_window, from_window)
    try:
        # It gets neither of our outputs, or whatever reads those would wait for it to close.
        _start(command, stdin=its_input, stdout=its_output, stderr=its_output)
    except OSError as error:
        pipes.close("writing", "reading")
        raise UnsupportedError(f"its process cannot start ({error})") from None
    finally:
        os.close(its_input)
        os.close(its_output)
    return pipes
