"""What every writer takes and every reader may raise."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame
from framescope.core.model.records import SPAN

BATCH_SPANS, BATCH_FRAMES = 50_000, 500
MAX_SPANS = 50_000_000
MAX_FRAMES = 10_000_000
MAX_TIME_NS = 1 << 62
# Of a compressed file. Real traces shrink 5 to 50 times.
MAX_RATIO, RATIO_GRACE_BYTES = 400, 64 << 20
MAX_BYTES = 16 << 30


class CaptureError(ValueError):
    """A file cannot be read as a capture. The message names the cause."""


class Stream(NamedTuple):
    """A capture whose frames may still be coming."""

    head: Capture  # for all but the frames
    batches: Iterable[Sequence[Frame]]
    tail: Callable[[], Capture]  # for what is known only after the last frame

    @classmethod
    def of(cls, capture: Capture, spans: int = BATCH_SPANS) -> "Stream":
        return cls(capture, batched(capture.frames, spans), lambda: capture)


def batched(frames: Iterable[Frame], spans: int = BATCH_SPANS) -> Iterator[list[Frame]]:
    batch: list[Frame] = []
    size = 0
    for frame in frames:
        batch.append(frame)
        size += sum(block.span_count for block in frame.blocks) + BATCH_SPANS // BATCH_FRAMES
        size += sum(map(len, frame.attachments.values())) // SPAN.size
        if size >= spans:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def check_growth(packed_bytes: int, unpacked_bytes: int, ratio: int = MAX_RATIO) -> None:
    if unpacked_bytes > MAX_BYTES:
        raise CaptureError(f"it holds more than the limit of {MAX_BYTES >> 30} GB")
    if unpacked_bytes > RATIO_GRACE_BYTES + ratio * packed_bytes:
        raise CaptureError(f"it unpacks to more than {ratio} times its size, which is the limit")


def check_counts(frames: int, spans: int) -> None:
    if spans > MAX_SPANS:
        raise CaptureError(f"it has more than the limit of {MAX_SPANS:,} spans")
    if frames > MAX_FRAMES:
        raise CaptureError(f"it has more than the limit of {MAX_FRAMES:,} frames")
