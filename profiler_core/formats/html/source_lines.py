"""The few lines of source that a page shows around a line."""

import textwrap
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from framescope.core.analysis.sections.subject import Report
from framescope.core.formats import sources
from framescope.core.model import fingerprints
from framescope.core.model.capture import Capture

MAX_LENGTH = 160  # of a line


class SourceLine(NamedTuple):
    number: int
    text: str
    ms: float  # in a mean frame


class Excerpts:
    """Reads the source in the capture, or else on disk, unless that has changed since it ran."""

    def __init__(self, capture: Capture, timed_lines: Iterable[Report]) -> None:
        self._capture = capture
        self._files: dict[str, list[str]] = {}
        self._ms: Counter[tuple[str, int]] = Counter()
        for each in timed_lines:
            self._ms[each["file"], each["line"]] += each["ms"]

    def around(self, file: str, line: int, reach: int) -> list[SourceLine]:
        """Return the lines up to `reach` from `line`, or none if they are unknown."""
        if file not in self._files:
            source = self._capture.sources.get(file) or sources.read(file)
            is_known = source and not fingerprints.has_changed(self._capture, file, source)
            self._files[file] = source.split("\n") if source and is_known else []
        if not 0 < line <= len(self._files[file]):
            return []
        first = max(1, line - reach)
        shown = [
            each.expandtabs(4).rstrip() for each in self._files[file][first - 1 : line + reach]
        ]
        texts = textwrap.dedent("\n".join(shown)).split("\n")
        return [
            SourceLine(number, text[:MAX_LENGTH], self._ms[file, number])
            for number, text in enumerate(texts, first)
            if text or first < number < line + reach
        ]
