"""Finds the stretches of the view in which nothing works, and gives their pixels to the rest."""

from collections.abc import Callable, Mapping

import numpy as np

from framescope.core.analysis.frames.frame_table import Ints
from framescope.core.analysis.spans.excerpt import Excerpt, TrackSpans
from framescope.core.model.records import LATEST_NS
from framescope.core.model.sites import Kind, Site
from framescope.layout.axis import Axis, Squeeze

PROBES = 100  # times at which each row is looked at, so that the cost ignores the spans
OWN_SHARE = 0.15  # of a squeeze's width, for a stretch of our own time
MAX_FRAMES = 6
MAX_ROWS = 24
LEAST_GAIN = 1.4  # a wait that would take less than this many times a squeeze's width is left
MOST_MAGNIFICATION = 100

Stretch = tuple[int, int]


def squeezed(axis: Axis, excerpt: Excerpt, frames: range, squeeze_px: float) -> Axis:
    """Return `axis` with each long wait of the frames' thread `squeeze_px` wide."""
    capture = excerpt.capture
    if not 0 < len(frames) <= MAX_FRAMES or not capture.has_frames:
        return axis
    if (main := capture.frames[frames[-1]].track) not in excerpt.tracks:
        return axis
    probes_ns = _probes_ns(axis)
    seen = _found(excerpt, excerpt.tracks[main], probes_ns)
    waits = _joined(_only(seen, _is_wait))
    # Work that outlasts a frame, such as a loader's, loses nothing by being squeezed.
    longest_ns = axis.width_ns // len(frames)
    busy = _joined(
        [
            (start_ns, end_ns)
            for number, spans in excerpt.tracks.items()
            if number != main and not spans.track.warning
            for start_ns, end_ns in _only(_found(excerpt, spans, probes_ns), _is_work)
            if spans.track.is_gpu or end_ns - start_ns < longest_ns
        ]
    )
    outside = [(-LATEST_NS, axis.start_ns), (axis.end_ns, LATEST_NS)]
    widths_px = dict.fromkeys(_less(waits, _joined([*busy, *outside])), squeeze_px)
    # With the waits gone, shorter ones and our own time may be what fills the view.
    first, taken = _axis_without(axis, widths_px), _joined([*busy, *outside, *waits])
    if first.squeezes:
        seen = _found(excerpt, excerpt.tracks[main], _probes_ns(first))
    for is_wanted, width_px in ((_is_wait, squeeze_px), (_is_ours, OWN_SHARE * squeeze_px)):
        found = _joined(_only(seen, is_wanted))
        widths_px |= dict.fromkeys(_less(found, taken), width_px)
        taken = _joined([*taken, *found])
    return _axis_without(axis, widths_px)


def _is_wait(site: Site) -> bool:
    return site.kind == Kind.WAIT


def _is_ours(site: Site) -> bool:
    return site.kind == Kind.OVERLAY


def _is_work(site: Site) -> bool:
    return not (_is_wait(site) or _is_ours(site) or site.waits_for_threads)


def _probes_ns(axis: Axis) -> Ints:
    """Return times that are evenly spread over the axis's pixels."""
    return axis.times_ns(axis.left_px + np.arange(0.5, PROBES) * axis.width_px / PROBES)


def _found(excerpt: Excerpt, spans: TrackSpans, probes_ns: Ints) -> list[tuple[Site, Stretch]]:
    """Return the spans that lie at two probes or more."""
    sites, found = excerpt.capture.sites, []
    for row in list(spans.rows.values())[:MAX_ROWS]:
        index = row.start_ns.searchsorted(probes_ns[:-1], "right") - 1
        for n in set(index[row.end_ns[index] > probes_ns[1:]].tolist()) - {-1}:
            found.append((sites[row.site.item(n)], (row.start_ns.item(n), row.end_ns.item(n))))
    return found


def _only(found: list[tuple[Site, Stretch]], is_wanted: Callable[[Site], bool]) -> list[Stretch]:
    return [stretch for site, stretch in found if is_wanted(site)]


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


def _axis_without(axis: Axis, widths_px: Mapping[Stretch, float]) -> Axis:
    """Return `axis` with each stretch at its width, if that gains enough."""
    chosen, work_ns, work_px = [], axis.width_ns, axis.width_px
    by_density = sorted(
        ((end - start) / px, start, end, px) for (start, end), px in widths_px.items()
    )
    for ns_per_px, start_ns, end_ns, width_px in reversed(by_density):
        if ns_per_px * work_px < LEAST_GAIN * work_ns or work_px - width_px < axis.width_px / 2:
            break
        length_ns = min(end_ns - start_ns, work_ns - axis.width_ns // MOST_MAGNIFICATION)
        if length_ns > 0:
            chosen.append((start_ns, start_ns + length_ns, width_px))
            work_ns, work_px = work_ns - length_ns, work_px - width_px
    squeezes, x_px, time_ns = [], axis.left_px, axis.start_ns
    for start_ns, end_ns, width_px in sorted(chosen):
        x_px += (start_ns - time_ns) * work_px / work_ns
        squeezes.append(Squeeze(start_ns, end_ns, x_px, x_px + width_px))
        x_px, time_ns = x_px + width_px, end_ns
    return axis._replace(squeezes=tuple(squeezes))
