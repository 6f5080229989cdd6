"""Makes the frames of a trace: from our own events, from another tool's, or as slices of time."""

import base64
from typing import Any, NamedTuple

from framescope.core.formats import values
from framescope.core.formats.trace_event.args import counts_in, own_tags
from framescope.core.formats.trace_event.events import Events
from framescope.core.model.frames import NOTHING, Block, Frame, GpuStatus, Stack, Track
from framescope.core.model.records import READING

SLICE_TIMES, MOST_SLICES, LEAST_SLICES = 2000, 5000, 100


class Gap(NamedTuple):
    """A counter reading that is NaN or infinite, which no JSON event can hold."""

    position: int  # among its frame's readings
    reading: bytes


def bare(number: int, start_ns: int, end_ns: int) -> Frame:
    """Return a frame with nothing in it."""
    return Frame(number, start_ns, end_ns, 0, (), b"", b"", b"", 0, 0)


def slices(first_ns: int, last_ns: int, time_count: int) -> list[Frame]:
    """Return stand-ins for frames, of equal length, so that a view reads only those it shows."""
    length_ns = max(last_ns - first_ns, 1)
    count = min(max(time_count // SLICE_TIMES, LEAST_SLICES), MOST_SLICES, length_ns)
    edges_ns = [first_ns + length_ns * n // count for n in range(count + 1)]
    return [bare(n, edges_ns[n], edges_ns[n + 1]) for n in range(count)]


class FrameMaker:
    """Reads the frame events. What must wait for the other events is kept by frame number."""

    def __init__(self, events: Events) -> None:
        self._events = events
        self.tracks: dict[int, Track] = {}
        self.has_unfinished = False
        self.levels: dict[int, dict[int, bytes]] = {}  # by site, where readings do not give them
        self.gaps: dict[int, list[Gap]] = {}
        self.own_numbers: set[int] = set()  # of the frames that we wrote ourselves

    def frames(self) -> list[Frame]:
        """Return the frames in order. Their blocks hold no spans yet."""
        events, frames = self._events, list[Frame]()
        in_order = sorted(events.frames, key=lambda event: (event.start_ns, event.end_ns))
        for start_ns, end_ns, args, own in in_order:
            least = 0
            if frames:
                previous = frames[-1]
                if self.has_unfinished or start_ns < previous.start_ns + previous.duration_ns // 2:
                    events.skipped["frames that overlap others"] += 1
                    continue
                if start_ns < previous.end_ns:  # as rounding leaves them
                    frames[-1] = previous._replace(end_ns=start_ns)
                least = previous.number + 1
            number = values.integer(args.get("frame"))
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
        """Return `frame` with what frame_fields.py wrote of it."""
        outcome, awaited, busy_ns = own["gpu"]
        columns = {name: values.int64(cell) for name, cell in own.get("columns", {}).items()}
        attachments = {
            name: base64.b64decode(text, validate=True)
            for name, text in own.get("attachments", {}).items()
        }
        stacks = [
            Stack(values.whole(time_ns), tuple(map(self._site, sites)))
            for time_ns, sites in own.get("stacks", ())
        ]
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
            stacks=tuple(stacks),
            counts=counts_in(args),
            columns=columns or NOTHING,
            attachments=attachments or NOTHING,
        )
        if "levels" in own:
            self.levels[frame.number] = {
                self._site(site): self._reading(time_ns, value, site)
                for time_ns, value, site in own["levels"]
            }
        if "gaps" in own:
            self.gaps[frame.number] = [
                Gap(values.whole(position, 0), self._reading(*rest))
                for position, *rest in own["gaps"]
            ]
        self.has_unfinished = "unfinished" in own
        self.own_numbers.add(frame.number)
        return made

    def _block(self, track: Any, *fields: Any) -> Block:
        if isinstance(track, list):  # it is new or has changed, and else only its number is given
            listed = values.track_from(*track)
            self.tracks[track := listed.number] = listed
        *numbers, opened = fields
        earliest_ns, latest_ns, dropped, follows_ns, cpu_ns = map(values.int64, numbers)
        spans = [
            values.open_span_from(start_ns, self._site(site), depth, tags and own_tags(*tags))
            for start_ns, site, depth, tags in opened
        ]
        return Block(
            self.tracks[track],
            b"",
            earliest_ns,
            latest_ns,
            open=tuple(spans),
            dropped=dropped,
            follows_ns=follows_ns,
            cpu_ns=cpu_ns,
        )
