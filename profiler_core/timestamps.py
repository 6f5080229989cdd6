"""What the GPU timer needs from a graphics API."""

from collections.abc import Sequence
from typing import Protocol


class NoTimerError(Exception):
    """The context cannot be timed. The message says why."""


class TimestampSource(Protocol):
    """One queue's timestamps, in nanoseconds. Called only while its context is current."""

    bits: int  # the counter wraps at this width
    warning: str  # why its times cannot be trusted, if so

    def create(self, count: int, /) -> list[int]: ...

    def delete(self, queries: Sequence[int], /) -> None: ...

    def stamp(self, query: int, /) -> None: ...

    def read(self, queries: Sequence[int], /) -> list[int] | None:
        """Every result, or None if some are still to come. Never waits."""

    def clock(self) -> int:
        """The GPU's time now, without waiting for queued work."""

    def exists(self) -> bool:
        """False if the context was destroyed and another has its handle."""

    def finish(self) -> None:
        """Wait for the queue. Only for the end of a run."""


class GpuApi(Protocol):
    def current_context(self) -> int:
        """0 if the calling thread has none."""

    def open_source(self) -> TimestampSource:
        """For the current context. Raises NoTimerError."""
