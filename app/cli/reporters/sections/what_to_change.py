"""The advice: what to change, and why."""

import textwrap
from collections.abc import Iterator

from framescope.cli.reporters.table_text import milliseconds, place
from framescope.core.analysis.sections.subject import Report
from framescope.core.text import printable

MAX_BRIEF = 3
WIDTH = 100
_INDENT = " " * 5


def _cost(piece: Report) -> str:
    if piece["hitch_ms"]:
        return f"up to {milliseconds(piece['hitch_ms'])} ms in a hitch"
    return f"{milliseconds(piece['ms'])} ms a frame" if piece["ms"] else ""


def _lines(number: int, piece: Report) -> Iterator[str]:
    facts = ", ".join(filter(None, (place(piece), _cost(piece))))
    heading = ": ".join(filter(None, (printable(piece["title"]), facts)))
    yield f"{number:3}. {heading} [{piece['id']}]"
    sentences = [piece["evidence"], piece["remedy"]]
    if piece["gain_ms"] is not None:
        sentences.append(f"On copies, that saved {milliseconds(piece['gain_ms'])} ms a frame.")
    for text in textwrap.wrap(printable(" ".join(sentences)), WIDTH - len(_INDENT)):
        yield _INDENT + text
    for text in piece["code"].splitlines():
        yield f"{_INDENT}    {printable(text)}"


def full(report: Report) -> Iterator[str]:
    if report["advice"]:
        yield "\nWhat to change"
    for number, piece in enumerate(report["advice"], 1):
        yield from _lines(number, piece)


def brief(report: Report) -> Iterator[str]:
    if advice := report["advice"]:
        yield "What to change:"
    for number, piece in enumerate(advice[:MAX_BRIEF], 1):
        yield from _lines(number, piece)
    if len(advice) > MAX_BRIEF:
        yield f"  and {len(advice) - MAX_BRIEF} more: use --save, then `framescope report`"
