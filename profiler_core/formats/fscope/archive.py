"""The .fscope format: a tar file of Zstandard chunks.

No chunk needs a later one, so a file that was cut short opens up to its last whole chunk.
"""

import contextlib
import json
import tarfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, BinaryIO

import zstandard

from framescope.core.formats import values
from framescope.core.formats.feed import Feed
from framescope.core.formats.fscope.packer import Packer
from framescope.core.formats.fscope.unpacker import Unpacker
from framescope.core.formats.limits import CaptureError, check_counts, check_growth
from framescope.core.formats.shared_rows import SharedRows
from framescope.core.model import thumbnails
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame
from framescope.core.model.thumbnails import Thumbnail

VERSION = 1
HEAD = "framescope.json"
MAX_CHUNK_BYTES = 1 << 30
MAX_RATIO = 20_000  # spans that repeat exactly, as under a stepped clock, shrink this far
DAMAGE = (zstandard.ZstdError, RecursionError, *values.MALFORMED)


def _member(name: str, data: bytes) -> bytes:
    info = tarfile.TarInfo(name)
    info.size = len(data)
    return info.tobuf(tarfile.USTAR_FORMAT) + data + bytes(-len(data) % tarfile.BLOCKSIZE)


@contextlib.contextmanager
def _allocating() -> Iterator[None]:
    """Raise MemoryError where Zstandard has no memory, which it reports as it does damage."""
    try:
        yield
    except zstandard.ZstdError as error:
        if "not enough memory" in str(error):
            raise MemoryError from None
        raise


def _packed_member(name: str, data: bytes) -> bytes:
    with _allocating():
        return _member(name, zstandard.ZstdCompressor(level=1, write_checksum=True).compress(data))


def encode(feed: Feed) -> Iterator[bytes]:
    """Yield the bytes of an .fscope file, a chunk at a time."""
    head = {"format": "framescope", "version": VERSION, **values.head_of(feed.head)}
    yield _member(HEAD, json.dumps(head, indent=1).encode())
    shared_rows = SharedRows(feed.head)
    packer = Packer(shared_rows)

    def chunk(name: str, frames: Sequence[Frame]) -> bytes:
        attached = b"".join([data for frame in frames for data in frame.attachments.values()])
        before = _packed_member(f"attachments/{name}", attached) if attached else b""
        return before + _packed_member(name, packer.pack(frames))

    unpictured: set[int] = set()  # frames in the file. A GPU gives their thumbnails late

    def pictures(name: str, frames: Sequence[Frame]) -> Iterator[bytes]:
        if so_far := feed.thumbnails():
            unpictured.update(frame.number for frame in frames)
        due = [each for each in so_far if each.frame in unpictured and each.pixels]
        unpictured.difference_update(each.frame for each in due)
        if due:
            yield _packed_member(f"thumbnails/{name}", b"".join(thumbnails.pack(due)))

    for number, frames in enumerate(feed.batches):
        yield chunk(f"frames/{number:06}.zst", frames)
        yield from pictures(f"frames/{number:06}.zst", frames)
    tail = feed.tail()
    if tail.unfinished:
        yield chunk("unfinished/0.zst", [tail.unfinished])
    for number, kept in enumerate(tail.kept):
        yield chunk(f"kept/{number}.zst", kept.frames)
        yield from pictures(f"kept/{number}.zst", kept.frames)
    end = {**values.tail_of(tail), "muted": sorted(tail.muted), **shared_rows.take_new()}
    yield _packed_member("end/0.zst", json.dumps(end).encode()) + bytes(2 * tarfile.BLOCKSIZE)


def members(file: BinaryIO) -> Iterator[tuple[str, bytes]]:
    """Yield the name and contents of each member that is whole."""
    while (header := file.read(tarfile.BLOCKSIZE)).strip(b"\0"):
        try:
            info = tarfile.TarInfo.frombuf(header, "ascii", "replace")
        except tarfile.TarError as error:
            raise ValueError(error) from None
        if not 0 <= info.size <= MAX_CHUNK_BYTES:
            raise ValueError("a chunk is larger than the limit of 1 GB")
        data = file.read(info.size + -info.size % tarfile.BLOCKSIZE)
        if len(data) < info.size:
            return
        yield info.name, data[: info.size]


def read_head(found: Iterator[tuple[str, bytes]]) -> dict[str, Any]:
    """Return what the first member says. Raises CaptureError."""
    try:
        _, text = next(found)
        head = dict(json.loads(text))
        version = values.whole(head["version"], 1)
        if version <= VERSION:
            values.capture_fields(head)
    except (StopIteration, RecursionError, *values.MALFORMED):
        raise CaptureError("it is an .fscope file whose header is cut short or damaged") from None
    if version > VERSION:
        raise CaptureError(
            f"it is of .fscope version {version}, and this framescope reads up to version "
            f"{VERSION}. Upgrade framescope"
        )
    return head


class Reader:
    """Takes the members that follow the head, in order."""

    def __init__(self, head: dict[str, Any]) -> None:
        self.has_tail = False
        self.frames: list[Frame] = []
        self._about, self._unpacker = head, Unpacker()
        self.thumbnails: dict[int, Thumbnail] = {}
        self._kept: list[list[Frame]] = []
        self._unfinished: Frame | None = None
        self._last_taken: Frame | None = None
        self._muted: frozenset[int] = frozenset()
        self._packed_bytes = self._unpacked_bytes = 0
        self._attached = b""  # the attachments of the chunk that comes next

    def take(self, folder: str, packed: bytes) -> None:
        size = zstandard.frame_content_size(packed)
        if not 0 <= size <= MAX_CHUNK_BYTES:
            raise ValueError("a chunk unpacks to more than the limit of 1 GB")
        self._packed_bytes += len(packed)
        self._unpacked_bytes += size
        check_growth(self._packed_bytes, self._unpacked_bytes, MAX_RATIO)
        with _allocating():
            data = zstandard.decompress(packed)
        attached, self._attached = self._attached, b""
        latest = self.frames[-1] if self.frames else self._last_taken
        if folder == "attachments":
            self._attached = data
        elif folder == "frames":
            self.frames += self._unpacker.unpack(data, attached, latest)
            check_counts(len(self.frames), self._unpacker.span_count)
        elif folder == "thumbnails":
            self.thumbnails |= {each.frame: each for each in thumbnails.unpack(data)}
        elif folder == "kept":
            if frames := self._unpacker.unpack(data, attached, None):
                self._kept.append(frames)
        elif folder == "unfinished":
            (self._unfinished,) = self._unpacker.unpack(data, attached, latest)
        elif folder == "end":
            values.capture_fields(tail := json.loads(data))
            self._unpacker.add_shared_rows(tail)
            self._muted = frozenset(map(self._unpacker.site, tail["muted"]))
            self._about |= tail
            self.has_tail = True

    def take_capture(self) -> Capture:
        """Return what has been read since the last call, and let go of it."""
        capture = self.capture()
        self._last_taken = self.frames[-1] if self.frames else self._last_taken
        self.frames, self.thumbnails, self._unpacker.span_count = [], {}, 0
        return capture

    def capture(self) -> Capture:
        sites, tables = self._unpacker.sites, self._unpacker.tables
        fields = values.capture_fields(self._about)
        empty = Capture((), None, b"", sites, muted=self._muted, tables=tables, **fields)
        kept = tuple([empty.of_frames(frames) for frames in self._kept])
        pictures = tuple([self.thumbnails[number] for number in sorted(self.thumbnails)])
        whole = empty.of_frames(self.frames, self._unfinished)
        return replace(whole, kept=kept, thumbnails=pictures)


def decode(file: BinaryIO) -> Capture:
    """Return the capture in an .fscope file, as far as it can be read. Raises CaptureError."""
    found = members(file)
    reader, problem = Reader(read_head(found)), "was cut short"
    try:
        for name, data in found:
            folder, _, _ = name.partition("/")
            reader.take(folder, data)
    except CaptureError:
        raise
    except DAMAGE as error:
        problem = f"is damaged ({error})"
    if reader.has_tail:
        return reader.capture()
    if not reader.frames:
        raise CaptureError(f"it {problem} before its first frame")
    warning = f"the file {problem}, and opens as far as frame {reader.frames[-1].number}"
    return replace(reader.capture(), is_cut_short=True, warnings=(warning,))
