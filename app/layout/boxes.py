"""A row of spans as boxes. The cost follows the pixels, however many spans there are."""

from typing import NamedTuple

import numpy as np

from framescope.core.excerpt import Floats, Ints
from framescope.layout.axis import Axis

BUCKET_PX = 3


class Boxes(NamedTuple):
    """Box i stands for the spans first[i] to last[i], both included."""

    left_px: Floats
    right_px: Floats
    first: Ints
    last: Ints

    def at(self, x_px: float, slack_px: float) -> int | None:
        """The box under `x_px`, or else the nearest within `slack_px`."""
        if not len(self.first):
            return None
        distance_px = np.maximum(self.left_px - x_px, x_px + 0.5 - self.right_px)
        nearest = int(distance_px.argmin())
        return nearest if distance_px[nearest] <= slack_px else None


_NO_BOXES = Boxes(np.empty(0), np.empty(0), np.empty(0, np.int64), np.empty(0, np.int64))


def bucket_edges(axis: Axis) -> Ints:
    """On multiples of the bucket's width, so that boxes keep their shape while panning."""
    bucket_ns = max(1, round(BUCKET_PX * axis.ns_per_px))
    first = axis.start_ns // bucket_ns
    return np.arange(first, axis.end_ns // bucket_ns + 2, dtype=np.int64) * bucket_ns


def lay_out(start_ns: Ints, end_ns: Ints, axis: Axis, edges_ns: Ints) -> Boxes:
    """Spans narrower than a bucket merge with narrow neighbours less than a bucket away."""
    begin = int(end_ns.searchsorted(axis.start_ns))
    stop = int(start_ns.searchsorted(axis.end_ns, "right"))
    if begin >= stop:
        return _NO_BOXES
    bucket_ns = edges_ns[1] - edges_ns[0]

    if stop - begin <= len(edges_ns):
        first = last = np.arange(begin, stop)
    else:
        # Of the spans that start in one bucket, only the last can be wide.
        bounds = np.maximum(start_ns[begin:stop].searchsorted(edges_ns), 1) + begin
        both = np.full(2 * len(bounds) + 2, begin)
        both[2::2], both[3::2] = bounds - 1, np.minimum(bounds, stop - 1)
        both = np.maximum.accumulate(both)
        first = np.append(begin, both[1:][both[1:] != both[:-1]])
        last = np.append(first[1:], stop) - 1

    narrow = end_ns[last] - start_ns[last] < bucket_ns
    joined = narrow[1:] & narrow[:-1] & (start_ns[first[1:]] - end_ns[last[:-1]] < bucket_ns)
    apart = np.ones(len(first) + 1, bool)
    apart[1:-1] = ~joined
    first, last = first[apart[:-1]], last[apart[1:]]

    left_px = np.minimum(np.floor(axis.xs_px(start_ns[first])), axis.right_px - 1)
    right_px = np.maximum(np.floor(axis.xs_px(end_ns[last])), left_px + 1)
    return Boxes(left_px, right_px, first, last)
