import json
import os
import subprocess
import time

import glfw
import pytest

import framescope as fs
from framescope.core.analysis.compare.compare import Change
from framescope.core.live.profiler import Profiler
from framescope.core.model.sites import Kind, Site
from framescope.dear_imgui.library import imgui
from framescope.layout.surface import Surface
from framescope.panes.comparison import site_line
from framescope.viewer import window
from framescope.viewer.file_dialog import FileDialog
from framescope.viewer.window import Viewer
from harness.captures import random_capture
from harness.desktops.x11 import xdotool
from harness.driver import FRAMESCOPE
from harness.waiting import wait_until


@pytest.fixture
def viewer(gl_window):
    glfw.default_window_hints()
    viewer = Viewer((800, 600))
    yield viewer
    viewer.refresher.release()
    glfw.destroy_window(viewer.window)


def settle(viewer):
    for _ in range(4):
        viewer.refresher.input.changed = True
        viewer.draw()


def click(viewer, name):
    area, router = viewer.dashboard.buttons[name].area, viewer.refresher.input
    router.mouse_move((area.left + 4, area.top + 4))
    settle(viewer)
    for down in (True, False):
        router.mouse_button(0, down)
    settle(viewer)


def test_dropping_comparing_and_the_dialog(viewer, tmp_path):
    view, dashboard = viewer.refresher.view, viewer.dashboard
    for age, name in enumerate(["new.fscope", "old.json"]):
        random_capture(age, steps=300).save(tmp_path / name)
        os.utime(tmp_path / name, (0, 100 - age))
    (tmp_path / "bad.json").write_text("")
    settle(viewer)
    viewer.drop([str(tmp_path / "bad.json")])
    assert "empty" in view.news and not viewer.files.path
    viewer.drop([str(tmp_path / "new.fscope"), str(tmp_path / "old.json")])
    settle(viewer)
    assert (viewer.files.path, view.baseline.path) == (
        str(tmp_path / "new.fscope"),
        str(tmp_path / "old.json"),
    )

    view.select(2, 4)
    click(viewer, "Save")
    assert [name for name, _ in dashboard.dialog.entries] == [
        "..",
        "bad.json",
        "new.fscope",
        "old.json",
    ]
    click(viewer, "pick")
    assert dashboard.dialog is None and len(fs.load(tmp_path / "capture.fscope")) == 3


def test_a_file_opens_on_its_hitches_with_figures_of_all_its_frames(
    viewer, profiler, play, tmp_path
):
    play(100)
    profiler.finished_frames().save(tmp_path / "run.fscope")
    viewer.drop([str(tmp_path / "run.fscope")])
    # As its loop does before it sleeps.
    wait_until(lambda: not viewer.refresher.is_unsettled, step=viewer.draw)
    assert viewer.dashboard.panes["hitches"].shown

    area = viewer.dashboard.frame_panel.filter_area
    viewer.refresher.input.mouse_move((40, area.top + 4))
    settle(viewer)
    assert (
        dict(viewer.dashboard.tooltip.facts)["Frame"] == "16.3 ms"
    )  # its last second has no hitch


def test_the_timeline_keeps_its_share_of_a_window_that_shrinks(viewer):
    for size in ((1000, 900), (1000, 400)):
        for _ in range(3):
            viewer.refresher.draw(Surface(size, size), window._renderer)
    with viewer.refresher._target[0]:
        assert imgui.internal.find_window_by_name("Timeline").size.y > 150


def test_a_double_click_in_the_dialog_replaces_no_file(viewer, tmp_path):
    picked, router = [], viewer.refresher.input
    (tmp_path / "run.fscope").touch()
    dialog = FileDialog("Save as", "Save", str(tmp_path / "new.fscope"), picked.append)
    viewer.dashboard.dialog = dialog
    settle(viewer)
    router.mouse_move((200, 195))
    for down in (True, False) * 2:
        router.mouse_button(0, down)
    settle(viewer)
    settle(viewer)
    assert dialog.path == str(tmp_path / "run.fscope") and not picked
    router.key("escape", True)
    settle(viewer)
    assert viewer.dashboard.dialog is None


def test_a_change_is_that_of_the_times_beside_it():
    change = Change(Site("ai", Kind.CALL), 4e6, 3e6, 0.5, "faster")
    assert site_line(change).cells[1:5] == ("4.00 ms", "3.00 ms", "-25.0%", "-50.0%")
    assert site_line(change._replace(before_ns=0, ratio=None)).cells[1:5] == (
        "\N{EN DASH}",
        "3.00 ms",
        "",
        "",
    )


def test_overlapping_gpu_spans_can_be_hovered_at_every_zoom(viewer, tmp_path):
    spans = [("instant", 4000, 0), ("second", 3000, 5000), ("first", 0, 5000)]
    events = [
        {"ph": "X", "cat": "gpu", "name": name, "ts": ts, "dur": dur} for name, ts, dur in spans
    ]
    (tmp_path / "trace").write_text(json.dumps(events))
    viewer.drop([str(tmp_path / "trace")])
    timeline = viewer.dashboard.frame_panel.timeline
    for width_ns in (9_000_000, 100_000, 1000):
        viewer.refresher.view.viewport.fit(4_000_000 - width_ns // 2, 4_000_000 + width_ns // 2)
        settle(viewer)
        titles, scene = set(), timeline.scene
        for bars in scene.tracks[0].bars:
            viewer.refresher.input.mouse_move(
                (scene.axis.x_px(4_000_000), timeline.tracks_top_px + bars.top_px + 5)
            )
            settle(viewer)
            titles.add(viewer.dashboard.tooltip.title)
        assert titles == {"instant", "second", "first"}


@pytest.mark.linux_only("/proc")
def test_it_uses_no_cpu_when_idle(display, tmp_path):
    random_capture(1).save(tmp_path / "run.fscope")
    xdotool("mousemove", 1900, 1060)
    with subprocess.Popen([*FRAMESCOPE, "view", tmp_path / "run.fscope"]) as process:

        def ticks():
            with open(f"/proc/{process.pid}/stat") as file:
                return sum(map(int, file.read().split()[13:15]))

        try:
            xdotool("search", "--sync", "--name", "run.fscope - framescope")
            readings = [ticks()]
            while len(readings) < 30 and len(set(readings[-3:])) + (len(readings) < 3) > 1:
                time.sleep(0.4)
                readings.append(ticks())
            assert len(readings) < 30 and process.poll() is None
        finally:
            process.kill()


def test_a_window_too_small_for_the_panels_is_told_of_the_second_once(
    play, open_desk, warnings_said
):
    play(5)
    open_desk((640, 480))
    assert not warnings_said()
    open_desk((320, 180))
    (said,) = warnings_said()
    assert "--window" in said


def test_a_run_in_which_no_frame_ended_is_shown_whole(viewer, tmp_path, clock):
    profiler = Profiler(clock=clock)
    with profiler.recorder.scope("main loop"):
        clock.advance(2000)
    profiler.snapshot().save(path := tmp_path / "run.fscope")
    assert not viewer.files.open(str(path))
    settle(viewer)
    capture = viewer.refresher.view.capture
    assert not capture.has_frames and [each.duration_ns for each in capture.frames] == [2e9]
