"""The draws of a frame in detail, and GPU resources, added up in groups."""

from collections.abc import Collection, Iterable
from enum import StrEnum
from typing import NamedTuple, TypeVar

from framescope.core.model.gpu_detail import Draw, DrawKind
from framescope.core.model.gpu_resources import Resource, ResourceKind
from framescope.core.model.sites import Site

_T = TypeVar("_T")


class DrawKey(StrEnum):
    """What draws can be grouped by."""

    LINE = "line"
    PROGRAM = "program"
    TARGET = "target"


class DrawGroup(NamedTuple):
    """Each set holds what its draws had, and None if one's is unknown or does not apply."""

    first: int  # the place of its first draw in the frame, from 1
    draws: int
    duration_ns: int
    sites: frozenset[Site]
    kinds: frozenset[DrawKind]
    programs: frozenset[int | None]
    targets: frozenset[int | None]
    vertices: int | None  # of all instances
    instances: int | None


def only(values: Collection[_T]) -> _T | None:
    """Return the value of a set that has just one."""
    return next(iter(values)) if len(values) == 1 else None


def _total(amounts: list[int | None]) -> int | None:
    return None if None in amounts else sum(filter(None, amounts))


def draw_groups(draws: Iterable[Draw], keys: Collection[DrawKey]) -> list[DrawGroup]:
    """Return the groups of the draws that agree in all `keys`. With none, each draw is a group."""
    members: dict[object, list[Draw]] = {}
    firsts: dict[object, int] = {}
    for place, draw in enumerate(draws, 1):
        facts = {
            DrawKey.LINE: draw.site,
            DrawKey.PROGRAM: draw.program,
            DrawKey.TARGET: draw.target,
        }
        key = tuple([facts[each] for each in keys]) or place
        members.setdefault(key, []).append(draw)
        firsts.setdefault(key, place)
    return [_group(firsts[key], found) for key, found in members.items()]


def _group(first: int, draws: list[Draw]) -> DrawGroup:
    shaped = [draw for draw in draws if draw.kind == DrawKind.DRAW]
    return DrawGroup(
        first,
        len(draws),
        sum([draw.duration_ns for draw in draws]),
        frozenset([draw.site for draw in draws]),
        frozenset([draw.kind for draw in draws]),
        frozenset([draw.program for draw in draws]),
        frozenset([draw.target for draw in draws]),
        _total(
            [draw.instances and draw.vertices and draw.vertices * draw.instances for draw in shaped]
        ),
        _total([draw.instances for draw in shaped]),
    )


class ResourceGroup(NamedTuple):
    """The resources of one kind that one line made."""

    kind: ResourceKind
    site: Site
    members: list[Resource]

    @property
    def size_bytes(self) -> int | None:
        """The total of those whose size is known, if any is."""
        sizes = [member.size_bytes for member in self.members if member.size_bytes is not None]
        return sum(sizes) if sizes else None


def resource_groups(resources: Iterable[Resource]) -> list[ResourceGroup]:
    """Return the groups, the largest first."""
    members: dict[tuple[ResourceKind, Site], list[Resource]] = {}
    for resource in resources:
        members.setdefault((resource.kind, resource.site), []).append(resource)
    groups = [ResourceGroup(*key, found) for key, found in members.items()]
    return sorted(groups, key=lambda group: -(group.size_bytes or 0))
