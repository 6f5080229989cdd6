"""How much the overlay covers, what gets its pixels, and what stays put."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from framescope.core.model.conditions import TraceState
from framescope.core.model.sites import Kind
from framescope.core.tracing.tracer import Tracer
from framescope.layout.time_scale import TimeScale
from framescope.widgets.table import Line, _indented

TABS = ("summary", "hitches", "flame", "statistics")


def words(desk):
    return desk.dashboard.frame_panel.header.words


def scene_of(desk):
    return desk.dashboard.frame_panel.timeline.scene


def centre(area):
    return (area.left + area.right) / 2, (area.top + area.bottom) / 2


@pytest.fixture
def crowded(profiler, clock, gpu):
    """A deep main thread inside main(), two workers, a thread that only waits, and the GPU."""
    done, waiting = threading.Event(), threading.Event()

    def scope(name, kind=Kind.CALL):
        return profiler.recorder.scope_at(profiler.sites.intern(name, kind, "game.py", 1))

    def nest(depth, ms):
        with scope(f"level {depth}"):
            nest(depth + 1, ms) if depth < 24 else clock.advance(ms)

    def rest():
        with scope("Event.wait", Kind.LIBRARY):
            waiting.set()
            done.wait()

    def job():
        with scope("job"):
            clock.advance(0.5)

    workers = [ThreadPoolExecutor(1, name) for name in ("ai", "sound")]
    idler = threading.Thread(target=rest, name="idler")
    idler.start()
    waiting.wait()
    with scope("main"):
        for number in range(20):
            with profiler.gpu_scope("scene"):
                gpu.work(1)
                nest(0, 60 if number == 12 else 2)
            for worker in workers:
                worker.submit(job).result()
            with scope("Clock.tick", Kind.WAIT):
                clock.advance(13)
            profiler.end_frame()
    done.set()
    idler.join()
    for worker in workers:
        worker.shutdown()


def test_live_it_covers_a_third_with_the_centre_free_and_shows_each_busy_track(crowded, open_desk):
    desk = open_desk((1280, 720))
    timeline = desk.dashboard.frame_panel.timeline
    tabs = [desk.dashboard.buttons[name].area for name in TABS]
    for desk.view.open_pane in ("summary", "appearance", ""):
        is_covered = np.abs(desk.picture() - (51, 102, 153)).max(axis=2) > 2
        assert 0.2 < is_covered.mean() <= 1 / 3 and not is_covered[250:].any()
        assert [desk.dashboard.buttons[name].area for name in TABS] == tabs
        shown = {
            band.track.name
            for band in timeline.scene.tracks
            if band.bars and timeline.tracks_top_px + band.top_px + band.height_px <= tabs[0].top
        }
        assert shown == {"GPU", "MainThread", "ai_0", "sound_0"}
    assert words(desk).startswith("52 FPS 19.1 ms On time top cost: level 24 2.0 ms at game.py:1")

    assert (timeline.scene.rows.idle_threads, timeline.scene.rows.outer_calls) == (1, 1)
    assert not desk.bar("main")
    desk.view.viewport.shows_all = True
    desk.draw_unseen()
    assert timeline.scene.tracks[1].bars[0].depth == 0
    assert timeline.scene.tracks[-1].track.name == "idler"


def test_clicking_a_hitch_scrolls_its_culprit_into_view(crowded, open_desk):
    desk = open_desk((800, 600))
    desk.press("f4")
    desk.click_button("hitches")
    hitches = desk.dashboard.panes["hitches"]
    assert not desk.bar("level 24")
    hitches._follow(hitches.shown[0])
    desk.input.changed = True
    desk.settle()
    _, y = desk.bar("level 24")
    assert (
        desk.dashboard.frame_panel.history.area.bottom
        < y
        < desk.dashboard.buttons["flame"].area.top
    )


def test_waits_are_squeezed_until_a_zoom_and_again_when_live(desk):
    axis = scene_of(desk).axis
    assert [each.end_ns - each.start_ns for each in axis.squeezes] == [6_000_000] * 2
    assert axis.ns_per_px < 0.8 * axis.width_ns / axis.width_px
    for time_ns in range(axis.start_ns, axis.end_ns, 777_777):
        assert abs(axis.time_ns(axis.x_px(time_ns)) - time_ns) <= 1
    assert desk.tooltip(desk.bar("present"))["Duration"] == "6.00 ms"
    desk.wheel(1)
    assert not scene_of(desk).axis.squeezes
    desk.press("f4")
    assert scene_of(desk).axis.squeezes
    desk.click_button("squeeze")
    assert not scene_of(desk).axis.squeezes and not desk.view.paused


def test_the_history_tells_100_from_200_ms_and_stacks_the_parts(desk):
    scale = TimeScale.of(np.array([16_000_000] * 50 + [200_000_000]), 16_666_667)
    low, high = 40 * scale.heights(np.array([100e6, 200e6]))
    assert high == pytest.approx(40) and high - low >= 4

    area, picture = desk.dashboard.frame_panel.history.area, desk.picture()
    column = picture[round(area.top) : round(area.bottom), round(desk.history_bar(0)[0])]
    work, present = (
        (np.abs(column - rgb).max(axis=1) <= 2).sum() for rgb in ((69, 179, 131), (70, 96, 122))
    )
    assert work / present == pytest.approx(10 / 6, rel=0.3)


def test_a_right_click_offers_what_can_be_done_with_a_bar(profiler, clock, open_desk):
    def pick(item):
        desk.move(desk.bar("Level.draw"))
        for down in (True, False):
            desk.input.mouse_button(1, down)
        desk.settle()
        offered = {name for name in desk.dashboard.buttons if name.startswith("menu")}
        desk.click_button(f"menu {item}")
        assert not desk.view.popup and len(offered) == 6

    site = profiler.sites.intern("Level.draw", Kind.CALL, "game.py", 3)
    for _ in range(3):
        with profiler.recorder.scope_at(site):
            clock.advance(5)
        clock.advance(5)
        profiler.end_frame()
    profiler.tracer = tracer = Tracer(profiler.state, exclude=["*"])
    try:
        desk = open_desk((640, 480))
        pick("pin")
        assert tracer.state(site) == TraceState.PINNED
        pick("mute")
        assert tracer.state(site) == TraceState.MUTED_BY_USER
    finally:
        tracer.stop()


def test_settings_change_the_text_and_the_dock(desk):
    height = desk.dashboard.buttons["pause"].area.height
    for name in ("settings", "bottom", "Text size 130"):
        desk.click_button(name)
    assert desk.dashboard.buttons["pause"].area.height > 1.2 * height
    assert desk.input.areas[0].bottom > 590


def test_a_tiny_window_has_the_hud_until_it_is_paused(play, open_desk):
    play(5)
    desk = open_desk((320, 180))
    (hud,) = desk.input.areas
    assert hud.width * hud.height < 0.2 * 320 * 180
    desk.click(centre(hud))
    assert desk.view.paused and desk.bar("update")


def test_deep_lines_keep_their_indentation_and_room_for_their_names():
    depths = [line.depth for line in _indented([Line((), depth=n) for n in range(40, 60)], 20)]
    assert (np.diff(depths) > 0.4).all() and depths[-1] <= 10
