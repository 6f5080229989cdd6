import pytest

from framescope.core.live.profiler import Profiler
from framescope.core.model.sites import Kind
from harness.desk import Desk
from harness.fake_gpu import FakeGpu


@pytest.fixture
def gpu(clock):
    return FakeGpu(clock)


@pytest.fixture
def profiler(clock, gpu):
    return Profiler(clock=clock, gpu_api=gpu)


@pytest.fixture
def play(profiler, clock, gpu):
    """Records frames of 16 ms, of which frame 20 has 30 ms more."""
    wait = profiler.recorder.scope_at(profiler.sites.intern("present", Kind.WAIT))

    def frames(count):
        for _ in range(count):
            with profiler.recorder.scope("update"):
                profiler.tag(level=3)
                clock.advance(1)
                with profiler.recorder.scope("physics"):
                    clock.advance(33 if profiler.frame_number == 20 else 3)
                for _ in range(100):
                    with profiler.recorder.scope("tiny"):
                        clock.advance(ns=10_000)
            with profiler.gpu_scope("shadows"):
                gpu.work(5)
                clock.advance(2)
            profiler.counter("enemies", profiler.frame_number)
            profiler.mark("drawn")
            clock.advance(3)
            with wait:
                clock.advance(6)
            profiler.end_frame()

    return frames


@pytest.fixture
def open_desk(gl_window, source):
    desks = []

    def open_one(size=(800, 600), scale=1, source=source, **options):
        gl_window(round(size[0] * scale), round(size[1] * scale))
        desks.append(Desk(source, size, scale, **options))
        desks[-1].settle()
        return desks[-1]

    yield open_one
    for desk in desks:
        desk.refresher.release()


@pytest.fixture
def desk(play, open_desk):
    play(40)
    return open_desk()
