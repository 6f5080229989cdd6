"""Which tracks and rows the timeline has. Rows linger, so that the layout holds still."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from framescope.core.analysis.spans.excerpt import Excerpt, TrackSpans
from framescope.core.model.frames import Track, TrackKind
from framescope.core.model.records import MAX_DEPTH, NO_SITE, OpenSpan
from framescope.core.model.sites import Kind, Site

LINGER_NS = 4_000_000_000
MAX_REMEMBERED_TRACKS = 24
MAX_EMPTY_ROWS = 2  # under a live track: one deep import must not push the others out of sight
BUSY = 0.02  # of the time in view, on a CPU
SEARCHED_SPANS = 200
FEW_SPANS = 8  # a row with more in view is not just a thread's wait


class TrackRows(NamedTuple):
    track: Track
    depths: Sequence[int]
    around: Site | None = None  # the innermost of the calls that are folded away above its rows


class Rows(NamedTuple):
    tracks: list[TrackRows]
    idle_threads: int = 0  # this and the next count what folds away, even while it is shown
    outer_calls: int = 0

    def cut_to(self, count: int, excerpt: Excerpt) -> "Rows":
        """Return at most `count` rows, but one for each track. The frames' thread gets most."""
        first_thread = next((each for each in self.tracks if not each.track.is_gpu), None)
        claims = sorted(
            (index * (1 if each is first_thread else 3), position)
            for position, each in enumerate(self.tracks)
            for index in range(len(each.depths))
        )
        granted = [position for _, position in claims[: max(count, len(self.tracks))]]
        tracks = [_cut(each, granted.count(n), excerpt) for n, each in enumerate(self.tracks)]
        return self._replace(tracks=tracks)


def _cut(rows: TrackRows, count: int, excerpt: Excerpt) -> TrackRows:
    """Keep a track's top rows, but drop an engine's phases before the game's own spans."""
    spans = excerpt.tracks.get(rows.track.number)
    if not spans or not 1 < count < len(rows.depths):
        return rows._replace(depths=rows.depths[:count])
    kinds = np.frombuffer(excerpt.capture.sites.kinds, np.uint8)

    def is_foreign(depth: int) -> bool:
        if depth not in spans.rows:
            return False
        found = set(kinds[spans.rows[depth].site[:SEARCHED_SPANS]].tolist())
        return found.isdisjoint((Kind.CALL, Kind.SCOPE, Kind.GPU))

    foreign = set(filter(is_foreign, rows.depths))
    last_own = max(set(rows.depths) - foreign, default=0)
    by_need = sorted(rows.depths, key=lambda depth: depth in foreign and depth < last_own)
    return rows._replace(depths=sorted(by_need[:count]))


class Sight(NamedTuple):
    """What is in view."""

    start_ns: int
    end_ns: int
    frames: range
    is_paused: bool
    shows_all: bool  # nothing folds away


def _look_at(spans: TrackSpans, excerpt: Excerpt, sight: Sight) -> tuple[list[int], bool]:
    """Return the depths of a track's rows that have spans in view, and whether it is busy there."""
    depths, is_busy, sites = [], spans.track.kind != TrackKind.THREAD, excerpt.capture.sites
    innermost = None
    for depth, row in spans.rows.items():
        first = int(row.end_ns.searchsorted(sight.start_ns))
        stop = int(row.start_ns.searchsorted(sight.end_ns, "right"))
        if first >= stop:
            continue
        depths.append(depth)
        is_busy = is_busy or stop - first > FEW_SPANS
        for index in () if is_busy else range(first, stop):
            innermost = sites[row.site.item(index)]
            is_inside = sight.start_ns <= row.start_ns[index] or row.end_ns[index] < sight.end_ns
            is_open = (
                row.end_ns[index] == excerpt.table.end_ns[-1]
                and row.start_ns[index] < sight.start_ns
            )
            is_busy = is_busy or bool(is_inside and not is_open and not _is_wait(innermost))
    if is_busy:
        return depths, True
    cpu_ns = [block.cpu_ns for _, block in spans.blocks if block.cpu_ns >= 0]
    if cpu_ns and sum(cpu_ns) > BUSY * (excerpt.end_ns - excerpt.start_ns):
        return depths or [0], True  # it runs, even if it records nothing
    return depths, bool(innermost and not _is_wait(innermost) and not cpu_ns)


def _is_wait(site: Site) -> bool:
    return site.kind == Kind.WAIT or site.waits_for_threads


def _outer_calls(excerpt: Excerpt, frames: range) -> dict[int, list[OpenSpan]]:
    """Return each track's spans that outlast the frames in view at both ends, such as `main`."""
    capture = excerpt.capture
    if not frames or not capture.has_frames:
        return {}
    since_ns = capture.frames[max(frames[0], excerpt.table.after_start_up)].start_ns
    last = capture.frames[frames[-1]]
    found = {}
    for block in last.blocks:
        nested = (span for span in block.open if span.depth >= 0 and span.site != NO_SITE)
        found[block.track.number] = list(
            itertools.takewhile(lambda span: span.start_ns < since_ns, nested)
        )
    return found


class RowMemory:
    def __init__(self, clock: Callable[[], int]) -> None:
        self._clock = clock
        self._tracks: dict[int, Track] = {}
        self._seen_ns: dict[tuple[int, int], int] = {}

    def update(self, excerpt: Excerpt, sight: Sight, estimated: Mapping[int, set[int]]) -> Rows:
        """Return the rows to draw. `estimated` has those that each track's estimates need."""
        capture = excerpt.capture
        main = capture.frames[-1].track if capture.has_frames else None
        in_view: dict[int, list[int]] = {}
        idle: dict[int, TrackRows] = {}
        for number, spans in excerpt.tracks.items():
            depths, is_busy = _look_at(spans, excerpt, sight)
            if is_busy or number == main or (depths and main is None):
                self._tracks[number] = spans.track
                in_view[number] = [*depths, *estimated.get(number, ())]
            elif depths:
                idle[number] = TrackRows(spans.track, depths)
        rows = self._remember(in_view, sight.is_paused)
        if main is not None:
            rows.setdefault(main, [])
        self._tracks = {n: self._tracks.get(n) or Track(n, "main") for n in rows}

        tracks, outer, folded = [], _outer_calls(excerpt, sight.frames), 0
        for number, depths in rows.items():
            calls = outer.get(number, [])
            inner = [depth for depth in depths if not calls or depth > calls[-1].depth]
            if not inner and number != main:  # its long job is all that it does
                calls, inner = calls[:-1], depths[-1:]
            folded += len(calls)
            around = capture.sites[calls[-1].site] if calls and not sight.shows_all else None
            shown = (depths if sight.shows_all else inner) or [len(calls) if around else 0]
            tracks.append(TrackRows(self._tracks[number], shown, around))
        # GPUs come first: a thread's rows would hide them.
        tracks.sort(key=lambda t: (not t.track.is_gpu, t.track.number != main, t.track.number))
        resting = [idle[number] for number in sorted(idle.keys() - rows.keys())]
        return Rows([*tracks, *(resting if sight.shows_all else ())], len(resting), folded)

    def _remember(self, in_view: dict[int, list[int]], is_paused: bool) -> dict[int, list[int]]:
        """Return the depths in view with those that were so lately, by track."""
        now_ns, deepest = self._clock(), {}
        for number, depths in in_view.items():
            self._seen_ns.update({(number, depth): now_ns for depth in depths})
            # The deeper rows are lanes.
            deepest[number] = max([depth for depth in depths if depth < MAX_DEPTH], default=0)
        is_crowded = len(self._tracks) > MAX_REMEMBERED_TRACKS
        oldest_ns = now_ns if is_crowded else None if is_paused else now_ns - LINGER_NS
        self._seen_ns = {
            (number, depth): seen_ns
            for (number, depth), seen_ns in self._seen_ns.items()
            if (oldest_ns is None or seen_ns >= oldest_ns)
            and not deepest.get(number, depth) + MAX_EMPTY_ROWS < depth < MAX_DEPTH
        }
        rows: dict[int, list[int]] = {}
        for number, depth in sorted(self._seen_ns):
            rows.setdefault(number, []).append(depth)
        return rows
