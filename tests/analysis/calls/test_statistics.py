from unittest import mock

from hypothesis import given
from hypothesis import strategies as st

from framescope.core.analysis.calls import statistics
from framescope.core.analysis.spans import nesting
from framescope.core.analysis.spans.nesting import nestings
from framescope.core.analysis.spans.site_history import site_history
from framescope.core.live.profiler import Profiler
from framescope.core.model.sites import Kind
from framescope.core.recorder import backend
from harness.clock import Clock

STEPS = st.lists(
    st.tuples(
        st.sampled_from(["enter", "exit", "begin", "end", "frame", "toggle"]), st.integers(0, 3)
    ),
    max_size=80,
)


@given(STEPS)
def test_self_times_add_up_to_the_frame(steps):
    clock = Clock()
    profiler, entered, begun = Profiler(backend.load_c(), clock), [], []
    for step, number in [*steps, ("frame", 1)]:
        clock.advance(ns=number * 1000)
        if step == "enter":
            entered.append(profiler.recorder.scope(f"scope {number}"))
            entered[-1].__enter__()
        elif step == "exit" and entered:
            entered.pop(-1 if number else 0).__exit__(None, None, None)
        elif step == "begin":
            begun.append(f"begun {len(steps) - len(begun)}")
            profiler.recorder.begin(begun[-1])
        elif step == "end" and begun:
            profiler.recorder.end(begun.pop())
        elif step == "frame":
            profiler.end_frame()
        elif step == "toggle":
            profiler.set_enabled(number)
    frames = profiler.finished_frames().frames
    for chosen in [frames, *([frame] for frame in frames)]:
        for track in nestings(chosen).values():
            stacked = slice(track.stacked_count)
            assert (track.self_ns >= 0).all() and track.outside_ns >= 0
            # Counted apart, a microsecond at a time.
            spans = list(zip(track.start_ns[stacked], track.end_ns[stacked], strict=True))
            ticks = [at for frame in chosen for at in range(frame.start_ns, frame.end_ns, 1000)]
            inside = sum(any(start <= at < end for start, end in spans) for at in ticks)
            assert track.self_ns[stacked].sum() == 1000 * inside
            assert track.outside_ns == 1000 * (len(ticks) - inside)


def test_statistics_flat_and_as_a_tree(profiler, clock):
    leaf = profiler.recorder.scope("leaf")
    for number in range(1, 41):
        with profiler.recorder.scope("odd" if number % 2 else "even"):
            clock.advance(1)
            with leaf:
                clock.advance(number)
        profiler.end_frame()
    capture = profiler.finished_frames()
    flat = {each.site.name: each[1:7] for each in statistics.flat(capture, capture.frames)}
    assert flat["leaf"] == (40, 820e6, 820e6, 20.5e6, 38e6, 40e6)
    assert flat["odd"][:3] == (20, 420e6, 20e6)
    ((_, roots),) = statistics.tree(capture, capture.frames)
    paths = {root.figures.site.name: root.children[0].figures.total_ns for root in roots}
    assert paths == {"odd": 400e6, "even": 420e6}


def test_a_call_that_ends_each_frame_counts_once_a_frame(profiler, clock):
    with profiler.recorder.scope("main"):
        for _ in range(12):
            with profiler.recorder.scope("flip"):
                clock.advance(3)
                profiler.end_frame()
                clock.advance(1)
    capture = profiler.finished_frames()
    figures = statistics.flat(capture, capture.frames[1:])
    assert [(each.calls, each.mean_ns) for each in figures] == [(11, 4e6), (1, 44e6)]


def test_a_sites_history_counts_recursion_once(profiler, clock):
    site = profiler.sites.intern("walk", Kind.CALL)
    for _ in range(2):
        with profiler.recorder.scope_at(site), profiler.recorder.scope_at(site):
            clock.advance(2)
        with profiler.recorder.scope_at(site):
            clock.advance(1)
        profiler.end_frame()
    totals_ns, each_ns = site_history(profiler.finished_frames().frames, [site])
    assert (totals_ns.tolist(), len(each_ns)) == ([3e6, 3e6], 6)


@given(STEPS)
def test_a_long_capture_adds_up_the_same_in_runs_of_frames(steps):
    clock = Clock()
    profiler, entered = Profiler(clock=clock), []
    for step, number in [*steps, ("frame", 1)]:
        clock.advance(ns=number * 1000 + 1)
        if step in ("enter", "begin"):
            entered.append(profiler.recorder.scope(f"scope {number}"))
            entered[-1].__enter__()
        elif step == "frame":
            profiler.end_frame()
        elif entered:
            entered.pop().__exit__(None, None, None)
    capture = profiler.finished_frames()
    at_once = statistics.flat(capture, capture.frames)
    with mock.patch.object(nesting, "RUN_SPANS", 1):
        assert statistics.flat(capture, capture.frames) == at_once
    assert all(row.mean_ns <= row.max_ns for row in at_once)


def test_a_call_of_many_seconds_keeps_its_length_beside_short_ones(profiler, clock):
    for length_ns in (1000, 5 * 10**9, 2000):
        with profiler.recorder.scope("load"):
            clock.advance(ns=length_ns)
        profiler.end_frame()
    capture = profiler.finished_frames()
    (row,) = statistics.flat(capture, capture.frames)
    assert (row.calls, row.max_ns) == (3, 5 * 10**9)
