"""The table of file formats. Saving goes by a file's suffix, and loading by its contents."""

import importlib
import io
import os
import zlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

from framescope.core.formats import atomic_write, other_kinds
from framescope.core.formats.feed import Feed
from framescope.core.formats.limits import CaptureError
from framescope.core.formats.sources import with_sources
from framescope.core.model.capture import Capture
from framescope.core.own_imports import own_imports

Encoder: TypeAlias = Callable[[Feed], Iterator[bytes]]
Path: TypeAlias = str | os.PathLike[str]


class Format(NamedTuple):
    """One file format. Its functions are given by name, since their modules bring in numpy."""

    suffixes: tuple[str, ...]  # one that ends in .gz is written gzipped
    magic: bytes  # what its files begin with. Empty for JSON, which is tried if no other fits
    encode: str  # an Encoder in this package
    decode: str | None  # from a binary file to a Capture. None if the format is only for export


FORMATS = (
    Format((".fscope",), b"framescope.json\0", "fscope.archive.encode", "fscope.archive.decode"),
    Format((".json", ".json.gz"), b"", "trace_event.writer.encode", "trace_event.reader.decode"),
    Format(
        (".speedscope",),
        b"",
        "trace_event.writer.encode_for_speedscope",
        "trace_event.reader.decode",
    ),
    Format((".csv",), b"frame,track,depth", "csv.encode_spans", None),
    Format((".stats.csv",), b"name,kind,file", "csv.encode_statistics", None),
    Format((".html",), b"<!DOCTYPE html>\n<!-- framescope", "html.report_page.encode", None),
)
_BY_SUFFIX = {suffix: each for each in FORMATS for suffix in each.suffixes}
SUFFIXES = tuple(_BY_SUFFIX)
READABLE_SUFFIXES = tuple(suffix for suffix in SUFFIXES if _BY_SUFFIX[suffix].decode)

_GZIP_WINDOW = 31
_BUFFER_BYTES = 1 << 16


def listed(suffixes: tuple[str, ...] = SUFFIXES) -> str:
    """Return suffixes for a message or a help text, as in ".fscope, .json or .csv"."""
    *others, last = suffixes
    return f"{', '.join(others)} or {last}"


def suffix_of(path: Path) -> str:
    """Return the suffix that picks the format of `path`, or raise ValueError."""
    name = os.fspath(path)
    fitting = [suffix for suffix in SUFFIXES if name.lower().endswith(suffix)]
    if not fitting:
        raise ValueError(f"cannot save {name!r}: the name must end in {listed()}")
    return max(fitting, key=len)


def encoder_for(path: Path) -> Encoder:
    """Import and return the encoder for the suffix of `path`."""
    suffix = suffix_of(path)
    encode: Encoder = _imported(_BY_SUFFIX[suffix].encode)
    return (lambda feed: _gzipped(encode(feed))) if suffix.endswith(".gz") else encode


def write(feed: Feed, path: Path) -> None:
    """Write `feed` to `path`, which is replaced only once the new file is whole."""
    encode = encoder_for(path)
    with atomic_write.replacing(path) as file:
        file.writelines(encode(feed))


def save(capture: Capture, path: Path, sources: bool = False, thumbnails: bool = False) -> None:
    """Write `capture` to `path`, with the game's source files and its thumbnails if asked."""
    feed = Feed.of(with_sources(capture) if sources else capture)
    write(feed._replace(thumbnails=lambda: capture.thumbnails) if thumbnails else feed, path)


def load(path: Path, on_progress: Callable[[float], None] = lambda _: None) -> Capture:
    """Return the capture in `path`. Raises OSError, or CaptureError with its name and the cause."""
    with own_imports:
        from framescope.core.formats.file_bytes import FileBytes

    with open(path, "rb") as file:
        contents = FileBytes(file, on_progress)
        try:
            capture = _decode(io.BufferedReader(contents, _BUFFER_BYTES))
        except CaptureError as error:
            why = contents.problem or error
            raise CaptureError(f"cannot read {os.fspath(path)!r}: {why}") from None
    if contents.problem:
        return replace(capture, is_cut_short=True, warnings=(contents.problem, *capture.warnings))
    if capture.is_cut_short and not capture.warnings:
        return replace(capture, warnings=("it was made from a file that was cut short",))
    return capture


def _decode(file: "io.BufferedReader[Any]") -> Capture:
    start = file.peek(_BUFFER_BYTES)
    if kind := other_kinds.describe(start):
        raise CaptureError(f"it is {kind}")
    fitting = [each for each in FORMATS if start.startswith(each.magic)]
    found = max(fitting, key=lambda each: len(each.magic))
    if not found.decode:
        _, _, extension = found.suffixes[0].rpartition(".")
        raise CaptureError(
            f"it is our {extension.upper()}, which is only for export. "
            f"Open a {listed(READABLE_SUFFIXES)} file"
        )
    capture: Capture = _imported(found.decode)(file)
    return capture


def _imported(name: str) -> Any:
    module, _, function = name.rpartition(".")
    with own_imports:
        return getattr(importlib.import_module(f"{__package__}.{module}"), function)


def _gzipped(pieces: Iterator[bytes]) -> Iterator[bytes]:
    packer = zlib.compressobj(6, wbits=_GZIP_WINDOW)
    for piece in pieces:
        yield packer.compress(piece) + packer.flush(zlib.Z_SYNC_FLUSH)  # so that a cut file opens
    yield packer.flush()
