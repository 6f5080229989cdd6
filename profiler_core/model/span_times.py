"""Sums over packed SPAN records. The C extension has faster functions of the same names."""

from typing import NamedTuple

from framescope.core.model.records import LATEST_NS, SPAN
from framescope.core.model.sites import Kind


class _Around(NamedTuple):
    start_ns: int
    kind: int


def kind_times_ns(records: bytes, kinds: bytearray, mask: int, since_ns: int, /) -> tuple[int, ...]:
    """Return, by Kind, the time after `since_ns` in which a span of that kind is the innermost.

    Only spans whose kind has its bit in `mask` take part.
    """
    totals_ns, reached_ns = [0] * len(Kind), LATEST_NS
    inside: list[_Around] = []
    spans = [
        (start_ns, end_ns, kinds[site])
        for start_ns, end_ns, site, _ in SPAN.iter_unpack(records)
        if mask >> kinds[site] & 1
    ]
    for start_ns, end_ns, kind in (*reversed(spans), (0, -LATEST_NS, 0)):  # backwards in time
        while inside:
            if (from_ns := max(inside[-1].start_ns, end_ns)) < reached_ns:
                totals_ns[inside[-1].kind] += reached_ns - from_ns
                reached_ns = from_ns
            if inside[-1].start_ns < end_ns:
                break
            inside.pop()
        reached_ns = min(reached_ns, end_ns)
        inside.append(_Around(max(start_ns, since_ns), kind))
    return tuple(totals_ns)


def longest_ns(records: bytes, wanted: bytearray, /) -> int:
    """Return the duration of the longest span of a site whose byte in `wanted` is set."""
    spans = SPAN.iter_unpack(records)
    return max(
        (end_ns - start_ns for start_ns, end_ns, site, _ in spans if wanted[site]), default=0
    )
