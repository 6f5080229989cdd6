"""What the commands write: results, progress, messages and errors."""

import contextlib
import errno
import os
import sys
from collections.abc import Callable, Iterable, Iterator

from framescope.core import real_time
from framescope.core.text import printable

USAGE_EXIT_CODE = 2
PROGRESS_AFTER_S, PROGRESS_PERIOD_S = 0.5, 0.1


class UsageError(Exception):
    """Something that the user gave us is wrong. One line, and exit code 2."""


def say(message: str) -> None:
    # What is no file may drop our lines: Kivy passes them to a logger that the game can turn off.
    stream = sys.stderr if hasattr(sys.stderr, "fileno") else sys.__stderr__
    with contextlib.suppress(OSError, ValueError):  # a closed stderr must not stop a save
        print(f"framescope: {message}", file=stream, flush=True)


def print_lines(lines: Iterable[str]) -> None:
    """Write `lines` to stdout, whatever its encoding. A reader that leaves early is no error."""
    encoding = getattr(sys.stdout, "encoding", None) or "ascii"
    try:
        print("\n".join(lines).encode(encoding, "backslashreplace").decode(encoding), flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the exit fails too
        # As with `| head`. Windows reports a closed pipe as EINVAL.
        if error.errno not in (errno.EPIPE, errno.EINVAL):
            raise UsageError(f"cannot write the output: {error.strerror}") from None


@contextlib.contextmanager
def progress(task: str) -> Iterator[Callable[[float], None]]:
    """Yield a function that shows the share done, on a terminal, once the work takes a while."""
    due_s, width = real_time.perf_counter() + PROGRESS_AFTER_S, 0

    def show(share: float) -> None:
        nonlocal due_s, width
        if real_time.perf_counter() >= due_s and sys.stderr.isatty():
            line = f"{printable(task)[:60]} {share:4.0%}"
            due_s, width = real_time.perf_counter() + PROGRESS_PERIOD_S, len(line)
            print(f"\r{line}", end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if width:
            print("\r" + " " * width + "\r", end="", file=sys.stderr, flush=True)
