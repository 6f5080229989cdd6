"""Finds the sites that belong to a sampled function or line."""

import functools
import re
from collections import defaultdict

from framescope.core.analysis.samples.stacks import Level
from framescope.core.model.sites import Kind, Site, Sites

_GL_FUNCTION = re.compile("gl[A-Z]")


class SiteIndex:
    def __init__(self, sites: Sites) -> None:
        self._known = {site for _, site in sites.items()}
        self._calls: defaultdict[tuple[str, int], list[Site]] = defaultdict(list)
        for site in sorted(self._known):
            if site.kind == Kind.LIBRARY:
                self._calls[site.file, site.line].append(site)

    def is_traced(self, level: Level) -> bool:
        """Return whether the level's function has ever had a span, automatic or by @profile."""
        return level.site in self._known or level.site._replace(kind=Kind.SCOPE) in self._known

    def calls_at(self, file: str, line: int) -> list[Site]:
        """Return the library calls that the tracer has seen at a line of the game."""
        return self._calls.get((file, line), [])

    def call_into(self, callee: Level, caller: Level) -> list[Site]:
        """Return the sites that may stand for the game's call of a library's Python function."""
        if callee.site in self._known and callee.site not in self.calls_at(*caller.place):
            return [callee.site]
        calls, name = self.calls_at(*caller.place), callee.name.removesuffix(".__init__")
        last_word = name.rpartition(".")[-1]
        # A library's uploads and GPU resources have sites at the game's line too.
        written = [s for s in calls if not _GL_FUNCTION.match(s.name) and s.name != caller.name]
        named = [site for site in calls if site.name.rpartition(".")[-1] == last_word]
        return named or written or calls


@functools.lru_cache(maxsize=2)
def _index(sites: Sites, _count: int) -> SiteIndex:
    return SiteIndex(sites)


def index_of(sites: Sites) -> SiteIndex:
    """Return the index of `sites`, which is made again only when they have grown."""
    return _index(sites, len(sites))
