"""Tells a begin() that will never meet its end() from one that is just long."""

from collections import defaultdict

from framescope.core.model.records import MAX_DEPTH, NO_SITE, OpenSpan
from framescope.core.model.sites import Kind, Site, Sites
from framescope.core.notices import warn_once

# One name, begun in this many different frames and still open in all of them.
LEAK_FRAMES = 8
# Or, where names vary or frames do not apply, this many open from one line.
LEAK_COUNT = MAX_DEPTH // 2


class LeakFinder:
    """Watches one thread."""

    def __init__(self, sites: Sites) -> None:
        self._sites = sites
        self._begun_in_frame: dict[int, int] = {}
        self._leaking_lines: set[tuple[str, int]] = set()

    def leaked(self, begun: list[OpenSpan], frame: int, ends_frames: bool) -> list[OpenSpan]:
        """Return which of the begin() scopes, open at the end of `frame`, to give up."""
        known = self._begun_in_frame
        self._begun_in_frame = {span.token: known.get(span.token, frame) for span in begun}
        by_line: defaultdict[tuple[str, int], list[OpenSpan]] = defaultdict(list)
        for span in begun:
            site = self._site(span)
            by_line[site.file, site.line].append(span)

        leaked = []
        for line, spans in by_line.items():
            repeats = ends_frames and (line in self._leaking_lines or self._repeats(spans))
            if repeats or len(spans) >= LEAK_COUNT:
                leaked += spans
                self._report(line, self._site(spans[-1]).name)
        return leaked

    def _site(self, span: OpenSpan) -> Site:
        return Site("", Kind.SCOPE) if span.site == NO_SITE else self._sites[span.site]

    def _repeats(self, spans: list[OpenSpan]) -> bool:
        frames: defaultdict[int, set[int]] = defaultdict(set)
        for span in spans:
            if span.site != NO_SITE:
                frames[span.site].add(self._begun_in_frame[span.token])
        return any(len(numbers) >= LEAK_FRAMES for numbers in frames.values())

    def _report(self, line: tuple[str, int], name: str) -> None:
        file, number = line
        if file:  # a begin() while disabled has no site
            self._leaking_lines.add(line)
            warn_once(
                ("leak", line),
                f"{file}:{number}: begin({name!r}) is called again and again with no end(), "
                "so it is not recorded",
            )
