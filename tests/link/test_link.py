"""Both ends of the pipes in one process, on a simulated clock."""

import os
import time
from types import MappingProxyType

import pytest

from framescope.core.extension import native
from framescope.core.formats import registry
from framescope.core.live.profiler import Profiler
from framescope.core.live.saves import Saves
from framescope.core.model.capture import UNSENT_FRAMES
from framescope.core.model.conditions import TraceState, Trigger
from framescope.core.model.thumbnails import Thumbnail
from framescope.core.tracing.tracer import Tracer
from framescope.link import game_pipes, sender
from framescope.link.game_pipes import GamePipes
from framescope.link.messages import SIZES, Packet
from framescope.link.piped_source import PipedSource
from framescope.link.sender import Sender
from framescope.link.window_process import Pipes
from framescope.live_source import LiveSource
from harness.waiting import wait_until


class Link:
    def __init__(self, clock):
        self.clock, self.profiler = clock, Profiler(clock=clock)
        self.game = LiveSource(self.profiler, Saves(self.profiler))
        (self.from_game, to_window), (from_window, self.to_game) = os.pipe(), os.pipe()
        self.sender = Sender(self.profiler, self.game, Pipes(to_window, from_window))
        self.sender.start()

    def open_window(self):
        self.window = PipedSource(GamePipes(self.from_game, self.to_game), "game.py")
        return self.window

    def play(self, frames, ms=5, spans=1):
        for _ in range(frames):
            for _ in range(spans):
                with self.profiler.recorder.scope("update"):
                    self.clock.advance(ms / spans)
            self.profiler.counter("enemies", self.profiler.frame_number)
            self.profiler.end_frame()

    def until(self, is_done):
        wait_until(lambda: (self.window.receive(), is_done())[-1])

    def settle(self):
        last = self.profiler.frame_number - 1
        self.until(
            lambda: (
                self.window.controls.is_answered
                and [frame.number for frame in self.window.latest().frames[-1:]] == [last]
            )
        )


@pytest.fixture
def link(clock, monkeypatch, tmp_path):
    monkeypatch.setattr(sender, "LONGEST_REST_S", 0.005)
    monkeypatch.setenv("FRAMESCOPE_CAPTURES", str(tmp_path))
    made = Link(clock)
    yield made
    made.sender.finish()
    if made.to_game is not None:
        os.close(made.to_game)


def test_until_the_first_frame_the_window_shows_the_run_so_far(link):
    window = link.open_window()
    for seconds in (2, 4):
        with link.profiler.recorder.scope("main loop"):
            link.clock.advance(2000)
        link.until(lambda s=seconds: [f.duration_ns / 1e9 for f in window.latest().frames] == [s])
    assert not window.latest().has_frames and "fs.frame()" in window.status
    link.play(3)
    link.settle()
    assert (len(window.latest()), window.latest().unfinished, window.status) == (3, None, "")


def test_the_window_has_the_frames_that_the_game_has(link):
    window = link.open_window()
    link.play(40)
    link.play(1, ms=90)
    link.profiler.history.add_thumbnail(Thumbnail(40, 2, 1, b"abcd"))
    link.play(700)
    link.settle()
    ours, theirs = window.latest(), link.game.latest()
    assert ours.frames == theirs.frames and len(ours) == 600
    assert ours.summaries == theirs.summaries
    assert ours.sites.items() == theirs.sites.items()
    assert [kept.frames[-1].number for kept in ours.kept] == [40]
    assert [(each.frame, each.pixels) for each in ours.thumbnails] == [(40, b"abcd")]


def test_tags_of_every_kind_and_open_spans_cross_unchanged(link):
    window = link.open_window()
    tags = {"é\ud800": "☃", "on": True, "none": None, "big": 2**64 - 1, "low": -(2**63), "x": 0.1}
    with link.profiler.recorder.scope("open"):
        link.profiler.tag(**tags)
        link.play(1)
    link.play(1)
    link.settle()
    assert repr(window.latest().frames) == repr(link.game.latest().frames)
    assert list(window.latest().frames[1].blocks[0].tags.values()) == [tags]


def test_what_is_no_plain_value_is_refused():
    endless = []
    endless.append(endless)
    with pytest.raises(ValueError, match="nested"):
        native.flatten(endless)
    with pytest.raises(TypeError, match="set"):
        native.flatten({"kept": {1}})
    head, *data = native.flatten([MappingProxyType({"a": b"bc"}), MappingProxyType({})])
    assert Packet(head[SIZES.size :], b"".join(data)).value() == [{"a": b"bc"}, {}]


def test_either_side_pauses_and_resumes_both(link):
    window = link.open_window()
    link.play(10)
    link.settle()
    window.hold(seen := window.latest())
    link.play(5)
    link.settle()
    assert window.held is seen and link.game.held

    link.game.resume()
    link.until(lambda: window.held is None)
    link.game.pause()
    link.play(5)
    link.until(lambda: window.held)
    assert window.held.frames[-1].number == 14

    window.resume()
    link.settle()
    assert (window.held, link.game.held) == (None, None)


def test_a_trigger_armed_in_the_window_pauses_it_on_the_frame_that_fired(link):
    window = link.open_window()
    link.play(10)
    window.controls.toggle_trigger(trigger := Trigger("update", 20_000_000))
    link.settle()
    assert window.controls.triggers == [trigger]
    link.play(1, ms=30)
    link.play(3)
    link.until(window.take_fired_trigger)
    assert window.held.frames[-1].number == 10 and not window.take_fired_trigger()
    link.profiler.history.add_thumbnail(late := Thumbnail(10, 1, 1))
    late.pixels = b"ab"
    link.until(lambda: window.held.thumbnails)


def test_a_function_pinned_in_the_window_is_pinned_in_the_game(link):
    link.profiler.tracer = tracer = Tracer(link.profiler.state, (), ())
    try:
        controls = link.open_window().controls
        controls.set_trace_state(5, TraceState.PINNED)
        link.until(lambda: (controls.trace_states() or {}).get(5) == TraceState.PINNED)
        assert tracer.state(5) == TraceState.PINNED
    finally:
        tracer.stop()


def test_a_window_that_reads_nothing_loses_frames_and_is_told_how_many(link, monkeypatch):
    monkeypatch.setattr(sender, "SPARE_FRAMES", 0)
    link.profiler.history.max_frames = 20
    link.play(10, spans=1000)  # more than a pipe holds
    wait_until(lambda: link.sender._courier.is_busy())
    link.play(300)
    assert len(link.sender._backlog) <= 20 + sender.PERIOD_NS // 5_000_000
    window = link.open_window()
    link.settle()
    link.until(lambda: window.frame_count + window.latest().drops.get(UNSENT_FRAMES, 0) == 310)
    lost = window.latest().drops[UNSENT_FRAMES]
    assert lost > 250 and f"{lost} frames" in window.status
    assert not window.latest().is_complete


def test_a_stopped_window_hardly_delays_the_end(link, monkeypatch):
    monkeypatch.setattr(sender, "PATIENCE_S", 30)
    link.play(10, spans=1000)
    wait_until(lambda: link.sender._courier.is_busy())
    time.sleep(0.05)
    link.clock.advance(30_000)
    began_s = time.monotonic()
    link.sender.finish()
    assert time.monotonic() - began_s < 15
    os.close(link.from_game)


def test_the_window_bounds_what_it_has_not_looked_at(link, monkeypatch):
    monkeypatch.setattr(game_pipes, "MAX_UNREAD_BYTES", 0)
    window = link.open_window()
    for _ in range(5):
        link.play(1)
        time.sleep(0.01)
    assert len(window._pipes._unread) <= 1
    link.settle()
    assert window.frame_count == 5


def test_a_window_that_dies_leaves_no_game_frozen_or_paused(link, warnings_said):
    link.game.controls.freeze()
    link.game.pause()
    os.write(link.to_game, b"Traceback\nMemoryError\n")
    os.close(link.from_game)
    link.to_game = os.close(link.to_game)
    wait_until(warnings_said)
    assert "the game goes on: MemoryError" in warnings_said()[0]
    assert not link.game.controls.is_frozen and link.game.held is None
    wait_until(lambda: not link.profiler.pending_frames.listeners)


def test_a_pause_outlasts_the_game_and_then_gives_way_to_its_last_frames(link):
    window = link.open_window()
    link.play(5)
    link.settle()
    window.hold(seen := window.latest())
    link.settle()
    link.play(5)
    link.sender.finish()
    link.until(lambda: window.has_ended)
    assert window.held is seen and window.is_live and not window.controls.can_freeze_in_window
    window.resume()
    assert len(window.held) == 10 and not window.is_live


def test_after_the_game_the_window_keeps_all_and_saves_it(link, tmp_path):
    window = link.open_window()
    link.play(12)
    link.profiler.history.add_thumbnail(Thumbnail(4, 1, 1, b"ab"))
    with link.profiler.recorder.scope("crashing"):
        link.sender.finish()
    link.until(lambda: not window.is_live)
    assert len(window.held) == 12 and "game.py has ended." in window.status
    window.controls.freeze()
    assert window.controls.news.message == "the game has ended"

    for is_on in (False, True):
        window.controls.set_includes_thumbnails(is_on)
        window.controls.save(None)
        (path,) = tmp_path.glob("game-*.fscope")
        saved = registry.load(path)
        assert saved.frames == link.game.latest().frames and len(saved.thumbnails) == is_on
        (still_open,) = saved.unfinished.blocks[0].open
        assert saved.sites[still_open.site].name == "crashing"
        path.unlink()
