"""The split of a typical frame, and the lines that it went to."""

from collections.abc import Iterator

from framescope.cli.reporters.table_text import milliseconds, place, share, table
from framescope.core.analysis.sections.subject import Report
from framescope.core.text import printable

MAX_LINES, MAX_BRIEF_LINES, MAX_WAITS = 10, 3, 3
LEAST_SHARE = 0.02  # of the work, for a line to be listed
LEAST_WAIT_SHARE = 0.05  # of the frame, for the lines of a wait to be listed
BUSY_MACHINE_SHARE = 0.1  # of the frame, blocked at no line
_PARTS = {"gc": "garbage collection", "gil": "GIL", "overlay": "framescope"}


def _frame_ms(report: Report) -> float:
    return float(sum(report["typical"]["frame_split_ms"].values()))


def _what(line: Report, report: Report) -> str:
    function = "" if line["function"] == "<module>" else line["function"]
    what = ", in ".join(filter(None, (line["call"], function)))
    if line["thread"] == report["main_thread"]:
        return what
    return ", ".join(filter(None, (what, f"on thread {line['thread'] or 'unknown'}")))


def _top_lines(report: Report) -> list[Report]:
    lines = report["typical"]["lines"]
    least_ms = LEAST_SHARE * sum(line["ms"] for line in lines)
    return [line for line in lines if line["ms"] >= least_ms] or lines


def _table(title: str, lines: list[Report], report: Report) -> Iterator[str]:
    rows = [
        [
            milliseconds(line["ms"]),
            milliseconds(line["margin_ms"]),
            share(line["ms"], _frame_ms(report)),
            place(line),
            _what(line, report),
        ]
        for line in lines
    ]
    yield f"\n{title}"
    yield from table(["ms", "+/-", "share", "line", "what"], rows, range(3))


def full(report: Report) -> Iterator[str]:
    typical, frame_ms = report["typical"], _frame_ms(report)
    if not frame_ms:
        return
    parts = ", ".join(
        f"{_PARTS.get(name, name)} {milliseconds(ms)}"
        for name, ms in typical["frame_split_ms"].items()
        if ms >= 0.002 * frame_ms
    )
    whole = "a typical frame" if report["frames"] else "the whole run"
    if lines := _top_lines(report):
        yield from _table(f"The lines that work longest in {whole}", lines[:MAX_LINES], report)
    elif report["why_no_lines"]:
        yield f"\nLines have no times: {printable(report['why_no_lines'])}."
    for key, title in (("gil_holders", "The GIL was held by"), ("blocked_lines", "Blocked at")):
        waits = [line for line in typical[key] if line["ms"] >= LEAST_WAIT_SHARE * frame_ms]
        if waits:
            yield from _table(title, waits[:MAX_WAITS], report)
    yield f"\n{whole.capitalize()} takes {milliseconds(frame_ms)} ms: {parts}"
    placed_ms = sum(line["ms"] for line in typical["blocked_lines"])
    if lines and typical["frame_split_ms"]["blocked"] - placed_ms > BUSY_MACHINE_SHARE * frame_ms:
        yield "The machine was busy: other programs had the CPU, so functions seem slower below."


def brief(report: Report) -> Iterator[str]:
    lines = _top_lines(report)[:MAX_BRIEF_LINES]
    rows = [[f"{milliseconds(line['ms'])} ms", place(line), _what(line, report)] for line in lines]
    yield from table((), rows, range(1))
