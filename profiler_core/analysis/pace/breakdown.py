"""Where some frames' time went: spans say how long each part was, and samples split those up."""

import functools
from collections.abc import Sequence

import numpy as np

from framescope.core import extension
from framescope.core.analysis.frames.frame_table import Floats, Ints
from framescope.core.analysis.pace.off_cpu import Corrected, take_out_waits
from framescope.core.analysis.pace.parts import (
    SPLIT_COLUMNS,
    UNSURE,
    Part,
    Stretches,
    parts_by_site,
    pauses_in,
)
from framescope.core.analysis.samples.sample_table import SampleTable
from framescope.core.analysis.samples.stacks import stacks_of
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame
from framescope.core.model.records import NO_SITE
from framescope.core.model.samples import Activity
from framescope.core.model.sites import Kind, Site
from framescope.core.stepwise import Steps, finish


class Breakdown:
    """The split of each of `frames`, and their samples. `frames` are in order, and not empty."""

    def __init__(self, capture: Capture, frames: Sequence[Frame]) -> None:
        finish(self._work_out(capture, frames))

    @classmethod
    def in_steps(cls, capture: Capture, frames: Sequence[Frame]) -> Steps["Breakdown"]:
        """Return the same as the constructor, but rest on the way."""
        breakdown = cls.__new__(cls)
        yield from breakdown._work_out(capture, frames)
        return breakdown

    def _work_out(self, capture: Capture, frames: Sequence[Frame]) -> Steps[None]:
        self.capture, self.frames = capture, frames
        self.stacks = stacks_of(capture)
        self.samples = samples = SampleTable.of(frames)
        self._tracks = [frame.track or _main_track(frame, samples) for frame in frames]
        self.track = self._tracks[-1]  # of the thread that ends frames
        self.is_frames_thread = samples.track == np.array(self._tracks)[samples.position]
        self._span_part: Ints  # the part that spans give each sample
        yield
        corrected = self._split_in_c() if extension.native else (yield from self._split())
        yield
        # What each sample's activity makes of its part.
        self.sample_part = self._span_part.copy()
        is_blocked = (samples.activity == Activity.BLOCKED) & (self._span_part == Part.WORK)
        self.sample_part[is_blocked] = Part.BLOCKED
        waits_for_gil = (samples.activity == Activity.GIL_WAIT) & (self._span_part != Part.OVERLAY)
        self.sample_part[waits_for_gil] = Part.GIL
        # A row for each frame and a column for each Part. A row adds up to its frame exactly.
        self.split_ns = corrected.split_ns
        self.duration_ns: Ints = self.split_ns.sum(axis=1)
        # How much of each frame's work may have been a wait. In another tool's file, which names
        # no machine, spans are all that there is, and they are its work.
        self.unsure_ns = corrected.unsure_ns if capture.machine else np.zeros_like(self.duration_ns)

    def _split(self) -> Steps[Corrected]:
        pauses = yield from pauses_in(self.frames, self._tracks, self.capture.sites)
        self.stretches = Stretches(self.frames, pauses)
        yield
        self._span_part = yield from self._parts_by_spans()
        yield
        return take_out_waits(self.frames, self.stretches.totals_ns(), self._sampled_ns)

    def _split_in_c(self) -> Corrected:
        parts, sample_parts = parts_by_site(self.capture.sites), bytearray()
        packed = extension.native.split_frames(self.frames, parts, sample_parts)
        self._span_part = np.frombuffer(sample_parts, np.uint8).astype(np.int64)
        rows = np.frombuffer(packed, np.int64).reshape(-1, SPLIT_COLUMNS)
        return Corrected(rows[:, :UNSURE], rows[:, UNSURE])

    @functools.cached_property
    def stretches(self) -> Stretches:
        """The time of the thread that ends frames, cut wherever its part changes."""
        return Stretches(
            self.frames, finish(pauses_in(self.frames, self._tracks, self.capture.sites))
        )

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

    def _parts_by_spans(self) -> Steps[Ints]:
        samples = self.samples
        parts = self.stretches.part[self.stretches.at(samples.time_ns)]
        for track in set(samples.track[~self.is_frames_thread].tolist()):
            own = ~self.is_frames_thread & (samples.track == track)
            tracks = [track] * len(self.frames)
            pauses = yield from pauses_in(self.frames, tracks, self.capture.sites)
            stretches = Stretches(self.frames, pauses)
            parts[own] = stretches.part[stretches.at(samples.time_ns[own])]
        return parts

    def _sampled_ns(self, activity: Activity | None) -> Floats:
        """Return the weight of the frames' thread's samples, in the shape of the split."""
        samples, chosen = self.samples, self.is_frames_thread
        if activity is not None:
            chosen = chosen & (samples.activity == activity)
        cells = samples.position[chosen] * len(Part) + self._span_part[chosen]
        weights_ns = np.bincount(cells, samples.weight_ns[chosen], len(self.frames) * len(Part))
        return weights_ns.astype(float).reshape(-1, len(Part))


def _main_track(unfinished: Frame, samples: SampleTable) -> int:
    """Return the oldest thread's track, for a frame that no thread has ended."""
    threads = [block.track.number for block in unfinished.blocks if not block.track.is_gpu]
    return min([*threads, *set(samples.track.tolist())], default=0)
