"""What a frame holds that Trace Event JSON has no place for. It goes under an event's key "own"."""

import base64
import math
from typing import Any

from framescope.core.formats.trace_event import args
from framescope.core.model.frames import Block, Frame, Track
from framescope.core.model.records import READING
from framescope.core.model.sites import Sites


class FrameFields:
    """Takes frames in order, and leaves out what follows from the earlier ones."""

    def __init__(self, sites: Sites) -> None:
        self.tracks: dict[int, Track] = {}  # the latest of each number
        self.renamed: set[int] = set()
        self._sites = sites
        self._levels: dict[int, bytes] = {}

    def of(self, frame: Frame) -> dict[str, Any]:
        """Return the fields of `frame` as JSON values, which FrameMaker reads back."""
        sites = self._sites
        own: dict[str, Any] = {
            "track": frame.track,
            "cpu_ns": frame.cpu_ns,
            "gpu": [frame.gpu_outcome, frame.gpu_awaited, frame.gpu_busy_ns],
            "blocks": [self._of_block(block) for block in frame.blocks],
        }
        if frame.columns:
            own["columns"] = dict(frame.columns)
        if frame.attachments:
            own["attachments"] = {
                name: base64.b64encode(data).decode() for name, data in frame.attachments.items()
            }
        if frame.stacks:
            own["stacks"] = [(at, [sites[n] for n in numbers]) for at, numbers in frame.stacks]
        if frame.levels != b"".join(self._levels.values()):
            levels = list(READING.iter_unpack(frame.levels))
            own["levels"] = [(at, str(value), sites[site]) for at, value, site in levels]
            self._levels = {site: READING.pack(at, value, site) for at, value, site in levels}
        for index, (time_ns, value, site) in enumerate(READING.iter_unpack(frame.readings)):
            self._levels[site] = READING.pack(time_ns, value, site)
            if not math.isfinite(value):
                own.setdefault("gaps", []).append((index, time_ns, str(value), sites[site]))
        return own

    def _of_block(self, block: Block) -> list[Any]:
        track, known = block.track, self.tracks.get(block.track.number)
        self.tracks[track.number] = track
        if known and known.name != track.name:
            self.renamed.add(track.number)
        opened = [
            (s.start_ns, self._sites[s.site], s.depth, s.tags and args.from_tags(s.tags))
            for s in block.open
        ]
        numbers = block.earliest_ns, block.latest_ns, block.dropped, block.follows_ns, block.cpu_ns
        return [track.number if known == track else track, *numbers, opened]
