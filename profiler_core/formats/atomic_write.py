"""Writes files without risk to what is there, or to what has been written."""

import contextlib
import itertools
import os
import sys
from collections.abc import Iterator
from typing import BinaryIO

if sys.platform != "win32":
    import fcntl

_PREFIX, _TEMPORARY, _LOCK = ".framescope-", ".tmp", ".lock"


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
            with _temporary_name(os.path.dirname(target)):
                pass
        except OSError as error:
            problem = error.strerror or str(error)
    if problem:
        raise ValueError(f"cannot write {os.fspath(path)!r}: {problem}")


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str], *, is_precious: bool = True) -> Iterator[BinaryIO]:
    """Give a file that takes the place of `path` only once it is complete.

    If it cannot, as on Windows while another program has `path` open, a precious file is kept
    under a name that the OSError gives.
    """
    target = os.path.realpath(path)
    if os.path.exists(target) and not os.path.isfile(target):  # a pipe or a device
        with open(target, "wb") as file:
            yield file
        return
    try:
        with _temporary_name(os.path.dirname(target)) as temporary:
            with open(temporary, "xb") as file:
                yield file
            with contextlib.suppress(OSError):
                os.chmod(temporary, os.stat(target).st_mode)
            (put_in_place if is_precious else os.replace)(temporary, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def put_in_place(finished: str, target: str) -> None:
    """Rename `finished` to `target`, or else to a name beside it, which the OSError gives."""
    try:
        os.replace(finished, target)
    except OSError as error:
        folder, name = os.path.split(target)
        os.rename(finished, beside := unused(os.path.join(folder, "new"), f"-{name}"))
        why = f"{error.strerror} (is it open in another program?). It was saved as {beside} instead"
        raise OSError(error.errno, why) from None


def failure(path: str, error: Exception) -> str:
    """Return one line that says why `path` could not be written."""
    if isinstance(error, MemoryError):
        return f"cannot write {path!r}: out of memory"
    why = (error.strerror or error) if isinstance(error, OSError) else repr(error)
    return f"cannot write {path!r}: {why}"


def unused(stem: str, suffix: str) -> str:
    """Return the first of stem.suffix, stem-2.suffix and so on that no file has."""
    names = (f"{stem}-{n}{suffix}" if n > 1 else stem + suffix for n in itertools.count(1))
    return next(name for name in names if not os.path.lexists(name))


@contextlib.contextmanager
def _temporary_name(folder: str) -> Iterator[str]:
    """Give a name for a hidden file, which is removed afterwards.

    A lock file beside it is held meanwhile, and the system lets go of that if we are killed. The
    file cannot be its own lock: on Windows it must be closed before it is renamed.
    """
    _clear_abandoned(folder)
    stem = os.path.join(folder, _PREFIX + os.urandom(6).hex())
    try:
        with open(stem + _LOCK, "xb") as lock:
            with contextlib.suppress(OSError):  # a file system without locks is never cleared
                _hold(lock)
            yield stem + _TEMPORARY
    finally:
        for suffix in (_TEMPORARY, _LOCK):
            with contextlib.suppress(OSError):
                os.remove(stem + suffix)


def _hold(lock: BinaryIO) -> None:
    """Lock a file, or raise OSError. Windows needs no lock: it will not remove an open file."""
    if sys.platform != "win32":
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _clear_abandoned(folder: str) -> None:
    """Remove the temporary files that killed processes have left in `folder`."""
    try:
        names = os.listdir(folder)
    except OSError:
        return
    for name in names:
        if name.startswith(_PREFIX) and name.endswith(_TEMPORARY):
            stem = os.path.join(folder, name.removesuffix(_TEMPORARY))
            with contextlib.suppress(OSError):
                with contextlib.suppress(FileNotFoundError):
                    with open(stem + _LOCK, "r+b") as lock:
                        _hold(lock)
                    os.remove(stem + _LOCK)
                os.remove(stem + _TEMPORARY)
