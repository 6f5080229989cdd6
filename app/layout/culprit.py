"""Finds the bar that a hitch is blamed on."""

from typing import NamedTuple

import numpy as np

from framescope.core.analysis.spans.excerpt import Excerpt
from framescope.core.model.frames import Frame
from framescope.core.model.sites import Site


class Place(NamedTuple):
    track: int
    depth: int
    start_ns: int
    end_ns: int


def find(excerpt: Excerpt, frame: Frame, site: Site) -> Place | None:
    """Return the longest span of `site` that touches `frame`, if it has one."""
    numbers = [number for number, each in excerpt.capture.sites.items() if each == site]
    found = []
    for track, spans in excerpt.tracks.items():
        for depth, row in spans.rows.items():
            is_inside = (row.end_ns > frame.start_ns) & (row.start_ns < frame.end_ns)
            lengths_ns = np.where(
                is_inside & np.isin(row.site, numbers), row.end_ns - row.start_ns, 0
            )
            if lengths_ns[longest := int(lengths_ns.argmax())]:
                found.append(
                    Place(track, depth, row.start_ns.item(longest), row.end_ns.item(longest))
                )
    return max(found, key=lambda place: place.end_ns - place.start_ns, default=None)
