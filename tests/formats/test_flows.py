"""The arrows from CPU spans to GPU spans, in Trace Event JSON."""

from framescope.core.live.profiler import Profiler
from framescope.core.model.sites import Kind
from harness.fake_gpu import FakeGpu
from harness.spans import events_of, slices


def collections_before_submissions(clock):
    gpu = FakeGpu(clock)
    profiler = Profiler(clock=clock, gpu_api=gpu)
    find_queue, collection = profiler.recorder.find_queue, profiler.sites.intern("gc", Kind.GC)

    def collect_and_find(*arguments):
        clock.advance(1)
        with profiler.recorder.scope_at(collection):
            clock.advance(1)
        clock.advance(1)
        return find_queue(*arguments)

    profiler.recorder.find_queue = collect_and_find
    for name in ("shadows", "scene"):
        clock.advance(1)
        with profiler.recorder.scope("draw"):
            clock.advance(1)
            with profiler.gpu_scope(name):
                gpu.work(1)
                clock.advance(5)
        profiler.end_frame()
    return profiler.finished_frames()


def test_a_collection_before_the_submission_does_not_take_the_flow(clock):
    events = events_of(collections_before_submissions(clock))
    bound = [
        max(
            (s for s in slices(events) if s["tid"] == flow["tid"] and s["ts"] <= flow["ts"]),
            key=lambda s: s["ts"],
        )
        for flow in events
        if flow["ph"] == "s"
    ]
    assert slices(events, "gc") and [span["name"] for span in bound] == ["shadows", "scene"]
