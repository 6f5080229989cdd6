"""Reads a file's bytes for a decoder: unpacked if it is gzip, and within the size limits."""

import gzip
import io
import os
import zlib
from collections.abc import Callable
from typing import Any

from framescope.core.formats.limits import check_growth

_GZIP_MAGIC = b"\x1f\x8b"


class FileBytes(io.RawIOBase):
    """A file's contents. Broken gzip data ends them early, and sets `problem`."""

    def __init__(self, file: io.BufferedReader, on_progress: Callable[[float], None]) -> None:
        self.problem = ""
        self._file, self._on_progress = file, on_progress
        self._size = os.fstat(file.fileno()).st_size
        is_gzip = file.peek(2).startswith(_GZIP_MAGIC)
        self._contents = gzip.GzipFile(fileobj=file) if is_gzip else file
        self._count = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        check_growth(self._size, self._size)
        try:
            count = 0 if self.problem else self._contents.readinto1(buffer)
        except EOFError:
            self.problem = "its gzip data was cut short"
            return 0
        except (zlib.error, gzip.BadGzipFile) as error:
            self.problem = f"its gzip data is damaged ({error})"
            return 0
        self._count += count
        if self._size:  # a pipe has none
            check_growth(self._file.tell(), self._count)
            self._on_progress(self._file.tell() / self._size)
        else:
            check_growth(self._count, self._count)
        return count
