"""Work and memory that grow for longer than the history lasts, on a simulated clock."""

from dataclasses import replace

import pytest

import framescope as fs
from framescope.core.analysis.advice.advise import advise
from framescope.core.live.call_logger import CallLogger
from framescope.core.model import muted_calls
from framescope.core.model.call_log import CALL_LOG
from framescope.core.model.sites import Kind
from harness.advised import Advised
from harness.memory import run_with_memory
from harness.scripted import FILE, ScriptedGame


class Counter:
    """Lists a muted site's calls in every third frame, as the tracer might."""

    def __init__(self, site):
        self.site, self.calls = site, 0

    def add_to(self, draft):
        if not draft.number % 3:
            listing = muted_calls.pack([muted_calls.MutedCall(self.site, self.calls, 1000)])
            draft.attachments[muted_calls.ATTACHMENT] = listing


def played(bullets, seconds=45):
    """Return the last 10 s of a game at 4 FPS, whose number of bullets is a function of time."""
    game = ScriptedGame()
    profiler = game.profiler
    profiler.closer.budget.wanted_ns = 250_000_000
    counter = Counter(profiler.sites.intern("Bullet.update", Kind.CALL, FILE, 10))
    profiler.closer.add(counter, "counting")
    profiler.closer.add(CallLogger(profiler.state, profiler.history), "logging", is_occasional=True)
    for number in game.frames(4 * seconds):
        counter.calls = round(bullets(number / 4))
        game.run(0.1, 31)
        with game.call("Bullet.update", 10, "muted"):
            game.run(counter.calls / 1000)
        with game.span("Clock.tick", Kind.WAIT, 32):
            game.clock.advance(249.9 - counter.calls / 1000)
    capture = game.capture()
    return capture.of_frames(capture.frames[-40:])


def test_bullets_that_are_never_removed(tmp_path):
    played(lambda s: 50 + 100 * s).save(tmp_path / "run.fscope")
    (piece,) = advise(fs.load(tmp_path / "run.fscope"))
    assert (piece.id, piece.file, piece.line) == ("growing-work", FILE, 31)
    assert "Calls of Bullet.update rose" in piece.evidence and "41 minutes" in piece.evidence


NOT_GROWING = {
    "removed": lambda s: 3000,
    "filling up": lambda s: min(50 + 100 * s, 3000),
    "waves": lambda s: 1000 + 400 * (s % 9) + 40 * s,
    "a larger level": lambda s: 1000 if s < 25 else 4000,
}


@pytest.mark.parametrize("name", NOT_GROWING)
def test_work_that_does_not_keep_growing(name):
    assert advise(played(NOT_GROWING[name])) == []


def test_a_short_climb_and_a_damaged_log_get_nothing():
    capture = played(lambda s: 50 + 200 * s, seconds=25)
    assert advise(capture) == []
    assert advise(replace(capture, attachments={CALL_LOG: [[1, "x"], None]})) == []


def test_a_leak_with_no_line_says_how_to_find_it():
    (piece,) = advise(run_with_memory(lambda s, frame: s / 5, 120))
    assert piece.id == "leak" and not piece.file and "--memory" in piece.evidence
    assert advise(run_with_memory(lambda s, frame: 300 * min(1, s / 20), 120)) == []


LEAKY = """
import collections, time, framescope as fs
from framescope.core.live.memory_log import MemoryLog
def add_later(log, draft, add_to=MemoryLog.add_to):  # each frame stands for 50 ms
    end_ns, draft.end_ns = draft.end_ns, draft.number * 50_000_000
    add_to(log, draft)
    draft.end_ns = end_ns
MemoryLog.add_to = add_later
kept, ring, cache = [], collections.deque(maxlen=20), {}
for number in range(340):
    kept.append(bytearray(60_000))  # <- leak
    ring.append(bytearray(60_000))
    cache[number % 60] = bytearray(60_000)
    time.sleep(0.004)
    fs.frame()
"""


def test_a_leak_is_found_at_its_line_beside_a_ring_and_a_cache(tmp_path):
    Advised(tmp_path, {"leaky": LEAKY}, {"memory": True}).check("leaky", ["leak"])
