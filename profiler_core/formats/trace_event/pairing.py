"""Pairs a trace's begin and end events into spans."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

NO_NAME = 0


class Edge(NamedTuple):
    """A begin or an end event."""

    time_ns: int
    is_begin: bool
    name: int  # its hash, or NO_NAME
    site: int
    args: dict[str, Any] | None
    process: str = ""  # of an async event


class Pair(NamedTuple):
    begin: Edge
    end_ns: int | None  # None if it was still open when the trace ended
    args: dict[str, Any]  # of both events


class _Overtaken(NamedTuple):
    """A begin that was still open when the span around it ended."""

    begin: Edge
    at_ns: int


class Pairing:
    """Pairs the edges of one thread, or of one async id.

    An end closes the innermost begin of its name, or the innermost of all if it has none. Ends
    that share a time may come in any order.
    """

    def __init__(self) -> None:
        self.stray_ends = 0
        self._stack: list[Edge] = []
        self._open_names: Counter[int] = Counter()
        self._overtaken: defaultdict[int, list[_Overtaken]] = defaultdict(list)  # by name
        # Of the current moment: the names that it overtook, and the ends that found no begin.
        self._now_ns: int | None = None
        self._overtaken_now: list[int] = []
        self._early_ends: defaultdict[int, list[Edge]] = defaultdict(list)

    def pairs(self, edges: Iterable[Edge]) -> Iterator[Pair]:
        """Yield a pair for every begin. Ends that have none are counted in `stray_ends`."""
        for edge in sorted(edges, key=lambda each: each.time_ns):
            if edge.time_ns != self._now_ns:
                self._now_ns = edge.time_ns
                self._overtaken_now.clear()
                self._early_ends.clear()
            if not edge.is_begin:
                if begin := self._close(edge):
                    yield _pair(begin, edge)
                else:
                    self._early_ends[edge.name].append(edge)
                    self.stray_ends += 1
            elif edge.name != NO_NAME and (ends := self._early_ends.get(edge.name)):
                self.stray_ends -= 1
                yield _pair(edge, ends.pop())
            else:
                self._stack.append(edge)
                self._open_names[edge.name] += 1
        for begin in self._stack:
            yield Pair(begin, None, begin.args or {})
        for overtaken in self._overtaken.values():
            for begin, at_ns in overtaken:
                yield Pair(begin, at_ns, {**(begin.args or {}), "unfinished": True})

    def _close(self, end: Edge) -> Edge | None:
        """Remove and return the begin that `end` closes, if there is one."""
        if end.name == NO_NAME:
            while self._overtaken_now:
                if self._was_overtaken_now(name := self._overtaken_now.pop()):
                    return self._overtaken[name].pop().begin
            return self._pop() if self._stack else None
        if self._open_names[end.name] and not self._was_overtaken_now(end.name):
            while (begin := self._pop()).name != end.name:
                self._overtaken[begin.name].append(_Overtaken(begin, end.time_ns))
                self._overtaken_now.append(begin.name)
            return begin
        overtaken = self._overtaken.get(end.name)
        return overtaken.pop().begin if overtaken else None

    def _was_overtaken_now(self, name: int) -> bool:
        overtaken = self._overtaken.get(name)
        return overtaken[-1].at_ns == self._now_ns if overtaken else False

    def _pop(self) -> Edge:
        begin = self._stack.pop()
        self._open_names[begin.name] -= 1
        return begin


def _pair(begin: Edge, end: Edge) -> Pair:
    return Pair(begin, end.time_ns, {**(begin.args or {}), **(end.args or {})})


def by_process_if_whole(edges: list[Edge]) -> list[list[Edge]]:
    """Return the edges of one async id in the groups that pair among themselves.

    An id is global, but processes often count their own from 1. So they are kept apart, unless
    one ends what another began.
    """
    groups: defaultdict[str, list[Edge]] = defaultdict(list)
    surplus: Counter[str] = Counter()
    for edge in edges:
        groups[edge.process].append(edge)
        surplus[edge.process] += 1 if edge.is_begin else -1
    return [edges] if min(surplus.values()) < 0 else list(groups.values())
