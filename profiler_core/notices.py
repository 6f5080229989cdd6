"""What we have to tell the user, said once, and the boundary that keeps our faults ours."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

from framescope.core import extension, interrupts
from framescope.core.own_imports import own_imports

MAX_NOTICES = 100

_inside, _waiting = interrupts.inside, interrupts.waiting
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


def is_our_fault(error: BaseException) -> bool:
    """Return False for Ctrl+C, sys.exit() and whatever one of the game's signal handlers raised."""
    return isinstance(error, Exception) and not interrupts.is_from_a_handler(error)


class _PythonGuard:
    """Counts the open Boundaries. The C extension has a quicker one."""

    __slots__ = ()

    def __init__(self, waiting: object, /) -> None:
        pass

    def __enter__(self) -> None:
        _inside.depth += 1

    def __exit__(self: Any, kind: object, error: BaseException | None, traceback: object) -> bool:
        return bool(self.leave(error))


if TYPE_CHECKING:
    _Guard = _PythonGuard
else:
    _Guard = extension.native.Guard if extension.native else _PythonGuard


class Boundary(_Guard):
    """Swallows an exception in one part of ours. Callers skip the part once it has `failed`.

    What a signal handler raises meanwhile is the game's, and comes out at the end of the `with`.
    """

    __slots__ = ("_part", "failed")

    def __init__(self, part: str) -> None:
        super().__init__(_waiting)
        self._part = part
        self.failed = False

    def leave(self, error: BaseException | None) -> bool:
        """End the `with`, and return whether `error` is swallowed. C skips it if all is well."""
        try:
            is_ours = error is not None and is_our_fault(error)
            if is_ours and error is not None:
                self.fail(error)
        finally:
            _inside.depth -= 1
        if _waiting:
            interrupts.release()
        return is_ours

    def fail(self, error: BaseException) -> None:
        """Turn the part off, and say why."""
        self.failed = True
        if isinstance(error, UnsupportedError):
            warn_once(("failed", self._part), f"{self._part} is off: {error}")
        else:
            message = f"{self._part} failed and is now off; the game goes on ({error!r})"
            warn_once(("failed", self._part), message, error)
