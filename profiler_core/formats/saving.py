"""Picks a writer by a file's suffix."""

import importlib
import os
import zlib
from collections.abc import Callable, Iterator
from typing import TypeAlias

from framescope.core.formats import atomic_write
from framescope.core.formats.stream import Stream
from framescope.core.own_imports import own_imports

Encoder: TypeAlias = Callable[[Stream], Iterator[bytes]]

# The first that fits holds. They are imported on use: one brings in numpy.
_ENCODERS = {
    ".fscope": "fscope.archive.encode",
    ".json": "trace_event.writer.encode",
    ".json.gz": "trace_event.writer.encode",
    ".stats.csv": "csv.encode_statistics",
    ".csv": "csv.encode_spans",
}
_GZIP_WINDOW = 31


def suffix_of(path: str | os.PathLike[str]) -> str:
    name = os.fspath(path)
    for suffix in _ENCODERS:
        if name.lower().endswith(suffix):
            return suffix
    raise ValueError(f"cannot save {name!r}: the name must end in .fscope, .json, .json.gz or .csv")


def encoder_for(path: str | os.PathLike[str]) -> Encoder:
    module, _, function = _ENCODERS[suffix := suffix_of(path)].rpartition(".")
    with own_imports:
        encode: Encoder = getattr(importlib.import_module(f"{__package__}.{module}"), function)
    return (lambda stream: _gzipped(encode(stream))) if suffix.endswith(".gz") else encode


def _gzipped(pieces: Iterator[bytes]) -> Iterator[bytes]:
    packer = zlib.compressobj(6, wbits=_GZIP_WINDOW)
    for piece in pieces:
        yield packer.compress(piece) + packer.flush(zlib.Z_SYNC_FLUSH)  # so that a cut file opens
    yield packer.flush()


def save(stream: Stream, path: str | os.PathLike[str]) -> None:
    encode = encoder_for(path)
    with atomic_write.replacing(path) as file:
        file.writelines(encode(stream))
