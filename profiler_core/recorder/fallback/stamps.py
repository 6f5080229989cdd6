"""One GL context's timestamps: native/gpu/stamps.c in Python, less the automatic spans."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from framescope.core.model.records import (
    EDGE,
    MAX_DEPTH,
    MAX_STAMPS,
    NO_SITE,
    SPAN,
    SUBMISSION,
    Tags,
)
from framescope.core.recorder.protocols import Resolved, Taken

_PLAUSIBLE_NS = 60e9


class _Edge(NamedTuple):
    """An EDGE. Here each has a stamp of its own."""

    issued_ns: int
    site: int
    depth: int
    thread: int
    is_counted: int = 0
    stamp: int = 0


class _Issued(NamedTuple):
    query: int
    edge: _Edge
    tags: Tags | None


class Stamps:
    def __init__(
        self,
        stamp: Callable[[int, int], None],
        is_current: Callable[[], bool],
        pool: list[int],
        grow_pool: Callable[[], None],
        raw: tuple[int, int, int],
        /,
    ) -> None:
        """In C, `raw` replaces the first two: glQueryCounter, GetCurrentContext, the context."""
        self.is_armed = self.is_detailed = False
        self.latest_ns = self.largest_correction_ns = 0
        self.on_edge: Callable[[int, bool], None] = lambda depth, is_begin: None
        self._stamp, self._is_current = stamp, is_current
        self._pool, self._grow_pool = pool, grow_pool
        self._tokens: list[int] = []
        self._issued: list[_Issued] = []
        self._dropped = 0
        self._begun: dict[int, tuple[_Edge, int]] = {}  # by depth, each with its start
        self.clock: Callable[[], int] = int  # the recorder sets it

    @property
    def depth(self) -> int:
        return len(self._tokens)

    def begin(self, token: int, site: int, thread: int) -> bool:
        if len(self._issued) + self.depth + 2 > MAX_STAMPS or self.depth == MAX_DEPTH:
            self._dropped += 1
            return False
        self._tokens.append(token)
        self._add_edge(site, self.depth - 1, thread, None)
        return True

    def end(self, token: int, tags: Tags | None) -> None:
        is_current, count = self._is_current(), self._unwind(token)
        if count and is_current:
            self._add_edge(NO_SITE, self.depth, 0, tags)
            count -= 1
        self._dropped += count

    def abandon(self, token: int) -> None:
        self._dropped += self._unwind(token)

    def _unwind(self, token: int) -> int:
        """Forget a scope and those inside it. Returns how many they were."""
        count = self._tokens[::-1].index(token) + 1 if token in self._tokens else 0
        del self._tokens[self.depth - count :]
        return count

    def _add_edge(self, site: int, depth: int, thread: int, tags: Tags | None) -> None:
        if not self._pool:
            self._grow_pool()
        if not self._pool:
            self._dropped += 1
            return
        query, edge = self._pool.pop(), _Edge(self.clock(), site, depth, thread)
        self._stamp(query, self.depth)
        self.on_edge(self.depth, site != NO_SITE)
        self._issued.append(_Issued(query, edge, tags))

    def is_in_use(self) -> bool:
        return bool(self._issued) and self.is_armed and self._is_current()

    def take(self) -> Taken | None:
        issued, dropped, self.is_armed = self._issued[:], self._dropped, False
        if not (issued or dropped):
            return None
        del self._issued[: len(issued)]
        self._dropped -= dropped
        edges = b"".join([EDGE.pack(*each.edge) for each in issued])
        ends = [each for each in issued if each.edge.site == NO_SITE]
        tags = {index: each.tags for index, each in enumerate(ends) if each.tags}
        return Taken([each.query for each in issued], edges, b"", dropped, tags or None, b"", 0)

    def retire(self) -> None:
        self.is_armed, self._is_current = False, lambda: False

    def forget(self) -> None:
        self._begun.clear()

    def resolve(
        self,
        packed: bytes,
        tallies: bytes,
        draws: bytes,
        ticks: list[int],
        bits: int,
        calibration: tuple[int, int],
        /,
    ) -> Resolved | None:
        edges, half = list(map(_Edge._make, EDGE.iter_unpack(packed))), 1 << bits - 1
        (time_ns, previous), times_ns = calibration, []
        for tick in ticks:
            time_ns += (tick - previous + half) % (2 * half) - half
            previous = tick
            times_ns.append(time_ns)
        leads_ns = [edge.issued_ns - time_ns for edge, time_ns in zip(edges, times_ns, strict=True)]
        if any(abs(lead_ns) > _PLAUSIBLE_NS for lead_ns in leads_ns):
            return None
        early_ns = max([0, *leads_ns])
        self.largest_correction_ns = max(self.largest_correction_ns, early_ns)
        shift_ns = max([early_ns, *(self.latest_ns - first_ns for first_ns in times_ns[:1])])
        records, submissions, starts_ns, is_whole = [], [], [], True
        for edge, time_ns in zip(edges, times_ns, strict=True):
            self.latest_ns = max(self.latest_ns, time_ns + shift_ns)
            if edge.site != NO_SITE:
                self._begun[edge.depth] = edge, self.latest_ns
            elif edge.depth in self._begun:
                begin, start_ns = self._begun.pop(edge.depth)
                starts_ns.append(start_ns)
                records.append(SPAN.pack(start_ns, self.latest_ns, begin.site, edge.depth))
                submissions.append(SUBMISSION.pack(begin.issued_ns, begin.thread))
            else:
                is_whole = False
        earliest_ns = min([self.latest_ns, *starts_ns])
        spans = b"".join(records), b"".join(submissions)
        return Resolved(*spans, b"", earliest_ns, is_whole, b"")


class GlQueries:
    """Reads queries, given the address of glGetQueryObjectui64v."""

    _RESULT, _RESULT_AVAILABLE = 0x8866, 0x8867

    def __init__(self, get_query_object: int, /) -> None:
        from ctypes import POINTER, PYFUNCTYPE, c_uint, c_uint64

        self._get = PYFUNCTYPE(None, c_uint, c_uint, POINTER(c_uint64))(get_query_object)
        self._value = c_uint64()

    def read(self, queries: Sequence[int], /) -> list[int] | None:
        """Return every result, or None if the last is not there yet. Never waits."""
        if queries and not self._ask(queries[-1], self._RESULT_AVAILABLE):
            return None
        return [self._ask(query, self._RESULT) for query in queries]

    def _ask(self, query: int, name: int) -> int:
        self._value.value = 0
        self._get(query, name, self._value)
        return self._value.value
