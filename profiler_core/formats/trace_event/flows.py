"""Where the flow from a CPU span to its GPU span must start, for Perfetto to draw it rightly.

Perfetto binds a flow to the slice that began last on its thread, even if that one has ended. A
garbage collection just before a submission would take the flow from the span around both.
"""

from collections import defaultdict
from typing import NamedTuple

from framescope.core.model.frames import Block, Frame
from framescope.core.model.records import MAX_DEPTH, SPAN, SUBMISSION
from framescope.core.model.sites import Kind, Sites


class _Slice(NamedTuple):
    start_ns: int
    depth: int
    end_ns: int
    site: int


def flow_starts(frame: Frame, sites: Sites) -> dict[tuple[int, int], int]:
    """Return the start of the span that submitted, for each SUBMISSION that needs it."""
    submits_ns: defaultdict[int, set[int]] = defaultdict(set)  # by thread
    for block in frame.blocks:
        for submit_ns, thread in SUBMISSION.iter_unpack(block.submissions):
            submits_ns[thread].add(submit_ns)
    starts_ns = {}
    for block in frame.blocks:
        if (thread := block.track.number) not in submits_ns:
            continue
        coming = sorted(_slices(block, frame.end_ns), reverse=True)
        begun, latest = [], None
        for submit_ns in sorted(submits_ns[thread]):
            while coming and coming[-1].start_ns <= submit_ns:
                begun.append(latest := coming.pop())
            while begun and (
                begun[-1].end_ns < submit_ns or sites.kinds[begun[-1].site] == Kind.GC
            ):
                begun.pop()
            # An arrow from the start of the game's loop would say nothing.
            if begun and begun[-1] is not latest and begun[-1].start_ns >= frame.start_ns:
                starts_ns[submit_ns, thread] = begun[-1].start_ns
    return starts_ns


def _slices(block: Block, frame_end_ns: int) -> list[_Slice]:
    ended = [
        _Slice(start_ns, depth, end_ns, site)
        for start_ns, end_ns, site, depth in SPAN.iter_unpack(block.records)
        if depth < MAX_DEPTH
    ]
    opened = [_Slice(s.start_ns, s.depth, frame_end_ns, s.site) for s in block.open if s.depth >= 0]
    return ended + opened
