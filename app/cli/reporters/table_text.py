"""Tables for a terminal."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from framescope.core.text import location, printable

MAX_CELL = 60


def place(row: Mapping[str, Any]) -> str:
    return location(row["file"], row["line"]) if row["file"] else ""


def milliseconds(value_ms: float) -> str:
    if 0 < value_ms < 0.005:
        return "<0.01"
    return f"{value_ms:,.{2 if value_ms < 9.995 else 1 if value_ms < 999.95 else 0}f}"


def share(part: float, whole: float) -> str:
    return f"{part / whole:.1%}" if whole else ""


def _fitted(cell: str) -> str:
    cell = printable(cell)
    return cell if len(cell) <= MAX_CELL else cell[: MAX_CELL - 3] + "..."


def table(
    header: Sequence[str], rows: Sequence[Sequence[str]], numbers: range, indent: str = "  "
) -> Iterator[str]:
    """Yield the table's lines. The columns in `numbers` are set to the right."""
    cells = [[_fitted(cell) for cell in row] for row in (header, *rows) if row]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        sides = enumerate(zip(row, widths, strict=True))
        padded = (c.rjust(w) if n in numbers else c.ljust(w) for n, (c, w) in sides)
        yield (indent + "  ".join(padded)).rstrip()
