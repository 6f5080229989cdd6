"""A greenlet's spans cover only the time that it ran."""

import greenlet
import pytest

from framescope.core.live.profiler import Profiler
from framescope.core.model.records import MAX_DEPTH
from framescope.core.tracing.greenlets import GreenletSwitches
from harness.spans import recorded

GAME = """import zlib
from greenlet import getcurrent, greenlet
home = getcurrent()
def lazy():
    profiler.recorder.begin("begun")
    while True: home.switch()
def busy():
    with scope("block"):
        profiler.tag(level=3)
        for _ in range(3):
            profiler.clock[0] += 1000
            home.switch(); zlib.crc32(b"")
actors = [greenlet(busy), greenlet(lazy)]
for _ in range(4):
    for actor in actors: actor.switch()
    profiler.clock[0] += 50_000
actors[1].throw()
"""


@pytest.fixture
def profiler():
    clock = [1]
    profiler = Profiler(clock=lambda: clock[0])
    profiler.clock = clock
    return profiler


def test_functions_and_scopes_have_a_span_for_each_turn(trace, profiler):
    switches = []

    def earlier(event, _):
        switches.append(event)

    greenlet.settrace(earlier)
    follower = GreenletSwitches(profiler.state, greenlet, lambda: profiler.tracer)
    try:
        trace(GAME)
    finally:
        follower.stop()
        assert greenlet.settrace(None) is earlier
    assert len(switches) == 18

    def times_ns(name):
        return [span.end_ns - span.start_ns for span in recorded(profiler, name)]

    assert times_ns("busy") == times_ns("block") == [1000, 1000, 1000, 0]
    assert times_ns("lazy") == times_ns("begun") == [0] * 5
    assert len(times_ns("crc32")) == 3
    blocks = recorded(profiler, "block")
    assert all(span.tags == {"level": 3} and span.depth < MAX_DEPTH for span in blocks)
