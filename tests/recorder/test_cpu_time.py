"""Threads' CPU time. Wine counts no cycles, so Windows' clocks are tested on a fake kernel."""

import random
import threading
import time

import pytest

from framescope.core.recorder import cpu_time
from framescope.core.recorder.cpu_time import UNKNOWN, CpuClock, CycleClocks
from harness.systems import IS_WINE

X64, ARM64 = 0x8664, 0xAA64


class Kernel:
    """Each call takes about a microsecond, and loses the core with the chance `interruptions`."""

    def __init__(self, ghz=lambda: 2.9, interruptions=0.0, machine=X64):
        self._ghz, self._interruptions, self._machine = ghz, interruptions, machine
        self._pick = random.Random(1)
        self.time_ns = 0
        self.cycles = {threading.get_native_id(): 0}
        self.handles = {}

    def _spend(self):
        spent_ns = self._pick.randrange(500, 1500)
        self.time_ns += spent_ns
        self.cycles[threading.get_native_id()] += round(spent_ns * self._ghz())
        if self._pick.random() < self._interruptions:
            self.time_ns += self._pick.randrange(20_000, 3_000_000)

    def now_ns(self):
        self._spend()
        return self.time_ns // 100 * 100

    def IsWow64Process2(self, process, emulated, real):
        real._obj.value = self._machine
        return True

    def OpenThread(self, rights, is_inherited, thread_id):
        if thread_id not in self.cycles:
            return 0
        handle = max(self.handles, default=0) + 4
        self.handles[handle] = thread_id
        return handle

    def CloseHandle(self, handle):
        del self.handles[handle.value]

    def QueryThreadCycleTime(self, handle, count):
        self._spend()
        count._obj.value = self.cycles[self.handles[handle.value]]
        return True


@pytest.mark.parametrize("interruptions", [0, 0.001, 0.005])
def test_cycles_become_time_for_another_thread_too(monkeypatch, interruptions):
    kernel = Kernel(interruptions=interruptions)
    clocks = CycleClocks(kernel, kernel.now_ns)
    monkeypatch.setattr(cpu_time, "_clocks", lambda: clocks)
    (worker := threading.Thread()).start()
    worker.join()
    assert CpuClock(worker, is_new=True).since_last_ns() == UNKNOWN, "the kernel has forgotten it"

    kernel.cycles[worker.native_id] = 2_900_000
    clock = CpuClock(worker, is_new=True)
    assert clock.since_last_ns() == pytest.approx(1_000_000, rel=0.005)
    kernel.cycles[worker.native_id] += 29_000_000
    assert clock.since_last_ns() == pytest.approx(10_000_000, rel=0.005)
    del clock
    assert not kernel.handles


def test_measuring_the_rate_takes_about_a_millisecond():
    kernel = Kernel()
    assert CycleClocks(kernel, kernel.now_ns).is_precise() and kernel.time_ns < 1_500_000


def test_cycles_that_do_not_follow_time_are_not_used():
    arm, stopped = Kernel(machine=ARM64), Kernel(ghz=lambda: 0)
    speeding = Kernel(ghz=lambda: 1 + speeding.time_ns / 4e6)
    for kernel in (arm, stopped, speeding):
        assert not CycleClocks(kernel, kernel.now_ns).is_precise()


def test_this_system_has_a_fine_clock_unless_it_is_wine():
    assert cpu_time.is_precise() != IS_WINE


@pytest.mark.not_under_wine("QueryThreadCycleTime")
def test_work_counts_and_sleep_does_not():
    clock = CpuClock(threading.current_thread(), is_new=False)
    assert clock.since_last_ns() == UNKNOWN
    until_s = time.thread_time() + 0.1
    while time.thread_time() < until_s:
        pass
    assert clock.since_last_ns() == pytest.approx(100e6, rel=0.35)  # Windows' own clock is coarse
    time.sleep(0.05)
    assert 0 <= clock.since_last_ns() < 10e6
