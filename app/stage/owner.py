"""What the stage needs from the object that sets it up."""

from collections.abc import Callable
from typing import Protocol

from framescope.core.live.profiler import Profiler
from framescope.core.live.saves import Saves
from framescope.stage.freezer import Freezer
from framescope.view.source import CaptureSource


class StageOwner(Protocol):
    profiler: Profiler
    saves: Saves
    freezer: Freezer
    own_overlays: int  # those that the game draws itself, which ours gives way to
    after_frame: Callable[[], None] | None  # which end_frame() calls
    after_frame_from: int  # the first frame for which that matters

    @property
    def source(self) -> CaptureSource: ...

    def end_frame(self, by_hand: bool, ended_ns: int = 0) -> None: ...

    def saw_window(self) -> None: ...

    def use_second_window(self) -> bool:
        """Show the panels as --window does, if an overlay was wanted. Return whether they are."""
