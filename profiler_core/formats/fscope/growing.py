"""Reads an .fscope file piece by piece, while it is being written."""

import io
import tarfile
from typing import BinaryIO

from framescope.core.formats.fscope.archive import DAMAGE, HEAD, Reader, members, read_head
from framescope.core.formats.limits import CaptureError
from framescope.core.model.capture import Capture

MOST_BYTES = 2 << 20  # in one look, so that catching up with a long file holds nothing up


class GrowingArchive:
    def __init__(self) -> None:
        self._reader: Reader | None = None
        self._offset = 0  # of the first member that has not been read
        self._last_bytes = b""  # the last that were, by which a replaced file is told

    @property
    def has_ended(self) -> bool:
        return bool(self._reader and self._reader.has_tail)

    def read_on(self, file: BinaryIO) -> Capture | None:
        """Return a capture of what is new and whole in `file`, if any is. Raises CaptureError."""
        file.seek(self._offset - len(self._last_bytes))
        if file.read(len(self._last_bytes)) != self._last_bytes:
            raise CaptureError("it was replaced by another")
        began = self._offset
        try:
            self._take_whole_members(file)
        except CaptureError:
            raise
        except DAMAGE as error:
            raise CaptureError(f"it is damaged ({error})") from None
        if not self._reader or self._offset == began:
            return None
        file.seek(start := max(began, self._offset - 2 * tarfile.BLOCKSIZE))
        self._last_bytes = file.read(self._offset - start)
        return self._reader.take_capture()

    def _take_whole_members(self, file: BinaryIO) -> None:
        size, stop = file.seek(0, io.SEEK_END), self._offset + MOST_BYTES
        file.seek(self._offset)
        if not self._reader and not HEAD.encode().startswith(file.read(len(HEAD))):
            raise CaptureError("it is no .fscope file")
        while self._offset < stop and size - self._offset >= tarfile.BLOCKSIZE:
            file.seek(self._offset)
            member = next(members(file), None)
            if not member or file.tell() % tarfile.BLOCKSIZE:  # or its padding is yet to come
                return
            if self._reader:
                name, data = member
                self._reader.take(name.partition("/")[0], data)
            else:
                self._reader = Reader(read_head(iter([member])))
            self._offset = file.tell()
