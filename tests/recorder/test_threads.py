import sys
import threading

import pytest

from framescope.core.live.profiler import Profiler
from framescope.core.recorder.threads import MAX_THREADS, ThreadState
from harness.spans import assert_no_bar_hides_another, recorded


def in_thread(name, function):
    thread = threading.Thread(target=function, name=name)
    thread.start()
    thread.join()


def test_threads_register_and_name_themselves(profiler):
    def work():
        with profiler.recorder.scope("work"):
            pass

    def named_work():
        work()
        profiler.name_thread("loader")

    in_thread("plain", work)
    in_thread("ignored", named_work)
    work()
    profiler.end_frame()
    tracks = {span.track for span in recorded(profiler)}
    assert {track.name for track in tracks} == {"plain", "loader", "MainThread"}
    assert {span.depth for span in recorded(profiler)} == {0}


@pytest.mark.slow
def test_five_thousand_short_threads(profiler, clock):
    def work():
        with profiler.recorder.scope(threading.current_thread().name[-1]):
            clock.advance(1)

    for number in range(5000):
        in_thread(f"job {number}", work)
        assert len(profiler.threads.states) <= MAX_THREADS
    profiler.end_frame()
    spans = recorded(profiler)
    assert [s.track.name for s in spans[-200:]] == [f"job {n}" for n in range(4800, 5000)]
    assert all(span.track.name[-1] == span.site.name for span in spans)
    assert len(spans) + profiler.snapshot().drops["spans"] == 5000
    assert len(profiler.threads.states) == 1

    profiler.history.max_frames = 2
    profiler.end_frame()
    profiler.end_frame()
    assert not recorded(profiler)
    assert profiler.history.size_bytes < 10_000


def test_a_thread_that_ends_inside_a_begin_leaves_no_open_span(profiler):
    in_thread("quitter", lambda: profiler.recorder.begin("never ended"))
    profiler.end_frame()
    assert not recorded(profiler)
    assert profiler.snapshot().drops == {"unclosed scopes": 1}


def test_no_span_is_lost_or_doubled_while_frames_end(each_backend):
    profiler = Profiler(each_backend)
    profiler.history.max_frames = 10**6

    def work():
        for _ in range(3000):
            with profiler.recorder.scope("outer"), profiler.recorder.scope("inner"):
                profiler.counter("ticks", 1)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        workers = [threading.Thread(target=work) for _ in range(3)]
        for worker in workers:
            worker.start()
        while any(worker.is_alive() for worker in workers):
            profiler.end_frame()
    finally:
        sys.setswitchinterval(interval)
    profiler.end_frame()
    assert [span.depth for span in recorded(profiler, "inner")] == [1] * 9000
    assert sum(len(frame.readings) for frame in profiler.history.frames) == 9000 * 24
    assert_no_bar_hides_another(profiler.finished_frames())


def test_a_collection_while_a_thread_registers_leaves_it_one_track(profiler, monkeypatch):
    threads, real = profiler.threads, ThreadState.__init__

    def interrupted(*args):
        monkeypatch.undo()
        threads.current()  # as the timer of collections does
        real(*args)

    def work():
        tracks.extend([threads.current().track, threads.running_track(threading.get_native_id())])

    tracks, worker = [], threading.Thread(target=work)
    monkeypatch.setattr(ThreadState, "__init__", interrupted)
    worker.start()
    worker.join()
    assert tracks[0] == tracks[1]
