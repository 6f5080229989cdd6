import asyncio
import threading

from hypothesis import given
from hypothesis import strategies as st

from framescope.core import notices
from framescope.core.live.profiler import Profiler
from framescope.core.recorder import backend
from harness.clock import Clock
from harness.spans import assert_no_bar_hides_another, events_of, excerpt_of, recorded


def durations_ms(profiler, name):
    return [span.duration_ns / 1e6 for span in recorded(profiler, name)]


def test_two_tasks_await_inside_scopes(profiler, clock):
    truth = {"a": [], "b": []}

    async def task(name, steps):
        for _ in range(300):
            start_ns = clock()
            with profiler.recorder.scope(name):
                for _ in range(steps):
                    clock.advance(1)
                    await asyncio.sleep(0)
            truth[name].append((clock() - start_ns) / 1e6)

    async def both():
        await asyncio.gather(task("a", 2), task("b", 3))

    asyncio.run(both())
    profiler.end_frame()
    assert {name: durations_ms(profiler, name) for name in truth} == truth
    assert_no_bar_hides_another(profiler.finished_frames())
    assert len({span.depth for span in recorded(profiler)}) <= 4


def test_two_generators_yield_inside_scopes(profiler, clock):
    def generator(name):
        with profiler.recorder.scope(name):
            yield

    first, second = generator("first"), generator("second")
    for step, ms in ((first, 1), (second, 2), (first, 4), (second, 8)):
        next(step, None)
        clock.advance(ms)
        profiler.end_frame()
        assert_no_bar_hides_another(profiler.finished_frames())
    assert (durations_ms(profiler, "first"), durations_ms(profiler, "second")) == ([3], [6])


def test_a_generator_may_be_finished_by_another_thread(profiler, clock):
    def generator():
        with profiler.recorder.scope("moved"):
            yield

    next(running := generator())
    clock.advance(3)
    worker = threading.Thread(target=lambda: list(running))
    worker.start()
    worker.join()
    profiler.end_frame()
    assert [(s.duration_ns, s.frame) for s in recorded(profiler)] == [(3_000_000, 0)]


STEPS = st.lists(
    st.tuples(
        st.sampled_from(["enter", "enter", "exit", "exit", "begin", "end", "tag", "frame", "flip"]),
        st.integers(0, 3),
    ),
    max_size=60,
)


def play(each_backend, steps):
    clock = Clock()
    profiler = Profiler(each_backend, clock)
    recorder, entered, truth = profiler.recorder, [], []
    for step, number in steps:
        clock.advance(1)
        if step == "enter":
            entered.append((recorder.scope("with"), clock(), recorder.enabled))
            entered[-1][0].__enter__()
        elif step == "exit" and entered:
            scope, start_ns, records = entered.pop(-1 - number % len(entered))
            scope.__exit__(None, None, None)
            truth += [(start_ns, clock())] * records
        elif step == "begin":
            recorder.begin(f"job {number}")
        elif step == "end":
            recorder.end(f"job {number}" if number else None)
        elif step == "tag":
            profiler.tag(number=number)
        elif step == "frame":
            profiler.end_frame()
        elif step == "flip":
            profiler.set_enabled(not recorder.enabled)
    profiler.set_enabled(True)
    profiler.end_frame()
    notices.said.clear()
    return profiler, sorted(truth)


@given(STEPS)
def test_in_any_order_each_end_meets_its_own_begin_and_both_recorders_agree(steps):
    (in_c, truth), (in_python, _) = play(backend.load_c(), steps), play(backend.PYTHON, steps)
    capture = in_c.finished_frames()
    ended = [span for span in recorded(in_c, "with") if span.frame is not None]
    assert [(span.start_ns, span.end_ns) for span in ended] == truth
    assert_no_bar_hides_another(capture)
    assert events_of(capture) == events_of(in_python.finished_frames())
    excerpt = excerpt_of(capture)
    assert all(0 <= (excerpt.self_ns(span) or 0) <= span.duration_ns for span in ended)
