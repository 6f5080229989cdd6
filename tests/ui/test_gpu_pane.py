"""The GPU pane and the report's GPU section, on a GPU of exact times."""

import csv
import json
from types import SimpleNamespace

import pytest

from framescope.cli.reporters import report_text
from framescope.core.analysis import thresholds
from framescope.core.analysis.compare.compare import compare
from framescope.core.analysis.pace.verdict import Verdict, verdict
from framescope.core.analysis.report import report
from framescope.core.model.gpu_resources import ResourceKind
from framescope.core.model.sites import Kind
from framescope.hosts.opengl.rules import rule_for
from framescope.patching.patches import Patches
from framescope.stage.draw_calls import DrawCalls

WRONG = "GPU times are wrong on this driver"


def sky(gl):
    gl.glUseProgram(1)
    gl.glDrawArrays(4, 0, 1000)


def water(gl, vertices):
    gl.glUseProgram(2)
    for _ in range(2):
        gl.glDrawArrays(4, 0, vertices)


def world(gl, vertices):
    sky(gl)
    water(gl, vertices)


@pytest.fixture
def play(profiler, clock, gpu):
    """A vertex takes the GPU a microsecond. The water takes 20 and 24 ms in turn."""
    gl = SimpleNamespace(
        glDrawArrays=lambda mode, first, count: gpu.work(count / 1000),
        glUseProgram=lambda name: None,
    )
    calls = DrawCalls(profiler, Patches(), True)
    for name in list(vars(gl)):
        calls.count(gl, name, rule_for(name))
    wait = profiler.recorder.scope_at(profiler.sites.intern("present", Kind.WAIT))
    for name, size_bytes in (("1", 1 << 20), ("2", 3 << 20)):
        profiler.gpu_resources.add(name, ResourceKind.TEXTURE, name, size_bytes)

    def frames(count):
        for _ in range(count):
            world(gl, 10_000 + 2000 * (profiler.frame_number % 2))
            profiler.recorder.end_run()
            calls.presented()
            with wait:
                clock.advance(26)
            profiler.end_frame()
        return profiler.snapshot()

    return frames


def test_the_pane_shows_means_of_the_selected_frames(desk):
    desk.click_button("gpu")
    page = desk.dashboard.panes["gpu"].passes
    for first, last, water_ms in ((10, 13, 22), (11, 11, 24)):
        desk.view.select(first, last)
        desk.settle()
        rows = [(p.site.name, len(p.callers), round(p.self_ns / 1e6, 1)) for p in page.work.passes]
        assert rows == [("world", 0, 0), ("sky", 1, 1), ("water", 1, water_ms)]


def test_a_frame_is_timed_during_a_pause_and_its_draws_are_grouped(desk, play):
    desk.press("f4")
    for button in ("gpu", "gpu draws", "gpu detail"):
        desk.click_button(button)
    play(12)
    page = desk.dashboard.panes["gpu"].draws
    assert desk.refresher.has_news  # with no further input
    desk.settle()
    assert [(g.first, round(g.duration_ns / 1e6)) for g in page.shown] == [(2, 12), (3, 12), (1, 1)]
    desk.click_button("by program")
    assert [(g.draws, g.programs, g.vertices) for g in page.shown] == [
        (2, {2}, 24000),
        (1, {1}, 1000),
    ]


def test_the_pane_lists_and_plots_resources(desk):
    for button in ("gpu", "gpu resources"):
        desk.click_button(button)
    page = desk.dashboard.panes["gpu"].resources
    assert [(len(group.members), group.size_bytes) for group in page.shown] == [(2, 4 << 20)]
    assert [plot.words(-1) for plot in page.plots] == ["4.0 MB", "3", "0 B"]
    desk.click_button("resources by line")
    assert [group.size_bytes for group in page.shown] == [3 << 20, 1 << 20]


def test_the_report_names_the_function_and_has_each_part(profiler, play):
    profiler.gpu.detail.request(7)
    found = report(play(42))
    assert found["bottleneck"] == "gpu" and "are water at test_gpu_pane.py" in found["answer"]
    gpu = json.loads(json.dumps(found["gpu"]))
    functions = [(each["name"], round(each["self_ms"])) for each in gpu["functions"]]
    assert functions[:3] == [("water", 22), ("sky", 1), ("world", 0)]
    assert (gpu["statistics"]["draw_calls"], gpu["resources"]["bytes"]) == (3, 4 << 20)
    (detail,) = gpu["details"]
    assert [(each["function"], round(each["ms"])) for each in detail["lines"]] == [
        ("water", 24),
        ("sky", 1),
    ]
    words = "\n".join(report_text.full(found, found["scopes"]))
    assert "Frame 7 in detail, 3 draws" in words and "4.0 MB in 2 textures" in words


def test_a_frame_that_our_overlay_fills_is_not_gpu_bound(play):
    capture = play(20)
    frame = capture.frames[8]
    slowed = frame._replace(end_ns=frame.end_ns + 200_000_000, overlay_ns=200_000_000)
    assert verdict(capture, frame) == Verdict.GPU != verdict(capture, slowed)


def test_wrong_times_are_marked_or_left_out_everywhere(profiler, play, gpu, open_desk, tmp_path):
    gpu.warning = WRONG
    profiler.gpu.detail.request(7)
    found = report(capture := play(30))
    section, scopes = found["gpu"], [each for each in found["scopes"] if each["kind"] == "gpu"]
    times = [each[key] for each in section["functions"] for key in ("self_ms", "total_ms")]
    times += [each["ms"] for key in ("lines", "draws") for each in section["details"][0][key]]
    assert {section["busy_ms"], found["gpu_ms"]["max"], *times} == {None}
    assert found["bottleneck"] != "gpu" and {each["warning"] for each in scopes} == {WRONG}
    assert WRONG in "\n".join(report_text.full(found, found["scopes"]))
    with pytest.raises(ValueError, match=WRONG):
        list(thresholds.breaches(found, [thresholds.Limit.of_scope("water:100")]))
    assert Kind.GPU not in {change.site.kind for change in compare(capture, capture).changes}

    capture.save(tmp_path / "spans.csv")
    with open(tmp_path / "spans.csv", encoding="utf-8-sig", newline="") as file:
        assert {WRONG in row["tags"] for row in csv.DictReader(file) if row["kind"] == "gpu"} == {
            True
        }
    capture.save(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text("utf-8"))["traceEvents"]
    arguments = [event.get("args", {}) for event in events]
    assert {each["gpu_warning"] for each in arguments if "gpu_ms" in each} == {WRONG}
    assert {"labels": WRONG} in arguments

    desk = open_desk()
    desk.click_button("gpu")
    page = desk.dashboard.panes["gpu"].passes
    assert page.work.warning == WRONG
    desk.view.inspect(page.work.passes[-1].site)
    desk.settle()
    assert not len(desk.dashboard.panes["inspector"].spans_ns)
