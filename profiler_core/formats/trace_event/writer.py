"""Writes Trace Event JSON, which Perfetto, speedscope and chrome://tracing read.

What that format has no place for goes under the key "own" of an event, which they ignore. Where
both could say a thing, the standard field does, so an edit to it holds when we read the file.
"""

from collections.abc import Iterator
from itertools import chain

from framescope.core.formats import values
from framescope.core.formats.feed import Feed
from framescope.core.formats.shared_rows import SharedRows
from framescope.core.formats.trace_event.event_writer import EventWriter, metadata
from framescope.core.formats.trace_event.json_text import dumps

VERSION = 1
SHARED_ROWS = "shared_rows"  # the name of the event that lists sites and table rows
_EVENTS_A_PIECE = 100  # a writer in the background lets the game run between pieces


def encode(feed: Feed) -> Iterator[bytes]:
    """Yield the bytes of a JSON file, in small pieces."""
    return _trace(feed, SharedRows(feed.head), numbers_spans=True)


def encode_for_speedscope(feed: Feed) -> Iterator[bytes]:
    """Yield the same, with no frame number in a span's args.

    speedscope takes spans whose args differ for different functions.
    """
    return _trace(feed, SharedRows(feed.head), numbers_spans=False)


def _trace(feed: Feed, shared_rows: SharedRows, numbers_spans: bool) -> Iterator[bytes]:
    other = {"generator": "framescope", "version": VERSION, **values.head_of(feed.head)}
    yield f'{{"displayTimeUnit":"ms","otherData":{dumps(other)},"traceEvents":[\n'.encode()
    writer = EventWriter(feed.head, numbers_spans)
    for frames in feed.batches:
        yield from _pieces(chain(_listing(shared_rows), writer.events(frames)))
    tail = feed.tail()
    yield from _pieces(chain(_listing(shared_rows), writer.last_events(tail)))
    own = {**values.tail_of(tail), "muted": [tail.sites[site] for site in sorted(tail.muted)]}
    name = metadata("process_name", args={"name": "framescope"})
    yield f'{name}\n],"framescope":{dumps(own)},"keptHitches":['.encode()
    for number, kept in enumerate(tail.kept):
        if number:
            yield b","
        yield from _trace(Feed.of(kept), shared_rows, numbers_spans)
    yield b"]}\n"


def _listing(shared_rows: SharedRows) -> Iterator[str]:
    """Yield an event with the new sites and table rows, if there are any."""
    if any((new := shared_rows.take_new()).values()):
        yield metadata(SHARED_ROWS, args={}, own=new)


def _pieces(events: Iterator[str]) -> Iterator[bytes]:
    piece: list[str] = []
    for event in events:
        piece += event, ",\n"
        if len(piece) >= 2 * _EVENTS_A_PIECE:
            yield "".join(piece).encode()
            piece.clear()
    yield "".join(piece).encode()
