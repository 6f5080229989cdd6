"""Hardware counters from GL_INTEL_performance_query. Queries of one type nest, and different
types may refuse to run together, so only the driver's first type is used."""

import ctypes
import struct
from collections.abc import Callable
from ctypes import POINTER, c_char_p, c_int, c_uint, c_uint64, c_void_p
from dataclasses import dataclass
from typing import Any, NamedTuple

from framescope.core.gpu.gl.entry_points import Gl
from framescope.core.model.records import Tags

_DONOT_FLUSH = 0x83F9
_FORMATS = {0x94F8: "I", 0x94F9: "Q", 0x94FA: "f", 0x94FB: "d", 0x94FC: "I"}
_BOOL32, _TIMESTAMP_COUNTER = 0x94FC, 0x94F5
_TEXT_BYTES = 256
MAX_HANDLES = 256

_OUT = POINTER(c_uint)


class _Counter(NamedTuple):
    name: str
    offset: int
    data_type: int


@dataclass
class _End:
    handle: int  # 0 once its result has come, or if it had none
    tags: Tags


class IntelCounters:
    """A meter for all the counters of the driver's first type of query."""

    def __init__(self, gl: Gl) -> None:
        def function(name: str, *argument_types: Any) -> Callable[..., None]:
            return gl.function(f"gl{name}INTEL", None, *argument_types)

        self._function = function
        self._create = function("CreatePerfQuery", c_uint, _OUT)
        self._begin = function("BeginPerfQuery", c_uint)
        self._end = function("EndPerfQuery", c_uint)
        self._data = function("GetPerfQueryData", c_uint, c_uint, c_int, c_void_p, _OUT)
        self._type, self._size, self._most = c_uint(), 0, 0
        self.counters: list[_Counter] = []
        self._made: list[int] = []
        self._free: list[int] = []
        self._open: list[int] = []  # 0 for a scope that got no handle
        self._edges: list[_End | None] = []  # None is for a begin
        function("GetFirstPerfQueryId", _OUT)(self._type)
        if self._type.value:
            self._describe()

    def _describe(self) -> None:
        name, size, count, most, caps = ctypes.create_string_buffer(_TEXT_BYTES), *_integers(4)
        query_info = self._function("GetPerfQueryInfo", c_uint, c_uint, c_char_p, *[_OUT] * 4)
        query_info(self._type.value, _TEXT_BYTES, name, size, count, most, caps)
        # Making more than it says is an error. Mesa says how many exist, which is none yet.
        self._size, self._most = size.value, min(most.value or MAX_HANDLES, MAX_HANDLES)
        texts = (c_uint, c_char_p, c_uint, c_char_p)
        counter_info = self._function(
            "GetPerfCounterInfo", c_uint, c_uint, *texts, *[_OUT] * 4, POINTER(c_uint64)
        )
        for number in range(1, count.value + 1):
            about = ctypes.create_string_buffer(_TEXT_BYTES)
            offset, width, kind, data_type = _integers(4)
            outputs = (offset, width, kind, data_type, c_uint64())
            counter_info(self._type.value, number, _TEXT_BYTES, name, _TEXT_BYTES, about, *outputs)
            if data_type.value in _FORMATS and kind.value != _TIMESTAMP_COUNTER:
                text = name.value.decode(errors="replace")
                self.counters.append(_Counter(text, offset.value, data_type.value))

    def _handle(self) -> int:
        if not self._free and len(self._made) < self._most:
            self._create(self._type.value, handle := c_uint())
            if handle.value:
                self._made.append(handle.value)
                return handle.value
            self._most = 0
        return self._free.pop() if self._free else 0

    def add_edge(self, depth: int, is_begin: bool, /) -> None:
        self._abandon(depth - 1 if is_begin else depth + 1)
        if is_begin:
            self._open.append(handle := self._handle())
            self._edges.append(None)
            if handle:
                self._begin(handle)
        else:
            handle = self._open.pop() if self._open else 0
            self._edges.append(_End(handle, {}))
            if handle:
                self._end(handle)

    def _abandon(self, keep: int) -> None:
        while len(self._open) > keep:
            if handle := self._open.pop():
                self._end(handle)
                self._free.append(handle)

    def is_ready(self, edge_count: int, /) -> bool:
        """Results come in any order, so each is fetched as it comes."""
        awaited = [end for end in self._edges[:edge_count] if end and end.handle]
        for end in awaited:
            data, written = ctypes.create_string_buffer(self._size), c_uint()
            self._data(end.handle, _DONOT_FLUSH, self._size, data, written)
            if written.value:
                self._free.append(end.handle)
                end.handle, end.tags = 0, self._decode(data.raw)
        return not any(end.handle for end in awaited)

    def _decode(self, data: bytes) -> Tags:
        tags: Tags = {}
        for name, offset, data_type in self.counters:
            (value,) = struct.unpack_from(f"={_FORMATS[data_type]}", data, offset)
            tags[name] = bool(value) if data_type == _BOOL32 else value
        return tags

    def read(self, edge_count: int, /) -> list[Tags]:
        edges, self._edges = self._edges[:edge_count], self._edges[edge_count:]
        return [end.tags for end in edges if end]

    def yield_to_game(self, target: int, /) -> None:
        """These are no GL queries, so they clash with none."""

    def close(self) -> None:
        self._abandon(0)
        for handle in self._made:
            self._function("DeletePerfQuery", c_uint)(handle)


def _integers(count: int) -> list[c_uint]:
    return [c_uint() for _ in range(count)]
