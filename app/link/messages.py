"""What crosses the two pipes. Frames go as chunks of the .fscope format, and the rest as JSON."""

import json
import struct
from typing import Any, NamedTuple

SIZES = struct.Struct("<4I")  # of the parts of a Message, which follow

# The Controls that the game carries out as they come.
PLAIN_COMMANDS = frozenset(
    {
        *("freeze", "step", "thaw", "request_gpu_detail", "start_streaming", "stop_streaming"),
        *("set_saves_hitches", "set_includes_sources", "set_includes_thumbnails"),
    }
)
_COMMAND_MARK = b"framescope command "


class Message(NamedTuple):
    """From the game. Any part may be empty."""

    changes: bytes  # a JSON object: the fields of GameStatus that differ from the last
    chunk: bytes  # frames, in the plain layout
    attached: bytes  # their attachments
    thumbnails: bytes


class GameStatus(NamedTuple):
    """What the game's source and controls answer, as JSON data."""

    commands_done: int = 0
    held_frame: int | None = None  # the last frame of the pause, or -1 for a pause on none
    triggers_fired: int = 0
    is_frozen: bool = False
    awaits_gpu_detail: bool = False
    news: Any = ("", 0.0)
    lost_frames: int = 0
    ends_unfinished: bool = False  # the chunk's last frame is the one in which the game ended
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
