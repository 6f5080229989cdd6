"""The history and the figures move ten times a second, whatever a refresh costs."""

import numpy as np
import pytest
from OpenGL import GL

from framescope.core import real_time
from framescope.dear_imgui.library import imgui, memory_at
from framescope.layout.trail import Trail
from framescope.renderers.renderer import Renderer
from framescope.ui import pacing
from framescope.widgets import theme
from harness.desk import Desk
from harness.windows import pixels

FRAME_S, READING_S = 0.016, 0.0002


class Watcher(Renderer):
    """Keeps the corners of the history's bars of work, and those of all text."""

    def __init__(self):
        imgui.get_io().backend_flags |= imgui.BackendFlags_.renderer_has_textures
        self.bars = self.text = b""

    def is_usable(self):
        return True

    def render(self, data, is_new, /):
        if is_new:
            self.prepare(data)

    def prepare(self, data, /):
        buffer = data.cmd_lists[0].vtx_buffer
        words = np.frombuffer(memory_at(buffer.data_address()), np.uint32, 5 * len(buffer))
        vertices = words.reshape(-1, 5)
        self.bars = vertices[vertices[:, 4] == theme.WORK, :2].tobytes()
        self.text = vertices[np.isin(vertices[:, 4], (theme.TEXT, theme.DIM)), 2:4].tobytes()
        return True

    def patch(self, data, _, /):
        return self.prepare(data)

    def close(self):
        pass


class Game:
    """A host's loop, on a machine so slow that each reading of its clock takes READING_S."""

    def __init__(self, source, profiler, clock, monkeypatch, mode):
        self.desk, self._profiler, self._clock = (
            Desk(source, (800, 600), overlay=mode),
            profiler,
            clock,
        )
        self.now_s, self.work_ms, self.refreshes = 1.0, 4, set()
        monkeypatch.setattr(real_time, "perf_counter", self._read)

    def _read(self):
        self.now_s += READING_S
        return self.now_s

    def play(self, frames, growth_ms=0.0):
        """Return the bars and the text on screen in each frame."""
        refresher, seen = self.desk.refresher, []
        for _ in range(frames):
            began_s, self.work_ms = self.now_s, self.work_ms + growth_ms
            with self._profiler.recorder.scope("update"):
                self._clock.advance(self.work_ms)
            refresher.draw(self.desk.surface, Watcher)
            self._profiler.end_frame()
            if refresher.wants_catching_up:
                refresher.catch_up()
            self.refreshes.add(refresher._refreshed_s)
            seen.append((refresher._target.renderer.bars, refresher._target.renderer.text))
            self.now_s = max(self.now_s, began_s + FRAME_S)
        return seen


@pytest.fixture
def start_game(source, profiler, clock, monkeypatch):
    games = []

    def start(mode):
        games.append(Game(source, profiler, clock, monkeypatch, mode))
        games[-1].play(10)
        return games[-1]

    yield start
    for game in games:
        game.desk.refresher.release()


@pytest.mark.parametrize("case", ["full", "hud", "on the timeline", "on the history"])
def test_the_graph_and_the_figures_move_ten_times_a_second(start_game, case):
    game = start_game("hud" if case == "hud" else "full")
    if case.startswith("on"):
        desk = game.desk
        desk.input.mouse_move(desk.history_bar(3) if "history" in case else desk.bar("update"))
    game.play(10)
    began_s = game.now_s
    seen = game.play(125, growth_ms=0.04)
    for shown in zip(*seen, strict=True):
        changes = [n for n in range(1, len(shown)) if shown[n] != shown[n - 1]]
        assert len(changes) >= int(10 * (game.now_s - began_s))
        assert np.diff(changes).max() * FRAME_S < 0.12


def test_the_panels_follow_the_pointer_in_every_frame(start_game):
    game = start_game("full")
    _, y = game.desk.bar("update")
    for x in range(200, 260, 3):
        game.desk.input.mouse_move((x, y))
        game.play(1)
        with game.desk.refresher._target.context:
            assert imgui.get_io().mouse_pos.x == x
        assert game.desk.dashboard.tooltip.title == "update"


def test_a_quiet_hud_is_seldom_refreshed_but_soon_tells_of_a_hitch_or_a_new_pace(start_game):
    game = start_game("hud")
    game.play(300)
    game.refreshes.clear()
    game.play(round(pacing.SLOWEST_SMALL_S / FRAME_S))
    assert len(game.refreshes) <= 2

    game.work_ms = 80
    game.play(1)
    game.work_ms = 4
    game.play(100)
    assert game.desk.view.hitch_count == 1

    game.play(300)
    game.work_ms = 30
    game.play(130)
    assert game.desk.view.analyst.chosen.answer.frame_ns == 30_000_000


@pytest.mark.parametrize("mode", ["full", "hud"])
def test_a_tick_shows_what_a_refresh_would(play, open_desk, source, clock, mode):
    play(100)
    desk = open_desk(overlay=mode)
    desk.catch_up()
    before, ticker = desk.picture(), desk.refresher._ticker
    desk.catch_up()
    clock.advance(3)
    play(3)
    desk.refresher._tick(0)
    GL.glClear(GL.GL_COLOR_BUFFER_BIT)
    assert desk.refresher.standing().paste()
    ticked = pixels(*desk.surface.pixel_size).astype(int)
    left, top, width, height = ticker.patch.box
    inside = np.zeros(ticked.shape[:2], bool)
    inside[top : top + height, left : left + width] = True
    assert np.abs(ticked - before)[~inside].max() <= 3 < np.abs(ticked - before)[inside].max()
    assert np.abs(ticked - desk.picture())[inside].max() <= 3
    trail = desk.dashboard.moving.trail
    assert source.read_history(ticker._trail_of) == Trail(*trail[:4], tuple(trail.parts_ns), -1)
    assert GL.glGetError() == GL.GL_NO_ERROR
