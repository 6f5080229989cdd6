"""Hitches that have their largest cause in common."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from framescope.core.analysis.hitches.cause import Cause
from framescope.core.analysis.hitches.detect import Hitch


class HitchGroup(NamedTuple):
    cause: Cause  # that of its worst hitch
    hitches: list[Hitch]
    extra_ns: int  # that the cause took in all of them together


def _key(cause: Cause) -> tuple[str, ...]:
    """A function's hitches may peak at different lines, and a collection strikes anywhere."""
    if cause.kind == "gc":
        return (cause.name,)
    return cause.name, cause.kind, cause.file, cause.thread, cause.function


def grouped(explained: Iterable[tuple[Hitch, Sequence[Cause]]]) -> list[HitchGroup]:
    """Return the groups, the costliest first. A hitch that has no cause is in none."""
    members: defaultdict[tuple[str, ...], list[tuple[Hitch, Cause]]] = defaultdict(list)
    for hitch, causes in explained:
        if causes:
            members[_key(causes[0])].append((hitch, causes[0]))
    groups = [
        HitchGroup(
            max((cause for _, cause in pairs), key=lambda cause: cause.extra_ns),
            [hitch for hitch, _ in pairs],
            sum(cause.extra_ns for _, cause in pairs),
        )
        for pairs in members.values()
    ]
    return sorted(groups, key=lambda group: -group.extra_ns)
