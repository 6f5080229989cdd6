"""What the GPU did in a mean frame: its spans as a tree, and the render statistics."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from framescope.core.analysis.frames.frame_table import Floats
from framescope.core.analysis.spans.excerpt import SPAN_RECORD
from framescope.core.model import render_counts
from framescope.core.model.frames import Block, Frame, GpuStatus
from framescope.core.model.gpu_detail import is_detailed
from framescope.core.model.records import MAX_DEPTH
from framescope.core.model.sites import Kind, Site, Sites

Statistics: TypeAlias = dict[str, float | None]  # None is for unknown


def gpu_warning(frames: Iterable[Frame]) -> str:
    """Return why the GPU times of these frames are wrong, or "" if they can be trusted."""
    return next((b.track.warning for frame in frames for b in frame.blocks if b.track.warning), "")


def count_table(packed: Sequence[bytes]) -> Floats:
    """Return a row for each COUNTS record, with NaN for what is unknown."""
    counts = np.frombuffer(b"".join(packed), np.int64).reshape(-1, len(render_counts.NAMES))
    return np.where(counts < 0, np.nan, counts)


def _statistics(means: Floats) -> Statistics:
    values = [None if np.isnan(mean) else mean for mean in means.tolist()]
    return dict(zip(render_counts.NAMES, values, strict=True))


@dataclass(eq=False)
class GpuPass:
    """The spans of one site that one path leads to. Its figures are of a mean frame."""

    site: Site
    queue: str
    parent: "GpuPass | None" = None
    children: dict[tuple[Site, str], "GpuPass"] = field(default_factory=dict)
    total_ns: float = 0
    self_ns: float = 0
    delay_ns: float = 0  # of a mean span, from its submission to its start
    spans: float = 0
    statistics: Statistics = field(default_factory=dict)

    @property
    def callers(self) -> list[Site]:
        return (
            [*self.parent.callers, self.parent.site] if self.parent and self.parent.parent else []
        )


class GpuWork:
    """Means over those of some frames whose GPU results have come."""

    def __init__(self, sites: Sites, frames: Sequence[Frame]) -> None:
        timed = [frame for frame in frames if any(b.track.is_gpu for b in frame.blocks)]
        timed = [frame for frame in timed if not is_detailed(frame)] or timed
        whole = [frame for frame in timed if frame.gpu_status == GpuStatus.READY]
        self.frames = whole or timed
        self.warning = gpu_warning(self.frames)
        # None if no frame was timed whole.
        self.busy_ns = sum(frame.gpu_busy_ns for frame in whole) / len(whole) if whole else None
        counted = [frame.counts for frame in self.frames or frames if frame.counts]
        self.statistics = _statistics(count_table(counted).mean(axis=0)) if counted else {}
        self._sites, self._top = sites, GpuPass(Site("", Kind.GPU), "")
        self._add_up()
        self.passes = list(_descendants(self._top))  # each before those inside it

    def _add_up(self) -> None:
        """Most frames have the same spans in the same order, so alike blocks are added at once."""
        alike: dict[tuple[object, ...], list[Block]] = {}
        for block in (b for frame in self.frames for b in frame.blocks if b.track.is_gpu):
            records = np.frombuffer(block.records, SPAN_RECORD)
            shape = records["site"].tobytes(), records["depth"].tobytes()
            has_parts = bool(block.counts), bool(block.submissions)
            alike.setdefault((block.track.name, *shape, *has_parts), []).append(block)
        sums: dict[GpuPass, Floats] = {}
        for blocks in alike.values():
            if passes := self._passes_of(blocks[0]):
                for found, row in zip(passes, _summed(blocks), strict=True):
                    sums[found] = sums[found] + row if found in sums else row
        for found, row in sums.items():
            means = row / len(self.frames)
            found.spans, found.total_ns, delay_ns = means[:3].tolist()
            found.delay_ns, found.statistics = delay_ns / found.spans, _statistics(means[3:])
        for found in sums:
            inner_ns = sum(child.total_ns for child in found.children.values())
            found.self_ns = max(0, found.total_ns - inner_ns)

    def _passes_of(self, block: Block) -> list[GpuPass]:
        """Return the pass of each of the block's spans."""
        records = np.frombuffer(block.records, SPAN_RECORD)
        sites, depths = records["site"].tolist(), records["depth"].tolist()
        passes = [self._top] * len(records)
        around: list[tuple[int, int, GpuPass]] = []
        for index in np.lexsort((records["depth"], records["start"])).tolist():
            depth, site = depths[index], self._sites[sites[index]]
            # Records are in the order of their ends, so a parent's comes later.
            outer = [(d, at, p) for d, at, p in around if d < depth < MAX_DEPTH and at > index]
            *_, parent = outer[-1] if outer else (self._top,)
            key = site, block.track.name
            if key not in parent.children:
                parent.children[key] = GpuPass(*key, parent)
            passes[index] = parent.children[key]
            if depth < MAX_DEPTH:
                around = [*outer, (depth, index, passes[index])]
        return passes

    def functions(self) -> list[GpuPass]:
        """Return each function's passes added up, at its costliest line. The largest come first."""
        found: dict[tuple[str, str], GpuPass] = {}
        for each in sorted(self.passes, key=lambda each: -each.self_ns):
            function = each.site.name, each.site.file
            flat = found.setdefault(function, GpuPass(each.site, each.queue))
            flat.spans += each.spans
            flat.self_ns += each.self_ns
            if function not in [(caller.name, caller.file) for caller in each.callers]:
                flat.total_ns += each.total_ns
                for name, mean in each.statistics.items():
                    before = flat.statistics.get(name, 0)
                    flat.statistics[name] = (
                        None if mean is None or before is None else before + mean
                    )
        return sorted(found.values(), key=lambda flat: -flat.self_ns)


def _summed(blocks: list[Block]) -> Floats:
    """Return a row for each span of alike blocks: a count, its time, its delay and its counts."""
    records = np.frombuffer(b"".join([block.records for block in blocks]), SPAN_RECORD)
    rows = np.full((len(records), 3 + len(render_counts.NAMES)), np.nan)
    rows[:, 0], rows[:, 1], rows[:, 2] = 1, records["end"] - records["start"], 0
    if submissions := b"".join([block.submissions for block in blocks]):
        rows[:, 2] = records["start"] - np.frombuffer(submissions, np.int64)[::2]
    if blocks[0].counts:
        rows[:, 3:] = count_table([block.counts for block in blocks])
    summed: Floats = rows.reshape(len(blocks), -1, rows.shape[1]).sum(axis=0)
    return summed


def _descendants(parent: GpuPass) -> Iterator[GpuPass]:
    """Yield the game's passes below `parent`."""
    for child in parent.children.values():
        if child.site.kind != Kind.OVERLAY:
            yield child
            yield from _descendants(child)
