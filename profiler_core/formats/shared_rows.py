"""The sites and table rows that frames refer to by number, for both full formats.

A file lists each one once, ahead of the first frame that may need it, so a cut file is whole.
"""

from typing import Any

from framescope.core.formats import values
from framescope.core.model.capture import Capture
from framescope.core.model.sites import MAX_SITES, Site
from framescope.core.model.tables import Cells, Tables


class SharedRows:
    """Remembers which of a capture's sites and table rows a file holds so far."""

    def __init__(self, capture: Capture) -> None:
        self._sites, self._tables = capture.sites, capture.tables
        self._written_sites: set[int] = set()
        self._written_rows: dict[str, int] = {}

    def take_new(self) -> dict[str, Any]:
        """Return the `sites` and `tables` that were added since the last call, as JSON values."""
        tables = {}  # before the sites, since rows may name sites that are being added meanwhile
        for name, table in self._tables.copy().items():
            written = self._written_rows.get(name, 0)
            if rows := table.rows(written):
                tables[name] = {"first": written, "rows": rows}
                self._written_rows[name] = written + len(rows)
        sites = {}
        if len(self._written_sites) < len(self._sites):
            sites = {n: site for n, site in self._sites.items() if n not in self._written_sites}
            self._written_sites.update(sites)
        return {"sites": [(number, *site) for number, site in sites.items()], "tables": tables}


def sites_in(listed: dict[str, Any]) -> dict[int, Site]:
    """Return the sites of what take_new() gave, by number."""
    return {
        values.whole(number, 0, MAX_SITES - 1): values.site_from(*fields)
        for number, *fields in listed["sites"]
    }


def add_rows(tables: Tables, listed: dict[str, Any]) -> None:
    """Add the table rows of what take_new() gave. Raises ValueError if earlier ones are missing."""
    for name, part in listed.get("tables", {}).items():
        if part["first"] != len(tables[name]):
            raise ValueError(f"rows of the table {name[:40]!r} are missing")
        tables[name].extend([_cells(row) for row in part["rows"]])


def _cells(row: list[Any]) -> Cells:
    return tuple([cell if type(cell) is str else values.int64(cell) for cell in row])
