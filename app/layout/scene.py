"""The timeline's tracks and counters, placed. Heights count from the top of the first track."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from framescope.core.analysis.frames.frame_table import Ints
from framescope.core.analysis.spans.excerpt import Excerpt, Row, Series
from framescope.core.model.frames import Track
from framescope.core.model.records import MAX_DEPTH
from framescope.core.model.sites import Site
from framescope.core.stepwise import Steps
from framescope.layout.area import Area
from framescope.layout.axis import Axis
from framescope.layout.boxes import BUCKET_PX, Boxes, Buckets, lay_out
from framescope.layout.estimate_bars import EstimateBar, estimate_bars
from framescope.layout.muted_shares import MutedShares
from framescope.layout.plots import CounterPlot, counter_plot
from framescope.layout.row_memory import Rows

COUNTERS = "(counters)"  # in place of a track's name, for collapsing them all
MIN_ESTIMATE_PX = 5
MAX_ESTIMATED_FRAMES = 12
MIN_FRAME_PX = 12  # in narrower frames, gaps are not worth finding


class Bars(NamedTuple):
    track: int
    depth: int
    top_px: float
    row: Row
    boxes: Boxes


class Gaps(NamedTuple):
    """Stretches of a frame in which its thread was in no span."""

    start_ns: Ints
    end_ns: Ints
    boxes: Boxes


@dataclass
class TrackBand:
    track: Track
    top_px: float
    height_px: float
    collapsed: bool
    around: Site | None  # the call that its first row is inside, if that is folded away
    bars: list[Bars] = field(default_factory=list)
    gaps: Gaps | None = None
    estimates: list[tuple[EstimateBar, Area]] = field(default_factory=list)


class CounterBand(NamedTuple):
    series: Series
    top_px: float
    height_px: float
    plot: CounterPlot | None


class Hit(NamedTuple):
    """A box under the pointer."""

    bars: Bars
    first: int
    last: int


class Sizes(NamedTuple):
    row_px: float
    gap_px: float
    counter_px: float


class Scene:
    def __init__(
        self,
        excerpt: Excerpt,
        axis: Axis,
        rows: Rows,
        collapsed: Collection[str],
        sizes: Sizes,
    ) -> None:
        self.excerpt = excerpt
        self.axis = axis
        self.sizes = sizes
        self._buckets = Buckets.of(axis)
        self.frames = self.boxes(excerpt.table.start_ns, excerpt.table.end_ns)
        self.marks = self.boxes(excerpt.mark_ns, excerpt.mark_ns)

        first = int(excerpt.table.end_ns.searchsorted(axis.start_ns, "right"))
        stop = int(excerpt.table.start_ns.searchsorted(axis.end_ns))
        are_wide = 0 < stop - first < axis.width_px / MIN_FRAME_PX and excerpt.capture.has_frames
        self.wide_frames = slice(first, stop) if are_wide else None  # those in view, if they are

        self.tracks: list[TrackBand] = []
        self._depths: dict[int, Sequence[int]] = {}
        top_px = 0.0
        for track, depths, around in rows.tracks:
            is_collapsed = track.name in collapsed
            self._depths[track.number] = shown = depths[:1] if is_collapsed else depths
            height_px = max(1, len(shown)) * sizes.row_px + sizes.gap_px
            self.tracks.append(TrackBand(track, top_px, height_px, is_collapsed, around))
            top_px += height_px

        self.rows, self.folded_top_px = rows, None
        if rows.idle_threads or rows.outer_calls:
            self.folded_top_px, top_px = top_px, top_px + sizes.row_px

        self.display_top_px: float | None = None
        capture = excerpt.capture
        has_display = capture.refresh_ns or any(band.track.is_gpu for band in self.tracks)
        if capture.has_frames and has_display and not axis.squeezes:
            self.display_top_px, top_px = top_px, top_px + sizes.row_px + sizes.gap_px

        self.counters: list[CounterBand] = []
        self.counters_collapsed = COUNTERS in collapsed and bool(excerpt.counters)
        self.counters_top_px = top_px
        if self.counters_collapsed:
            top_px += sizes.row_px + sizes.gap_px
        else:
            for series in excerpt.counters.values():
                height_px = sizes.counter_px + sizes.gap_px
                self.counters.append(CounterBand(series, top_px, height_px, None))
                top_px += height_px
        self.height_px = top_px

    def boxes(self, start_ns: Ints, end_ns: Ints) -> Boxes:
        return lay_out(start_ns, end_ns, self.axis, self._buckets)

    def fill(self, top_px: float, bottom_px: float, shares: MutedShares) -> Steps[None]:
        """Lay out the contents of what is scrolled into view."""
        row_px = self.sizes.row_px
        for band in self.tracks:
            number = band.track.number
            rows = self.excerpt.tracks[number].rows if number in self.excerpt.tracks else {}
            for index, depth in enumerate(self._depths[number]):
                row_top_px = band.top_px + index * row_px
                if depth in rows and top_px - row_px < row_top_px < bottom_px:
                    boxes = self.boxes(rows[depth].start_ns, rows[depth].end_ns)
                    band.bars.append(Bars(number, depth, row_top_px, rows[depth], boxes))
                    yield
            if top_px - row_px < band.top_px < bottom_px:
                band.gaps = self._gaps(number, rows, self._depths[number][0])
                yield
            if shares.depths.get(number):
                band.estimates = self._estimates(number, rows, shares)
                yield

        until_ns = int(self.excerpt.table.end_ns[-1])
        self.counters = [
            band._replace(plot=counter_plot(band.series, self.axis, until_ns))
            for band in self.counters
            if top_px - band.height_px < band.top_px < bottom_px
        ]
        yield

    def _estimates(
        self, track: int, rows: dict[int, Row], shares: MutedShares
    ) -> list[tuple[EstimateBar, Area]]:
        frames = self.excerpt.capture.frames[self.wide_frames or slice(0)]
        if len(frames) > MAX_ESTIMATED_FRAMES:
            return []
        least_ns = round(MIN_ESTIMATE_PX * self._buckets.width_ns / BUCKET_PX)
        return [
            (bar, area)
            for bar in estimate_bars(shares, track, rows, frames, least_ns)
            if bar.depth in self._depths[track]
            and (area := self.place(track, bar.depth, bar.start_ns, bar.end_ns))
        ]

    def estimate_at(self, x_px: float, y_px: float) -> tuple[EstimateBar, Area] | None:
        band = self.track_at(y_px)
        found = band.estimates if band else []
        return next(((bar, area) for bar, area in found if area.contains(x_px, y_px)), None)

    def _gaps(self, track: int, rows: dict[int, Row], first_depth: int) -> Gaps | None:
        """Return the gaps of the thread that ends the frames, where they are wide enough to see."""
        table, shown = self.excerpt.table, self.wide_frames
        if not shown:
            return None
        if any(frame.track != track for frame in self.excerpt.capture.frames[shown]):
            return None
        begin_ns, end_ns = table.start_ns[shown][:1], table.end_ns[shown][-1:]
        starts = [begin_ns, table.end_ns[shown]]
        ends = [begin_ns, np.append(table.start_ns[shown][1:], end_ns)]
        # A scope that left the stack is in a lane, and its children in the row below it.
        top_rows = 2 if max(rows, default=0) >= MAX_DEPTH else 1
        for depth, row in rows.items():
            if 0 <= depth - first_depth < top_rows or depth >= MAX_DEPTH:
                inside = slice(
                    row.end_ns.searchsorted(begin_ns[0]), row.start_ns.searchsorted(end_ns[0])
                )
                starts.append(row.start_ns[inside])
                ends.append(row.end_ns[inside])
        start_ns = np.concatenate(starts)
        order = start_ns.argsort(kind="stable")
        free_from_ns = np.maximum.accumulate(np.concatenate(ends)[order])[:-1]
        free_until_ns = start_ns[order][1:]
        wide = free_until_ns - free_from_ns >= self._buckets.width_ns
        free_from_ns, free_until_ns = free_from_ns[wide], free_until_ns[wide]
        return Gaps(free_from_ns, free_until_ns, self.boxes(free_from_ns, free_until_ns))

    def track_at(self, y_px: float) -> TrackBand | None:
        return next((b for b in self.tracks if 0 <= y_px - b.top_px < b.height_px), None)

    def counter_at(self, y_px: float) -> CounterBand | None:
        return next((b for b in self.counters if 0 <= y_px - b.top_px < b.height_px), None)

    def is_on_folded(self, y_px: float) -> bool:
        """Return whether a height is on the line that counts what folds away."""
        return self.folded_top_px is not None and 0 <= y_px - self.folded_top_px < self.sizes.row_px

    def is_on_display(self, y_px: float) -> bool:
        return (
            self.display_top_px is not None and 0 <= y_px - self.display_top_px < self.sizes.row_px
        )

    def hit(self, x_px: float, y_px: float, slack_px: float) -> Hit | None:
        band = self.track_at(y_px)
        for bars in band.bars if band else ():
            if 0 <= y_px - bars.top_px < self.sizes.row_px:
                box = bars.boxes.at(x_px, slack_px)
                if box is not None:
                    return Hit(bars, int(bars.boxes.first[box]), int(bars.boxes.last[box]))
        return None

    def gap_at(self, x_px: float, y_px: float) -> tuple[int, int] | None:
        band = self.track_at(y_px)
        if not band or not band.gaps or y_px - band.top_px >= self.sizes.row_px:
            return None
        box = band.gaps.boxes.at(x_px, 0)
        if box is None:
            return None
        index = band.gaps.boxes.first[box]
        return int(band.gaps.start_ns[index]), int(band.gaps.end_ns[index])

    def place(self, track: int, depth: int, start_ns: int, end_ns: int) -> Area | None:
        """Return where a stretch of a row is drawn. In a collapsed track, that is the first row."""
        band = next((band for band in self.tracks if band.track.number == track), None)
        if not band or end_ns < self.axis.start_ns or start_ns > self.axis.end_ns:
            return None
        depths, row_px = self._depths[track], self.sizes.row_px
        top_px = band.top_px + row_px * (depths.index(depth) if depth in depths else 0)
        left_px, right_px = np.floor(self.axis.xs_px(np.array([start_ns, end_ns]))).tolist()
        return Area(left_px, top_px, max(right_px - 1, left_px + 2), top_px + row_px - 1)
