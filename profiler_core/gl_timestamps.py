"""GL_TIMESTAMP queries. Unlike GL_TIME_ELAPSED they nest, and cannot clash with the game's."""

from collections.abc import Sequence
from ctypes import POINTER, c_int, c_int64, c_ubyte, c_uint

from framescope.core import gl
from framescope.core.backend import Backend
from framescope.core.timestamps import NoTimerError

_TIMESTAMP, _QUERY_COUNTER_BITS = 0x8E28, 0x8864
_QUERY_BUFFER, _QUERY_BUFFER_BINDING = 0x9192, 0x9193
_SENTINEL_RANK = 67  # few games own that many queries

LLVMPIPE_WARNING = (
    "GPU times are wrong on llvmpipe, a software renderer that stamps commands before it "
    "draws them. Use a real GPU, or GALLIUM_DRIVER=softpipe"
)


class GlTimestamps:
    def __init__(self, api: gl.Gl, backend: Backend) -> None:
        if not api.has((3, 3), "GL_ARB_timer_query"):
            raise NoTimerError(
                f"timestamps need desktop OpenGL 3.3 or GL_ARB_timer_query, "
                f"and this context is {api.version_text}"
            )
        bits = c_int()
        api.function("glGetQueryiv", None, c_uint, c_uint, POINTER(c_int))(
            _TIMESTAMP, _QUERY_COUNTER_BITS, bits
        )
        if not bits.value:
            raise NoTimerError(f"the driver of {api.renderer} has a timestamp counter of 0 bits")

        self.bits = bits.value
        self.warning = LLVMPIPE_WARNING if "llvmpipe" in api.renderer else ""
        self._gl = api
        self._has_query_buffers = api.has((4, 4), "GL_ARB_query_buffer_object")
        self._generate = api.function("glGenQueries", None, c_int, POINTER(c_uint))
        self._delete = api.function("glDeleteQueries", None, c_int, POINTER(c_uint))
        self._is_query = api.function("glIsQuery", c_ubyte, c_uint)
        self._get_integer64 = api.function("glGetInteger64v", None, c_uint, POINTER(c_int64))
        self._queries = backend.GlQueries(
            api.address("glQueryCounter"), api.address("glGetQueryObjectui64v")
        )
        self._sentinel = 0
        self.stamp = self._queries.stamp

    def create(self, count: int, /) -> list[int]:
        queries = (c_uint * count)()
        self._generate(count, queries)
        if not self._sentinel:
            self._sentinel = queries[min(count - 1, _SENTINEL_RANK)]
            self.stamp(self._sentinel)  # a name is not a query until it is first used
        return queries[:]

    def delete(self, queries: Sequence[int], /) -> None:
        self._delete(len(queries), (c_uint * len(queries))(*queries))

    def read(self, queries: Sequence[int], /) -> list[int] | None:
        # With a query buffer bound, the driver would take our pointer for an offset into it.
        buffer = self._gl.integer(_QUERY_BUFFER_BINDING) if self._has_query_buffers else 0
        if not buffer:
            return self._queries.read(queries)
        self._gl.bind_buffer(_QUERY_BUFFER, 0)
        try:
            return self._queries.read(queries)
        finally:
            self._gl.bind_buffer(_QUERY_BUFFER, buffer)

    def clock(self) -> int:
        now = c_int64()
        self._get_integer64(_TIMESTAMP, now)
        return now.value

    def exists(self) -> bool:
        return not self._sentinel or bool(self._is_query(self._sentinel))

    def finish(self) -> None:
        self._gl.function("glFinish", None)()


class GlApi:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self.current_context = gl.current_context

    def open_source(self) -> GlTimestamps:
        return GlTimestamps(gl.Gl(), self._backend)
