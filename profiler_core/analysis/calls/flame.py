"""Flame graphs of some frames, from spans and samples together."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from framescope.core.analysis.calls import statistics
from framescope.core.analysis.pace.parts import Part, part_of
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame, Track
from framescope.core.model.sites import Kind, Site


@dataclass
class Flame:
    """One bar. Its children together are never wider than it is."""

    site: Site
    total_ns: int = 0  # over all the frames
    is_estimated: bool = False
    children: dict[Site, "Flame"] = field(default_factory=dict)

    @property
    def self_ns(self) -> int:
        return self.total_ns - sum(child.total_ns for child in self.children.values())

    def widest_first(self) -> list["Flame"]:
        return sorted(self.children.values(), key=lambda child: (-child.total_ns, child.site))


def flames(
    capture: Capture, frames: Sequence[Frame], bottom_up: bool = False, with_waits: bool = True
) -> list[tuple[Track, Flame]]:
    """Return a graph for each track, under a bar that bears the track's name.

    Top-down, a bar's children are what it called. Bottom-up, the first row has each site's self
    time, and a bar's children are its callers. Either way, each moment is counted once.
    """
    found = []
    for track, roots in statistics.tree(capture, frames, every_function=True):
        top = Flame(Site(track.name, Kind.GPU if track.is_gpu else Kind.SCOPE))
        pending: list[tuple[statistics.Node, tuple[statistics.Figures, ...]]]
        pending = [(root, ()) for root in roots]
        while pending:
            (figures, children), callers = pending.pop()
            path = (*callers, figures)
            pending += [(child, path) for child in children]
            if time_ns := figures.self_ns if with_waits else _worked_ns(figures):
                _add(top, path[::-1] if bottom_up else path, time_ns, bottom_up)
        if top.total_ns:
            found.append((track, top))
    return found


def _worked_ns(figures: statistics.Figures) -> int:
    is_wait = part_of(figures.site) in (Part.BLOCKED, Part.PRESENT, Part.IDLE)
    return 0 if is_wait else figures.self_ns - figures.waited_ns


def _add(bar: Flame, path: Sequence[statistics.Figures], time_ns: int, bottom_up: bool) -> None:
    bar.total_ns += time_ns
    for figures in path:
        if figures.site not in bar.children:
            bar.children[figures.site] = Flame(figures.site)
        bar = bar.children[figures.site]
        bar.total_ns += time_ns
        bar.is_estimated |= path[0].is_estimated if bottom_up else figures.is_estimated
