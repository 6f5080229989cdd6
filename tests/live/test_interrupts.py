"""What the game's signal handler raises in our code reaches the game, and turns nothing off."""

import functools
import itertools
import signal
import sys
import time

import pytest

from framescope.core import interrupts
from framescope.core.model.frames import SUMMARY
from framescope.core.notices import Boundary
from framescope.patching.hook import Hook
from framescope.patching.signal_handlers import SignalHandlers


def time_out(*_):
    raise TimeoutError


def interrupt():
    signal.raise_signal(signal.SIGINT)


@pytest.fixture
def unrelayed():
    before = signal.signal(signal.SIGINT, functools.partial(time_out))
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture
def relayed(unrelayed):
    handlers = SignalHandlers()
    handlers.install()
    signal.signal(signal.SIGINT, time_out)
    yield
    handlers.undo()
    assert not interrupts.waiting and not interrupts.inside.depth


def test_the_game_sees_only_its_own_handlers(relayed):
    assert signal.getsignal(signal.SIGINT) is time_out
    assert signal.signal(signal.SIGINT, signal.SIG_IGN) is time_out
    assert signal.getsignal(signal.SIGINT) is signal.SIG_IGN


def test_the_exception_waits_for_the_outermost_boundary(relayed):
    outer, inner, steps = Boundary("outer"), Boundary("inner"), []
    with pytest.raises(TimeoutError), outer:
        with inner:
            interrupt()
            steps.append("inner")
        steps.append("outer")
    assert steps == ["inner", "outer"] and not (outer.failed or inner.failed)


def test_a_handler_that_may_close_the_window_waits_and_any_other_runs_on_time(relayed):
    steps, numbers = [], (signal.SIGTERM, signal.SIGINT, signal.SIGFPE)

    def note(number, _):
        steps.append(number)
        if number == signal.SIGFPE:
            raise TimeoutError

    before = {number: signal.signal(number, note) for number in numbers}
    try:
        with pytest.raises(TimeoutError), Boundary("a part"):
            for number in numbers:
                signal.raise_signal(number)
            steps.append("our part")
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    assert steps == [signal.SIGFPE, "our part", signal.SIGTERM, signal.SIGINT]


def test_it_does_not_wait_for_a_part_that_hangs(relayed, monkeypatch):
    monkeypatch.setattr(interrupts, "PATIENCE_S", 0.05)
    boundary, until_s = Boundary("a hang"), time.monotonic() + 30
    with pytest.raises(TimeoutError), boundary:
        interrupt()
        while time.monotonic() < until_s:
            time.sleep(0.01)
    assert time.monotonic() < until_s and not boundary.failed


@pytest.mark.parametrize("handlers", ["relayed", "unrelayed"])
def test_neither_a_hook_nor_a_boundary_takes_it_for_our_fault(request, handlers, warnings_said):
    request.getfixturevalue(handlers)
    hook, boundary = Hook("f", lambda real: interrupt(), int), Boundary("a part")
    for _ in range(2):
        with pytest.raises(TimeoutError):
            hook()
        with pytest.raises(TimeoutError), boundary:
            interrupt()
    assert not boundary.failed and not warnings_said()


@pytest.mark.slow
def test_an_interrupt_at_any_line_of_closing_a_frame_leaves_it_whole(relayed, profiler, clock):
    profiler.history.max_frames = 3
    for line in itertools.count():
        lines = itertools.count()

        def trace(frame, event, _, line=line, lines=lines):
            if event == "line" and interrupts.inside.depth and next(lines) == line:
                interrupt()
            return trace

        with profiler.recorder.scope("work"):
            clock.advance(1)
        before = sys.gettrace()
        sys.settrace(trace)
        try:
            profiler.end_frame()
            break
        except TimeoutError:
            pass
        finally:
            sys.settrace(before)
        capture = profiler.finished_frames()
        assert capture.frames[-1].number == line and capture.frames[-1].blocks[0].span_count == 1
        assert len(capture.summaries) == len(capture) * SUMMARY.size
    assert line > 30
