"""No such hardware is at hand. This driver holds us to the text of INTEL_performance_query."""

import ctypes
import struct

import pytest

from framescope.core.gpu.gl.intel import IntelCounters
from framescope.core.live.profiler import Profiler
from harness.fake_gpu import FakeGpu
from harness.spans import recorded

TYPE, SIZE, INSTANCES = 7, 32, 3
COUNTERS = [  # name, offset, size, type, data type
    (b"EU active", 0, 4, 0x94F1, 0x94FA),
    (b"Pixels", 8, 8, 0x94F0, 0x94F9),
    (b"Overrun", 16, 4, 0x94F4, 0x94FC),
    (b"Begin time", 24, 8, 0x94F5, 0x94F9),
]


class Driver:
    def __init__(self, first_type=TYPE):
        self.first_type, self.pixels, self.is_stalled = first_type, 0, False
        self.handles, self.faults = {}, []

    def function(self, name, result, *argument_types):
        """Through a real C call, so that a wrong signature shows."""
        method = getattr(self, name.removeprefix("gl").removesuffix("INTEL"))
        assert method.__code__.co_argcount - 1 == len(argument_types)

        def checked(*args):
            try:
                method(*args)
            except Exception as error:
                self.faults.append(error)

        kinds = [ctypes.c_void_p if kind is ctypes.c_char_p else kind for kind in argument_types]
        return ctypes.CFUNCTYPE(result, *kinds)(checked)

    def GetFirstPerfQueryId(self, found):
        found[0] = self.first_type

    def GetPerfQueryInfo(self, kind, length, name, size, count, instances, caps):
        assert kind == TYPE
        size[0], count[0], instances[0], caps[0] = SIZE, len(COUNTERS), INSTANCES, 0

    def GetPerfCounterInfo(self, kind, number, length, name, _, about, at, size, type_, data, most):
        assert kind == TYPE and 1 <= number <= len(COUNTERS)
        text, at[0], size[0], type_[0], data[0] = COUNTERS[number - 1]
        ctypes.memmove(name, text + b"\0", min(length, len(text) + 1))

    def CreatePerfQuery(self, kind, handle):
        assert kind == TYPE and len(self.handles) < INSTANCES, "GL_OUT_OF_MEMORY"
        handle[0] = 100 + len(self.handles)
        self.handles[handle[0]] = "idle", 0

    def BeginPerfQuery(self, handle):
        assert self.handles[handle][0] == "idle", "active, or its result would be lost"
        self.handles[handle] = "active", self.pixels

    def EndPerfQuery(self, handle):
        state, before = self.handles[handle]
        assert state == "active"
        self.handles[handle] = "ended", self.pixels - before

    def GetPerfQueryData(self, handle, flags, size, data, written):
        state, pixels = self.handles[handle]
        assert (state, flags) == ("ended", 0x83F9) and size >= SIZE
        written[0] = 0 if self.is_stalled else SIZE
        if written[0]:
            ctypes.memmove(data, struct.pack("=f4xQI4xQ", 0.5, pixels, 1, 99), SIZE)
            self.handles[handle] = "idle", 0

    def DeletePerfQuery(self, handle):
        assert self.handles.pop(handle)[0] != "active"


@pytest.fixture
def driver():
    driver = Driver()
    yield driver
    assert not driver.faults


def test_counters_become_attributes_of_spans(each_backend, clock, driver):
    gpu = FakeGpu(clock)
    gpu.open_meters = lambda query_options: [IntelCounters(driver)]
    profiler = Profiler(each_backend, clock, gpu)
    for number in range(3):
        driver.is_stalled = number < 1
        with profiler.gpu_scope("outer"):
            driver.pixels += 10
            for _ in range(3 if number == 2 else 1):
                with profiler.gpu_scope("inner"):
                    driver.pixels += 5
        clock.advance(10)
        profiler.end_frame()
        assert profiler.history.frames[-1].gpu_status.name == ("READY" if number else "PENDING")
    spans = recorded(profiler, gpu=True)
    assert spans[0].tags == {"EU active": 0.5, "Pixels": 15, "Overrun": True}
    # The third frame has more scopes than there are instances.
    assert [span.tags.get("Pixels") for span in spans] == [15, 5, 15, 5, 25, 5, 5, None]
    profiler.gpu.release_current()
    assert not driver.handles


def test_a_driver_with_no_query_types():
    driver = Driver(first_type=0)
    assert not IntelCounters(driver).counters and not driver.faults
