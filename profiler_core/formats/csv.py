"""Writes spans, or their statistics, as CSV."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence

from framescope.core.formats.feed import Feed
from framescope.core.model import render_counts
from framescope.core.model.frames import Block, Frame
from framescope.core.model.records import SPAN
from framescope.core.model.sites import Sites
from framescope.core.own_imports import own_imports

_SPAN_COLUMNS = (
    *("frame", "track", "depth", "name", "kind", "file", "line", "start_ms", "duration_ms", "tags"),
    *render_counts.NAMES,
)
_ROWS_A_PIECE = 100


def encode_spans(feed: Feed) -> Iterator[bytes]:
    """Yield a file with a row for each frame and span."""
    return _encode(_span_rows(feed))


def encode_statistics(feed: Feed) -> Iterator[bytes]:
    """Yield a file with a row for each site."""
    with own_imports:
        from framescope.core.analysis.sections.scopes import SCOPE_KEYS, scopes

    frames = [frame for batch in feed.batches for frame in batch]
    tail = feed.tail()
    found = scopes(tail.of_frames(frames, tail.unfinished))
    rows = ([scope[key] for key in SCOPE_KEYS] for scope in found)
    return _encode([SCOPE_KEYS, *rows])


def _encode(rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    text = io.StringIO()
    writer = csv.writer(text)
    for number, row in enumerate(rows, 1):
        writer.writerow(map(_inert, row))
        if not number % _ROWS_A_PIECE:
            yield text.getvalue().encode(errors="backslashreplace")
            text.seek(0)
            text.truncate()
    yield text.getvalue().encode(errors="backslashreplace")


def _inert(cell: object) -> object:
    """Return `cell`, quoted if a spreadsheet would run it as a formula."""
    is_formula = isinstance(cell, str) and cell.lstrip(" ").startswith(tuple("=+-@\t\r\n"))
    return f"'{cell}" if is_formula else cell


def _span_rows(feed: Feed) -> Iterator[Sequence[object]]:
    yield _SPAN_COLUMNS
    sites, has_frames = feed.head.sites, feed.head.has_frames
    first: Frame | None = None
    last: Frame | None = None
    for frames in feed.batches:
        for last in frames:
            first = first or last
            if has_frames:
                yield _frame_row(last, first.start_ns)
            for block in last.blocks:
                yield from _block_rows(
                    block, last.number if has_frames else "", first.start_ns, sites
                )
    unfinished = feed.tail().unfinished
    if last := unfinished or last:
        for block in [*(unfinished.blocks if unfinished else ()), *last.open_blocks()]:
            yield from _block_rows(block, "", (first or last).start_ns, sites)


def _frame_row(frame: Frame, origin_ns: int) -> list[object]:
    head = frame.number, "Frames", 0, "frame", "frame", "", ""
    times_ms = (frame.start_ns - origin_ns) / 1e6, frame.duration_ns / 1e6
    return [*head, *times_ms, "", *_counts(frame.counts)]


def _block_rows(
    block: Block, number: object, origin_ns: int, sites: Sites
) -> Iterator[list[object]]:
    for index, (start_ns, end_ns, site, depth) in enumerate(SPAN.iter_unpack(block.records)):
        name, kind, file, line = sites[site]
        tags = "; ".join(f"{k}={v}" for k, v in (block.tags or {}).get(index, {}).items())
        if block.track.warning:
            tags = "; ".join(filter(None, [tags, f"warning={block.track.warning}"]))
        times_ms = (start_ns - origin_ns) / 1e6, (end_ns - start_ns) / 1e6
        head = number, block.track.name, depth, name, kind.label, file, line or ""
        yield [*head, *times_ms, tags, *_counts(block.counts, index)]


def _counts(packed: bytes, index: int = 0) -> list[object]:
    return list(render_counts.named(packed, index).values()) or [None] * len(render_counts.NAMES)
