"""What every rule is given."""

import functools
from collections.abc import Mapping, Sequence

from framescope.core.analysis import statistics
from framescope.core.analysis.breakdown import Breakdown
from framescope.core.analysis.hitches.cause import Cause
from framescope.core.analysis.hitches.detect import Hitch, hitches_of
from framescope.core.analysis.hitches.explain import explain
from framescope.core.analysis.lines import LineTime, game_lines
from framescope.core.analysis.parts import Part
from framescope.core.analysis.steady import steady_frames, typical_of
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame

MAX_EXPLAINED = 50  # the worst hitches


def worst_hitches(capture: Capture) -> list[Hitch]:
    """Return the hitches that rules look at, the worst first."""
    return sorted(hitches_of(capture), key=lambda hitch: -hitch.frame.duration_ns)[:MAX_EXPLAINED]


class Case:
    """A capture that has frames, and the work on it that rules share, each done on first use."""

    def __init__(
        self,
        capture: Capture,
        typical: Breakdown | None = None,
        causes: Mapping[int, list[Cause]] | None = None,
    ) -> None:
        """`causes` are those of some hitches, by frame number. If given, no others count."""
        self._causes = causes
        self.capture = capture
        self.frames: Sequence[Frame] = steady_frames(capture)  # all but start-up
        # The same without hitches. A cost in a mean frame is taken from these.
        self.typical = typical or Breakdown(capture, typical_of(capture, self.frames))

    @functools.cached_property
    def lines(self) -> dict[tuple[str, int], LineTime]:
        """The work of the frames' thread in a typical frame, by file and line, largest first."""
        return self._lines_in(Part.WORK)

    @functools.cached_property
    def blocked(self) -> dict[tuple[str, int], LineTime]:
        """The same for the time that it was blocked, as by a disk."""
        return self._lines_in(Part.BLOCKED)

    def _lines_in(self, part: Part) -> dict[tuple[str, int], LineTime]:
        found: dict[tuple[str, int], LineTime] = {}
        for line in game_lines(self.typical, part):
            if line.is_frames_thread:
                found.setdefault((line.file, line.line), line)
        return found

    @functools.cached_property
    def sites(self) -> list[statistics.Figures]:
        """Each site's calls and times, added up over the typical frames."""
        return statistics.flat(self.capture, self.typical.frames)

    @functools.cached_property
    def hitches(self) -> list[tuple[Hitch, list[Cause]]]:
        """The worst hitches, worst first, each with its causes."""
        worst, known = worst_hitches(self.capture), self._causes
        if known is None:
            return [(hitch, explain(*hitch)) for hitch in worst]
        return [(each, known[each.frame.number]) for each in worst if each.frame.number in known]
