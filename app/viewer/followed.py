"""What the viewer needs of a source whose frames are still coming."""

from typing import Protocol

from framescope.view.source import CaptureSource


class Followed(CaptureSource, Protocol):
    path: str  # of the game, or of the file
    status: str  # what the user should know of that, if anything

    def receive(self) -> bool:
        """Take in what has come, and return whether anything has."""
