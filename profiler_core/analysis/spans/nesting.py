"""One track's spans in some frames, each with its parent and its self time."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from framescope.core.analysis.frames.frame_table import Ints
from framescope.core.analysis.spans.excerpt import TrackSpans
from framescope.core.model.frames import Block, Frame
from framescope.core.model.records import MAX_DEPTH

NO_PARENT = -1
RUN_SPANS = 200_000  # nesting takes about 100 bytes a span


class Nesting:
    """Columns, in which parents come before their children. Times count only inside the frames,
    so that on the frames' thread the self times and `outside_ns` add up to them."""

    def __init__(self, spans: TrackSpans, frames: Sequence[Frame]) -> None:
        self.track = spans.track
        self.has_drops = spans.has_drops
        rows = [spans.rows[depth] for depth in sorted(spans.rows)]
        self.start_ns = _joined(row.start_ns for row in rows)
        self.end_ns = _joined(row.end_ns for row in rows)
        self.site = _joined(row.site for row in rows)
        self.origin = _joined(row.origin for row in rows)
        still_open = sum(
            len(b.open) for b in frames[-1].blocks if b.track.number == self.track.number
        )
        self.has_ended = self.origin < len(self.origin) - still_open
        stops = np.cumsum([0, *(len(row.site) for row in rows)]).tolist()
        self.levels = [slice(*pair) for pair in itertools.pairwise(stops)]
        stacked = len([depth for depth in spans.rows if depth < MAX_DEPTH])
        self.stacked_count = stops[stacked]  # the rest are in lanes: they have no parent or child
        self.parent = self._parents(self.levels[:stacked])

        # The GPU runs a frame's commands after that frame.
        times = (self.start_ns, self.end_ns)
        began_ns, ended_ns = times if self.track.is_gpu else (_within(t, frames) for t in times)
        self.duration_ns: Ints = ended_ns - began_ns
        self.self_ns = self.duration_ns.copy()
        children = np.flatnonzero(self.parent != NO_PARENT)
        np.subtract.at(self.self_ns, self.parent[children], self.duration_ns[children])
        covered_ns = int(self.self_ns[: self.stacked_count].sum())
        self.outside_ns = sum(frame.duration_ns for frame in frames) - covered_ns

    def _parents(self, levels: list[slice]) -> Ints:
        parents = np.full(len(self.site), NO_PARENT)
        for index, level in enumerate(levels):
            orphans = np.arange(level.start, level.stop)
            # Not just the row above: a scope that went to a lane has left a hole in it.
            for above in reversed(levels[:index]):
                found = self.start_ns[above].searchsorted(self.start_ns[orphans], "right") - 1
                fits = (found >= 0) & (self.end_ns[above][found] >= self.end_ns[orphans])
                parents[orphans[fits]] = found[fits] + above.start
                if not len(orphans := orphans[~fits]):
                    break
        return parents

    def innermost_at(self, times_ns: Ints) -> Ints:
        """Return the innermost span at each time, or NO_PARENT."""
        spans = np.full(len(times_ns), NO_PARENT)
        for level in (each for each in self.levels if each.stop <= self.stacked_count):
            found = self.start_ns[level].searchsorted(times_ns, "right") - 1
            inside = (found >= 0) & (times_ns < self.end_ns[level][found])
            spans[inside] = found[inside] + level.start
        return spans


def _joined(columns: Iterable[NDArray[np.integer]]) -> Ints:
    return np.concatenate([np.empty(0, np.int64), *columns], dtype=np.int64)


def _within(times_ns: Ints, frames: Sequence[Frame]) -> Ints:
    """Return each time on a clock that runs only during the frames."""
    starts_ns, ends_ns = np.array([(frame.start_ns, frame.end_ns) for frame in frames]).T
    if (starts_ns[1:] == ends_ns[:-1]).all():
        clipped_ns: Ints = times_ns.clip(starts_ns[0], ends_ns[-1])
        return clipped_ns
    lengths_ns = ends_ns - starts_ns
    which = (starts_ns.searchsorted(times_ns, "right") - 1).clip(0)
    passed_ns: Ints = (lengths_ns.cumsum() - lengths_ns)[which]
    passed_ns += (times_ns - starts_ns[which]).clip(0, lengths_ns[which])
    return passed_ns


def runs_of(frames: Sequence[Frame], run_spans: int | None = None) -> Iterator[Sequence[Frame]]:
    """Cut `frames` into runs that are short enough to nest at once."""
    first = spans = 0
    for position, frame in enumerate(frames, 1):
        spans += sum(block.span_count for block in frame.blocks)
        if spans >= (run_spans or RUN_SPANS) or position == len(frames):
            yield frames[first:position]
            first, spans = position, 0


def nestings(frames: Sequence[Frame], only_track: int | None = None) -> dict[int, Nesting]:
    """Return the spans of `frames` by track, with those that are still open in the last."""
    blocks: dict[int, list[tuple[int | None, Block]]] = {}
    for frame in frames:
        for block in [*frame.blocks, *(frame.open_blocks() if frame is frames[-1] else ())]:
            if only_track in (None, block.track.number):
                blocks.setdefault(block.track.number, []).append((frame.number, block))
    return {track: Nesting(TrackSpans(found), frames) for track, found in blocks.items()}
