"""Samples joined with spans, in each view."""

import os
import time
from dataclasses import replace

import pytest

import framescope as fs
from framescope.core.formats.sources import with_sources
from framescope.core.model.fingerprints import has_changed
from framescope.core.model.samples import Activity
from framescope.core.model.sites import Kind, Site
from framescope.layout.tooltips import of_frame
from framescope.options import Options
from framescope.panes.source import CHANGED, CHANGED_ON_DISK
from framescope.view.state import ViewState
from framescope.viewer.file_source import FileSource
from harness.scripted import FILE, ScriptedGame


def acted_out():
    """Frames of 16 ms. Frames 10, 20 and 30 build a chunk as well."""
    game = ScriptedGame()
    for number in game.frames(40):
        with game.call("main", 3):
            with game.call("update", 10):
                game.run(1, 11)
                if number in (10, 20, 30):
                    with game.call("World.build_chunk", 40):
                        game.run(30 + number, 42)
            with game.call("Level.draw", 20):
                game.muted_native("Surface.blit", 23, 4, calls=1500)
                game.run(1, 24)
                with game.call("hud", 30):
                    game.run(1, 31)
                game.run(3, 25)
            game.wait("Clock.tick", 6)
    return replace(game.capture(), sources={FILE: "pass\n" * 60})


def source_of(capture):
    source = FileSource()
    source.open("run.fscope", capture)
    return source


@pytest.fixture
def desk(open_desk):
    desk = open_desk((1280, 720), source=source_of(acted_out()))
    desk.view.select(5, 5)
    desk.settle()
    return desk


def centre(area):
    return (area.left + area.right) / 2, (area.top + area.bottom) / 2


def test_a_muted_call_is_a_marked_estimate_under_its_caller_where_it_ran(desk):
    timeline = desk.dashboard.frame_panel.timeline
    start_ns = desk.view.capture.frames[5].start_ns
    ((bar, area),) = timeline.scene.tracks[0].estimates
    assert (bar.depth, bar.start_ns - start_ns, bar.end_ns - start_ns) == (2, 1e6, 5e6)
    point = centre(area.lowered(timeline.tracks_top_px))
    assert desk.tooltip(point)["title"] == "Surface.blit ×1,500, about 4.0 ms"

    caller = desk.tooltip(desk.bar("Level.draw"))
    assert (caller["Surface.blit"], caller["Self time"]) == ("×1,500, about 4.0 ms", "about 4.0 ms")
    assert caller["Hottest line"] == "game.py:23, 4.0 ms a frame"

    desk.click_button("statistics")
    table = desk.dashboard.panes["statistics"]
    cells = {each.name: table.line(n).cells for n, each in enumerate(table.shown)}
    assert cells["Surface.blit"][1:7] == ("~1,500", "~4.00 ms", "~4.00 ms", "~2.67 µs", "?", "?")
    assert cells["hud"][1:3] == ("1", "1.00 ms")


def test_the_source_has_the_time_of_each_line_in_the_selected_frames(desk):
    desk.click(desk.bar("Level.draw"))
    source = desk.dashboard.panes["inspector"].source
    assert [source.heat[line].own_ns for line in (24, 23, 25)] == [1e6, 4e6, 3e6]
    assert 42 not in source.heat
    desk.view.select(9, 10)
    desk.settle()
    assert source.heat[42].own_ns == 20e6 and source.heat[11] == (1e6, 21e6, 0)


def test_the_flame_graph_zooms_and_turns_over(desk):
    def bars():
        return {box.flame.site.name: (box.row, area) for box, area in flame.shown}

    desk.click_button("flame")
    flame = desk.dashboard.panes["flame"]
    (_, whole), (_, draw), (_, blit) = (bars()[n] for n in ("main", "Level.draw", "Surface.blit"))
    assert (draw.width, blit.width) == pytest.approx((0.9 * whole.width, 0.4 * whole.width), abs=2)
    assert desk.tooltip(centre(blit))["Time"] == "about 4.00 ms a frame"
    desk.click(centre(draw))
    assert bars()["Level.draw"][1].width == bars()["main"][1].width and "update" not in bars()
    desk.click_button("bottom-up")
    assert bars()["Surface.blit"][0] == 1 and "Clock.tick" not in bars()
    desk.click_button("waits")
    assert bars()["Clock.tick"][0] == 1


def test_hitches_are_grouped_and_a_cause_shows_the_calls_that_led_to_it(desk):
    desk.view.selection = None
    desk.click_button("hitches")
    hitches = desk.dashboard.panes["hitches"]
    assert len(hitches.shown) == 1
    assert hitches.line(0).cells[:3] == ("+150 ms", "World.build_chunk ×3 (game.py:42)", "30")
    hitches._follow(hitches.shown[0])
    desk.settle()
    assert desk.view.selection == (30, 30)
    assert [each.call.function for each in hitches.shown if each.call][-2:] == ["main", "<module>"]
    assert [each.hitch.frame.number for each in hitches.shown if not each.call] == [30, 30, 20, 10]


def test_a_frame_names_the_holder_of_the_gil_and_the_line_that_blocked():
    game = ScriptedGame()
    for _ in game.frames(2):
        with game.call("update", 10):
            game.run(2, 11)
            game.run(20, 12, Activity.GIL_WAIT)
            game.run(8, 13, Activity.BLOCKED)
    capture = game.capture()
    assert of_frame(capture, capture.frames[1]).facts[:7] == (
        ("Verdict", "held up by a thread"),
        ("Duration", "30.0 ms"),
        ("  Work", "2.00 ms"),
        ("  Waiting for the GIL", "20.0 ms"),
        ("    held by", "thread hog at game.py:71"),
        ("  Blocked", "8.00 ms"),
        ("    in", "update at game.py:13"),
    )


def test_the_live_budget_is_that_of_the_newest_frame(source, play):
    play(5)
    view, frames = ViewState(source, Options()), source.latest().frames
    source.hold(view.capture.of_frames([*frames[:-1], frames[-1].with_columns(budget_ns=10**8)]))
    view.sync(refresh=True)
    assert view.budget_ns == 10**8


@pytest.mark.parametrize("suffix", [".fscope", ".json"])
def test_a_file_that_has_changed_since_it_ran_says_so(profiler, play, open_desk, tmp_path, suffix):
    def warning(capture=None):
        shown = open_desk(source=source_of(capture)) if capture else live
        shown.view.inspect(site)
        shown.draw_unseen()
        return shown.dashboard.panes["inspector"].source.warning

    def saved(capture):
        capture.save(tmp_path / f"run{suffix}")
        return fs.load(tmp_path / f"run{suffix}")

    (file := tmp_path / "game.py").write_bytes(b"def f():\n    pass\n")
    profiler.sites.intern(*(site := Site("f", Kind.CALL, str(file), 1)))
    play(20)
    live, capture = open_desk(), profiler.finished_frames()
    embedded = saved(with_sources(capture))
    file.write_bytes(b"def f():\r\n    pass\r\n")  # as another system checks it out
    assert warning() == warning(embedded) == ""

    file.write_text("# new\ndef f():\n    pass\n")
    os.utime(file, (0, time.time() + 1))
    assert warning() == warning(saved(capture)) == CHANGED
    assert (warning(embedded), warning(saved(with_sources(capture)))) == (CHANGED_ON_DISK, CHANGED)


def test_a_file_that_was_edited_before_its_code_was_first_seen(profiler, play, tmp_path):
    profiler._game_files._started_s -= 60
    (file := tmp_path / "game.py").write_text("pass\n")
    profiler.sites.intern("f", Kind.CALL, str(file), 1)
    assert has_changed(profiler.snapshot(), str(file), "pass\n")
