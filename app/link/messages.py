"""What crosses the two pipes: plain values from the game, and lines of JSON from the window."""

import io
import json
import struct
from collections.abc import Callable
from typing import Any, NamedTuple

from framescope.core.model.frames import NOTHING, Block, Frame, GpuStatus, Stack, Track, TrackKind
from framescope.core.model.records import OpenSpan

SIZES = struct.Struct("=2q")  # of the parts of a Packet, which follow
_ENTRY, _REAL = struct.Struct("=cq"), struct.Struct("=d")

# The Controls that the game carries out as they come.
PLAIN_COMMANDS = frozenset(
    {
        *("freeze", "step", "thaw", "request_gpu_detail", "start_streaming", "stop_streaming"),
        *("set_saves_hitches", "set_includes_sources", "set_includes_thumbnails"),
    }
)
SO_FAR = "so_far"  # among a message's changes: its one frame is the first, which has yet to end
_COMMAND_MARK = b"framescope command "


class Packet(NamedTuple):
    """A value, as native/link/flatten.c lays it out."""

    outline: bytes
    data: bytes

    def value(self) -> Any:
        """Return the value, with plain tuples and integers in place of their subclasses."""
        return _next_value(io.BytesIO(self.outline).read, io.BytesIO(self.data).read)


def _next_value(outline: Callable[[int], bytes], data: Callable[[int], bytes]) -> Any:
    letter, number = _ENTRY.unpack(outline(_ENTRY.size))
    match letter:
        case b"i":
            return number
        case b"b":
            return data(number)
        case b"(" | b"[":
            items = [_next_value(outline, data) for _ in range(number)]
            return tuple(items) if letter == b"(" else items
        case b"{":
            return {_next_value(outline, data): _next_value(outline, data) for _ in range(number)}
        case b"s":
            return outline(number).decode(errors="surrogatepass")
        case b"N":
            return None
        case b"?":
            return bool(number)
        case b"f":
            (real,) = _REAL.unpack(outline(number))
            return real
        case b"I":
            return int(outline(number))
    raise ValueError(f"no value begins with {letter!r}")


class Message(NamedTuple):
    """The value of each Packet from the game. Any part may be empty."""

    changes: dict[str, Any]  # the fields of GameStatus that differ from the last
    rows: dict[str, Any]  # what SharedRows gave
    frames: list[tuple[Any, ...]]
    thumbnails: list[tuple[int, int, int, bytes]]


def frame_from(fields: tuple[Any, ...]) -> Frame:
    """Return the frame that came as a plain tuple."""
    frame = Frame(*fields)
    return frame._replace(
        blocks=tuple(map(_block_from, frame.blocks)),
        gpu_outcome=GpuStatus(frame.gpu_outcome),
        stacks=tuple(map(Stack._make, frame.stacks)),
        columns=frame.columns or NOTHING,
        attachments=frame.attachments or NOTHING,
    )


def _block_from(fields: tuple[Any, ...]) -> Block:
    block = Block(*fields)
    track = Track(*block.track)
    return block._replace(
        track=track._replace(kind=TrackKind(track.kind)),
        open=tuple(map(OpenSpan._make, block.open)),
    )


class GameStatus(NamedTuple):
    """What the game's source and controls answer, as plain values."""

    commands_done: int = 0
    held_frame: int | None = None  # the last frame of the pause, or -1 for a pause on none
    triggers_fired: int = 0
    is_frozen: bool = False
    awaits_gpu_detail: bool = False
    news: Any = ("", 0.0)
    lost_frames: int = 0
    ends_unfinished: bool = False  # the message's last frame is the one in which the game ended
    # These are looked up less often.
    history_frames: int = 0
    triggers: Any = ()
    trace_states: Any = None
    recorder: Any = ()
    saving: Any = ("", None, False, 0, False, False)
    notices: Any = ()
    head: Any = None
    attachments: Any = None


class Command(NamedTuple):
    """From the window. It shares its pipe with whatever that process prints."""

    name: str
    arguments: list[Any]

    def line(self) -> bytes:
        return b"\n" + _COMMAND_MARK + json.dumps(self).encode() + b"\n"

    @classmethod
    def from_line(cls, line: bytes) -> "Command | None":
        """Return the command in a line, or None if that is something printed."""
        if not (line.startswith(_COMMAND_MARK) and line.endswith(b"\n")):
            return None
        return cls(*json.loads(line.removeprefix(_COMMAND_MARK)))
