"""A page's flame graphs: only the widest bars, so that the page stays small."""

import heapq
import itertools
import zlib
from collections.abc import Sequence
from typing import NamedTuple

from framescope.core.analysis.calls.flame import Flame, flames
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame
from framescope.core.model.sites import Kind
from framescope.core.text import short_place

MAX_BARS, MAX_DEPTH, MAX_TRACKS = 1200, 60, 6
MAX_NAME = 120
LEAST_SHARE = 0.0005  # of the track
HUES = 12
_OWN_COLOURS = {Kind.GC: "gc", Kind.OVERLAY: "overlay", Kind.IMPORT: "import"}


class Bar(NamedTuple):
    name: str
    place: str
    ms: float
    percent: float  # of its parent
    colour: str  # a class of the style sheet
    is_estimated: bool
    children: list["Bar"]


def _bar(flame: Flame, parent: Flame, frame_count: int) -> Bar:
    site = flame.site
    colour = _OWN_COLOURS.get(site.kind, f"h{zlib.crc32(ascii(site.name).encode()) % HUES}")
    figures = flame.total_ns / frame_count / 1e6, 100 * flame.total_ns / max(1, parent.total_ns)
    place = short_place(site.file, site.line) if site.file else ""
    return Bar(site.name[:MAX_NAME], place[-MAX_NAME:], *figures, colour, flame.is_estimated, [])


def bars_of(capture: Capture, frames: Sequence[Frame]) -> list[Bar]:
    """Return the top bar of each busy track, without waits. Times are of a mean frame."""
    count = len(frames) if len(capture) else 1
    found = [top for track, top in flames(capture, frames, with_waits=False) if not track.warning]
    tops = sorted(found, key=lambda top: -top.total_ns)[:MAX_TRACKS]
    roots = [_bar(top, top, count)._replace(colour="track") for top in tops]
    waiting: list[tuple[int, int, Flame, Flame, Bar, int]] = []
    order = itertools.count()

    def offer(flame: Flame, bar: Bar, depth: int) -> None:
        for child in flame.children.values() if depth < MAX_DEPTH else ():
            if child.total_ns >= LEAST_SHARE * tops[0].total_ns:
                heapq.heappush(waiting, (-child.total_ns, next(order), child, flame, bar, depth))

    for top, root in zip(tops, roots, strict=True):
        offer(top, root, 1)
    for _ in range(MAX_BARS):
        if not waiting:
            break
        _, _, flame, parent, parent_bar, depth = heapq.heappop(waiting)
        parent_bar.children.append(bar := _bar(flame, parent, count))
        offer(flame, bar, depth + 1)
    return roots
