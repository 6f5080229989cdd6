"""A Feed: the form in which every encoder takes a capture."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame
from framescope.core.model.records import SPAN
from framescope.core.model.thumbnails import Thumbnail

BATCH_SPANS = 50_000
_SPANS_A_FRAME = 100  # what a frame itself weighs, so that empty ones fill a batch too


class Feed(NamedTuple):
    """A capture whose frames may still be coming."""

    head: Capture  # for all but the frames
    batches: Iterable[Sequence[Frame]]
    tail: Callable[[], Capture]  # for what is known only after the last frame
    thumbnails: Callable[[], Sequence[Thumbnail]] = tuple  # so far; none unless they were asked for

    @classmethod
    def of(cls, capture: Capture, spans: int = BATCH_SPANS) -> "Feed":
        """Return a feed of a capture that is complete."""
        return cls(capture, batched(capture.frames, spans), lambda: capture)


def batched(frames: Iterable[Frame], spans: int = BATCH_SPANS) -> Iterator[list[Frame]]:
    """Yield `frames` in lists that each weigh about as much as `spans` spans."""
    batch: list[Frame] = []
    weight = 0
    for frame in frames:
        batch.append(frame)
        weight += _SPANS_A_FRAME + sum(block.span_count for block in frame.blocks)
        if frame.attachments:
            weight += sum(map(len, frame.attachments.values())) // SPAN.size
        if weight >= spans:
            yield batch
            batch, weight = [], 0
    if batch:
        yield batch
