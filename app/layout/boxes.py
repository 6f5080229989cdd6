"""A row of spans as boxes. The cost follows the pixels, however many spans there are."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from framescope.core.analysis.frames.frame_table import Floats, Ints
from framescope.core.extension import native
from framescope.layout.axis import Axis

BUCKET_PX = 3


class Boxes(NamedTuple):
    """Box i stands for the spans first[i] to last[i], both included."""

    left_px: Floats
    right_px: Floats
    first: Ints
    last: Ints

    def wider_than(self, width_px: float) -> Iterator[tuple[float, float, int, int]]:
        """Return the wide boxes as plain numbers, since numpy's are slow to use one by one."""
        wide = np.flatnonzero(self.right_px - self.left_px > width_px)
        return zip(*[column[wide].tolist() for column in self], strict=True)

    def inset_right_px(self) -> Floats:
        """Return the right edges, a pixel short where a box is wide enough to spare one."""
        return np.where(self.right_px - self.left_px > 2, self.right_px - 1, self.right_px)

    def at(self, x_px: float, slack_px: float) -> int | None:
        """Return the box under `x_px`, or else the nearest within `slack_px`."""
        if not len(self.first):
            return None
        distance_px = np.maximum(self.left_px - x_px, x_px + 0.5 - self.right_px)
        nearest = int(distance_px.argmin())
        return nearest if distance_px[nearest] <= slack_px else None


_NO_BOXES = Boxes(np.empty(0), np.empty(0), np.empty(0, np.int64), np.empty(0, np.int64))


class Buckets(NamedTuple):
    """Slices of time, with edges on multiples of their width: boxes keep their shape in a pan."""

    width_ns: int
    first_edge: int
    edges: int

    @classmethod
    def of(cls, axis: Axis) -> "Buckets":
        width_ns = max(1, round(BUCKET_PX * axis.ns_per_px))
        first = axis.start_ns // width_ns
        return cls(width_ns, first, axis.end_ns // width_ns + 2 - first)


def lay_out(start_ns: Ints, end_ns: Ints, axis: Axis, buckets: Buckets) -> Boxes:
    """Return a row's boxes. Spans narrower than a bucket merge with such spans close by."""
    if axis.squeezes:
        even = axis.unsqueezed()
        left_px, right_px, first, last = lay_out(start_ns, end_ns, even, buckets)
        left_px, right_px = np.floor(
            axis.xs_px_after(np.array([left_px, right_px]) * even.ns_per_px)
        )
        return Boxes(left_px, np.maximum(right_px, left_px + 1), first, last)
    if not native:
        return _lay_out_with_numpy(start_ns, end_ns, axis, buckets)
    row = np.ascontiguousarray(start_ns, np.int64), np.ascontiguousarray(end_ns, np.int64)
    extent = axis.start_ns, axis.width_ns, axis.left_px, axis.width_px
    if not (packed := native.merge_boxes(*row, extent, buckets)):
        return _NO_BOXES
    sides_px, spans, n = np.frombuffer(packed), np.frombuffer(packed, np.int64), len(packed) // 32
    return Boxes(sides_px[:n], sides_px[n : 2 * n], spans[2 * n : 3 * n], spans[3 * n :])


def _lay_out_with_numpy(start_ns: Ints, end_ns: Ints, axis: Axis, buckets: Buckets) -> Boxes:
    begin = int(end_ns.searchsorted(axis.start_ns))
    stop = int(start_ns.searchsorted(axis.end_ns, "right"))
    if begin >= stop:
        return _NO_BOXES
    bucket_ns = buckets.width_ns
    edges_ns = (np.arange(buckets.edges, dtype=np.int64) + buckets.first_edge) * bucket_ns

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
