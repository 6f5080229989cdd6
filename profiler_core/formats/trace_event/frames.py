"""Makes the frames of a trace: from our own events, from another tool's, or as slices of time."""

import base64
from typing import Any

from framescope.core.analysis.frame_table import Ints
from framescope.core.formats import values
from framescope.core.formats.trace_event.events import Events, counts_in, own_tags
from framescope.core.model.frames import NOTHING, Block, Frame, GpuStatus, Stack, Track
from framescope.core.model.records import READING

SLICE_SPANS, MOST_SLICES, LEAST_SLICES = 2000, 5000, 100


def bare(number: int, start_ns: int, end_ns: int) -> Frame:
    return Frame(number, start_ns, end_ns, 0, (), b"", b"", b"", 0, 0)


def slices(times_ns: Ints) -> list[Frame]:
    """Stand-ins for frames, of equal length. A view then reads only the slices that it shows."""
    first_ns, last_ns = int(times_ns.min()), int(times_ns.max()) + 1
    count = min(max(len(times_ns) // SLICE_SPANS, LEAST_SLICES), MOST_SLICES, last_ns - first_ns)
    edges_ns = [first_ns + (last_ns - first_ns) * n // count for n in range(count + 1)]
    return [bare(n, edges_ns[n], edges_ns[n + 1]) for n in range(count)]


class FrameMaker:
    def __init__(self, events: Events) -> None:
        self._events = events
        self.tracks: dict[int, Track] = {}
        self.has_unfinished = False
        self.levels: dict[int, bytes] = {}  # by frame, where they do not follow from the readings
        self.gaps: dict[int, list[tuple[int, bytes]]] = {}  # by frame: index, reading
        self.own_numbers: set[int] = set()

    def frames(self) -> list[Frame]:
        """Their blocks hold no spans yet."""
        events, frames = self._events, list[Frame]()
        for start_ns, end_ns, args, own in sorted(events.frames, key=lambda each: each[:2]):
            if frames and (
                start_ns < frames[-1].start_ns + frames[-1].duration_ns // 2 or self.has_unfinished
            ):
                events.skipped["frames that overlap others"] += 1
                continue
            if frames and start_ns < frames[-1].end_ns:  # as rounding leaves them
                frames[-1] = frames[-1]._replace(end_ns=start_ns)
            number = values.integer(args.get("frame"))
            least = frames[-1].number + 1 if frames else 0
            is_usable = type(number) is int and least <= number < 1 << 60
            frame = bare(number if is_usable else least, start_ns, end_ns)
            try:
                frames.append(self._own(frame, args, own) if own else frame)
            except values.MALFORMED:
                events.skipped["malformed events"] += 1
                frames.append(frame)
        return frames

    def _site(self, fields: list[Any]) -> int:
        return self._events.site(values.site_from(*fields))

    def _reading(self, time_ns: Any, value: Any, site: list[Any]) -> bytes:
        return READING.pack(values.whole(time_ns), float(value), self._site(site))

    def _own(self, frame: Frame, args: dict[str, Any], own: dict[str, Any]) -> Frame:
        outcome, awaited, busy_ns = own["gpu"]
        columns = {name: values.int64(cell) for name, cell in own.get("columns", {}).items()}
        attachments = {
            name: base64.b64decode(text, validate=True)
            for name, text in own.get("attachments", {}).items()
        }
        made = frame._replace(
            track=values.whole(own["track"], 0),
            blocks=tuple([self._block(*fields) for fields in own["blocks"]]),
            wait_ns=values.whole(round(args["wait_ms"] * 1e6), 0),
            overlay_ns=values.whole(round(args["overlay_ms"] * 1e6), 0),
            gpu_outcome=GpuStatus(outcome),
            gpu_awaited=tuple(map(values.whole, awaited)),
            gpu_busy_ns=values.whole(busy_ns, 0),
            cpu_ns=values.whole(own["cpu_ns"], -1),
            is_hitch=bool(args.get("hitch")),
            stacks=tuple(
                [
                    Stack(values.whole(time_ns), tuple(map(self._site, sites)))
                    for time_ns, sites in own.get("stacks", ())
                ]
            ),
            counts=counts_in(args),
            columns=columns or NOTHING,
            attachments=attachments or NOTHING,
        )
        if "levels" in own:
            self.levels[frame.number] = b"".join([self._reading(*each) for each in own["levels"]])
        gaps = [
            (values.whole(index, 0), self._reading(*rest)) for index, *rest in own.get("gaps", ())
        ]
        self.gaps[frame.number] = gaps
        self.has_unfinished = "unfinished" in own
        self.own_numbers.add(frame.number)
        return made

    def _block(self, track: Any, *fields: Any) -> Block:
        if isinstance(track, list):
            self.tracks[track[0]] = values.track_from(*track)
        known = self.tracks[track[0] if isinstance(track, list) else track]
        *numbers, opened = fields
        earliest_ns, latest_ns, dropped, follows_ns, cpu_ns = (
            values.whole(number, -(1 << 63), (1 << 63) - 1) for number in numbers
        )
        spans = [
            values.open_span_from(start_ns, self._site(site), depth, tags and own_tags(*tags))
            for start_ns, site, depth, tags in opened
        ]
        return Block(
            known, b"", earliest_ns, latest_ns, None, tuple(spans), b"", dropped, follows_ns, cpu_ns
        )
