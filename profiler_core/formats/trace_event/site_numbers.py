"""Gives numbers to the sites of a trace, whose events spell them out."""

from collections import Counter

from framescope.core.model.sites import MAX_SITES, Site, Sites


class SiteNumbers:
    """A file of ours lists its sites' numbers, and they are kept: attachments refer to them."""

    def __init__(self) -> None:
        self.sites = Sites(Counter())
        self._numbers: dict[Site, int] = {}
        self._taken: set[int] = set()
        self._free = iter(range(1, MAX_SITES))

    def keep(self, listed: dict[int, Site]) -> None:
        """Take over the numbers that a file lists."""
        if not self._taken:
            # What an edit added is numbered from the far end, since more lists may follow.
            self._free = reversed(range(1, MAX_SITES))
        for number, site in listed.items():
            if number not in self._taken:
                self._add(number, site)

    def number_of(self, site: Site) -> int | None:
        """Return the number of `site`, or None if it is new and none is left."""
        if site not in self._numbers:
            number = next((number for number in self._free if number not in self._taken), None)
            if number is None:
                return None
            self._add(number, site)
        return self._numbers[site]

    def _add(self, number: int, site: Site) -> None:
        self._taken.add(number)
        self._numbers.setdefault(site, number)
        self.sites.restore(number, site)
