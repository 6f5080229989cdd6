"""The seam for a new measurement: one object, which adds to each frame as it is closed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, TypeAlias

from framescope.core.model.frames import Block

NEVER = 1 << 62

# The part of a measurement that no frame can do without, written in C. It gets the frame's number,
# start, end and attachments, and returns whether the rest of the measurement is due at once.
Tap: TypeAlias = Callable[[int, int, int, dict[str, bytes]], bool]


class Due(NamedTuple):
    """When a measurement next has something to do: at whichever of the two comes first."""

    frame: int = NEVER
    time_ns: int = NEVER


@dataclass(slots=True, eq=False)
class FrameDraft:
    """A frame that is being closed. A measurement reads the first fields and fills the last."""

    number: int
    start_ns: int
    end_ns: int
    blocks: Sequence[Block]
    is_wanted: bool  # else it goes nowhere: it was discarded, or recording is off
    is_hitch: bool = False

    columns: dict[str, int] = field(default_factory=dict)
    attachments: dict[str, bytes] = field(default_factory=dict)


class Measurement(Protocol):
    def add_to(self, draft: FrameDraft, /) -> Due | None:
        """Add what was measured during a frame. Called on the thread that ends it.

        It runs on the game's time, so it should return when it is next due. With None that is the
        next frame, or the next occasion. It may be called sooner, as for a hitch.
        """
