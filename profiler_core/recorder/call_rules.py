"""The rules by which a hooked graphics call adds to the render statistics."""

from collections.abc import Callable, Iterable, Sequence
from enum import IntFlag
from typing import NamedTuple

from framescope.core.model.render_counts import Count


class Effect(IntFlag):
    """What a call does besides being counted. counted.c mirrors these values."""

    NONE = 0
    DRAWS = 1  # it is part of an automatic GPU span
    ENDS_RUN = 2
    SUSPENDS = 4  # until a call that RESUMES, GL allows no query, or would not run it
    RESUMES = 8
    BINDS_TARGET = 16  # its last argument
    BINDS_PIPELINE = 32  # its last argument
    BINDS_BUFFER = 64  # as glBindBuffer
    HAS_OWN_TARGET = 128  # its first argument, and not the bound one
    HOLDS_RUN = 256  # more drawing follows that we cannot see
    NEVER_ALONE = 512  # or a game that draws through SDL would show a present and 0 draw calls


class Rule(NamedTuple):
    """How one function's calls are counted."""

    slot: int = -1  # the Count that each call adds 1 to
    effects: int = Effect.NONE
    vertices_at: int = -1  # the index of an argument, with the mode as the first
    instances_at: int = -1
    hides: int = 0  # a mask() of what the call adds an unknown amount to
    # Gets the arguments. Returns (Count, amount) pairs, and (mode, vertices, instances) of draws.
    measure: Callable[..., Sequence[tuple[object, ...]]] | None = None


def mask(counts: Iterable[Count]) -> int:
    """Return `counts` as a set of bits."""
    return sum(1 << count for count in set(counts))
