import math
import sys
import threading

import numpy as np
import pytest
from OpenGL import GL

from framescope.core.text import printable
from framescope.dear_imgui.library import imgui
from framescope.layout.surface import Surface
from framescope.ui import pacing, refresher
from harness.driver import run
from harness.names import AWKWARD_NAMES
from harness.systems import IS_WINE, steers_mesa
from harness.windows import pixels


def test_names_are_shown_literally_and_can_be_told_apart(profiler, clock, open_desk):
    for name in AWKWARD_NAMES:
        with profiler.recorder.scope(name):
            clock.advance(2)
    profiler.end_frame()
    desk = open_desk((1400, 400))
    titles = [desk.tooltip(desk.bar(name))["title"] for name in AWKWARD_NAMES]
    assert titles == [*AWKWARD_NAMES[:7], r"two\nlines", r"nul\x00byte", r"lone\udc80"]

    desk.move((700, 390))
    picture = desk.picture()

    def lettering(name):
        x, y = map(round, desk.bar(name))
        ink = picture[y - 7 : y + 7, x - 55 : x - 20].min(axis=2) > 190
        return ink[:, ink.any(axis=0).argmax() :][:, :26].tobytes()

    assert lettering("a##1") != lettering("a##2")
    with desk.refresher._target[0]:
        font = imgui.get_io().fonts.fonts[0]
        japanese = "" if IS_WINE else "敵の更新"  # Wine has none of Windows' fonts
        assert all(font.is_glyph_in_font(ord(c)) for c in f"größe{japanese}µ×–…")


def test_threads_with_awkward_names_fold_apart(profiler, clock, open_desk):
    def work():
        with profiler.recorder.scope("work"):
            clock.advance(1)

    for name in AWKWARD_NAMES:
        thread = threading.Thread(target=work, name=name)
        thread.start()
        thread.join()
    profiler.end_frame()
    desk = open_desk((800, 600))
    desk.view.settings.timeline_height = 0.5
    desk.settle()
    timeline = desk.dashboard.frame_panel.timeline
    for band, name in zip(timeline.scene.tracks[1:], AWKWARD_NAMES, strict=True):
        point = (40, timeline.tracks_top_px + band.top_px + 6)
        assert desk.tooltip(point)["title"] == printable(name)
        desk.view.settings.folded = ()
        desk.click(point)
        assert desk.view.settings.folded == (name,)


@pytest.mark.parametrize("scale", [2, 1.25])
def test_a_framebuffer_larger_than_its_window(play, open_desk, scale):
    play(5)
    desk = open_desk((800, 600), scale)
    for name in ("update", "physics", "present"):
        assert desk.tooltip(desk.bar(name))["title"] == name
    desk.move((10, 590 * scale))
    scaled = desk.picture()

    # Sharp: the very pixels of an unscaled window with a font of that size.
    desk.scale, desk.surface = 1, Surface(*[desk.surface.pixel_size] * 2, dpi_scale=scale)
    assert desk.surface.font_px == round(13 * scale)
    assert (desk.picture() == scaled).all()


def test_a_window_of_no_size_for_a_thousand_frames(desk, play, profiler):
    desk.click((40, desk.bar("update")[1]))
    desk.drag((300, 20), (300, 120))
    areas, restored = desk.input.areas, desk.surface
    desk.surface = Surface((0, 0), (0, 0))
    for _ in range(100):
        play(10)
        desk.settle()
    assert not desk.move((300, 120)) and not profiler.gpu.timers[0].in_flight
    desk.surface = restored
    desk.settle()
    assert desk.input.areas == areas and not desk.bar("physics")


def test_odd_counters_draw(profiler, clock, open_desk):
    for value in (math.nan, math.inf, 5, 5):
        profiler.counter("odd", value)
        profiler.counter("never finite", math.nan)
        clock.advance(4)
    profiler.end_frame()
    desk = open_desk()
    timeline = desk.dashboard.frame_panel.timeline
    y = timeline.tracks_top_px + timeline.scene.counters_top_px + 5
    assert [desk.tooltip((x, y))["Value"] for x in (150, 300, 600)] == ["no value", "no value", "5"]


def test_pending_gpu_rows_fill_in_while_paused(desk, play, gpu):
    gpu.stalled = True
    play(2)
    desk.press("f4")
    desk.click(desk.history_bar(41))
    assert desk.tooltip(desk.history_bar(41))["GPU"] == "pending"
    gpu.stalled = False
    play(1)
    assert desk.tooltip(desk.history_bar(41))["GPU"] == "5.00 ms"
    assert desk.view.selection == (41, 41)


def test_drops_are_shown(desk, profiler, play):
    assert "notices" not in desk.dashboard.buttons
    profiler.tag(outside_every_scope=1)
    play(1)
    desk.settle()
    desk.click_button("notices")
    assert desk.view.popup == "notices" and len(desk.input.areas) == 2


def test_without_input_the_last_picture_is_replayed(desk):
    with desk.refresher._target[0]:
        before = imgui.get_frame_count()
    desk.refresher._refreshed_s = math.inf
    for _ in range(10):
        desk.refresher.draw(desk.surface, None)
    with desk.refresher._target[0]:
        assert imgui.get_frame_count() == before


def test_our_imgui_context_is_never_left_current(desk):
    assert imgui.get_current_context() is None
    games = imgui.create_context()
    desk.settle()
    assert imgui.get_current_context() is games
    imgui.destroy_context(games)


def test_a_refresh_in_steps_keeps_the_old_picture_until_it_is_whole(desk, play, monkeypatch):
    def drawn():
        GL.glClear(GL.GL_COLOR_BUFFER_BIT)
        desk.refresher.draw(desk.surface, None)
        return pixels(*desk.surface.pixel_size)

    old = desk.picture()
    play(3)
    monkeypatch.setattr(pacing, "FRAME_SHARE", 0)
    monkeypatch.setattr(pacing, "PERIOD_SHARE", math.inf)
    monkeypatch.setattr(refresher, "OVERDUE_S", math.inf)
    desk.refresher._ticker.stop()
    desk.refresher.refresh()
    desk.refresher.catch_up()
    steps = 1
    while desk.refresher._building:
        assert np.array_equal(drawn(), old)
        desk.refresher.catch_up()
        steps += 1
        assert steps < 1000, "the refresh never ends"
    new = drawn()
    assert steps > 3 and not np.array_equal(new, old) and np.array_equal(new, drawn())
    assert GL.glGetError() == GL.GL_NO_ERROR


@pytest.mark.parametrize("version", ["2.1", "3.0", "3.1", "3.3FC"])
@steers_mesa
def test_older_contexts_get_the_overlay_and_no_error(display, version):
    script = """
import glfw, framescope as fs
from OpenGL import GL
glfw.init()
glfw.make_context_current(glfw.create_window(320, 240, "", None, None))
overlay = fs.Overlay()
for _ in range(3):
    GL.glClear(GL.GL_COLOR_BUFFER_BIT)
    overlay.draw((320, 240))
    fs.frame()
print(GL.glGetError(), any(GL.glReadPixels(160, 230, 1, 1, GL.GL_RGB, GL.GL_UNSIGNED_BYTE)))
"""
    done = run([sys.executable, "-c", script], MESA_GL_VERSION_OVERRIDE=version)
    assert (done.stdout, done.stderr) == ("0 True\n", "")


def test_a_tooltip_has_its_size_in_the_first_picture(desk):
    desk.press("f4")
    desk.move(desk.bar("update"))
    desk.input.mouse_move(desk.history_bar(3))
    GL.glClear(GL.GL_COLOR_BUFFER_BIT)
    desk.refresher.draw(desk.surface, None)
    assert np.array_equal(pixels(*desk.surface.pixel_size), desk.picture())
