"""Writes files without risk to what is there."""

import contextlib
import itertools
import os
from collections.abc import Iterator
from typing import BinaryIO


def _temporary_name(target: str) -> str:
    return os.path.join(os.path.dirname(target), f".framescope-{os.urandom(6).hex()}.tmp")


def check_writable(path: str | os.PathLike[str]) -> None:
    """Raise ValueError now if replacing(path) would fail later. Leaves nothing behind."""
    target = os.path.realpath(path)
    problem = ""
    if os.path.isdir(target):
        problem = "it is a folder"
    elif not os.path.isdir(os.path.dirname(target)):
        problem = "its folder does not exist"
    elif os.path.exists(target) and not os.access(target, os.W_OK):
        problem = "it is read-only"
    elif os.path.isfile(target) or not os.path.exists(target):
        try:
            open(trial := _temporary_name(target), "xb").close()
            os.remove(trial)
        except OSError as error:
            problem = error.strerror or str(error)
    if problem:
        raise ValueError(f"cannot write {os.fspath(path)!r}: {problem}")


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is complete."""
    target = os.path.realpath(path)
    if os.path.exists(target) and not os.path.isfile(target):  # a pipe or a device
        with open(target, "wb") as file:
            yield file
        return
    temporary = _temporary_name(target)
    try:
        with open(temporary, "xb") as file:
            yield file
        with contextlib.suppress(OSError):
            os.chmod(temporary, os.stat(target).st_mode)
        os.replace(temporary, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        with contextlib.suppress(OSError):
            os.remove(temporary)


def failure(path: str, error: Exception) -> str:
    why = (error.strerror or error) if isinstance(error, OSError) else repr(error)
    return f"cannot write {path!r}: {why}"


def unused(stem: str, suffix: str) -> str:
    names = (f"{stem}-{n}{suffix}" if n > 1 else stem + suffix for n in itertools.count(1))
    return next(name for name in names if not os.path.lexists(name))
