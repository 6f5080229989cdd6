"""Writes a capture's report as a page."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from framescope.core.analysis import report
from framescope.core.analysis.memory.readings import readings_of
from framescope.core.analysis.sections import scopes
from framescope.core.analysis.sections.subject import Report, Subject
from framescope.core.formats.feed import Feed
from framescope.core.formats.html import chart
from framescope.core.formats.html.flame_bars import bars_of
from framescope.core.formats.html.rendering import render
from framescope.core.formats.html.source_lines import Excerpts
from framescope.core.model.capture import Capture
from framescope.core.text import file_name

MAX_LINES = 12
LEAST_LINE_SHARE = 0.01  # of the costliest line
MEMORY_COLUMNS = 200


def _timed_lines(typical: Report) -> list[Report]:
    """Return the game's lines with their work and blocked time together, the costliest first."""
    found = {(each["file"], each["line"], each["thread"]): each for each in typical["lines"]}
    for blocked in typical["blocked_lines"]:
        key = blocked["file"], blocked["line"], blocked["thread"]
        work_ms = found[key]["ms"] if key in found else 0
        larger = found[key] if work_ms > blocked["ms"] else blocked
        found[key] = larger | {"ms": work_ms + blocked["ms"], "blocked_ms": blocked["ms"]}
    return sorted(found.values(), key=lambda each: -each["ms"])


def _memory_outline(capture: Capture) -> str:
    """Return the path of the growth of memory over the run, from its lowest to its highest."""
    readings = readings_of(capture)
    if not readings or len(readings.seconds) < 3:
        return ""
    times_s = np.linspace(readings.seconds[0], readings.seconds[-1], MEMORY_COLUMNS)
    sizes = np.interp(times_s, readings.seconds, readings.grown_bytes)
    range_bytes = max(float(np.ptp(sizes)), 16 << 20)  # so that a wobble does not look like a leak
    return chart.outline(0.1 + 0.85 * (sizes - sizes.min()) / range_bytes)


def program_name(subject: Subject) -> str:
    """Return the name of the game's outermost file, or "" without samples."""
    if not (typical := subject.typical):
        return ""
    stacks = Counter(typical.samples.stack[typical.is_frames_thread].tolist()).most_common(20)
    paths = (typical.stacks.game_lines(stack) for stack, _ in stacks)
    return next((file_name(path[0].file) for path in paths if path), "")


def encode(feed: Feed) -> Iterator[bytes]:
    """Yield the page. Empty pieces come first, so that a running game gets its turn."""
    frames = [frame for batch in feed.batches for frame in batch]
    tail = feed.tail()
    capture = replace(tail.of_frames(frames, tail.unfinished), kept=tail.kept)
    subject = Subject(capture)
    found: Report = {}
    for section in report.WHOLE:
        if section is not scopes.section:  # the flame graph stands for them
            found |= section(subject)
            yield b""
    steady, typical = subject.steady, subject.typical
    lines = _timed_lines(found["typical"])
    has_chart = steady and len(capture) > 1
    yield render(
        "report.html",
        report=found,
        name=program_name(subject),
        is_complete=capture.is_complete,
        chart=chart.chart_of(steady, chart.fitting_top_ms(steady))
        if steady and has_chart
        else None,
        bars=bars_of(capture, typical.frames) if typical else [],
        lines=[e for e in lines[:MAX_LINES] if e["ms"] >= LEAST_LINE_SHARE * lines[0]["ms"]],
        excerpts=Excerpts(capture, lines),
        memory_outline=_memory_outline(capture),
        memory_columns=MEMORY_COLUMNS,
    )
