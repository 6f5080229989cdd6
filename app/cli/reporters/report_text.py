"""A report as lines for a terminal. A new section is one file in sections/."""

from collections.abc import Iterator

from framescope.cli.reporters.sections import (
    gpu_tables,
    hitch_list,
    memory,
    pace,
    site_tables,
    spent,
    what_to_change,
)
from framescope.core.analysis.sections.subject import Report
from framescope.core.text import printable

_BRIEF = (spent.brief, pace.brief, hitch_list.brief, memory.brief, what_to_change.brief)
_FULL = (
    what_to_change.full,
    spent.full,
    pace.full,
    hitch_list.full,
    memory.full,
    site_tables.full,
    gpu_tables.full,
)


def brief(report: Report) -> Iterator[str]:
    """Yield what `run` ends with."""
    yield printable(report["answer"])
    for section in _BRIEF:
        yield from section(report)


def full(report: Report, steady_scopes: list[Report]) -> Iterator[str]:
    """Yield the whole report. `steady_scopes` are of the frames after start-up."""
    yield printable(report["answer"])
    for section in _FULL:
        yield from section(report | {"steady_scopes": steady_scopes})
    if dropped := report["dropped"]:
        yield "\nLeft out: " + printable(", ".join(f"{n:,} {what}" for what, n in dropped.items()))
