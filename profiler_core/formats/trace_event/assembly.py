"""Puts a trace's spans, counter readings and marks together into a capture."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from framescope.core.formats.trace_event.blocks import BlockMaker
from framescope.core.formats.trace_event.events import Events, MarkEvent, ReadingEvent
from framescope.core.formats.trace_event.figures import with_figures
from framescope.core.formats.trace_event.frames import FrameMaker, bare, slices
from framescope.core.formats.trace_event.thread_events import END, NO_HINT, START
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame
from framescope.core.model.records import MARK, READING

_Moment = TypeVar("_Moment", ReadingEvent, MarkEvent)


def assemble(events: Events, empty: Capture) -> Capture:
    """Return `empty` with the frames that `events` make up."""
    maker = FrameMaker(events)
    frames, times_ns = maker.frames(), _outer_times_ns(events)
    if not frames and not times_ns:
        return replace(empty, has_frames=events.is_ours and empty.has_frames)
    if not frames:
        span_count = sum(thread.span_count for thread in events.threads.values())
        frames = slices(min(times_ns), max(times_ns), 2 * span_count + len(times_ns))
        empty = replace(empty, has_frames=False)
    elif not maker.own_numbers and times_ns and max(times_ns) > frames[-1].end_ns:
        frames.append(bare(frames[-1].number + 1, frames[-1].end_ns, max(times_ns)))
        maker.has_unfinished = True
    frames = with_figures(_filled(frames, events, maker), maker.own_numbers, empty)
    unfinished = frames.pop()._replace(is_hitch=False) if maker.has_unfinished else None
    return empty.of_frames(frames, unfinished)


def _outer_times_ns(events: Events) -> list[int]:
    """Return the time of each reading and mark, and each thread's first and last."""
    times_ns = [reading.time_ns for reading in events.readings]
    times_ns += [mark.time_ns for mark in events.marks]
    for thread in events.threads.values():
        if thread.spans:
            spans = thread.table()
            times_ns += int(spans[:, START].min()), int(spans[:, END].max())
    return times_ns


def _by_position(moments: Sequence[_Moment], blocks: BlockMaker) -> dict[int, list[_Moment]]:
    """Return `moments` by their frame's position. Ours keep their order, and others go by time."""
    moments = sorted(moments, key=lambda each: each.time_ns if each.frame == NO_HINT else 0)
    hints = np.array([each.frame for each in moments], np.int64)
    times_ns = np.array([each.time_ns for each in moments], np.int64)
    found = defaultdict(list)
    for position, each in zip(blocks.positions(hints, times_ns).tolist(), moments, strict=True):
        found[position].append(each)
    return found


def _filled(frames: list[Frame], events: Events, maker: FrameMaker) -> list[Frame]:
    block_maker = BlockMaker(events, frames, maker.tracks)
    blocks = block_maker.blocks()
    readings = _by_position(events.readings, block_maker)
    marks = _by_position(events.marks, block_maker)
    levels: dict[int, bytes] = {}  # each counter's latest reading, by site
    filled = []
    for position, frame in enumerate(frames):
        levels = maker.levels.get(frame.number, levels)
        records = [READING.pack(r.time_ns, r.value, r.site) for r in readings.get(position, ())]
        for gap in maker.gaps.get(frame.number, ()):
            records.insert(gap.position, gap.reading)
        filled.append(
            frame._replace(
                blocks=blocks[position],
                levels=b"".join(levels.values()),
                readings=b"".join(records),
                marks=b"".join(map(_mark_record, marks.get(position, ()))),
            )
        )
        for record in records:
            _, _, site = READING.unpack(record)
            levels[site] = record
    return filled


def _mark_record(mark: MarkEvent) -> bytes:
    track = mark.on if isinstance(mark.on, int) else mark.on.track
    return MARK.pack(mark.time_ns, mark.site, track)
