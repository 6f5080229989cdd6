"""What the GPU timer needs from a graphics API."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from framescope.core.model.records import Tags

TIMERS = ("auto", "timestamp", "elapsed")
COUNTERS = ("samples", "pipeline", "intel")


class QueryOptions(NamedTuple):
    """Which of TIMERS and COUNTERS the user asked for."""

    timer: str = "auto"
    counters: tuple[str, ...] = ()


class NoTimerError(Exception):
    """The context cannot be timed in this way. The message says why."""


class VoidError(Exception):
    """These results mean nothing, though later ones may."""


class RawCalls(NamedTuple):
    """Addresses with which C stamps, and checks the context, without Python. 0 is for none."""

    query_counter: int = 0
    current_context: int = 0
    context: int = 0  # what that returns while ours is current


class RawReading(NamedTuple):
    """Addresses with which C reads results without Python."""

    is_query: int
    sentinel: int  # a query of ours, which shows that no other context has taken the handle
    get_query_object: int
    get_integers: int  # 0 if the context has no query buffers to ask about


class TimestampSource(ABC):
    """One queue's timestamps, in nanoseconds. Called only while its context is current."""

    name = device = ""
    bits = 64  # the counter wraps at this width
    warning = note = ""  # for its track
    raw = RawCalls()

    @abstractmethod
    def create(self, count: int, /) -> list[int]:
        """Return new queries: about `count`, or none if it cannot make any just now."""

    @abstractmethod
    def delete(self, queries: Sequence[int], /) -> None: ...

    @abstractmethod
    def stamp(self, query: int, depth: int, /) -> None:
        """Have `query` note the GPU's time. `depth` is 0 if no span is open after it."""

    @abstractmethod
    def read(self, queries: Sequence[int], /) -> list[int] | None:
        """Return every result, or None if some are still to come. Never waits."""

    @abstractmethod
    def clock(self) -> int:
        """Return the GPU's time now, without waiting for queued work."""

    @abstractmethod
    def exists(self) -> bool:
        """Return False if the context was destroyed and another has its handle."""

    @abstractmethod
    def finish(self) -> None:
        """Wait for the queue. Never in a game that did not ask for it."""

    def raw_reading(self) -> RawReading | None:
        """Return the means by which C can do what exists() and read() do, if there are any."""
        return None

    def video_memory(self) -> tuple[str, float] | None:
        """Return a counter's name and value, if the driver tells."""
        return None

    def yield_to_game(self, target: int, /) -> None:  # noqa: B027
        """Give way to a query that the game is about to begin."""


class Meter(Protocol):
    """Measures something besides time, between the edges of the same spans."""

    def add_edge(self, depth: int, is_begin: bool, /) -> None:
        """Begin or end a span. `depth` is how many are open after it."""

    def is_ready(self, edge_count: int, /) -> bool:
        """Return whether the results of that many of the oldest unread edges have come."""

    def read(self, edge_count: int, /) -> list[Tags]:
        """Take that many edges, and return tags for each of them that ended a span."""

    def yield_to_game(self, target: int, /) -> None: ...

    def close(self) -> None: ...


class GpuApi(Protocol):
    """An API whose commands go to the calling thread's current context."""

    def current_context(self) -> int:
        """Return the handle of the calling thread's context, or 0."""

    def open_source(self, query_options: QueryOptions, /) -> TimestampSource:
        """Return a timer for the current context, or raise NoTimerError."""

    def open_meters(self, query_options: QueryOptions, /) -> list[Meter]: ...
