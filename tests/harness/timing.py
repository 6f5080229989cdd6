"""For tests that measure real time, on a machine that others may be using."""

import functools
import time
import warnings

ATTEMPTS = 4
PROBE_S = 0.1
LEAST_SHARE = 0.9  # of a core, which a busy loop gets on a quiet machine
PATIENCE_FOR_QUIET_S = 10


def is_machine_busy():
    """Whether a busy loop has to share its core."""
    began_s, cpu_s = time.perf_counter(), time.thread_time()
    while (elapsed_s := time.perf_counter() - began_s) < PROBE_S:
        pass
    return time.thread_time() - cpu_s < LEAST_SHARE * elapsed_s


def _wait_for_quiet():
    deadline_s = time.monotonic() + PATIENCE_FOR_QUIET_S
    while is_machine_busy() and time.monotonic() < deadline_s:
        time.sleep(0.5)


def measures_real_time(test):
    """Repeats a test that failed on a busy machine, with a warning. On a quiet one it just fails.

    One attempt must pass every assertion, so the test must bear running again in the same folder.
    """

    @functools.wraps(test)
    def measure(*args, **keywords):
        for _ in range(ATTEMPTS - 1):
            was_busy = is_machine_busy()
            try:
                return test(*args, **keywords)
            except AssertionError as error:
                if not (was_busy or is_machine_busy()):
                    raise
                warnings.warn(f"measuring again, as the machine was busy: {error}", stacklevel=1)
            _wait_for_quiet()
        return test(*args, **keywords)

    return measure
