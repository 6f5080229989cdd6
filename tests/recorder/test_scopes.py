import contextlib
import enum
import itertools
import threading
import time

import numpy as np
import pytest

from framescope.core.live.profiler import Profiler
from framescope.core.model.records import MAX_DEPTH, MAX_OPEN
from framescope.core.recorder import backend
from harness.spans import events_of, excerpt_of, here, outline, recorded, slices


def test_nested_scopes_have_their_depth_time_file_and_line(profiler, clock):
    scope = profiler.recorder.scope
    with scope("outer"):
        clock.advance(1)
        with scope(name="inner"):
            inner_line = here(-1)
            clock.advance(2)
        clock.advance(4)
    profiler.end_frame()
    assert outline(profiler) == [("outer", 0, 7), ("inner", 1, 2)]
    outer, inner = recorded(profiler)
    assert (inner.site.file, inner.site.line, inner.frame) == (__file__, inner_line, 0)
    assert excerpt_of(profiler.finished_frames()).self_ns(outer) == 5_000_000


def test_one_line_with_several_names_and_one_name_on_several_lines(profiler):
    for number in [*range(5), *range(5)]:
        with profiler.recorder.scope(f"job {number}"):
            pass
    with profiler.recorder.scope("job 0"):
        pass
    profiler.end_frame()
    sites = [span.site for span in recorded(profiler)]
    assert [site.name[-1] for site in sites] == list("01234012340")
    assert len(set(sites)) == 6


def test_a_name_need_not_be_a_string(profiler):
    state = enum.Enum("State", "MENU")
    with profiler.recorder.scope(7):
        profiler.recorder.begin(state.MENU)
        profiler.recorder.end(state.MENU)
    profiler.end_frame()
    assert [name for name, *_ in outline(profiler)] == ["7", "State.MENU"]


def test_a_scope_needs_a_name(profiler):
    with pytest.raises(TypeError):
        profiler.recorder.scope()


def test_a_kept_scope_can_be_re_entered_and_shared(profiler, clock):
    kept = profiler.recorder.scope("kept")

    def work():
        with kept:
            clock.advance(4)

    with kept:
        with kept:
            clock.advance(1)
        worker = threading.Thread(target=work)
        worker.start()
        worker.join()
    profiler.end_frame()
    assert outline(profiler) == [("kept", 0, 5), ("kept", 1, 1), ("kept", 0, 4)]


def test_an_exception_propagates_and_closes_the_scope(profiler, clock):
    with pytest.raises(KeyError), profiler.recorder.scope("fails"):
        clock.advance(1)
        raise KeyError
    with profiler.recorder.scope("next"):
        pass
    profiler.end_frame()
    assert outline(profiler) == [("fails", 0, 1), ("next", 0, 0)]


def test_a_scope_that_is_entered_and_dropped_leaves_the_stack(profiler):
    profiler.recorder.scope("lost").__enter__()
    with profiler.recorder.scope("next"):
        pass
    profiler.end_frame()
    assert outline(profiler) == [("next", 0, 0)]
    assert profiler.snapshot().drops == {"spans": 1}


def test_depth_is_bounded_and_recovers(profiler):
    scopes = [profiler.recorder.scope("deep") for _ in range(MAX_OPEN + 10)]
    for scope in scopes:
        scope.__enter__()
    for scope in reversed(scopes):
        scope.__exit__(None, None, None)
    with profiler.recorder.scope("next"):
        pass
    profiler.end_frame()
    assert [span.depth for span in recorded(profiler, "deep")] == list(range(MAX_DEPTH))
    assert recorded(profiler, "next")[0].depth == 0
    assert profiler.snapshot().drops == {"spans": len(scopes) - MAX_DEPTH}
    excerpt = excerpt_of(profiler.finished_frames())
    assert excerpt.self_ns(recorded(profiler, "deep")[-1]) is None


def test_two_microseconds_are_exact_on_a_large_clock(profiler, clock):
    clock.advance(ns=1001)
    with profiler.recorder.scope("brief"):
        clock.advance(ns=2000)
    profiler.end_frame()
    (span,) = recorded(profiler)
    assert (span.start_ns - clock.START_NS, span.duration_ns) == (1001, 2000)
    (event,) = slices(events_of(profiler.snapshot()), "scope")
    assert (event["ts"], event["dur"]) == (1.001, 2.0)


def test_a_snapshot_needs_no_frame_and_takes_nothing_away(profiler, clock):
    with profiler.recorder.scope("done"):
        clock.advance(1)
    with profiler.recorder.scope("running"):
        clock.advance(2)
        capture = profiler.snapshot()
    profiler.end_frame()
    found = [(e["name"], e["dur"], "open" in e["args"]) for e in slices(events_of(capture))]
    assert found == [("done", 1000, False), ("running", 2000, True)]
    assert len(capture) == 0
    assert outline(profiler) == [("done", 0, 1), ("running", 0, 2)]


@pytest.mark.parametrize("states", list(itertools.product([True, False], repeat=3)))
def test_whether_a_scope_records_is_decided_at_entry(profiler, clock, states):
    kept = profiler.recorder.scope("kept")
    profiler.set_enabled(states[0])
    with kept:
        clock.advance(1)
        profiler.set_enabled(states[1])
        with kept:
            clock.advance(2)
            profiler.set_enabled(states[2])
        clock.advance(4)
    profiler.end_frame()
    assert [ms for *_, ms in outline(profiler)] == [7] * states[0] + [2] * states[1]


def test_a_scope_made_while_disabled_records_once_enabled(profiler):
    profiler.set_enabled(False)
    kept = profiler.recorder.scope("kept")
    profiler.set_enabled(True)
    with kept:
        line = here(-1)
    profiler.end_frame()
    assert [span.site.line for span in recorded(profiler)] == [line]


def test_a_call_inside_a_library_is_placed_at_each_line_of_the_game_that_led_to_it(profiler):
    library = {"__name__": "pygame.made_up", "site": profiler.recorder.caller_site}
    exec("def inner(name): return site(name, 2)\ndef flip(name): return inner(name)", library)
    for _ in range(2):  # the second time, from the cache
        first, line = library["flip"]("present"), here()
        second = library["flip"]("present")
        third = [library["inner"](name) for name in ("sleep", "idle")]
        sites = [profiler.sites[number] for number in (first, second, *third)]
        assert [(site.name, site.line - line) for site in sites] == [
            *(("present", 0), ("present", 1), ("sleep", 2), ("idle", 2))
        ]
        assert {site.file for site in sites} == {__file__}


def test_a_scope_serves_wherever_a_context_manager_does(profiler):
    with contextlib.ExitStack() as stack:
        stack.enter_context(profiler.recorder.scope("stacked"))
        leaving = [profiler.recorder.scope("unused").__exit__ for _ in range(5)]
    assert [leave(None, None, None) for leave in leaving] == [None] * 5
    profiler.end_frame()
    assert outline(profiler) == [("stacked", 0, 0)]


def test_times_are_those_of_perf_counter_and_never_go_back():
    profiler, readings_ns = Profiler(backend.load_c()), []
    scope, now_ns = profiler.recorder.scope("brief"), time.perf_counter_ns
    for _ in range(6):  # long enough for the C clock to learn its rate
        for _ in range(5000):
            readings_ns.append(now_ns())
            with scope:
                pass
        time.sleep(0.025)
    readings_ns.append(now_ns())
    profiler.end_frame()
    spans = np.frombuffer(profiler.history.frames[0].blocks[0].records, np.int64).reshape(-1, 3)
    assert (np.diff(spans[:, :2].ravel()) >= 0).all()
    assert (spans[:, 0] - readings_ns[:-1]).min() > -500
    assert (readings_ns[1:] - spans[:, 1]).min() > -500


def test_an_open_span_hashes_as_its_values_do(profiler):
    with profiler.recorder.scope("open"):
        (span,) = profiler.threads.current_log().peek().open
    assert hash(span) == hash((*span,))
