"""Which tracks and rows the timeline has. Rows linger, so that the layout holds still."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from framescope.core.analysis.excerpt import Excerpt
from framescope.core.model.frames import Track
from framescope.core.model.records import MAX_DEPTH
from framescope.core.model.sites import Kind

LINGER_NS = 4_000_000_000
MAX_REMEMBERED_TRACKS = 24
MAX_EMPTY_ROWS = 2  # under a live track: one deep import must not push the others out of sight


def _in_view(excerpt: Excerpt, start_ns: int, end_ns: int) -> Iterator[tuple[Track, int]]:
    for spans in excerpt.tracks.values():
        for depth, row in spans.rows.items():
            if row.end_ns.searchsorted(start_ns) < row.start_ns.searchsorted(end_ns, "right"):
                yield spans.track, depth
        if not spans.rows and any(block.cpu_ns > 0 for _, block in spans.blocks):
            yield spans.track, 0  # it runs, and records nothing


def _outer_loops(excerpt: Excerpt, start_ns: int) -> set[tuple[int, int]]:
    """Return the rows of the spans that a game runs inside, such as `main`, but the innermost."""
    frames, sites = excerpt.capture.frames, excerpt.capture.sites
    since_ns = min(start_ns, frames[min(1, len(frames) - 1)].end_ns)
    found: set[tuple[int, int]] = set()
    for block in frames[-1].blocks:
        loops = [
            (block.track.number, span.depth)
            for span in block.open
            if span.start_ns <= since_ns and sites[span.site].kind not in (Kind.SCOPE, Kind.WAIT)
        ]
        found.update(loops[:-1])
    return found


class RowMemory:
    def __init__(self, clock: Callable[[], int]) -> None:
        self._clock = clock
        self._tracks: dict[int, Track] = {}
        self._seen_ns: dict[tuple[int, int], int] = {}

    def update(
        self,
        excerpt: Excerpt,
        start_ns: int,
        width_ns: int,
        is_paused: bool,
        estimated: Mapping[int, set[int]],
    ) -> list[tuple[Track, Sequence[int]]]:
        """Return tracks with their depths. GPUs come first: a thread's rows would hide them."""
        now_ns, deepest = self._clock(), dict[int, int]()
        found = list(_in_view(excerpt, start_ns, start_ns + width_ns))
        for track in {track for track, _ in found}:
            found += [(track, depth) for depth in estimated.get(track.number, ())]
        for track, depth in found:
            self._tracks[track.number] = track
            self._seen_ns[track.number, depth] = now_ns
            nested_depth = depth if depth < MAX_DEPTH else 0  # the deeper rows are lanes
            deepest[track.number] = max(deepest.get(track.number, 0), nested_depth)
        is_crowded = len(self._tracks) > MAX_REMEMBERED_TRACKS
        oldest_ns = now_ns if is_crowded else None if is_paused else now_ns - LINGER_NS
        self._seen_ns = {
            (number, depth): seen_ns
            for (number, depth), seen_ns in self._seen_ns.items()
            if (oldest_ns is None or seen_ns >= oldest_ns)
            and not deepest.get(number, depth) + MAX_EMPTY_ROWS < depth < MAX_DEPTH
        }

        main = excerpt.capture.frames[-1].track
        depths: dict[int, list[int]] = {}
        for number, depth in sorted(self._seen_ns.keys() - _outer_loops(excerpt, start_ns)):
            depths.setdefault(number, []).append(depth)
        if excerpt.capture.has_frames:
            depths.setdefault(main, [0])
        self._tracks = {n: self._tracks.get(n) or Track(n, "main") for n in depths}
        order = sorted(
            self._tracks.values(), key=lambda t: (not t.is_gpu, t.number != main, t.number)
        )
        return [(track, depths[track.number]) for track in order]
