"""Where the flow from a CPU span to its GPU span must start, for Perfetto to draw it rightly.

Perfetto binds a flow to the slice that began last on its thread, even if that one has ended. A
garbage collection just before a submission would take the flow from the span around both.
"""

from framescope.core.model.frames import Frame
from framescope.core.model.records import MAX_DEPTH, SPAN, SUBMISSION
from framescope.core.model.sites import Kind, Sites


def flow_starts(frame: Frame, sites: Sites) -> dict[tuple[int, int], int]:
    """By SUBMISSION, for those that need it: the start of the span that submitted."""
    submissions = sorted({s for b in frame.blocks for s in SUBMISSION.iter_unpack(b.submissions)})
    starts_ns = {}
    for block in frame.blocks:
        if not (own := [each for each in submissions if each[1] == block.track.number]):
            continue
        coming = [
            (start_ns, depth, end_ns, site)
            for start_ns, end_ns, site, depth in SPAN.iter_unpack(block.records)
            if depth < MAX_DEPTH
        ]
        coming += [(s.start_ns, s.depth, frame.end_ns, s.site) for s in block.open if s.depth >= 0]
        coming.sort(reverse=True)
        begun, latest = [], None
        for submit_ns, track in own:
            while coming and coming[-1][0] <= submit_ns:
                begun.append(latest := coming.pop())
            while begun and (begun[-1][2] < submit_ns or sites.kinds[begun[-1][3]] == Kind.GC):
                begun.pop()
            # An arrow from the start of the game's loop would say nothing.
            if begun and begun[-1] is not latest and begun[-1][0] >= frame.start_ns:
                starts_ns[submit_ns, track] = begun[-1][0]
    return starts_ns
