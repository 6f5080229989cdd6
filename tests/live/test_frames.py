import dataclasses

import numpy as np
import pytest

from framescope.core.live.profiler import Profiler
from framescope.core.model import sites
from framescope.core.model.sites import Kind
from framescope.core.recorder import annotations, backend, threads
from framescope.runtime import Runtime
from harness.spans import events_of, excerpt_of, here, recorded


def test_history_is_bounded_in_frames(profiler, clock):
    profiler.history.max_frames = 5
    for _ in range(12):
        clock.advance(10)
        profiler.end_frame()
    capture = profiler.snapshot()
    assert [frame.number for frame in capture.frames] == [7, 8, 9, 10, 11]
    assert excerpt_of(capture).table.number.tolist() == [7, 8, 9, 10, 11]


def test_history_is_bounded_in_bytes(profiler, warnings_said):
    profiler.history.max_bytes = 50_000
    for _ in range(30):
        for _ in range(400):
            with profiler.recorder.scope("work"):
                pass
        profiler.end_frame()
    assert 0 < profiler.history.size_bytes <= 50_000
    assert len(warnings_said()) == 1


def recorded_events(capture):
    """Without the table of sites, which only grows and which captures share."""
    return [event for event in events_of(capture) if event["name"] != "shared_rows"]


def test_a_capture_never_changes(profiler):
    profiler.end_frame()
    capture = profiler.snapshot()
    before = recorded_events(capture)
    with profiler.recorder.scope("later"):
        profiler.counter("later", 1)
    profiler.end_frame()
    assert recorded_events(capture) == before
    with pytest.raises(dataclasses.FrozenInstanceError):
        capture.frames = ()


def test_waits_and_our_own_time_are_not_work(profiler, clock):
    def span(kind):
        return profiler.recorder.scope_at(profiler.sites.intern("span", kind))

    with span(Kind.SCOPE):
        clock.advance(1)
        with span(Kind.WAIT):
            clock.advance(2)
            with span(Kind.WAIT):
                clock.advance(4)
            with span(Kind.OVERLAY):
                clock.advance(8)
                with span(Kind.WAIT):
                    clock.advance(16)
                with span(Kind.GC):
                    clock.advance(32)
    profiler.end_frame()
    frame = profiler.history.frames[-1]
    assert (frame.work_ns, frame.wait_ns, frame.overlay_ns) == (33e6, 22e6, 8e6)


def test_frames_while_disabled_are_left_out_and_inflate_no_other(profiler, clock):
    for number in range(10):
        if number in (2, 7):
            profiler.set_enabled(number == 7)
        clock.advance(10)
        profiler.end_frame()
    frames = profiler.snapshot().frames
    assert [frame.number for frame in frames] == [0, 1, 2, 7, 8, 9]
    assert {frame.duration_ns for frame in frames} == {10_000_000}


@pytest.mark.parametrize("order", [(True, False), (False, True), (True,), (False,)])
def test_a_present_and_a_call_of_frame_count_once(profiler, order):
    runtime = Runtime(profiler)
    for by_hand in order * 10:
        runtime.end_frame(by_hand)
    assert profiler.frame_number == 10


def test_tags_are_plain_copies_on_the_innermost_scope(profiler):
    items = [1, 2]
    with profiler.recorder.scope("outer"):
        with profiler.recorder.scope("inner"):
            profiler.tag(level=3, items=items, ratio=np.float32(0.5), count=np.int64(4))
            profiler.tag(level=4, ok=True, name="x", self=None)
        items.append(3)
    profiler.tag(nowhere=1)
    profiler.end_frame()
    outer, inner = recorded(profiler)
    assert outer.tags == {}
    assert inner.tags == {
        "level": 4,
        "items": "[1, 2]",
        "ratio": 0.5,
        "count": 4,
        "ok": True,
        "name": "x",
        "self": None,
    }
    assert profiler.snapshot().drops == {"tags": 1}


def test_a_counter_holds_its_value_after_its_frame_has_gone(profiler, clock):
    profiler.history.max_frames = 2
    profiler.counter("enemies", 7)
    for _ in range(5):
        clock.advance(10)
        profiler.end_frame()
    (series,) = excerpt_of(profiler.snapshot()).counters.values()
    assert (series.site.name, set(series.value)) == ("enemies", {7})


def test_a_counter_that_is_no_number_warns_once(profiler, warnings_said):
    for _ in range(3):
        profiler.counter("enemies", None)
    assert warnings_said() == ["framescope: counter('enemies') needs a number, and got None"]


def test_a_mark_has_its_line(profiler):
    profiler.mark("level loaded")
    (mark,) = [event for event in events_of(profiler.snapshot()) if event["ph"] == "i"]
    assert (mark["name"], mark["args"]["line"]) == ("level loaded", here(-2))


@pytest.mark.slow
def test_floods_of_names_and_spans_are_bounded_at_full_size():
    profiler = Profiler(backend.load_c())
    scope = profiler.recorder.scope
    for number in range(1_000_000):
        scope(f"name {number}")
    for _ in range(10_000_000):
        with scope("same"):
            pass
    profiler.end_frame()
    assert len(profiler.sites) < 5000 and profiler.history.size_bytes < 26 << 20
    assert profiler.snapshot().drops == {
        "names": 1_000_000 - sites.MAX_NAMES_PER_LINE,
        "spans": 10_000_000 - threads.MAX_SPANS,
    }
    with scope("afterwards"):
        pass
    profiler.end_frame()
    assert profiler.history.frames[-1].blocks[0].span_count == 1


def test_floods_are_bounded_counted_and_recovered_from(profiler, monkeypatch, warnings_said):
    monkeypatch.setattr(threads, "MAX_SPANS", 5000)
    for number in range(6000):
        with profiler.recorder.scope(f"name {number}"):
            profiler.counter(f"counter {number}", 1)
            profiler.mark("mark")
    profiler.end_frame()
    with profiler.recorder.scope("x" * 10_000):
        pass
    profiler.end_frame()
    assert profiler.snapshot().drops == {
        "spans": 1000,
        "names": 6000 - sites.MAX_NAMES_PER_LINE,
        "counter samples": 6000 - annotations.MAX_COUNTERS,
        "marks": 6000 - annotations.MAX_MARKS,
    }
    (later,) = [span for span in recorded(profiler) if span.frame == 1]
    assert later.site.name == "x" * 511 + "…"
    assert len(warnings_said()) == 1
