"""Finds the stretches of the view in which nothing works, and gives their pixels to the rest."""

import numpy as np

from framescope.core.analysis.excerpt import Excerpt, TrackSpans
from framescope.core.analysis.frame_table import Ints
from framescope.core.model.sites import Kind
from framescope.layout.axis import Axis, Squeeze

PROBES = 100  # times at which each row is looked at, so that the cost ignores the spans
MAX_FRAMES = 6
MAX_ROWS = 24
LEAST_GAIN = 1.4  # a wait that would take less than this many times a squeeze's width is left
MOST_MAGNIFICATION = 50
_IDLE = (Kind.WAIT, Kind.OVERLAY)

Stretch = tuple[int, int]


def squeezed(axis: Axis, excerpt: Excerpt, frames: range, squeeze_px: float) -> Axis:
    """Return `axis` with each long wait of the frames' thread `squeeze_px` wide."""
    capture = excerpt.capture
    if not 0 < len(frames) <= MAX_FRAMES or not capture.has_frames:
        return axis
    if (main := capture.frames[frames[-1]].track) not in excerpt.tracks:
        return axis
    probes_ns = axis.start_ns + np.arange(1, 2 * PROBES, 2) * axis.width_ns // (2 * PROBES)
    waits = _joined(_found(excerpt, excerpt.tracks[main], probes_ns, are_idle=True))
    if not waits:
        return axis
    # Work that outlasts a frame, such as a loader's, loses nothing by being squeezed.
    longest_ns = axis.width_ns // len(frames)
    busy = [
        (start_ns, end_ns)
        for number, spans in excerpt.tracks.items()
        if number != main and not spans.track.warning
        for start_ns, end_ns in _found(excerpt, spans, probes_ns, are_idle=False)
        if spans.track.is_gpu or end_ns - start_ns < longest_ns
    ]
    clipped = [(max(start, axis.start_ns), min(end, axis.end_ns)) for start, end in waits]
    return _axis_without(axis, _less(clipped, _joined(busy)), squeeze_px)


def _found(excerpt: Excerpt, spans: TrackSpans, probes_ns: Ints, are_idle: bool) -> list[Stretch]:
    """Return the waits that lie at any of the probes, or else the other spans."""
    sites, found = excerpt.capture.sites, []
    for row in list(spans.rows.values())[:MAX_ROWS]:
        index = row.start_ns.searchsorted(probes_ns, "right") - 1
        index = index[(row.end_ns[index] > probes_ns) & (index >= 0)]
        if are_idle:  # a wait that only one probe meets is too short to matter
            index = index[1:][index[1:] == index[:-1]]
        for each in set(index.tolist()):
            site = sites[row.site.item(each)]
            if (site.kind in _IDLE or (site.waits_for_threads and not are_idle)) == are_idle:
                found.append((row.start_ns.item(each), row.end_ns.item(each)))
    return found


def _joined(stretches: list[Stretch]) -> list[Stretch]:
    """Return the stretches in order, with those that overlap made one."""
    joined: list[Stretch] = []
    for start_ns, end_ns in sorted(stretches):
        last_start_ns, last_end_ns = joined[-1] if joined else (0, start_ns - 1)
        if start_ns <= last_end_ns:
            joined[-1] = last_start_ns, max(end_ns, last_end_ns)
        else:
            joined.append((start_ns, end_ns))
    return joined


def _less(stretches: list[Stretch], holes: list[Stretch]) -> list[Stretch]:
    found = []
    for start_ns, end_ns in stretches:
        for hole_start_ns, hole_end_ns in holes:
            if hole_start_ns < end_ns and hole_end_ns > start_ns:
                found.append((start_ns, hole_start_ns))
                start_ns = hole_end_ns
        found.append((start_ns, end_ns))
    return [(start_ns, end_ns) for start_ns, end_ns in found if end_ns > start_ns]


def _axis_without(axis: Axis, waits: list[Stretch], squeeze_px: float) -> Axis:
    chosen, work_ns, work_px = [], axis.width_ns, axis.width_px
    for length_ns, start_ns in sorted(((end - start, start) for start, end in waits), reverse=True):
        if length_ns * work_px < LEAST_GAIN * squeeze_px * work_ns:
            break
        if work_px - squeeze_px < axis.width_px / 2:
            break
        length_ns = min(length_ns, work_ns - axis.width_ns // MOST_MAGNIFICATION)
        if length_ns > 0:
            chosen.append((start_ns, start_ns + length_ns))
            work_ns, work_px = work_ns - length_ns, work_px - squeeze_px
    squeezes, x_px, time_ns = [], axis.left_px, axis.start_ns
    for start_ns, end_ns in sorted(chosen):
        x_px += (start_ns - time_ns) * work_px / work_ns
        squeezes.append(Squeeze(start_ns, end_ns, x_px, x_px + squeeze_px))
        x_px, time_ns = x_px + squeeze_px, end_ns
    return axis._replace(squeezes=tuple(squeezes))
