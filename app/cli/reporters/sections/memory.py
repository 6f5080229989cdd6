"""The growth of memory, and the lines that keep and allocate it."""

from collections.abc import Iterator

from framescope.cli.reporters.table_text import place, table
from framescope.core.analysis.memory.growth import MB
from framescope.core.analysis.memory.growth_text import size
from framescope.core.analysis.sections.subject import Report
from framescope.core.text import printable

MAX_LINES, MAX_BRIEF_LINES = 8, 3
LEAST_SHARE = 0.02  # of all lines together, for one to be listed
LEAST_GRAINS = 4  # fewer samples may be objects that happened to be in use


def _function(line: Report) -> str:
    return "" if line["function"] == "<module>" else str(line["function"])


def _keepers(memory: Report) -> list[Report]:
    total_mb = sum(line["kept_mb"] for line in memory["lines"])
    least_mb = max(LEAST_SHARE * total_mb, LEAST_GRAINS * memory["grain_kb"] / 1024)
    return [line for line in memory["lines"] if line["leak"] or line["kept_mb"] >= least_mb]


def _pace(line: Report) -> str:
    return f"{size(line['growth_mb_per_min'] * MB)} a minute" if line["leak"] else ""


def full(report: Report) -> Iterator[str]:
    memory = report["memory"]
    if memory["size_mb"] is None:
        return
    yield f"\n{printable(memory['text'])}"
    if keepers := _keepers(memory)[:MAX_LINES]:
        yield "\nThe lines whose objects stay alive, made after the first frame"
        rows = [[size(e["kept_mb"] * MB), _pace(e), place(e), _function(e)] for e in keepers]
        yield from table(["kept", "leak", "line", "in"], rows, range(2))
    if total := memory["bytes_per_frame"]:
        busy = [line for line in memory["lines"] if line["bytes_per_frame"] >= LEAST_SHARE * total]
        busy.sort(key=lambda line: -line["bytes_per_frame"])
        yield f"\nA frame allocates {size(total)}"
        rows = [[size(e["bytes_per_frame"]), place(e), _function(e)] for e in busy[:MAX_LINES]]
        yield from table(["a frame", "line", "in"] if rows else (), rows, range(1))


def brief(report: Report) -> Iterator[str]:
    """Yield something only about a leak, or if the user asked for --memory."""
    memory = report["memory"]
    if memory["leak"] or memory["grain_kb"]:
        yield printable(memory["text"])
        keepers = _keepers(memory)[:MAX_BRIEF_LINES]
        rows = [[f"{size(e['kept_mb'] * MB)} kept", place(e), _function(e)] for e in keepers]
        yield from table((), rows, range(1))
