"""What every rule is given."""

import functools
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from framescope.core.analysis.calls import statistics
from framescope.core.analysis.calls.lines import LineTime, game_lines
from framescope.core.analysis.calls.tallies import Tallier
from framescope.core.analysis.hitches.cause import Cause
from framescope.core.analysis.hitches.detect import Hitch, hitches_of
from framescope.core.analysis.hitches.explain import explain
from framescope.core.analysis.hitches.steady import steady_frames, typical_of
from framescope.core.analysis.pace.breakdown import Breakdown
from framescope.core.analysis.pace.parts import Part
from framescope.core.analysis.spans.call_counts import CallCounts
from framescope.core.analysis.spans.excerpt import SPAN_RECORD
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame
from framescope.core.model.sites import Kind

MAX_EXPLAINED = 50  # the worst hitches
STEP_SPANS = 8_000  # that prepare() nests between two rests
LEAST_SHARE = 0.05  # of a hitch
_GL_CALLS = ("gl", "VertexArray.")


def worst_hitches(capture: Capture) -> list[Hitch]:
    """Return the hitches that rules look at, the worst first."""
    worst = sorted(hitches_of(capture), key=lambda hitch: -hitch.frame.duration_ns)
    return [hitch for hitch in worst[:MAX_EXPLAINED] if _may_get_advice(hitch)]


def _may_get_advice(hitch: Hitch) -> bool:
    """Return whether it has a long collection or GL call. Explaining a hitch takes far longer."""
    records = b"".join([block.records for block in hitch.frame.blocks if not block.track.is_gpu])
    spans = np.frombuffer(records, SPAN_RECORD)
    totals_ns = np.bincount(spans["site"], spans["end"] - spans["start"])
    long = np.flatnonzero(totals_ns > LEAST_SHARE * hitch.frame.duration_ns).tolist()
    sites = (hitch.capture.sites[number] for number in long)
    return any(site.kind == Kind.GC or site.name.startswith(_GL_CALLS) for site in sites)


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
        """The time that each line was blocked, as by a disk, by its file and number."""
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

    def prepare(self) -> Iterator[None]:
        """Work `lines` and `sites` out ahead of their use, and yield wherever that may rest."""
        _ = self.lines
        yield
        counts = CallCounts(self.capture, self.typical.frames)
        tallier = Tallier(self.capture, counts, every_function=False)
        yield from tallier.add(self.typical.frames, STEP_SPANS)
        yield
        self.sites = statistics.flattened(tallier.tops, counts)

    @functools.cached_property
    def hitches(self) -> list[tuple[Hitch, list[Cause]]]:
        """The worst hitches with a long collection or GL call, each with its causes."""
        worst, known = worst_hitches(self.capture), self._causes
        if known is None:
            return [(hitch, explain(*hitch)) for hitch in worst]
        return [(each, known[each.frame.number]) for each in worst if each.frame.number in known]
