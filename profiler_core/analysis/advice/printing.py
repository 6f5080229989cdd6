"""Advice on writing to the console."""

import re
from collections.abc import Iterator, Sequence

from framescope.core.analysis.advice.case import Case
from framescope.core.analysis.advice.habits import calls_named, habit_ns, sampled_ns
from framescope.core.analysis.advice.piece import Advice
from framescope.core.analysis.samples.stacks import Level
from framescope.core.text import duration

_PRINT = re.compile("print|pprint|pp")


def _logs_to_console(levels: Sequence[Level]) -> bool:
    names = {level.name for level in levels}
    return "StreamHandler.emit" in names and "FileHandler.emit" not in names


def _piece(file: str, line: int, cost_ns: float, what: str) -> Advice:
    return Advice(
        "printing",
        "A line prints in every frame",
        file,
        line,
        cost_ns,
        f"{what}, which holds the game up for {duration(cost_ns)}.",
        "Remove it, or plot the value in the overlay.",
        'framescope.counter("bullets", len(bullets))',
    )


def printing(case: Case) -> Iterator[Advice]:
    for row in calls_named(case, _PRINT):
        if cost_ns := habit_ns(case, row):
            calls = round(row.calls / len(case.typical.frames))
            often = f"{calls:,} times a frame" if calls > 1 else "in most frames"
            yield _piece(row.site.file, row.site.line, cost_ns, f"{row.site.name} runs {often}")
    for line, cost_ns in sampled_ns(case, _logs_to_console).items():
        yield _piece(line.file, line.line, cost_ns, "It logs to the console frame after frame")
