"""Finds the site that a finding names, since a sampled line is not where its function begins."""

from framescope.core.analysis.hitches.cause import Cause
from framescope.core.model.sites import Kind, Site, Sites

_KINDS = {kind.label: kind for kind in reversed(Kind)}


def of_line(sites: Sites, name: str, file: str, line: int) -> Site:
    """Return the site called `name` that begins nearest above a line, or else a stand-in."""
    named = [site for _, site in sites.items() if site.name == name]
    above = [site for site in named if site.file == file and site.line <= line]
    return max(above or named[:1] or [Site(name, Kind.CALL, file, line)], key=lambda s: s.line)


def of_cause(sites: Sites, cause: Cause) -> Site:
    """Return the site of the cause's spans, or else a stand-in."""
    named = [s for _, s in sites.items() if (s.name, s.kind.label) == (cause.name, cause.kind)]
    near = [site for site in named if site.file == cause.file and site.line <= cause.line]
    if cause.kind == "call":
        near = [s for s in near if s.kind == Kind.LIBRARY and s.line == cause.line] or near[:1]
    unknown = Site(cause.name, _KINDS.get(cause.kind, Kind.SCOPE), cause.file, cause.line)
    return max(near or named[:1] or [unknown], key=lambda site: site.line)
