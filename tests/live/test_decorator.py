import asyncio
import functools
import inspect
import pickle
import weakref

import pytest

import framescope as fs
from framescope.core.live.decorator import decorate
from harness.spans import here, outline, recorded


@pytest.fixture
def profile(profiler):
    return lambda function, name=None: decorate(function, name, profiler)


def durations_ms(profiler):
    profiler.end_frame()
    return [ms for *_, ms in outline(profiler)]


def test_a_function_keeps_its_looks_and_gets_its_own_line(profiler, profile, clock):
    @profile
    def add(a, b=2, *, self=0):
        """Sum."""
        clock.advance(3)
        return a + b + self

    line = here(-6)
    assert add(1, self=4) == 7
    assert (add.__name__, add.__doc__) == ("add", "Sum.")
    assert str(inspect.signature(add)) == "(a, b=2, *, self=0)"
    assert inspect.isroutine(add)  # pyglet looks for its handlers this way
    profiler.end_frame()
    (span,) = recorded(profiler)
    assert (span.site.name, span.site.file, span.site.line) == (add.__qualname__, __file__, line)
    assert span.duration_ns == 3_000_000


def test_every_sort_of_method(profiler, profile):
    class Thing:
        plain = profile(lambda self: self, "plain")
        of_class = profile(classmethod(lambda cls: cls), "of class")
        inside_classmethod = classmethod(profile(lambda cls: cls, "inside"))
        static = profile(staticmethod(lambda: 1), "static")
        value = profile(property(lambda self: 2), "value")
        builtin = profile(len, "builtin")

    thing = Thing()
    assert weakref.WeakMethod(thing.plain)()() is thing
    assert thing.of_class() is thing.inside_classmethod() is Thing
    assert (thing.static(), thing.value, thing.builtin("abc")) == (1, 2, 3)
    assert len(durations_ms(profiler)) == 6


def test_an_exception_passes_and_tags_survive_it(profiler, profile):
    @profile
    def fail():
        profiler.tag(attempt=1)
        raise KeyError("why")

    with pytest.raises(KeyError, match="why"):
        fail()
    profiler.end_frame()
    assert [span.tags for span in recorded(profiler)] == [{"attempt": 1}]


def test_a_generator_is_timed_while_it_runs(profiler, profile, clock):
    @profile
    def generator():
        clock.advance(1)
        try:
            yield (yield "first")
        except KeyError:
            clock.advance(2)
        return "result"

    assert inspect.isgeneratorfunction(generator)
    running = generator()
    clock.advance(100)
    assert next(running) == "first"
    clock.advance(100)
    assert running.send("echo") == "echo"
    with pytest.raises(StopIteration, match="result"):
        running.throw(KeyError())
    assert durations_ms(profiler) == [1, 0, 2]


def test_a_coroutine_is_timed_while_it_runs(profiler, profile, clock):
    @profile
    async def load():
        clock.advance(1)
        await asyncio.sleep(0)
        clock.advance(2)
        return "loaded"

    async def meanwhile():
        clock.advance(100)

    async def both():
        return await asyncio.gather(load(), meanwhile())

    assert inspect.iscoroutinefunction(load)
    assert asyncio.run(both()) == ["loaded", None]
    assert durations_ms(profiler) == [1, 2]


def test_an_abandoned_async_generator_is_closed_once(profiler, profile, clock, caplog):
    cleaned, kept = [], []

    @profile
    async def stream():
        try:
            clock.advance(1)
            yield "item"
        finally:
            await asyncio.sleep(0)
            cleaned.append(True)

    async def take_one():
        kept.append(stream())
        return await anext(kept[0])

    assert inspect.isasyncgenfunction(stream)
    assert asyncio.run(take_one()) == "item"
    assert (cleaned, caplog.records) == ([True], [])
    assert sum(durations_ms(profiler)) == 1


def test_what_is_not_a_function_is_refused(profile):
    for wrong in (3, int):
        with pytest.raises(TypeError, match="decorates functions"):
            profile(wrong)
    assert profile(functools.partial(max, 1))(2) == 2


@fs.profile(name="renamed")
def module_level():
    return "called"


def test_a_decorated_function_can_be_sent_to_another_process():
    assert pickle.loads(pickle.dumps(module_level)) is module_level
