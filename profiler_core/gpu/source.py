"""What the GPU timer needs from a graphics API."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from framescope.core.model.records import Tags

TIMERS = ("auto", "timestamp", "elapsed")
COUNTERS = ("samples", "pipeline", "intel")


class QueryOptions(NamedTuple):
    timer: str = "auto"
    counters: tuple[str, ...] = ()


class NoTimerError(Exception):
    """The context cannot be timed in this way. The message says why."""


class VoidError(Exception):
    """These results mean nothing, though later ones may."""


class TimestampSource(ABC):
    """One queue's timestamps, in nanoseconds. Called only while its context is current."""

    name = device = ""
    bits = 64  # the counter wraps at this width
    warning = note = ""  # for its track
    raw = (0, 0, 0)  # see Stamps

    @abstractmethod
    def create(self, count: int, /) -> list[int]: ...

    @abstractmethod
    def delete(self, queries: Sequence[int], /) -> None: ...

    @abstractmethod
    def stamp(self, query: int, depth: int, is_begin: bool, /) -> None:
        """`depth` is how many scopes are open after it."""

    @abstractmethod
    def read(self, queries: Sequence[int], /) -> list[int] | None:
        """Every result, or None if some are still to come. Never waits."""

    @abstractmethod
    def clock(self) -> int:
        """The GPU's time now, without waiting for queued work."""

    @abstractmethod
    def exists(self) -> bool:
        """False if the context was destroyed and another has its handle."""

    @abstractmethod
    def finish(self) -> None:
        """Wait for the queue. Never in a game that did not ask for it."""

    def raw_sentinel(self) -> tuple[int, int]:
        """With which C can ask exists(): the address of glIsQuery, or 0, and a query."""
        return 0, 0

    def video_memory(self) -> tuple[str, float] | None:
        """A counter's name and value."""
        return None

    def yield_to_game(self, target: int, /) -> None:  # noqa: B027
        """The game is about to begin a query of its own."""


class Probe(Protocol):
    """Measures something besides time, between the same stamps."""

    def stamp(self, query: int, depth: int, is_begin: bool, /) -> None: ...

    def is_ready(self, queries: Sequence[int], /) -> bool: ...

    def read(self, queries: Sequence[int], /) -> list[Tags]:
        """For each of these stamps that ended a span. Call it for every frame, in turn."""

    def yield_to_game(self, target: int, /) -> None: ...

    def close(self) -> None: ...


class GpuApi(Protocol):
    def current_context(self) -> int:
        """0 if the calling thread has none."""

    def open_source(self, query_options: QueryOptions, /) -> TimestampSource:
        """For the current context. Raises NoTimerError."""

    def open_probes(self, query_options: QueryOptions, /) -> list[Probe]: ...
