"""A thread's CPU time on Windows, from the cycles that the kernel counts for it.

On x86 these are ticks of the time-stamp counter, whose rate is steady but is told nowhere, so it
is measured. On ARM they follow the core's speed, and say nothing of time.
"""

import ctypes
import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

_QUERY_LIMITED_INFORMATION = 0x800
_X86_MACHINES = (0x14C, 0x8664)
_SPIN_NS = 250_000
_MAX_SPINS = 40
_AGREEING_SPINS = 3
_TOLERANCE = 0.005


class _Reading(NamedTuple):
    cycles: int
    time_ns: int
    doubt_ns: int  # the cycles were counted within this of that time


def is_x86(kernel32: Any) -> bool:
    """Return whether the machine is an x86, which an emulated program cannot tell by itself."""
    process, emulated, real = ctypes.c_void_p(-1), ctypes.c_ushort(), ctypes.c_ushort()
    ask = getattr(kernel32, "IsWow64Process2", None)  # older than any Windows for ARM, if missing
    if ask and ask(process, ctypes.byref(emulated), ctypes.byref(real)):
        return real.value in _X86_MACHINES
    return ask is None


class ThreadCycles:
    """The count of one thread. Making or reading it raises OSError where there is none."""

    def __init__(self, kernel32: Any, thread_id: int) -> None:
        handle = kernel32.OpenThread(_QUERY_LIMITED_INFORMATION, False, thread_id)
        if not handle:
            raise OSError("the thread has ended")
        self.handle: int = handle
        self._handle = ctypes.c_void_p(handle)
        # Not at exit, when a daemon thread may still be ending frames.
        weakref.finalize(self, kernel32.CloseHandle, self._handle).atexit = False
        self._query = kernel32.QueryThreadCycleTime
        self._count = ctypes.c_uint64()
        self._pointer = ctypes.byref(self._count)

    def read(self) -> int:
        if not self._query(self._handle, self._pointer):
            raise OSError("cycles are not counted here")  # as under Wine
        return self._count.value


def measure_ns_per_cycle(own: ThreadCycles, now_ns: Callable[[], int]) -> float | None:
    """Return the length of a cycle, or None if it is not steady. `own` counts the calling thread.

    It spins for about a millisecond. Losing the core makes a cycle seem longer, never shorter, so
    the shortest answers are the true ones.
    """

    def reading() -> _Reading:
        before_ns, cycles, after_ns = now_ns(), own.read(), now_ns()
        return _Reading(cycles, (before_ns + after_ns) // 2, (after_ns - before_ns) // 2)

    lengths_ns: list[float] = []
    for _ in range(_MAX_SPINS):
        first = last = reading()
        while last.time_ns - first.time_ns < _SPIN_NS:
            last = reading()
        elapsed_ns, cycles = last.time_ns - first.time_ns, last.cycles - first.cycles
        if cycles > 0 and first.doubt_ns + last.doubt_ns < elapsed_ns / 20:
            lengths_ns.append(elapsed_ns / cycles)
        shortest = sorted(lengths_ns)[:_AGREEING_SPINS]
        if len(shortest) == _AGREEING_SPINS and shortest[-1] < shortest[0] * (1 + _TOLERANCE):
            return shortest[_AGREEING_SPINS // 2]
    return None
