"""Query objects, under the names that this context has for them."""

from collections.abc import Sequence
from ctypes import POINTER, c_int, c_ubyte, c_uint

from framescope.core.gpu.gl import names
from framescope.core.gpu.gl.entry_points import Gl
from framescope.core.gpu.source import RawReading
from framescope.core.recorder.backend import Backend

_QUERY_COUNTER_BITS, _CURRENT_QUERY = 0x8864, 0x8865
_QUERY_BUFFER, _QUERY_BUFFER_BINDING = 0x9192, 0x9193


class GlQueryCalls:
    """The query functions of a context with a timer extension, which brings the 64-bit getter."""

    def __init__(self, gl: Gl, backend: Backend) -> None:
        self.gl = gl
        self.suffix = suffix = "EXT" if gl.is_es else ""
        self.has_arb = gl.has((3, 3), "GL_ARB_timer_query")
        self.begin = gl.function(f"glBeginQuery{suffix}", None, c_uint, c_uint)
        self.end = gl.function(f"glEndQuery{suffix}", None, c_uint)
        self.is_query = gl.function(f"glIsQuery{suffix}", c_ubyte, c_uint)
        self._generate = gl.function(f"glGenQueries{suffix}", None, c_int, POINTER(c_uint))
        self._delete = gl.function(f"glDeleteQueries{suffix}", None, c_int, POINTER(c_uint))
        self._get = gl.function(f"glGetQueryiv{suffix}", None, c_uint, c_uint, POINTER(c_int))
        getter = "glGetQueryObjectui64v" + ("" if self.has_arb else "EXT")
        self._getter_address = gl.address(getter)
        self._results = backend.GlQueries(self._getter_address)
        self._has_query_buffers = gl.has((4, 4), "GL_ARB_query_buffer_object")

    def _about(self, target: int, name: int) -> int:
        value = c_int()
        self._get(target, name, value)
        return value.value

    def bits(self, target: int) -> int:
        """Return the width of that kind of query's counter. 0 means that it does not count."""
        return self._about(target, _QUERY_COUNTER_BITS)

    def active(self, target: int) -> int:
        """Return the running query of that kind, or 0."""
        return self._about(target, _CURRENT_QUERY)

    def create(self, count: int) -> list[int]:
        return names.generate(self._generate, self._delete, count)

    def delete(self, queries: Sequence[int]) -> None:
        self._delete(len(queries), (c_uint * len(queries))(*queries))

    def raw_reading(self, sentinel: int) -> RawReading:
        address = self.gl.address
        get_integers = address("glGetIntegerv") if self._has_query_buffers else 0
        is_query = address(f"glIsQuery{self.suffix}")
        return RawReading(is_query, sentinel, self._getter_address, get_integers)

    def read(self, queries: Sequence[int]) -> list[int] | None:
        """Return every result, or None if some are still to come. Never waits.

        The queries must be of one kind, and in the order in which they ended.
        """
        # With a query buffer bound, the driver would take our pointer for an offset into it.
        buffer = self.gl.integer(_QUERY_BUFFER_BINDING) if self._has_query_buffers else 0
        if not buffer:
            return self._results.read(queries)
        self.gl.bind_buffer(_QUERY_BUFFER, 0)
        try:
            return self._results.read(queries)
        finally:
            self.gl.bind_buffer(_QUERY_BUFFER, buffer)
