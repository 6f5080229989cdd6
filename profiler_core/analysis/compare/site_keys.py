"""The keys under which a site of one capture is the same as a site of another."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeAlias

from framescope.core.model import samples
from framescope.core.model.capture import Capture
from framescope.core.model.sites import Kind, Site


class Key(NamedTuple):
    name: str
    kind: str
    file: str  # without its folder, and only if the name is not enough


KeyOf: TypeAlias = Callable[[Site], Key]


def game_functions(capture: Capture) -> list[Site]:
    """Return the game's functions that were sampled, whether or not they have spans."""
    rows = map(samples.Function._make, capture.tables[samples.FUNCTIONS].rows())
    own = (row for row in rows if row.owner == samples.Owner.GAME)
    return [Site(row.name, Kind.CALL, row.file, row.first_line) for row in own]


def site_keys(before: Capture, after: Capture) -> KeyOf:
    """Return a function that gives a site its key.

    Lines and folders move, so a file's name counts only where two files share a site's name. A
    function that went to another file or class keeps its key, unless several could be the one.
    """
    old, new = (
        [*(site for _, site in capture.sites.items()), *game_functions(capture)]
        for capture in (before, after)
    )
    shared = _shared_names(old) | _shared_names(new)

    def plain_key(site: Site) -> Key:
        is_shared = (site.name, site.kind) in shared and site.kind != Kind.GC
        return Key(site.name, site.kind.label, _base_name(site.file) if is_shared else "")

    gone, come = (
        {plain_key(site) for site in sites if site.kind in (Kind.CALL, Kind.GPU)}
        for sites in (old, new)
    )
    gone, come = gone - come, come - gone
    moved = _pairs(gone, come, lambda name: name)
    gone, come = gone - set(moved), come - set(moved.values())
    moved |= _pairs(gone, come, lambda name: name.rpartition(".")[2])
    return lambda site: moved.get(key := plain_key(site), key)


def _shared_names(sites: Iterable[Site]) -> set[tuple[str, Kind]]:
    files = defaultdict(set)
    for site in sites:
        files[site.name, site.kind].add(_base_name(site.file))
    return {name for name, found in files.items() if len(found) > 1}


def _pairs(gone: set[Key], come: set[Key], part: Callable[[str], str]) -> dict[Key, Key]:
    """Return the new key of each old one that alone shares a `part` of its name with it."""
    groups: defaultdict[tuple[str, str], tuple[list[Key], list[Key]]] = defaultdict(
        lambda: ([], [])
    )
    for side, keys in enumerate((gone, come)):
        for key in keys:
            groups[part(key.name), key.kind][side].append(key)
    return {
        old[0]: new[0]
        for (name, _), (old, new) in groups.items()
        if len(old) == len(new) == 1 and not name.startswith(("<", "__"))
    }


def _base_name(path: str) -> str:
    return os.path.basename(path.replace("\\", "/"))
