"""The rules by which a hooked graphics call is counted and timed."""

import sys
from collections.abc import Callable, Iterable, Sequence
from enum import IntFlag
from typing import NamedTuple, TypeAlias

from framescope.core.model.render_counts import Count

# Pairs of a Count and an amount, and (mode, vertices, instances) for each draw. -1 is for unknown.
Measured: TypeAlias = Sequence[tuple[object, ...]]


class Effect(IntFlag):
    """What a call does besides being counted."""

    NONE = 0
    DRAWS = 1  # it is part of an automatic GPU span
    ENDS_RUN = 2
    SUSPENDS = 4  # until a call that RESUMES, GL allows no query, or would not run it
    RESUMES = 8
    BINDS_TARGET = 16
    BINDS_BUFFER = 32  # as glBindBuffer
    HOLDS_RUN = 64  # more drawing follows that we cannot see
    ENDS_FRAME = 128  # counted only beside other calls: a game may draw through SDL


class Argument(NamedTuple):
    """Where a call has some value. C reads it, at a tenth of the cost of a `measure`."""

    position: int = -1
    keyword: str = ""
    # If it is missing, None or negative: the attributes that lead to it from the first argument.
    attributes: tuple[str, ...] = ()


def attribute(path: str) -> Argument:
    """Return the place of a value that a method's object holds, such as "program.name"."""
    return Argument(attributes=tuple(map(sys.intern, path.split("."))))


class Rule(NamedTuple):
    """How one function's calls are counted."""

    slot: int = -1  # the Count that each call adds 1 to
    effects: int = Effect.NONE
    hides: int = 0  # a mask() of what the call adds an unknown amount to
    measure: Callable[..., Measured] | None = None  # it gets the call's arguments
    span_name: str = ""  # with one, each call is a span on the CPU, tagged with its bytes
    mode: Argument | None = None
    vertices: Argument | None = None
    instances: Argument | None = None
    target: Argument | None = None  # the one that it binds, or draws on in place of the bound one
    pipeline: Argument | None = None  # the one that it binds
    hides_with_target: int = 0  # what a draw also hides when it has a `target` of its own
    # It gets the result and the arguments of each call, even of a nested one or with recording off.
    on_return: Callable[..., None] | None = None


def mask(counts: Iterable[Count]) -> int:
    """Return `counts` as a set of bits."""
    return sum(1 << count for count in set(counts))
