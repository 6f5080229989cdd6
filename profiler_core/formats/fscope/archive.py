"""The .fscope format: a tar file of Zstandard chunks. Each is whole in itself, so a file that was
cut short opens up to its last one."""

import json
import tarfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, BinaryIO

import zstandard

from framescope.core.formats import values
from framescope.core.formats.feed import Feed
from framescope.core.formats.fscope.chunks import Packer, Unpacker
from framescope.core.formats.limits import CaptureError, check_counts, check_growth
from framescope.core.formats.shared_rows import SharedRows
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame

VERSION = 1
HEAD = "framescope.json"
MAX_CHUNK_BYTES = 1 << 30
MAX_RATIO = 20_000  # spans that repeat exactly, as under a stepped clock, shrink this far


def _member(name: str, data: bytes) -> bytes:
    info = tarfile.TarInfo(name)
    info.size = len(data)
    return info.tobuf(tarfile.USTAR_FORMAT) + data + bytes(-len(data) % tarfile.BLOCKSIZE)


def encode(feed: Feed) -> Iterator[bytes]:
    head = {"format": "framescope", "version": VERSION, **values.head_of(feed.head)}
    yield _member(HEAD, json.dumps(head, indent=1).encode())
    compress = zstandard.ZstdCompressor(level=1, write_checksum=True).compress
    shared_rows = SharedRows(feed.head)
    packer = Packer(shared_rows)

    def chunk(name: str, frames: Sequence[Frame]) -> bytes:
        attached = b"".join([data for frame in frames for data in frame.attachments.values()])
        before = _member(f"attachments/{name}", compress(attached)) if attached else b""
        return before + _member(name, compress(packer.pack(frames)))

    for number, frames in enumerate(feed.batches):
        yield chunk(f"frames/{number:06}.zst", frames)
    tail = feed.tail()
    if tail.unfinished:
        yield chunk("unfinished/0.zst", [tail.unfinished])
    for number, kept in enumerate(tail.kept):
        yield chunk(f"kept/{number}.zst", kept.frames)
    end = {**values.tail_of(tail), "muted": sorted(tail.muted), **shared_rows.take_new()}
    yield _member("end/0.zst", compress(json.dumps(end).encode())) + bytes(2 * tarfile.BLOCKSIZE)


def _members(file: BinaryIO) -> Iterator[tuple[str, bytes]]:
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


def _read_head(members: Iterator[tuple[str, bytes]]) -> dict[str, Any]:
    try:
        head = dict(json.loads(next(members)[1]))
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


class _Reader:
    def __init__(self, head: dict[str, Any]) -> None:
        self.head, self.unpacker = head, Unpacker()
        self.frames: list[Frame] = []
        self.kept: list[list[Frame]] = []
        self.unfinished: Frame | None = None
        self.muted: frozenset[int] | None = None
        self._packed_bytes = self._unpacked_bytes = 0
        self._attached = b""  # the attachments of the chunk that comes next

    def take(self, folder: str, packed: bytes) -> None:
        size = zstandard.frame_content_size(packed)
        if not 0 <= size <= MAX_CHUNK_BYTES:
            raise ValueError("a chunk unpacks to more than the limit of 1 GB")
        self._packed_bytes += len(packed)
        self._unpacked_bytes += size
        check_growth(self._packed_bytes, self._unpacked_bytes, MAX_RATIO)
        data = zstandard.decompress(packed)
        attached, self._attached = self._attached, b""
        if folder == "attachments":
            self._attached = data
        elif folder == "frames":
            self.frames += self.unpacker.unpack(
                data, attached, self.frames[-1] if self.frames else None
            )
            check_counts(len(self.frames), self.unpacker.span_count)
        elif folder == "kept":
            self.kept += filter(None, [self.unpacker.unpack(data, attached, None)])
        elif folder == "unfinished":
            (self.unfinished,) = self.unpacker.unpack(
                data, attached, self.frames[-1] if self.frames else None
            )
        elif folder == "end":
            values.capture_fields(end := json.loads(data))
            self.unpacker.add_shared_rows(end)
            self.muted = frozenset(map(self.unpacker.site, end["muted"]))
            self.head |= end


def decode(file: BinaryIO) -> Capture:
    members = _members(file)
    reader, problem = _Reader(_read_head(members)), "was cut short"
    try:
        for name, data in members:
            reader.take(name.partition("/")[0], data)
    except CaptureError:
        raise
    except (zstandard.ZstdError, RecursionError, *values.MALFORMED) as error:
        problem = f"is damaged ({error})"
    warnings: tuple[str, ...] = ()
    if reader.muted is None:
        if not reader.frames:
            raise CaptureError(f"it {problem} before its first frame")
        warnings = (f"the file {problem}, and opens as far as frame {reader.frames[-1].number}",)
    fields = values.capture_fields(reader.head)
    fields["tables"] = reader.unpacker.tables
    empty = Capture(
        (), None, b"", reader.unpacker.sites, muted=reader.muted or frozenset(), **fields
    )
    kept = tuple([empty.of_frames(frames) for frames in reader.kept])
    return replace(empty.of_frames(reader.frames, reader.unfinished), kept=kept, warnings=warnings)
