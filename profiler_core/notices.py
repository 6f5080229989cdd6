"""What we have to tell the user, said once, and the boundary that keeps our faults ours."""

from collections.abc import Hashable
from types import TracebackType

from framescope.core.own_imports import own_imports

MAX_NOTICES = 100

said: dict[Hashable, str] = {}


def warn_once(key: Hashable, message: str, error: BaseException | None = None) -> None:
    if key in said or len(said) >= MAX_NOTICES:
        return
    said[key] = message
    say(message, error)


def say(message: str, error: BaseException | None = None) -> None:
    # Not `warnings`, which raises under -W error. Imported late, since most runs say nothing.
    with own_imports:
        import logging

    logging.getLogger("framescope").warning("framescope: %s", message, exc_info=error)


class UnsupportedError(Exception):
    """No fault of ours, so no traceback: this machine or game lacks something."""


class Boundary:
    """Swallows an exception in one part of ours. Callers skip the part once it has `failed`."""

    __slots__ = ("_part", "failed")

    def __init__(self, part: str) -> None:
        self._part = part
        self.failed = False

    def __enter__(self) -> None:
        pass

    def __exit__(
        self, kind: object, error: BaseException | None, traceback: TracebackType | None
    ) -> bool:
        if not isinstance(error, Exception):
            return False  # Ctrl+C and sys.exit() belong to the game
        self.failed = True
        if isinstance(error, UnsupportedError):
            warn_once(("failed", self._part), f"{self._part} is off: {error}")
        else:
            message = f"{self._part} failed and is now off; the game goes on ({error!r})"
            warn_once(("failed", self._part), message, error)
        return True
