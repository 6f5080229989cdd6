"""Where some frames' time went: spans say how long each part was, and samples split those up."""

import functools
from collections.abc import Sequence

import numpy as np

from framescope.core.analysis.frame_table import Floats, Ints
from framescope.core.analysis.parts import Part, Stretches
from framescope.core.analysis.sample_table import SampleTable
from framescope.core.analysis.stacks import stacks_of
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame
from framescope.core.model.records import NO_SITE
from framescope.core.model.samples import Activity
from framescope.core.model.sites import Kind, Site

_ON_CPU = [Part.WORK, Part.GC, Part.OVERLAY]  # unless samples or the thread's clock say otherwise


class Breakdown:
    """The split of each of `frames`, and their samples. `frames` are in order, and not empty."""

    def __init__(self, capture: Capture, frames: Sequence[Frame]) -> None:
        self.capture, self.frames = capture, frames
        self.stacks = stacks_of(capture)
        self.samples = samples = SampleTable.of(frames)
        tracks = [frame.track or _main_track(frame, samples) for frame in frames]
        self.track = tracks[-1]  # of the thread that ends frames
        self.is_frames_thread = samples.track == np.array(tracks)[samples.position]
        self.stretches = Stretches(frames, tracks, capture.sites)
        # The part that spans give each sample, and what its activity makes of that.
        self._span_part = self._parts_by_spans()
        self.sample_part = self._span_part.copy()
        is_blocked = (samples.activity == Activity.BLOCKED) & (self._span_part == Part.WORK)
        self.sample_part[is_blocked] = Part.BLOCKED
        waits_for_gil = (samples.activity == Activity.GIL_WAIT) & (self._span_part != Part.OVERLAY)
        self.sample_part[waits_for_gil] = Part.GIL

        # A row for each frame and a column for each Part. A row adds up to its frame exactly.
        self.split_ns: Ints = self.stretches.totals_ns()
        self.duration_ns: Ints = self.split_ns.sum(axis=1)
        # How much of each frame's work may have been no work: nothing could tell.
        self.unsure_ns: Ints = np.zeros(len(frames), np.int64)
        self._take_out_waits()

    def mean_ns(self, *parts: Part) -> float:
        """Return the time of `parts` in a mean frame."""
        return float(self.split_ns[:, list(parts)].sum() / len(self.frames))

    def thread_name(self, track: int) -> str:
        blocks = (block for frame in reversed(self.frames) for block in frame.blocks)
        name = next((block.track.name for block in blocks if block.track.number == track), None)
        return name or self.stacks.thread_name(track)

    @functools.cached_property
    def loops(self) -> set[Site]:
        """The library calls that outlast a frame: an engine's loop."""
        found = set()
        for frame in (self.frames[len(self.frames) // 2], self.frames[-1]):
            for span in (span for block in frame.blocks for span in block.open):
                if span.site != NO_SITE and span.start_ns < frame.start_ns:
                    found.add(self.capture.sites[span.site])
        return {site for site in found if site.kind == Kind.LIBRARY}

    def _parts_by_spans(self) -> Ints:
        samples = self.samples
        parts = self.stretches.part[self.stretches.at(samples.time_ns)]
        for track in set(samples.track[~self.is_frames_thread].tolist()):
            own = ~self.is_frames_thread & (samples.track == track)
            stretches = Stretches(self.frames, [track] * len(self.frames), self.capture.sites)
            parts[own] = stretches.part[stretches.at(samples.time_ns[own])]
        return parts

    def _sampled_ns(self, *activities: Activity) -> Floats:
        """Return the weight of the frames' thread's samples, in the shape of the split."""
        samples, chosen = self.samples, self.is_frames_thread
        if activities:
            chosen = chosen & np.isin(samples.activity, activities)
        cells = samples.position[chosen] * len(Part) + self._span_part[chosen]
        weights_ns = np.bincount(cells, samples.weight_ns[chosen], self.split_ns.size)
        return weights_ns.astype(float).reshape(self.split_ns.shape)

    def _take_out_waits(self) -> None:
        """Move the time that was off the CPU out of the parts that spans gave it to."""
        split_ns, all_ns = self.split_ns, self._sampled_ns()
        scale = split_ns / np.maximum(all_ns, 1)
        gil_ns, blocked_ns, released_ns = (
            (self._sampled_ns(activity) * scale).astype(np.int64)
            for activity in (Activity.GIL_WAIT, Activity.BLOCKED, Activity.RELEASED)
        )
        # The thread's clock also sees what samples miss, such as being put off the CPU.
        cpu_ns = np.array([frame.cpu_ns for frame in self.frames], np.int64)
        unseen_ns = (split_ns - gil_ns - blocked_ns)[:, _ON_CPU].sum(axis=1) - cpu_ns

        gil_ns[:, Part.OVERLAY] = 0
        split_ns -= gil_ns
        split_ns[:, Part.GIL] = gil_ns.sum(axis=1)
        split_ns[:, Part.WORK] -= blocked_ns[:, Part.WORK]
        split_ns[:, Part.BLOCKED] += blocked_ns[:, Part.WORK]

        unseen_ns = np.where(cpu_ns < 0, 0, unseen_ns.clip(0, split_ns[:, Part.WORK]))
        is_gil = gil_ns[:, Part.WORK] > blocked_ns[:, Part.WORK] + released_ns[:, Part.WORK]
        split_ns[:, Part.WORK] -= unseen_ns
        split_ns[np.arange(len(split_ns)), np.where(is_gil, Part.GIL, Part.BLOCKED)] += unseen_ns

        if self.capture.machine:  # another tool's file has only spans, and those are its work
            is_sampled = all_ns.any(axis=1)
            doubt_ns = np.where(is_sampled, released_ns[:, Part.WORK], split_ns[:, Part.WORK])
            self.unsure_ns = np.where(cpu_ns < 0, doubt_ns, 0)


def _main_track(unfinished: Frame, samples: SampleTable) -> int:
    """Return the oldest thread's track, for a frame that no thread has ended."""
    threads = [block.track.number for block in unfinished.blocks if not block.track.is_gpu]
    return min([*threads, *set(samples.track.tolist())], default=0)
