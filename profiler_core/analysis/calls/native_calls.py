"""Which library calls a line was making, when a sample shows only that it called native code."""

import functools
from collections import Counter

import numpy as np

from framescope.core.analysis.pace.breakdown import Breakdown
from framescope.core.analysis.pace.parts import Part
from framescope.core.analysis.samples.site_index import index_of
from framescope.core.analysis.spans.call_counts import CallCounts
from framescope.core.analysis.spans.excerpt import SPAN_RECORD
from framescope.core.model.sites import CALL_COLUMNS, Site
from framescope.core.model.tables import Cells, Table

CHECKED_FRAMES = 16
# Sampled time beyond this many times what a line's calls are known to cost is another call's.
MAX_EXCESS, SLACK_NS = 4, 4_000_000


@functools.lru_cache(maxsize=2)
def _columns_by_call(table: Table, _count: int) -> dict[Cells, list[Cells]]:
    """Return the columns of each name, file and line. The count of rows dates the answer."""
    found: dict[Cells, list[Cells]] = {}
    for row in table.rows():
        found.setdefault(row[:3], []).append(row[3:])
    return found


class NativeCalls:
    """Built-ins such as min() have no site, so their time must not go to a call beside them."""

    def __init__(self, breakdown: Breakdown) -> None:
        self._breakdown = breakdown
        self._step = -(-len(breakdown.frames) // CHECKED_FRAMES)
        self._frames = breakdown.frames[:: self._step]
        self._known: dict[tuple[str, int], list[Site]] = {}

    def of(self, stack: int) -> list[Site]:
        """Return the library calls that the game's line at the end of `stack` may have been in."""
        capture, stacks = self._breakdown.capture, self._breakdown.stacks
        if not stacks.is_calling(stack):
            return []
        place, columns = stacks.levels(stack)[-1].place, stacks.columns(stack)
        table = capture.tables[CALL_COLUMNS]
        known = _columns_by_call(table, len(table))
        sites = index_of(capture.sites).calls_at(*place)
        if exact := [site for site in sites if columns in known.get((site.name, *place), ())]:
            return exact
        return [
            site for site in self._at(*place) if -1 in columns or (site.name, *place) not in known
        ]

    def _at(self, file: str, line: int) -> list[Site]:
        """Return the line's library calls, unless they are too cheap to explain its samples."""
        if (file, line) not in self._known:
            sites = index_of(self._breakdown.capture.sites).calls_at(file, line)
            sites = [site for site in sites if not site.name.endswith(("__iter__", "__next__"))]
            self._known[file, line] = sites if sites and self._explain(sites) else []
        return self._known[file, line]

    def _explain(self, sites: list[Site]) -> bool:
        sampled_ns = self._sampled_ns[sites[0].file, sites[0].line]
        if sampled_ns <= SLACK_NS:
            return True
        muted_ns = [self._counts.cost_ns(site) for site in sites]
        known_ns = sum(self._spans_ns[site] for site in sites) + sum(filter(None, muted_ns))
        return None in muted_ns or sampled_ns <= MAX_EXCESS * known_ns + SLACK_NS

    @functools.cached_property
    def _counts(self) -> CallCounts:
        return CallCounts(self._breakdown.capture, self._frames)

    @functools.cached_property
    def _sampled_ns(self) -> Counter[tuple[str, int]]:
        """The time that each line spent calling native code, in the checked frames."""
        samples, stacks = self._breakdown.samples, self._breakdown.stacks
        # A line that runs an engine's loop also presents and sleeps, in spans of their own.
        is_pause = np.isin(self._breakdown.sample_part, (Part.PRESENT, Part.IDLE, Part.OVERLAY))
        chosen = (samples.position % self._step == 0) & ~is_pause
        found: Counter[tuple[str, int]] = Counter()
        distinct, inverse = np.unique(samples.stack[chosen], return_inverse=True)
        weights_ns = np.bincount(inverse, samples.weight_ns[chosen])
        for stack, weight_ns in zip(distinct.tolist(), weights_ns.tolist(), strict=True):
            levels = stacks.levels(stack)
            if levels and levels[-1].is_game and stacks.is_calling(stack):
                found[levels[-1].place] += round(weight_ns)
        return found

    @functools.cached_property
    def _spans_ns(self) -> Counter[Site]:
        """The time of each site's spans in the checked frames."""
        blocks = [block for frame in self._frames for block in frame.blocks]
        records = np.frombuffer(b"".join([block.records for block in blocks]), SPAN_RECORD)
        totals_ns = np.bincount(records["site"], records["end"] - records["start"])
        sites = self._breakdown.capture.sites
        found = Counter({sites[n]: int(totals_ns[n]) for n in np.flatnonzero(totals_ns).tolist()})
        for frame in self._frames:
            for span in (span for block in frame.blocks for span in block.open if span.site >= 0):
                found[sites[span.site]] += frame.end_ns - max(span.start_ns, frame.start_ns)
        return found
