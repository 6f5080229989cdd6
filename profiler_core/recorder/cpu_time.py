"""How long a thread has been on a CPU."""

import functools
import sys
import threading
import time

UNKNOWN = -1
_PROBE_NS = 200_000


@functools.cache
def is_precise() -> bool:
    """Windows counts a thread's time in steps of 15.6 ms, and so do some sandboxes."""
    readings, until_ns = set(), time.perf_counter_ns() + _PROBE_NS
    for tries in range(10_000):
        readings.add(time.thread_time_ns())
        if len(readings) > 3 or (tries > 8 and time.perf_counter_ns() > until_ns):
            break
    return len(readings) > 3


class CpuClock:
    def __init__(self, thread: threading.Thread, is_new: bool) -> None:
        """A thread that `is_new` began in the frame that is being recorded."""
        self._ident = thread.ident
        # Linux's number for a thread's clock. pthread_getcpuclockid() may crash on one that ended.
        native_id = thread.native_id if sys.platform == "linux" else None
        self._clock = native_id and (~native_id << 3 | 6)
        self._read_ns = 0 if is_new else UNKNOWN

    def since_last_ns(self) -> int:
        before_ns = self._read_ns
        try:
            if self._ident == threading.get_ident():
                self._read_ns = time.thread_time_ns()
            else:
                self._read_ns = time.clock_gettime_ns(self._clock) if self._clock else UNKNOWN
        except OSError:  # it has ended
            self._read_ns = UNKNOWN
        return self._read_ns - before_ns if UNKNOWN < before_ns <= self._read_ns else UNKNOWN
