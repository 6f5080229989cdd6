"""The interface that the C recorder and the Python fallback share."""

from collections.abc import Callable, Sequence
from types import FrameType
from typing import Any, NamedTuple, Protocol

from framescope.core.model.records import LogContents, Tags


class Queue(Protocol):
    """What times a scope on the GPU."""

    def begin(self, token: int, site: int, thread: int, /) -> bool:
        """Start timing a scope. Return False if it cannot be timed."""

    def end(self, token: int, tags: Tags | None, /) -> None: ...


class Taken(NamedTuple):
    """What one context's stamps hand over at the end of a frame. C gives a plain tuple."""

    queries: list[int]  # in the order in which they were issued
    edges: bytes
    tallies: bytes
    dropped: int
    tags: dict[int, Tags] | None  # of scopes, by how many ends came before each one's
    draws: bytes  # of a frame in detail
    untimed_draws: int


class Resolved(NamedTuple):
    """The spans that came of a Taken. C gives a plain tuple."""

    records: bytes
    submissions: bytes
    counts: bytes
    earliest_ns: int
    is_whole: bool  # every end had its begin, and so has a record
    draws: bytes


class Stamps(Protocol):
    """One GL context's timestamps."""

    is_armed: bool
    is_detailed: bool  # each draw of this frame is to be timed
    on_edge: Callable[[int, bool], None]  # if set, it gets the depth after each edge, and is_begin

    @property
    def latest_ns(self) -> int: ...

    @property
    def depth(self) -> int: ...

    @property
    def largest_correction_ns(self) -> int:
        """The most that a frame was ever moved, so that no span runs before it was issued."""

    def take(self) -> tuple[Any, ...] | None:
        """Return the fields of a Taken, or None if nothing was issued since the last call."""

    def retire(self) -> None:
        """Issue no more stamps: the context is gone."""

    def forget(self) -> None:
        """Forget the spans that began in a batch which was lost."""

    def resolve(
        self,
        edges: bytes,
        tallies: bytes,
        draws: bytes,
        ticks: list[int],
        bits: int,
        calibration: tuple[int, int],
        /,
    ) -> tuple[Any, ...] | None:
        """Return the fields of a Resolved, or None if the ticks are absurd."""


class GlQueries(Protocol):
    def read(self, queries: Sequence[int], /) -> list[int] | None:
        """Return every result, or None if the last is not there yet. Never waits."""


class Log(Protocol):
    """One thread's open scopes and finished spans."""

    track: int
    suspended: int  # while set, calls to a graphics API are not counted

    def peek(self) -> LogContents | None:
        """Return what the log holds, or None if that is nothing."""

    def take(self) -> LogContents | None:
        """Return what peek() would, and remove the finished spans."""

    def discard(self, token: int, /) -> None:
        """Forget a begin() whose end() will never come."""

    def innermost_tags(self) -> Tags | None:
        """Return the running scope's dict of tags. None without one, or past MAX_TAGGED."""

    def tally(self) -> bytes | None:
        """Return the running totals of render statistics, if any were counted."""

    def take_counts(self) -> bytes | None:
        """Return how far those totals have grown since the last call."""


class Scope(Protocol):
    """A context manager that may be kept, re-entered and shared between threads."""

    def __enter__(self) -> None: ...

    def __exit__(self, *exception: object) -> None: ...


class Recorder(Protocol):
    """Opens and closes scopes, each in its thread's log."""

    enabled: bool
    find_queue: Callable[[int, Any], object] | None  # returns a Queue, Stamps or None
    find_caller: Callable[[str, int, FrameType], tuple[int, FrameType | None]] | None
    start_run: Callable[[], object] | None  # returns Stamps or None

    def scope(self, name: object) -> Scope:
        """Time a `with` block, and note its file and line."""

    def gpu_scope(self, name: object, encoder: object = None) -> Scope:
        """Time the commands of a `with` block on the GPU, and the block itself on the CPU."""

    def begin(self, name: object) -> None:
        """Open a scope that end() closes, on the same thread."""

    def end(self, name: object = None) -> None:
        """Close this thread's latest begin() of that name."""

    def scope_at(self, site: int, /) -> Scope: ...

    def gpu_scope_at(self, site: int, gpu_site: int, /) -> Scope: ...

    def own_scope_at(self, site: int, /) -> Scope:
        """Return a scope that is timed on the GPU too, but only beside the game's GPU spans."""

    def caller_site(self, name: str, kind: int, /) -> int:
        """Return a site at the line of the game that led here."""

    def record(self, site: int, start_ns: int, /) -> None:
        """Add a span that ends now, for work that could not be inside a scope."""

    def wrap(self, function: Callable[..., Any], site: int, binds: bool, /) -> Callable[..., Any]:
        """Return `function` with each call timed. With `binds`, it becomes a method in a class."""

    def wrap_calls(
        self, function: Callable[..., Any], name: str, kind: int, binds: bool, /
    ) -> Callable[..., Any]:
        """Like wrap(), with the line of each call as its site."""

    def set_listener(self, listener: Callable[[int, bool], None] | None, /) -> None:
        """Have `listener(site, is_begin)` called at both ends of each scope."""

    def end_run(self) -> None:
        """End the calling thread's automatic GPU span."""
