"""Small pictures of the game's frames.

They show the user's screen, so they are no part of a Frame, which every format would write.
"""

import bisect
import functools
import itertools
import math
import struct
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

MAX_PIXELS = 192 * 108
MAX_SIDE = 256
PIXEL_BYTES = 2
MAX_RECENT = 170  # with those of old hitches they take 9 MB, and as much again during a pause
# In frames. A slow game's period is shorter, so that its thumbnails are as close in time.
LEAST_PERIOD, SURFACE_PERIOD, GL_PERIOD = 6, 12, 30
_USUAL_FRAME_NS = 16_666_667
_HEAD = struct.Struct("<qHH")


@dataclass(slots=True, eq=False)
class Thumbnail:
    """One frame as the game drew it. A GPU hands the pixels over some frames later, or never."""

    frame: int
    width: int
    height: int
    pixels: bytes = field(default=b"", repr=False)  # RGB 5-6-5, from the top row down


@functools.lru_cache(maxsize=1)
def size_for(window_size: tuple[int, int]) -> tuple[int, int]:
    """Return the size of a thumbnail of a window, which has the window's shape."""
    width, height = window_size
    scale = min(1, math.sqrt(MAX_PIXELS / (width * height)), MAX_SIDE / max(window_size))
    return max(1, int(width * scale + 1e-6)), max(1, int(height * scale + 1e-6))


def period_for(history_frames: int, usual_period: int, typical_frame_ns: int) -> int:
    """Return the frames from one thumbnail to the next, with room left for those of hitches."""
    wanted = round(usual_period * _USUAL_FRAME_NS / max(typical_frame_ns, _USUAL_FRAME_NS))
    return max(LEAST_PERIOD, wanted, math.ceil(history_frames / (MAX_RECENT - 50)))


def nearest(thumbnails: Sequence[Thumbnail], frame: int) -> Thumbnail | None:
    """Return the picture of `frame`, or else the closest one, unless that is of another time."""
    after = bisect.bisect_left(thumbnails, frame, key=lambda each: each.frame)
    around = [each for each in thumbnails[max(0, after - 2) : after + 2] if each.pixels]
    if not around:
        return None
    newest = thumbnails[-MAX_RECENT // 4 :]
    gaps = sorted([later.frame - each.frame for each, later in itertools.pairwise(newest)])
    period = gaps[len(gaps) // 2] if gaps else 0
    closest = min(reversed(around), key=lambda each: abs(each.frame - frame))
    return closest if abs(closest.frame - frame) <= 2 * max(LEAST_PERIOD, period) else None


def pack(thumbnails: Iterable[Thumbnail]) -> list[bytes]:
    """Return pieces which, joined, unpack() reads. Each thumbnail must have its pixels."""
    return [
        piece
        for each in thumbnails
        for piece in (_HEAD.pack(each.frame, each.width, each.height), each.pixels)
    ]


def unpack(data: bytes) -> Iterator[Thumbnail]:
    """Yield the thumbnails in `data`. Raises ValueError or struct.error if it is malformed."""
    start = 0
    while start < len(data):
        frame, width, height = _HEAD.unpack_from(data, start)
        first = start + _HEAD.size
        start = first + width * height * PIXEL_BYTES
        if not (0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE and start <= len(data)):
            raise ValueError("bad thumbnail")
        yield Thumbnail(frame, width, height, data[first:start])
