"""Which frames get a thumbnail, how long it is kept, and which files get it."""

import contextlib
import gzip

import numpy as np
import pytest

from framescope.core.formats import registry
from framescope.core.live.profiler import Profiler
from framescope.core.live.saves import Saves
from framescope.core.model import thumbnails
from framescope.renderers.sdl.library import XRGB8888, Pixels
from framescope.renderers.sdl.thumbnailer import SurfaceThumbnailer
from framescope.stage.thumbnail_taker import ThumbnailTaker


class Game:
    """It is its own window, whose colour is the frame's number."""

    current = contextlib.nullcontext

    def __init__(self, clock):
        self.clock, self.profiler = clock, Profiler(clock=clock)
        self.screen = np.zeros((9, 16), np.uint32)
        self.taker = ThumbnailTaker(self.profiler, is_wanted=True)

    def picture_size(self):
        return 16, 9

    def make_thumbnailer(self, presenting):
        return SurfaceThumbnailer(lambda: Pixels(self.screen.ctypes.data, 64, (16, 9), XRGB8888))

    def play(self, frames, work_ms=10, present_ms=5):
        for _ in range(frames):
            self.screen[:] = self.profiler.frame_number % 32 << 3
            self.clock.advance(work_ms)
            self.taker.expose(self)
            self.clock.advance(present_ms)
            self.profiler.end_frame()

    def pictured(self):
        return [each.frame for each in self.profiler.history.thumbnails()]


@pytest.fixture
def game(clock):
    return Game(clock)


def test_every_few_frames_and_each_hitch_have_one_and_old_hitches_keep_theirs(game):
    game.play(40)
    game.play(1, work_ms=80)
    game.play(11)
    game.play(2)
    game.play(1, present_ms=80)
    game.play(2)
    assert game.pictured() == [0, 12, 24, 36, 40, 52, 55]
    game.play(2400)
    kept = game.profiler.history.thumbnails()
    assert game.pictured()[:2] == [40, 55] and len(kept) == thumbnails.MAX_RECENT + 2
    assert thumbnails.nearest(kept, 40).pixels == bytes([40 % 32, 0]) * 16 * 9
    assert thumbnails.nearest(kept, 54).frame == 55
    assert thumbnails.nearest(kept, 150) is None
    assert all(thumbnails.nearest(kept, frame.number) for frame in game.profiler.history.frames)


def test_a_slow_game_has_them_on_more_of_its_frames(game):
    game.play(100, work_ms=45)
    *_, before_last, last = game.pictured()
    assert last - before_last == thumbnails.LEAST_PERIOD


def test_a_long_history_is_covered_more_thinly(game):
    game.profiler.history.max_frames = 3000
    game.play(3100)
    kept = game.profiler.history.thumbnails()
    assert all(thumbnails.nearest(kept, frame.number) for frame in game.profiler.history.frames)


@pytest.mark.parametrize("size", [(1920, 1080), (1000, 1000), (5120, 1), (64, 48), (1, 9000)])
def test_no_shape_makes_a_larger_one(size):
    width, height = thumbnails.size_for(size)
    assert 0 < width * height <= thumbnails.MAX_PIXELS and max(width, height) <= thumbnails.MAX_SIDE
    assert width <= size[0] and height <= size[1]


@pytest.mark.parametrize("suffix", registry.SUFFIXES)
def test_no_file_depends_on_them_unless_asked(game, tmp_path, suffix):
    game.play(20)
    written = []
    for _ in range(2):
        game.profiler.finished_frames().save(path := tmp_path / f"run{suffix}")
        data = path.read_bytes()
        written.append(gzip.decompress(data) if suffix.endswith(".gz") else data)
        for each in game.profiler.history.thumbnails():
            each.pixels = b""
    assert written[0] == written[1]


@pytest.mark.parametrize("is_asked", [False, True])
def test_saves_and_streams_have_those_of_their_own_frames_on_request(game, tmp_path, is_asked):
    saves = Saves(game.profiler)
    saves.with_thumbnails = is_asked
    game.play(10)
    stream = saves.start(tmp_path / "stream.fscope", frames=10)
    game.play(20)
    history = saves.save(tmp_path / "history.fscope")
    for handle, numbers in ((stream, [12]), (history, game.pictured())):
        loaded = registry.load(handle.wait())
        assert [each.frame for each in loaded.thumbnails] == (numbers if is_asked else [])
        assert all(each.pixels[0] == each.frame for each in loaded.thumbnails)
        loaded.save(tmp_path / "again.fscope")
        assert not registry.load(tmp_path / "again.fscope").thumbnails
