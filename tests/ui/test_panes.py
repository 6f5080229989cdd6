import random
import sys
from collections import Counter
from dataclasses import replace

import pytest

import framescope as fs
from framescope.core.model.conditions import TraceState, Trigger
from framescope.core.model.records import SPAN
from framescope.core.model.sites import Kind, Sites
from framescope.core.tracing.tracer import Tracer
from framescope.layout.tooltips import of_frame
from framescope.view import desktop
from harness.waiting import wait_until


def pane(desk, name):
    return desk.dashboard.panes[name]


def click_line(desk, index, x=150):
    """Of the table in the open pane, which has a row of buttons above it."""
    area, em = desk.dashboard.drawer.pane_area, desk.surface.font_px
    top = area.top + desk.dashboard.buttons["hitches"].area.height + round(0.25 * em)
    desk.click((area.left + x, top + (index + 1.5) * round(1.4 * em)))


def test_from_a_hitch_to_its_line_of_source(desk):
    copied = []
    desk.view.set_clipboard = lambda text: not copied.append(text)
    desk.click_button("hitches")
    click_line(desk, 0)
    assert desk.view.selection == (20, 20)
    assert desk.dashboard.drawer.status(None)[0].startswith("+30 ms: physics (conftest.py:")
    click_line(desk, 0)
    file, line = desk.view.inspected_place
    assert (
        desk.view.open_pane == "inspector"
        and '"physics"' in pane(desk, "inspector").source.lines[line - 1]
    )
    desk.click_button("copy")
    desk.click_button("trigger")
    assert copied == [f"{file}:{line}"]
    assert desk.view.controls.triggers == (Trigger("physics", 6_000_000),)


def test_a_hitch_that_has_left_the_history(profiler, play, open_desk):
    profiler.history.max_frames = 10
    play(60)
    desk = open_desk()
    desk.click_button("hitches")
    click_line(desk, 0)
    assert desk.tooltip(desk.bar("physics"))["Duration"] == "33.0 ms"
    desk.click_button("back")
    assert desk.view.table.number.tolist() == list(range(50, 60))


def test_a_trigger_opens_the_overlay_on_its_frame(profiler, play, open_desk):
    play(5)
    desk = open_desk(overlay="hidden")
    profiler.triggers.toggle(Trigger())
    play(30)
    desk.settle()
    assert (desk.view.mode, desk.view.open_pane, desk.view.selection) == (
        "full",
        "hitches",
        (20, 20),
    )
    desk.press("f4")
    assert desk.view.mode == "hidden"


def test_statistics_sort_and_fold(desk):
    desk.view.select(10, 13)
    desk.click_button("statistics")
    statistics = pane(desk, "statistics")
    assert [(each.name, each.figures.calls) for each in statistics.shown[:2]] == [
        ("present", 4),
        ("shadows (GPU)", 4),
    ]
    click_line(desk, -1, x=30)
    assert statistics.shown[0].name == "physics"
    desk.click_button("tree")
    assert [each.name for each in statistics.shown[:5]] == [
        "MainThread",
        "present",
        "update",
        "physics",
        "tiny",
    ]
    click_line(desk, 0)
    assert [each.name for each in statistics.shown] == ["MainThread", "GPU", "shadows (GPU)"]


def test_statistics_per_frame_leave_out_start_up(desk):
    for name in ("statistics", "all"):
        desk.click_button(name)
    statistics = pane(desk, "statistics")
    lines = {each.name: statistics.line(n).cells for n, each in enumerate(statistics.shown)}
    assert desk.view.selection == (1, 39)
    assert lines["tiny"][1:5] == ("100", "1.00 ms", "1.00 ms", "10.0 µs")
    assert lines["present"][7] == f"{39 * 6 / (39 * 16 + 30):.1%}"


def test_the_filter_keeps_the_path_to_a_match_in_the_tree(desk):
    desk.view.open_pane, desk.view.filter = "statistics", "PHYS"
    pane(desk, "statistics").is_tree = True
    desk.draw_unseen()
    assert [e.name for e in pane(desk, "statistics").shown] == ["MainThread", "update", "physics"]


def test_the_inspector_searches_the_whole_history_once_held(desk):
    desk.view.inspect(next(s for _, s in desk.view.capture.sites.items() if s.name == "physics"))
    desk.draw_unseen()
    assert len(pane(desk, "inspector").spans_ns) == 30
    desk.view.hold()
    desk.draw_unseen()
    assert len(pane(desk, "inspector").spans_ns) == 40


def test_the_overlays_time_on_the_gpu_is_not_added_to_its_time_on_the_cpu(desk):
    view = desk.view
    number = view.capture.sites.intern("overlay", Kind.OVERLAY)
    frame, records = view.capture.frames[5], SPAN.pack(0, 1000, number, 0)
    blocks = tuple(block._replace(records=records) for block in frame.blocks)
    assert {block.track.is_gpu for block in blocks} == {False, True}
    view.capture = view.capture.of_frames([frame._replace(blocks=blocks)])
    assert pane(desk, "inspector")._search(view.capture.sites[number])[1].tolist() == [1000]


def test_causes_are_not_remembered_from_another_file(desk):
    capture, hitches = desk.view.capture, pane(desk, "hitches")
    sites = Sites(Counter())
    for number, site in capture.sites.items():
        sites.restore(number, site._replace(name=site.name.replace("physics", "ai")))
    names = [hitches.causes(each, 20)[0].name for each in (capture, replace(capture, sites=sites))]
    assert names == ["physics", "ai"]


def test_the_gpu_pane_tells_frames_without_times_from_a_game_without_any(desk):
    desk.view.select(5, 5)
    desk.click_button("gpu")
    assert pane(desk, "gpu").passes.why_empty().startswith("These frames have no GPU times")


def test_a_blocked_frame_is_told_from_a_waiting_one(desk):
    capture, frame = desk.view.capture, desk.view.capture.frames[20]
    for cpu_ns, verdict in ((1_000_000, "blocked"), (30_000_000, "CPU-bound")):
        facts = of_frame(capture, frame._replace(cpu_ns=cpu_ns)).facts
        assert dict(facts)["Verdict"].startswith(verdict)


def test_clicking_a_bar_inspects_it_and_the_gpu_pane_lists_the_passes(desk):
    desk.click(desk.bar("physics"))
    assert (desk.view.open_pane, desk.view.inspected.name) == ("inspector", "physics")
    desk.click_button("gpu")
    assert [(p.site.name, p.total_ns) for p in pane(desk, "gpu").passes.work.passes] == [
        ("shadows", 5e6)
    ]


def test_pinning_a_muted_function(desk, profiler):
    profiler.tracer = tracer = Tracer(profiler.state, exclude=["*"])
    try:
        tracer.set_state(site := profiler.sites.intern("tiny", 6, "game.py", 3), TraceState.TINY)
        desk.click_button("settings")
        desk.click_button("muted")
        click_line(desk, 0)
        assert tracer.state(site) == TraceState.PINNED
    finally:
        tracer.stop()


def test_saving_by_button_and_by_key(desk, tmp_path, monkeypatch):
    monkeypatch.setenv("FRAMESCOPE_CAPTURES", str(tmp_path))
    desk.click_button("settings")
    desk.click_button("save")
    desk.click_button("save history")
    desk.view.select(3, 5)
    desk.press("f8")
    wait_until(lambda: len(list(tmp_path.glob("*.fscope"))) == 2 and desk.view.news)
    assert sorted(len(fs.load(path)) for path in tmp_path.iterdir()) == [3, 40]
    assert desk.view.news.startswith("saved")


@pytest.mark.process  # framescope starts the editor
def test_a_path_reaches_the_editor_as_one_argument_or_not_at_all(tmp_path, monkeypatch):
    note = tmp_path / "arguments"
    monkeypatch.chdir(tmp_path)
    script = "import sys, os; open('~', 'w').write(sys.argv[1]); os.rename('~', 'arguments')"
    monkeypatch.setenv("FRAMESCOPE_EDITOR", f'"{sys.executable}" -c "{script}" {{file}}:{{line}}')
    for refused in ("/bin/sh", "-c.py", str(tmp_path / "missing.py")):
        assert "no Python file" in desktop.open_editor(refused, 1)
    (source := tmp_path / "a b; $(x) {line}.py").touch()
    assert desktop.open_editor(str(source), 7).startswith("opened")
    wait_until(note.exists)
    assert note.read_text() == f"{source}:7"


@pytest.mark.parametrize(
    ("seed", "size"), list(enumerate([(640, 480), (330, 240), (200, 100), (70, 900)], 1))
)
def test_random_input_never_trips_an_assert(
    profiler, saves, play, open_desk, tmp_path, monkeypatch, seed, size
):
    monkeypatch.setenv("FRAMESCOPE_CAPTURES", str(tmp_path))
    monkeypatch.setattr(desktop, "_start", lambda *_: None)
    profiler.history.max_frames = 15
    play(40)
    desk, pick = open_desk(size), random.Random(seed)
    router, opened = desk.input, set()
    keys = [
        "f3",
        "f4",
        "f4",
        "space",
        "left",
        "right",
        "home",
        "escape",
        "shift",
        "backspace",
        "enter",
    ]

    def to_a_button():
        for pointer in pick.sample(
            list(desk.dashboard.buttons.values()), bool(desk.dashboard.buttons)
        ):
            router.mouse_move((pointer.area.left + 3, pointer.area.top + 3))

    def click():
        for down in (True, False):
            router.mouse_button(0, down)

    actions = [
        *[lambda: router.mouse_move((pick.uniform(-9, size[0]), pick.uniform(-9, size[1])))] * 3,
        *[lambda: (to_a_button(), click())] * 3,
        *[click] * 2,
        lambda: router.mouse_button(pick.randrange(3), pick.random() < 0.4),
        lambda: router.mouse_wheel(pick.choice([0, 0, 9]), pick.choice([-30, -1, 1, 30])),
        lambda: [router.key(key, down) for key in [pick.choice(keys)] for down in (True, False)],
        lambda: router.text(pick.choice(["p", "%s", "##", "敵"])),
        lambda: desk.view.mode != "full" and desk.view.set_mode("full"),
        lambda: play(1),
    ]
    for _ in range(600):
        pick.choice(actions)()
        desk.draw_unseen()
        opened.add(desk.view.open_pane)
    router.release_all()
    if saving := saves.stop():
        saving.wait()
    assert len(opened) > 3 or min(size) <= 100  # too small for the tabs
