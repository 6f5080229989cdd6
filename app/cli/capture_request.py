"""What --capture, --capture-frames and --capture-after ask for."""

from typing import NamedTuple


class CaptureRequest(NamedTuple):
    path: str
    frames: int | None
    after: int
