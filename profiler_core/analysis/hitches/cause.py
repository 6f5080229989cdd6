"""The cause of a hitch, as a record, and the one place that puts it into words."""

from enum import Enum, auto
from typing import NamedTuple

from framescope.core.analysis.samples.stacks import GameLine
from framescope.core.text import short_place

MEGABYTE = 1 << 20


class Circumstance(Enum):
    """How a cause held the frame up."""

    RAN = auto()  # on the frames' thread
    BLOCKED = auto()  # it kept that thread off the CPU
    PREEMPTED = auto()  # it was work, but the system took the CPU away for much of it
    BLOCKED_BY_THREAD = auto()  # it waited until `related` had run
    RAN_ON_GPU = auto()  # `related` waited for it
    HELD_GIL = auto()  # on another thread
    RAN_ON_THREAD = auto()  # `related`, if there is one, was held up meanwhile


class Cause(NamedTuple):
    name: str
    kind: str
    file: str  # with the line, the place in the game's code to look at
    line: int
    extra_ns: int
    function: str = ""  # the game's function in which it happened, if that is not `name`
    circumstance: Circumstance = Circumstance.RAN
    thread: str = ""  # on which it ran, if that is not the frames' thread
    related: "Cause | None" = None
    path: tuple[GameLine, ...] = ()  # the game's calls that led to it, outermost first
    size_bytes: int = 0  # that its calls moved, such as an upload's

    @property
    def what(self) -> str:
        """The cause in words, without its time."""
        words = self.name
        place = short_place(self.file, self.line) if self.file else ""
        if self.size_bytes >= MEGABYTE / 10:
            size_mb = self.size_bytes / MEGABYTE
            words += f", {size_mb:,.{0 if size_mb >= 9.95 else 1}f} MB"
            words, place = words + (f", at {place}" if place else ""), ""
        if self.function not in ("", "<module>"):
            words += f", in {self.function}"
        if place:
            words += f" ({place})"
        return ", ".join([words, *self._notes()])

    def _notes(self) -> list[str]:
        related = self.related
        where = "another thread" if self.kind == "thread" else f"on thread {self.thread}"
        match self.circumstance:
            case Circumstance.BLOCKED:
                return ["blocked: a lock, I/O or the system kept it off the CPU"]
            case Circumstance.PREEMPTED:
                return ["slowed down by a busy machine"]
            case Circumstance.BLOCKED_BY_THREAD if related:
                return [f"blocked while {related.what} ran"]
            case Circumstance.RAN_ON_GPU if related:
                return [f"on the GPU, for which {related.name} waited"]
            case Circumstance.HELD_GIL:
                return [where, "which held the GIL"]
            case Circumstance.RAN_ON_THREAD:
                held_up = [f"while this one was blocked in {related.what}"] if related else []
                return [where, *held_up]
        return []

    def __str__(self) -> str:
        extra_ms = self.extra_ns / 1e6
        return f"+{extra_ms:.{0 if extra_ms >= 9.95 else 1}f} ms: {self.what}"
