"""Picks a file's format by its suffix, and writes it without risk to what is there."""

import contextlib
import gzip
import os
from collections.abc import Callable, Iterator
from typing import BinaryIO

from framescope.core import trace_json
from framescope.core.capture import Capture


def _write_json(capture: Capture, file: BinaryIO) -> None:
    file.writelines(trace_json.encode(capture))


def _write_gzipped_json(capture: Capture, file: BinaryIO) -> None:
    with gzip.GzipFile("", "wb", 6, file) as packed:
        packed.writelines(trace_json.encode(capture))


_WRITERS = {".json": _write_json, ".json.gz": _write_gzipped_json}


def writer_for(path: str | os.PathLike[str]) -> Callable[[Capture, BinaryIO], None]:
    name = os.fspath(path)
    for suffix, writer in _WRITERS.items():
        if name.lower().endswith(suffix):
            return writer
    raise ValueError(f"cannot save {name!r}: the name must end in {' or '.join(_WRITERS)}")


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
    else:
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
        os.replace(temporary, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        with contextlib.suppress(OSError):
            os.remove(temporary)


def save(capture: Capture, path: str | os.PathLike[str]) -> None:
    writer = writer_for(path)
    with replacing(path) as file:
        writer(capture, file)
