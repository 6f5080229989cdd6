"""A flame graph's bars, placed. Only those that are wide enough to see are visited."""

from collections.abc import Sequence
from typing import NamedTuple

from framescope.core.analysis.calls.flame import Flame
from framescope.core.model.sites import Site

LEAST_PX = 2


class FlameBox(NamedTuple):
    flame: Flame
    path: tuple[Site, ...]  # from a track's bar down to this one
    left_px: float
    right_px: float

    @property
    def row(self) -> int:
        return len(self.path) - 1


def merge(into: Flame, other: Flame) -> None:
    """Add the times of `other`, which is used up, to those of `into`."""
    pending = [(into, other)]
    while pending:
        into, other = pending.pop()
        into.total_ns += other.total_ns
        into.is_estimated |= other.is_estimated
        for site, child in other.children.items():
            if (known := into.children.setdefault(site, child)) is not child:
                pending.append((known, child))


def place(top: Flame, zoom: Sequence[Site], left_px: float, right_px: float) -> list[FlameBox]:
    """Return the bars under `top`. Those along the path `zoom` take the whole width."""
    boxes: list[FlameBox] = []
    flame, path = top, tuple[Site, ...]()
    for site in zoom:
        if site in flame.children and len(path) == len(boxes):
            flame, path = flame.children[site], (*path, site)
            boxes.append(FlameBox(flame, path, left_px, right_px))
    px_per_ns = (right_px - left_px) / max(1, flame.total_ns)
    pending = [(flame, path, left_px)]
    while pending:
        flame, path, x_px = pending.pop()
        for child in flame.widest_first():
            if (width_px := child.total_ns * px_per_ns) < LEAST_PX:
                break
            boxes.append(box := FlameBox(child, (*path, child.site), x_px, x_px + width_px))
            pending.append((child, box.path, x_px))
            x_px += width_px
    return boxes
