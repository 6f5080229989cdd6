"""What the UI reads from, and what it acts through.

Only captures and plain values cross these two protocols, so the other end may be another process.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol, TypeVar, runtime_checkable

from framescope.core.model.capture import Capture
from framescope.core.model.conditions import TraceState, Trigger
from framescope.core.model.frames import Frame
from framescope.core.model.sites import Sites

_T = TypeVar("_T")


class News(NamedTuple):
    """Something that has just happened, such as a file being saved."""

    message: str = ""
    at_s: float = 0.0  # by time.monotonic()


class RecorderStatus(NamedTuple):
    """How the recording goes, as far as a capture does not say."""

    is_enabled: bool = True
    gpu_latency: int = 0  # in frames: how long a GPU result may be pending
    gpu_problem: str = ""  # why there are no GPU times


class SaveStatus(NamedTuple):
    """What is being written to disk, and how."""

    folder: str
    streamed_frames: int | None  # None unless each frame is being written as it comes
    saves_hitches: bool
    frames_before_a_hitch: int
    includes_sources: bool
    includes_thumbnails: bool


class Controls(Protocol):
    """What the UI may do to a running game's profiler. A failure comes back as `news`."""

    @property
    def news(self) -> News: ...

    @property
    def triggers(self) -> Sequence[Trigger]:
        """The triggers that are armed."""

    def toggle_trigger(self, trigger: Trigger) -> None: ...

    @property
    def is_frozen(self) -> bool:
        """Whether the game waits at the end of each frame: from freeze() until thaw()."""

    @property
    def can_freeze_in_window(self) -> bool:
        """Whether the game's window goes on taking input while frozen, so that it can thaw it."""

    def freeze(self) -> None:
        """Stop the game at the end of its frame, and pause the view there."""

    def step(self) -> None:
        """Let a frozen game run one frame."""

    def thaw(self) -> None: ...

    def trace_states(self) -> Mapping[int, TraceState] | None:
        """Return the state of each muted or pinned site, or None if automatic spans are off."""

    def set_trace_state(self, site: int, state: TraceState) -> None: ...

    def request_gpu_detail(self) -> None:
        """Have each draw timed in the next frame that draws. See model/gpu_detail.py."""

    @property
    def awaits_gpu_detail(self) -> bool:
        """Whether that frame has been asked for, and has not ended."""

    def save_status(self) -> SaveStatus: ...

    def save(self, frames: Sequence[Frame] | None) -> None:
        """Write `frames`, or else the whole history, to a new file."""

    def start_streaming(self, frames: int | None = None) -> None:
        """Write each frame to a new file as it comes: `frames` of them, or until told to stop."""

    def stop_streaming(self) -> None: ...

    def set_saves_hitches(self, is_on: bool) -> None: ...

    def set_includes_sources(self, is_on: bool) -> None: ...

    def set_includes_thumbnails(self, is_on: bool) -> None: ...


class CaptureSource(Protocol):
    """Where a view gets its captures. Views that share a source pause together."""

    @property
    def is_live(self) -> bool:
        """Whether more frames may come. A source that is not live is always held."""

    @property
    def controls(self) -> Controls | None:
        """The controls, or None if there is no game to act on."""

    @property
    def held(self) -> Capture | None:
        """The capture that the view is paused on. Late GPU results make it a new object."""

    @property
    def frame_count(self) -> int:
        """The number of frames so far. While it stays the same, latest() has no new ones."""

    @property
    def typical_frame_ns(self) -> int:
        """The length of a usual frame, of which a refresh may take a share."""

    def now_ns(self) -> int: ...

    def recorder_status(self) -> RecorderStatus: ...

    def latest(self) -> Capture:
        """Return the newest finished frames, whether or not a capture is held."""

    def hold(self, capture: Capture) -> None:
        """Pause on `capture`, which came from this source."""

    def resume(self) -> None: ...

    def take_fired_trigger(self) -> bool:
        """Return True, once, if a trigger began this pause. Its frame is the last of `held`."""


@runtime_checkable
class NearSource(Protocol):
    """A CaptureSource in the game's own process, whose frames can be read without a copy."""

    def read_history(self, reader: Callable[[bytes, Sequence[Frame], Sites], _T]) -> _T:
        """Return `reader(summaries, frames, sites)`, which must not keep `frames`."""
