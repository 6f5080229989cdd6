"""Tables: rows that attachments refer to by number, such as distinct lines or stack nodes."""

from collections.abc import Iterable
from typing import TypeAlias

MAX_ROWS = 1 << 20  # a table

Cells: TypeAlias = tuple[int | str, ...]


class Table:
    """Numbered rows. A table only ever grows, so captures share it, and files keep its numbers.

    It takes no lock: any thread may read it, but only one at a time may add to it.
    """

    def __init__(self) -> None:
        self._rows: list[Cells] = []
        self._numbers: dict[Cells, int] = {}

    def __getitem__(self, number: int) -> Cells:
        return self._rows[number]

    def __len__(self) -> int:
        return len(self._rows)

    def rows(self, first: int = 0) -> list[Cells]:
        """Return a copy of the rows from number `first` on."""
        return self._rows[first:]

    def intern(self, row: Cells) -> int | None:
        """Return the number of `row`, which is added if it is new. None if the table is full."""
        number = self._numbers.get(row)
        if number is None and len(self._rows) < MAX_ROWS:
            number = self._numbers[row] = len(self._rows)
            self._rows.append(row)
        return number

    def extend(self, rows: Iterable[Cells]) -> None:
        """Add rows that are numbered already, by a file or by C. intern() will not find them."""
        self._rows += rows


class Tables(dict[str, Table]):
    """Tables by name. One that nobody has filled is empty."""

    def __missing__(self, name: str) -> Table:
        return self.setdefault(name, Table())
