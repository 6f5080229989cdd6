"""A game on a simulated clock, in a process whose size a function gives."""

from types import SimpleNamespace

from framescope.core.live.memory_log import MemoryLog
from framescope.core.live.profiler import Profiler
from harness.clock import Clock

MB = 1 << 20


def run_with_memory(size_mb, seconds, frame_ms=lambda s: 100, history=50, spans=0):
    """`size_mb` is the game's size, by seconds and frames. The history's is added to that."""
    clock = Clock()
    profiler, began_ns = Profiler(clock=clock), clock()
    profiler.history.max_frames = history

    def now_s():
        return (clock() - began_ns) / 1e9

    def size_bytes():
        own_bytes = 1.2 * profiler.history.size_bytes  # its estimate is never exact
        return round((100 + size_mb(now_s(), profiler.frame_number)) * MB + own_bytes)

    system = SimpleNamespace(private_bytes=size_bytes, resident_bytes=size_bytes)
    profiler.closer.add(MemoryLog(profiler.state, profiler.history, lambda: None, system), "memory")
    while now_s() < seconds:
        for _ in range(spans):
            with profiler.recorder.scope("tiny"):
                pass
        clock.advance(frame_ms(now_s()))
        profiler.end_frame()
    return profiler.finished_frames()
