"""GL's two timers. Timestamps nest, and cannot clash with the game's queries. Where a driver has
none, as on every Mac, a chain of GL_TIME_ELAPSED queries stands in."""

from abc import abstractmethod
from collections.abc import Sequence
from ctypes import POINTER, c_int64, c_uint
from typing import NamedTuple

from framescope.core import real_time
from framescope.core.gpu.gl.queries import GlQueryCalls
from framescope.core.gpu.source import (
    NoTimerError,
    RawCalls,
    RawReading,
    TimestampSource,
    VoidError,
)
from framescope.core.model.records import MAX_STAMPS

TIME_ELAPSED, _TIMESTAMP, _GPU_DISJOINT = 0x88BF, 0x8E28, 0x8FBB
_NVX_TOTAL_KB, _NVX_FREE_KB, _ATI_FREE_KB = 0x9048, 0x9049, 0x87FC
_SENTINEL_RANK = 67  # few games own that many queries

LLVMPIPE_WARNING = (
    "GPU times are wrong on llvmpipe, a software renderer that stamps commands before it "
    "draws them. Use a real GPU, or GALLIUM_DRIVER=softpipe"
)


class _GlTimer(TimestampSource):
    def __init__(self, calls: GlQueryCalls, target: int) -> None:
        self._calls, self._gl = calls, calls.gl
        self.bits = min(64, calls.bits(target))
        if self.bits <= 0:
            raise NoTimerError(f"{self.name} has a counter of 0 bits on {self._gl.renderer}")
        self.warning = LLVMPIPE_WARNING if "llvmpipe" in self._gl.renderer else ""
        version = self._gl.version_text.removeprefix("OpenGL ")  # as that of ES begins
        self.device = f"{self._gl.renderer}, OpenGL {version}"
        self._sentinel = 0
        self._unread: set[int] = set()
        self._void: set[int] = set()
        self._note_disjoint()  # of what came before us

    def create(self, count: int, /) -> list[int]:
        queries = self._calls.create(count)
        if not self._sentinel and self._use(sentinel := queries[_SENTINEL_RANK]):
            self._sentinel = sentinel  # a name is not a query until it is first used
        return queries

    @abstractmethod
    def _use(self, query: int) -> bool:
        """Use `query` for nothing. Returns False if that cannot be done just now."""

    def delete(self, queries: Sequence[int], /) -> None:
        self._calls.delete(queries)

    def _note_disjoint(self) -> None:
        """On GLES, a change of clock voids every query in flight. Reading the flag clears it."""
        if self._gl.is_es and self._gl.integer(_GPU_DISJOINT):
            self._void |= self._unread

    def _check_void(self, queries: Sequence[int]) -> None:
        if self._unread:
            self._note_disjoint()
            self._unread.difference_update(queries)
        if self._void and not self._void.isdisjoint(queries):
            self._void.difference_update(queries)
            raise VoidError

    def exists(self) -> bool:
        return not self._sentinel or bool(self._calls.is_query(self._sentinel))

    def finish(self) -> None:
        self._gl.function("glFinish", None)()

    def video_memory(self) -> tuple[str, float] | None:
        gl = self._gl
        if "GL_NVX_gpu_memory_info" in gl.extensions and (total_kb := gl.integer(_NVX_TOTAL_KB)):
            return "video memory (MB)", (total_kb - gl.integer(_NVX_FREE_KB)) // 1024
        if "GL_ATI_meminfo" in gl.extensions and (free_kb := gl.integer(_ATI_FREE_KB)):
            return "video memory free (MB)", free_kb // 1024
        return None


class GlTimestamps(_GlTimer):
    name = "GL_TIMESTAMP"

    def __init__(self, calls: GlQueryCalls) -> None:
        gl = calls.gl
        if not (calls.has_arb or (gl.is_es and gl.version >= (3, 0))):
            raise NoTimerError(
                f"OpenGL {gl.version_text.removeprefix('OpenGL ')} has no timestamps"
            )
        super().__init__(calls, _TIMESTAMP)
        counter = f"glQueryCounter{calls.suffix}"
        self._query_counter = gl.function(counter, None, c_uint, c_uint)
        self._get_integer64 = gl.function("glGetInteger64v", None, c_uint, POINTER(c_int64))
        # On GLES, stamp() must see each query.
        self.raw = RawCalls(0 if gl.is_es else gl.address(counter), gl.current_address, gl.context)

    def _use(self, query: int) -> bool:
        self._query_counter(query, _TIMESTAMP)
        return True

    def stamp(self, query: int, depth: int, /) -> None:
        self._use(query)
        if self._gl.is_es:
            self._unread.add(query)

    def read(self, queries: Sequence[int], /) -> list[int] | None:
        ticks = self._calls.read(queries)
        if ticks is not None:
            self._check_void(queries)
            if ticks and not any(ticks):
                raise NoTimerError("the driver's timestamps are all zero")
        return ticks

    def raw_reading(self) -> RawReading | None:
        if not self._sentinel or self._gl.is_es:  # there, unread results may be voided
            return None
        return self._calls.raw_reading(self._sentinel)

    def clock(self) -> int:
        now = c_int64()
        self._get_integer64(_TIMESTAMP, now)
        return now.value % 2**64


class _Issued(NamedTuple):
    time_ns: int
    has_begun: bool  # else no query of ours ran from this stamp to the next


class GlElapsed(_GlTimer):
    """The chained timer. Only one such query can be active, so each stamp ends one and begins the
    next. Their sums place the stamps inside a top-level span. Between those, none is active."""

    name = "GL_TIME_ELAPSED"
    note = "This timer gives only durations, so the position of each top bar is an estimate."

    def __init__(self, calls: GlQueryCalls) -> None:
        super().__init__(calls, TIME_ELAPSED)
        self.bits = 64  # of our sums
        self.raw = RawCalls(0, calls.gl.current_address, calls.gl.context)
        self._active = 0
        self._has_yielded = False
        self._issued: dict[int, _Issued] = {}
        self._reached_ns = 0
        self._is_chained = False  # whether `_reached_ns` is the time of the next stamp

    def create(self, count: int, /) -> list[int]:
        if self._calls.has_arb or self._gl.is_es:
            return super().create(count)
        # EXT_timer_query forbids making queries while one is active.
        return (
            [] if self._calls.active(TIME_ELAPSED) else super().create(max(count, 4 * MAX_STAMPS))
        )

    def delete(self, queries: Sequence[int], /) -> None:
        self._end()
        super().delete(queries)

    def _use(self, query: int) -> bool:
        if is_free := not self._calls.active(TIME_ELAPSED):
            self._calls.begin(TIME_ELAPSED, query)
            self._calls.end(TIME_ELAPSED)
        return is_free

    def _end(self) -> None:
        if self._active:
            self._calls.end(TIME_ELAPSED)
            self._active = 0

    def stamp(self, query: int, depth: int, /) -> None:
        is_free = not self._has_yielded and (self._active or not self._calls.active(TIME_ELAPSED))
        self._end()
        if depth and is_free:
            self._calls.begin(TIME_ELAPSED, query)
            self._active = query
        elif depth:  # our begin would fail, and our end would end the game's query
            self._void.add(query)
        self._issued[query] = _Issued(real_time.perf_counter_ns(), bool(self._active))
        self._unread.add(query)

    def read(self, queries: Sequence[int], /) -> list[int] | None:
        if self._has_yielded:
            raise NoTimerError("the game uses GL_TIME_ELAPSED itself, and there is no other timer")
        begun = [query for query in queries if self._issued[query].has_begun]
        elapsed = None if self._active in begun else self._calls.read(begun)
        if elapsed is None:
            return None
        elapsed_ns, times_ns = dict(zip(begun, elapsed, strict=True)), []
        for query in queries:
            issued_ns, has_begun = self._issued.pop(query)
            if not self._is_chained:
                self._reached_ns = max(self._reached_ns, issued_ns)
            times_ns.append(self._reached_ns)
            self._reached_ns += elapsed_ns.get(query, 0)
            self._is_chained = has_begun
        try:
            self._check_void(queries)
            if self._reached_ns > real_time.perf_counter_ns() + 10**9:  # it has not run that long
                raise VoidError
        except VoidError:
            self._reached_ns, self._is_chained = 0, False
            raise
        return times_ns

    def clock(self) -> int:
        return real_time.perf_counter_ns()

    def yield_to_game(self, target: int, /) -> None:
        if target == TIME_ELAPSED:
            self._end()
            self._has_yielded = True
