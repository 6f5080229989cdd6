"""The size limits of files, and the error that every decoder raises."""

MAX_SPANS = 50_000_000
MAX_FRAMES = 10_000_000
MAX_TIME_NS = 1 << 62
# Of a compressed file. Real traces shrink 5 to 50 times.
MAX_RATIO, RATIO_GRACE_BYTES = 400, 64 << 20
MAX_BYTES = 16 << 30


class CaptureError(ValueError):
    """A file cannot be read as a capture. The message names the cause."""


def check_growth(packed_bytes: int, unpacked_bytes: int, ratio: int = MAX_RATIO) -> None:
    """Raise CaptureError if a file has unpacked to too much."""
    if unpacked_bytes > MAX_BYTES:
        raise CaptureError(f"it holds more than the limit of {MAX_BYTES >> 30} GB")
    if unpacked_bytes > RATIO_GRACE_BYTES + ratio * packed_bytes:
        raise CaptureError(f"it unpacks to more than {ratio} times its size, which is the limit")


def check_counts(frames: int, spans: int) -> None:
    """Raise CaptureError if a file has too many frames or spans."""
    if spans > MAX_SPANS:
        raise CaptureError(f"it has more than the limit of {MAX_SPANS:,} spans")
    if frames > MAX_FRAMES:
        raise CaptureError(f"it has more than the limit of {MAX_FRAMES:,} frames")
