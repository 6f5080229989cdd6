"""Opens a capture by what is in its file, whatever its name."""

import gzip
import io
import os
import zlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from framescope.core.formats.fscope import archive
from framescope.core.formats.stream import CaptureError, check_growth
from framescope.core.formats.trace_event import reader
from framescope.core.model.capture import Capture

_OTHER_KINDS = {
    b"PK\x03\x04": "a zip file. Unpack it first",
    b"\x89PNG": "a PNG picture",
    **dict.fromkeys(
        (b"frame,track,depth", b"name,kind,file"),
        "our CSV, which is only for export. Open the .fscope or .json file",
    ),
    b"\x28\xb5\x2f\xfd": "a Zstandard file. Unpack it first",
}


class _Source(io.RawIOBase):
    """A file's contents, unpacked if need be, within the limits."""

    def __init__(self, file: io.BufferedReader, on_progress: Callable[[float], None]) -> None:
        self.problem = ""
        self._file, self._on_progress = file, on_progress
        self._size = os.fstat(file.fileno()).st_size
        self._contents = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
        self._count = 0
        check_growth(self._size, self._size)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count = 0 if self.problem else self._contents.readinto1(buffer)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            self.problem = (
                "was cut short" if isinstance(error, EOFError) else f"is damaged ({error})"
            )
            return 0
        self._count += count
        if self._size:  # a pipe has none
            check_growth(self._file.tell(), self._count)
            self._on_progress(self._file.tell() / self._size)
        else:
            check_growth(self._count, self._count)
        return count


def _decode(source: _Source) -> Capture:
    file = io.BufferedReader(source, 1 << 16)
    start = file.peek(64)
    if start.startswith(f"{archive.HEAD}\0".encode()):
        return archive.decode(file)
    for magic, kind in _OTHER_KINDS.items():
        if start.startswith(magic):
            raise CaptureError(f"it is {kind}")
    return reader.decode(file)


def load(
    path: str | os.PathLike[str], on_progress: Callable[[float], None] = lambda _: None
) -> Capture:
    """Raises OSError, or CaptureError with the file's name and the cause."""
    with open(path, "rb") as file:
        source = None
        try:
            source = _Source(file, on_progress)
            capture = _decode(source)
        except CaptureError as error:
            why = f"its gzip data {source.problem}" if source and source.problem else error
            raise CaptureError(f"cannot read {os.fspath(path)!r}: {why}") from None
    if source.problem:
        return replace(capture, warnings=(f"its gzip data {source.problem}", *capture.warnings))
    return capture
