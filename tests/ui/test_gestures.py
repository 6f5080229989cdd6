import os

import numpy as np
import pytest

from framescope.dear_imgui.library import imgui


def time_at(desk, x):
    return desk.dashboard.frame_panel.timeline.scene.axis.time_ns(x)


def ruler_y(desk, rows_up):
    timeline = desk.dashboard.frame_panel.timeline
    return timeline.tracks_top_px - rows_up * timeline.scene.sizes.row_px


def test_the_live_view_follows_and_the_paused_view_stays_still(desk, play):
    play(3)
    assert desk.tooltip(desk.bar("physics"))["Frame"] in ("41", "42")
    desk.move((400, 590))
    assert desk.press("f4")
    held = desk.picture()
    play(5)
    assert (desk.picture() == held).all()
    desk.click_button("pause")
    assert not desk.view.paused and len(desk.view.capture) == 48


def test_the_tooltip_of_a_span(desk):
    desk.click(desk.history_bar(20))
    tooltip = desk.tooltip(desk.bar("update"))
    assert tooltip.pop("Source").startswith(f"ui{os.sep}conftest.py:")
    assert tooltip == {
        "title": "update",
        "Duration": "35.0 ms",
        "Self time": "1.00 ms",
        "Frame": "20",
        "level": "3",
    }


def test_a_span_that_crosses_frames_names_both(profiler, clock, open_desk):
    with profiler.recorder.scope("across"):
        clock.advance(9)
        profiler.end_frame()
        clock.advance(1)
    profiler.end_frame()
    desk = open_desk((800, 400))
    assert desk.tooltip(desk.bar("across"))["Frame"] == "0–1"


def test_the_tooltips_of_everything_else(desk):
    desk.click(desk.history_bar(10))
    x, y = desk.bar("physics")
    axis, scene = (
        desk.dashboard.frame_panel.timeline.scene.axis,
        desk.dashboard.frame_panel.timeline.scene,
    )
    start_ns = desk.view.capture.frames[10].start_ns

    def at(ms, y):
        return desk.tooltip((axis.x_px(start_ns + round(ms * 1e6)), y))

    assert at(4.5, y)["title"] == "100 spans" and at(4.5, y)["Total"] == "1.00 ms"
    assert at(8, desk.bar("update")[1]) == {"title": "game code", "Duration": "3.00 ms"}
    assert at(7, ruler_y(desk, 1.7))["title"] == "drawn"
    counter_y = desk.dashboard.frame_panel.timeline.tracks_top_px + scene.counters_top_px + 5
    assert (at(6, counter_y)["Value"], at(8, counter_y)["Value"]) == ("9", "10")
    assert desk.tooltip((x, ruler_y(desk, 0.8))) == {
        "title": "Frame 10",
        "Duration": "16.0 ms",
        "  Work": "10.0 ms",
        "  Showing the frame": "6.00 ms",
        "Verdict": "on time",
        "GPU": "5.00 ms",
        "GPU idle": "11.0 ms",
        "GPU delay": "0 ns",
        "Budget": "16.7 ms",
    }


def test_hovering_a_gpu_bar_lights_up_its_submitter(desk):
    desk.click(desk.history_bar(10))
    x, y = map(round, desk.bar("shadows"))
    desk.move((400, 590))
    before = desk.picture()[y - 6, x]
    assert desk.tooltip(desk.bar("shadows", gpu=True))["Duration"] == "5.00 ms"
    assert (desk.picture()[y - 6, x] > before + 10).all()


def test_picking_stepping_and_selecting_frames(desk):
    view = desk.view
    desk.click(desk.history_bar(20))
    assert (view.paused, view.selection) == (True, (20, 20))
    assert desk.press("right") and view.selection == (21, 21)
    assert desk.press("left") and desk.press("left") and view.selection == (19, 19)
    desk.drag(desk.history_bar(30), desk.history_bar(5))
    assert view.selection == (5, 30)
    assert (
        view.viewport.start_ns
        <= view.table.start_ns[5]
        < view.table.end_ns[30]
        <= time_at(desk, 790)
    )


def test_the_wheel_zooms_at_the_pointer_from_the_whole_history_to_microseconds(desk):
    x, _ = point = desk.bar("physics")
    desk.move(point)
    before_ns = time_at(desk, x)
    desk.wheel(3)
    assert desk.view.paused and time_at(desk, x) == pytest.approx(before_ns, abs=2e5)
    for _ in range(3):
        desk.wheel(20)
    assert desk.view.viewport.width_ns == 1000
    for _ in range(3):
        desk.wheel(-20)
    assert desk.view.viewport.frames_in_view() == range(40)


def test_dragging_pans_and_with_shift_measures(desk):
    desk.click(desk.history_bar(10))
    y = desk.bar("physics")[1]
    grabbed_ns = time_at(desk, 500)
    desk.drag((500, y), (300, y))
    assert abs(time_at(desk, 300) - grabbed_ns) <= 2

    start_ns = desk.view.viewport.start_ns
    assert not desk.input.key("shift", True)
    desk.drag((300, y), (450, y))
    assert desk.view.measure == (time_at(desk, 300), time_at(desk, 450))
    assert desk.view.viewport.start_ns == start_ns


def test_a_double_click_fits_a_bar(desk):
    with desk.refresher._target[0]:
        io = imgui.get_io()  # a busy machine draws slowly
        io.mouse_double_click_time, io.mouse_single_click_delay = 5, 6
    desk.click(desk.bar("physics"), times=2)
    assert desk.view.viewport.width_ns == 3_240_000
    assert desk.tooltip((400, desk.bar("physics")[1]))["title"] == "physics"


def test_the_filter_dims_the_rest(desk):
    desk.press("f4")
    spots = [tuple(round(v) for v in desk.bar(name)) for name in ("physics", "update")]
    before = desk.picture()
    desk.click(np.add(desk.dashboard.frame_panel.filter_area[:2], 8))
    assert desk.input.text("PHYS") and desk.press("space") and desk.view.paused
    after = desk.picture()
    kept, dimmed = ((before[y + 6, x] == after[y + 6, x]).all() for x, y in spots)
    assert (kept, dimmed) == (True, False)
    assert desk.press("escape") and desk.view.filter == ""
    assert desk.press("escape") and not desk.press("w")


def test_a_track_folds(desk):
    desk.click((40, desk.bar("update")[1]))
    assert desk.bar("update") and not desk.bar("physics")


def test_the_modes(desk):
    def covered():
        return (np.abs(desk.picture() - (51, 102, 153)).max(axis=2) > 2).mean()

    full = covered()
    desk.press("f3")
    assert 0 < covered() < 0.06 < full < 0.36
    desk.press("f3")
    assert covered() == 0 and not desk.move((400, 20))
    desk.press("f4")
    assert covered() >= full
    desk.press("f4")
    assert covered() == 0


def test_keys_are_configurable(play, open_desk):
    play(3)
    desk = open_desk(mode_key="F9", pause_key="P")
    assert not desk.press("f3") and not desk.press("f4")
    assert desk.press("p") and desk.view.paused
    assert desk.press("f9") and desk.view.mode == "hud"


def test_the_help_popup_takes_input_and_closes_on_a_click_beside_it(desk):
    desk.click_button("help")
    _, popup = desk.input.areas
    assert popup.bottom <= 600 and desk.move((popup.right - 20, popup.bottom - 5))
    desk.move((20, 590))
    assert not desk.button(True) and len(desk.input.areas) == 1


def test_the_panel_resizes_and_docks(desk):
    (panel,) = desk.input.areas
    desk.drag((400, panel.bottom - 3), (400, panel.bottom + 97))
    assert desk.input.areas[0].height == pytest.approx(panel.height + 100, abs=2)
    desk.drag((300, 20), (300, 500))
    (docked,) = desk.input.areas
    assert docked.bottom == 600 - panel.top
    desk.drag((400, docked.top + 3), (400, docked.top + 103))
    assert desk.input.areas[0].height == pytest.approx(panel.height, abs=2)


def test_with_no_frames_it_draws_and_every_key_is_harmless(open_desk):
    desk = open_desk()
    assert desk.move((300, 20))
    for key in ("space", "left", "right", "home", "f3", "f3", "f3", "f4"):
        desk.press(key)
    assert not desk.view.paused and desk.input.areas
