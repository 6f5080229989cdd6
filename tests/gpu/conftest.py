import pytest

from framescope.core.live.profiler import Profiler
from harness.fake_gpu import FakeGpu


@pytest.fixture
def gpu(clock):
    return FakeGpu(clock)


@pytest.fixture
def profiler(each_backend, clock, gpu):
    """On a fake GPU. The tests of real drivers have their own."""
    return Profiler(each_backend, clock, gpu)
