"""How long a thread has been on a CPU."""

import contextlib
import ctypes
import functools
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from framescope.core import real_threads, real_time
from framescope.core.recorder import thread_cycles

UNKNOWN = -1
_PROBE_NS = 200_000

ReadNs = Callable[[], int]


class Reader(NamedTuple):
    """One thread's clock. The last two are for native/frame/gather.c, which reads it by itself."""

    read_ns: ReadNs
    source: int  # Linux's number for the clock, Windows' handle of the thread, or 0
    ns_per_cycle: float = 0.0


class SystemClocks:
    """The threads' clocks of Linux and macOS."""

    def is_precise(self) -> bool:
        """Some sandboxes count a thread's time in steps of a scheduler's tick."""
        readings, until_ns = set(), real_time.perf_counter_ns() + _PROBE_NS
        for tries in range(10_000):
            readings.add(time.thread_time_ns())
            if len(readings) > 3 or (tries > 8 and real_time.perf_counter_ns() > until_ns):
                break
        return len(readings) > 3

    def open(self, ident: int, native_id: int) -> Reader:
        # Linux's number for a thread's clock. pthread_getcpuclockid() may crash on one that ended.
        number = ~native_id << 3 | 6

        def read_ns() -> int:
            if real_threads.get_ident() == ident:
                return time.thread_time_ns()
            if sys.platform == "linux" and native_id:
                return time.clock_gettime_ns(number)
            return UNKNOWN

        return Reader(read_ns, number if sys.platform == "linux" and native_id else 0)


class CycleClocks:
    """The threads' clocks of Windows, whose own thread times move in steps of 15.6 ms."""

    def __init__(self, kernel32: Any, now_ns: ReadNs) -> None:
        self._kernel32 = kernel32
        self._ns_per_cycle = 0.0
        if thread_cycles.is_x86(kernel32):
            with contextlib.suppress(OSError):
                own = thread_cycles.ThreadCycles(kernel32, real_threads.get_native_id())
                self._ns_per_cycle = thread_cycles.measure_ns_per_cycle(own, now_ns) or 0.0

    def is_precise(self) -> bool:
        return self._ns_per_cycle > 0

    def open(self, ident: int, native_id: int) -> Reader:
        cycles = thread_cycles.ThreadCycles(self._kernel32, native_id)
        scale = self._ns_per_cycle
        return Reader(lambda: round(cycles.read() * scale), cycles.handle, scale)


@functools.cache
def _clocks() -> SystemClocks | CycleClocks:
    if sys.platform == "win32":
        # PyDLL keeps the GIL, which a busy thread would not hand back for 5 ms.
        return CycleClocks(ctypes.PyDLL("kernel32"), real_time.perf_counter_ns)
    return SystemClocks()


@functools.cache
def is_precise() -> bool:
    """Whether a CpuClock is worth reading on this machine."""
    return _clocks().is_precise()


class CpuClock:
    __slots__ = ("_ids", "_read", "ns_per_cycle", "read_ns", "source")  # C shares the public ones

    def __init__(self, thread: real_threads.AnyThread, is_new: bool) -> None:
        """A thread that `is_new` began in the frame that is being recorded."""
        self._ids = thread.ident or 0, thread.native_id or 0
        self._read: ReadNs | None = None
        self.source, self.ns_per_cycle = 0, 0.0
        self.read_ns = 0 if is_new else UNKNOWN

    def since_last_ns(self) -> int:
        before_ns = self.read_ns
        try:
            if self._read is None:
                self._read, self.source, self.ns_per_cycle = _clocks().open(*self._ids)
            self.read_ns = self._read()
        except OSError:  # it has ended
            self.read_ns = UNKNOWN
        return self.read_ns - before_ns if UNKNOWN < before_ns <= self.read_ns else UNKNOWN
