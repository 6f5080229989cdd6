"""The seam for a new measurement: one object, which adds to each frame as it is closed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from framescope.core.model.frames import Block


@dataclass(slots=True, eq=False)
class FrameDraft:
    """A frame that is being closed. A measurement reads the first fields and fills the last."""

    number: int
    start_ns: int
    end_ns: int
    blocks: Sequence[Block]
    is_wanted: bool  # else it goes nowhere: it was discarded, or recording is off
    is_hitch: bool = False
    has_fired: bool = False  # it set a trigger off

    columns: dict[str, int] = field(default_factory=dict)
    attachments: dict[str, bytes] = field(default_factory=dict)


class Measurement(Protocol):
    def add_to(self, draft: FrameDraft, /) -> None:
        """Add what was measured during a frame. Called for each, on the thread that ends it.

        It runs on the game's time, so it should do little.
        """
