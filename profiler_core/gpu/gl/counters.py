"""Samples passed and pipeline statistics. These queries do not nest either, so they too are split
at each edge and summed."""

from typing import NamedTuple

from framescope.core.gpu.gl.queries import GlQueryCalls
from framescope.core.model.records import Tags
from framescope.core.notices import warn_once

_SAMPLES_PASSED, _ANY_SAMPLES, _ANY_SAMPLES_CONSERVATIVE = 0x8914, 0x8C2F, 0x8D6A
_PIPELINE = {
    "vertices_submitted": 0x82EE,
    "primitives_submitted": 0x82EF,
    "vertex_shader_invocations": 0x82F0,
    "fragment_shader_invocations": 0x82F4,
    "clipping_input_primitives": 0x82F6,
    "clipping_output_primitives": 0x82F7,
}
_COMPUTE_INVOCATIONS = 0x82F5
_POOL_STEP = 64


class _Edge(NamedTuple):
    depth: int
    is_begin: bool
    query: int  # which ran from here to the next edge, or 0


class GlCounter:
    """A meter for one kind of query. `rivals` are the other kinds that share its active one."""

    def __init__(self, calls: GlQueryCalls, name: str, target: int, *rivals: int) -> None:
        self._calls, self._name, self._target = calls, name, target
        self._targets = (target, *rivals)
        self._created: list[int] = []
        self._free: list[int] = []
        self._edges: list[_Edge] = []
        self._active = 0
        self._has_yielded = False
        self._sums: list[int | None] = []  # of the spans that are open, as results are read

    def _end(self) -> None:
        if self._active:
            self._calls.end(self._target)
            self._active = 0

    def add_edge(self, depth: int, is_begin: bool, /) -> None:
        is_free = self._active or not any(map(self._calls.active, self._targets))
        self._end()
        if depth and is_free and not self._has_yielded:
            if not self._free:
                self._free = self._calls.create(_POOL_STEP)
                self._created += self._free
            self._active = self._free.pop()
            self._calls.begin(self._target, self._active)
        self._edges.append(_Edge(depth, is_begin, self._active))

    def _queries(self, edge_count: int) -> list[int]:
        return [edge.query for edge in self._edges[:edge_count] if edge.query]

    def is_ready(self, edge_count: int, /) -> bool:
        queries = self._queries(edge_count)
        return self._active not in queries and self._calls.read(queries[-1:]) is not None

    def read(self, edge_count: int, /) -> list[Tags]:
        queries = self._queries(edge_count)
        values, found = iter(self._calls.read(queries) or ()), list[Tags]()
        for depth, is_begin, query in self._edges[:edge_count]:
            if is_begin:
                self._sums[depth - 1 :] = [0]
            else:
                total = self._sums[depth] if depth < len(self._sums) else None
                found.append({} if total is None or self._has_yielded else {self._name: total})
                del self._sums[depth:]
            value = next(values, None) if query else None
            self._sums = [None if n is None or value is None else n + value for n in self._sums]
        del self._edges[:edge_count]
        self._free += queries
        return found

    def yield_to_game(self, target: int, /) -> None:
        if target in self._targets and not self._has_yielded:
            self._end()
            self._has_yielded = True
            warn_once(self._name, f"{self._name} is no longer counted: the game uses that query")

    def close(self) -> None:
        self._end()
        self._calls.delete(self._created)


def samples_passed(calls: GlQueryCalls) -> list[GlCounter]:
    gl = calls.gl
    rivals = [_ANY_SAMPLES] if gl.has((3, 3), "GL_ARB_occlusion_query2") else []
    if gl.has((4, 3), "GL_ARB_ES3_compatibility"):
        rivals.append(_ANY_SAMPLES_CONSERVATIVE)
    is_there = not gl.is_es and calls.bits(_SAMPLES_PASSED)
    return [GlCounter(calls, "samples_passed", _SAMPLES_PASSED, *rivals)] if is_there else []


def pipeline_statistics(calls: GlQueryCalls) -> list[GlCounter]:
    if not calls.gl.has((4, 6), "GL_ARB_pipeline_statistics_query"):
        return []
    targets = dict(_PIPELINE)
    if calls.gl.has((4, 3), "GL_ARB_compute_shader"):
        targets["compute_shader_invocations"] = _COMPUTE_INVOCATIONS
    return [
        GlCounter(calls, name, target) for name, target in targets.items() if calls.bits(target)
    ]
