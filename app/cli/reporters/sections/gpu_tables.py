"""The GPU's time for each function, the render statistics, frames in detail, and resources."""

import textwrap
from collections import Counter
from collections.abc import Iterator

from framescope.cli.reporters.table_text import milliseconds, place, share, table
from framescope.core import text
from framescope.core.analysis.sections.subject import Report

MAX_FUNCTIONS, MAX_LINES = 12, 8
WIDTH = 100


def _paragraph(words: str) -> list[str]:
    return textwrap.wrap(text.printable(words), WIDTH, initial_indent="  ", subsequent_indent="  ")


def _top(rows: list[Report], most: int, noun: str) -> str:
    return f": the top {most} of {text.counted(len(rows), noun)}" if len(rows) > most else ""


def _functions(gpu: Report) -> Iterator[str]:
    functions, is_timed = gpu["functions"], not gpu["warning"]
    unit = "in ms a typical frame" if gpu["frames"] else "in ms"
    yield f"\nGPU, {unit if is_timed else 'without times'}{_top(functions, MAX_FUNCTIONS, 'name')}"
    if not is_timed:
        yield from _paragraph(f"{gpu['warning']}.")
    elif gpu["busy_ms"] is None:
        yield "  Part of every frame was not timed."
    whole_ms = sum(each["self_ms"] or 0 for each in functions)
    header = [*(["self", "share", "total"] if is_timed else []), "draws", "vertices"]
    rows = []
    for each in functions[:MAX_FUNCTIONS]:
        self_ms, times = each["self_ms"], []
        if is_timed:
            times = [
                milliseconds(self_ms),
                share(self_ms, whole_ms),
                milliseconds(each["total_ms"]),
            ]
        counts = [text.mean_count(each["statistics"][name]) for name in ("draw_calls", "vertices")]
        rows.append([*times, *counts, each["name"], place(each)])
    yield from table([*header, "name", "source"], rows, range(len(header)))


def _statistics(means: Report) -> Iterator[str]:
    known = [
        f"{name.replace('_', ' ')} {text.size(mean) if 'bytes' in name else text.mean_count(mean)}"
        for name, mean in means.items()
        if mean
    ]
    unknown = [name.replace("_", " ") for name, mean in means.items() if mean is None]
    if len(unknown) < len(means) - 1:  # presents are always known
        yield "\nRender statistics of a typical frame"
        yield from _paragraph(", ".join(known))
        yield from _paragraph(f"Unknown: {', '.join(unknown)}") if unknown else ()


def _detail(detail: Report) -> Iterator[str]:
    lines, draws = detail["lines"], text.counted(len(detail["draws"]), "draw")
    untimed = f", and {detail['untimed']:,} untimed" if detail["untimed"] else ""
    yield f"\nFrame {detail['frame']} in detail, {draws}{untimed}{_top(lines, MAX_LINES, 'line')}"
    rows = [
        [
            "?" if each["ms"] is None else milliseconds(each["ms"]),
            *(text.value(each[name]) for name in ("draws", "vertices")),
            *(each["function"], place(each)),
        ]
        for each in lines[:MAX_LINES]
    ]
    yield from table(["ms", "draws", "vertices", "function", "source"], rows, range(3))


def _resources(resources: Report) -> Iterator[str]:
    kinds, lines = Counter(each["kind"] for each in resources["live"]), resources["lines"]
    held = ", ".join(text.counted(count, kind) for kind, count in kinds.items())
    size = f"{text.size(resources['bytes'])} in " if resources["bytes"] else ""
    yield f"\nGPU resources, {size}{held}{_top(lines, MAX_LINES, 'line')}"
    rows = [
        [
            "" if each["bytes"] is None else text.size(each["bytes"]),
            *(f"{each['count']:,}", each["kind"], each["function"], place(each)),
        ]
        for each in lines[:MAX_LINES]
    ]
    yield from table(["size", "count", "kind", "made in", "source"], rows, range(2))


def full(report: Report) -> Iterator[str]:
    if not (gpu := report["gpu"]):
        return
    if gpu["functions"]:
        yield from _functions(gpu)
    yield from _statistics(gpu["statistics"])
    for detail in gpu["details"]:
        yield from _detail(detail)
    if gpu["details"]:
        yield from _paragraph(gpu["details"][-1]["note"])
    if gpu["resources"]["live"]:
        yield from _resources(gpu["resources"])
