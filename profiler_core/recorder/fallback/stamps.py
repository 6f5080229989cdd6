"""One GL context's timestamps: native/gpu/stamps.c in Python, less the automatic spans."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from framescope.core.model.records import EDGE, MAX_DEPTH, MAX_STAMPS, NO_SITE, SPAN, SUBMISSION

_PLAUSIBLE_NS = 60e9

Taken: TypeAlias = tuple[list[int], bytes, bytes, int]  # queries, edges, tallies, dropped
# Records, submissions, counts, the earliest start, and how far the frame had to be moved.
Resolved: TypeAlias = tuple[bytes, bytes, bytes, int, int]


class Stamps:
    def __init__(
        self,
        stamp: Callable[[int, int, bool], None],
        is_current: Callable[[], bool],
        pool: list[int],
        grow_pool: Callable[[], None],
        raw: tuple[int, int, int],
        /,
    ) -> None:
        """In C, `raw` replaces the first two: glQueryCounter, GetCurrentContext, the context."""
        self.is_armed = False
        self.latest_ns = 0
        self._stamp, self._is_current = stamp, is_current
        self._pool, self._grow_pool = pool, grow_pool
        self._tokens: list[int] = []
        self._issued: list[tuple[int, bytes]] = []
        self._dropped = 0
        self._begun: dict[int, tuple[int, int, int, int]] = {}
        self.clock: Callable[[], int] = int  # the recorder sets it

    @property
    def depth(self) -> int:
        return len(self._tokens)

    def begin(self, token: int, site: int, thread: int) -> bool:
        if len(self._issued) + self.depth + 2 > MAX_STAMPS or self.depth == MAX_DEPTH:
            self._dropped += 1
            return False
        self._tokens.append(token)
        self._add_edge(site, self.depth - 1, thread)
        return True

    def end(self, token: int) -> None:
        is_current, count = self._is_current(), self._unwind(token)
        if count and is_current:
            self._dropped += count - 1
            self._add_edge(NO_SITE, self.depth, 0)
        else:
            self._dropped += count

    def abandon(self, token: int) -> None:
        self._dropped += self._unwind(token)

    def _unwind(self, token: int) -> int:
        count = self._tokens[::-1].index(token) + 1 if token in self._tokens else 0
        del self._tokens[self.depth - count :]
        return count

    def _add_edge(self, site: int, depth: int, thread: int) -> None:
        if not self._pool:
            self._grow_pool()
        if not self._pool:
            self._dropped += 1
            return
        query, edge = self._pool.pop(), EDGE.pack(self.clock(), site, depth, thread, 0)
        self._stamp(query, self.depth, site != NO_SITE)
        self._issued.append((query, edge))

    def is_in_use(self) -> bool:
        return bool(self._issued) and self.is_armed and self._is_current()

    def lease(self, frames: int, until_ns: int, sentinel: tuple[int, int], /) -> bool:
        """Let it arm itself for some frames. Only C does: this one is armed in each."""
        return False

    def take(self) -> Taken | None:
        issued, dropped, self.is_armed = self._issued[:], self._dropped, False
        del self._issued[: len(issued)]
        self._dropped -= dropped
        edges = b"".join([edge for _, edge in issued])
        return ([query for query, _ in issued], edges, b"", dropped) if issued or dropped else None

    def retire(self) -> None:
        self.is_armed, self._is_current = False, bool

    def forget(self) -> None:
        self._begun.clear()

    def resolve(
        self,
        packed: bytes,
        tallies: bytes,
        ticks: list[int],
        bits: int,
        calibration: tuple[int, int],
        /,
    ) -> Resolved | None:
        edges, half = list(EDGE.iter_unpack(packed)), 1 << bits - 1
        (time_ns, previous), times_ns = calibration, []
        for tick in ticks:
            time_ns += (tick - previous + half) % (2 * half) - half
            previous = tick
            times_ns.append(time_ns)
        leads_ns = [
            issued_ns - time_ns for (issued_ns, *_), time_ns in zip(edges, times_ns, strict=True)
        ]
        if any(abs(lead_ns) > _PLAUSIBLE_NS for lead_ns in leads_ns):
            return None
        early_ns = max([0, *leads_ns])
        shift_ns = max([early_ns, *(self.latest_ns - first_ns for first_ns in times_ns[:1])])
        records, submissions, starts_ns = [], [], []
        for (issued_ns, site, depth, thread, _), time_ns in zip(edges, times_ns, strict=True):
            self.latest_ns = max(self.latest_ns, time_ns + shift_ns)
            if site != NO_SITE:
                self._begun[depth] = self.latest_ns, site, issued_ns, thread
            elif begun := self._begun.pop(depth, None):
                start_ns, begun_site, submit_ns, submitter = begun
                starts_ns.append(start_ns)
                records.append(SPAN.pack(start_ns, self.latest_ns, begun_site, depth))
                submissions.append(SUBMISSION.pack(submit_ns, submitter))
        earliest_ns = min([self.latest_ns, *starts_ns])
        return b"".join(records), b"".join(submissions), b"", earliest_ns, early_ns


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
