"""The time of some sites, frame by frame."""

from collections.abc import Sequence

import numpy as np

from framescope.core.analysis.frames.frame_table import Ints
from framescope.core.analysis.spans.excerpt import SPAN_RECORD
from framescope.core.model.frames import Frame


def site_history(frames: Sequence[Frame], wanted: Sequence[int]) -> tuple[Ints, Ints]:
    """Return the time of these sites in each frame, by their spans' ends, and each span's time."""
    positions = [at for at, frame in enumerate(frames) for _ in frame.blocks]
    blocks = [block for frame in frames for block in frame.blocks]
    records = np.frombuffer(b"".join([block.records for block in blocks]), SPAN_RECORD)
    found = np.flatnonzero(np.isin(records["site"], wanted))
    durations_ns = records["end"][found] - records["start"][found]
    stops = np.cumsum([block.span_count for block in blocks], dtype=np.int64)
    in_block = stops.searchsorted(found, "right")
    tracks = np.array([block.track.number for block in blocks], np.int64)[in_block]
    counted_ns = durations_ns.copy()
    for track in set(tracks.tolist()):  # a recursive call is already in its caller's time
        own = np.flatnonzero(tracks == track)
        starts_ns = records["start"][found[own]]
        later_starts_ns = np.minimum.accumulate(starts_ns[::-1])[::-1][1:]
        counted_ns[own[:-1][later_starts_ns <= starts_ns[:-1]]] = 0
    totals_ns = np.zeros(len(frames), np.int64)
    np.add.at(totals_ns, np.array(positions, np.int64)[in_block], counted_ns)
    return totals_ns, durations_ns
