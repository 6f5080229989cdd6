"""Advice in the Summary and the HUD."""

from dataclasses import replace

from framescope.core.analysis.advice import advise
from framescope.core.analysis.advice.piece import Advice
from framescope.core.model.samples import Activity
from framescope.core.stepwise import finish
from framescope.view import adviser
from framescope.viewer.file_source import FileSource
from harness.scripted import FILE, ScriptedGame


def mistaken(frames=40):
    """Frames of 40 ms, with a busy thread and a print."""
    game = ScriptedGame()
    for _ in game.frames(frames):
        game.run(30, 5, Activity.GIL_WAIT)
        game.muted_native("print", 8, 10, calls=100)
    return replace(game.capture(), sources={FILE: "pass\n" * 80})


def open_summary(open_desk, size, **options):
    source = FileSource()
    source.open("run.fscope", mistaken())
    desk = open_desk(size, source=source, **options)
    desk.view.open_pane = "summary"
    desk.settle()
    return desk


def test_a_tip_has_its_remedy_and_is_a_click_from_its_line(open_desk):
    desk = open_summary(open_desk, (1280, 720))
    assert [tip.id for tip in desk.view.adviser.advice] == ["busy-thread", "printing"]
    area = desk.dashboard.buttons["tip 1"].area
    said = desk.tooltip((area.left + 40, area.top + 5))["title"]
    assert "100 times a frame" in said and "Remove it" in said and "framescope.counter(" in said
    desk.click_button("tip 1")
    assert desk.view.inspected_place == (FILE, 8)


def test_in_a_small_window_tips_take_turns_and_leave_room_for_the_lines(open_desk):
    desk = open_summary(open_desk, (640, 480))
    desk.view.adviser.advice = [
        Advice("printing", "Printing", FILE, line, 1e6, "Evidence.", "Remedy.", "a\nb")
        for line in range(20, 32)
    ]

    def in_view():
        desk.dashboard.buttons.clear()
        desk.settle()
        return [int(name[4:]) for name in desk.dashboard.buttons if name.startswith("tip ")]

    pages = [in_view()]
    while pages[-1][-1] < 11 and len(pages) < 12:
        more = desk.dashboard.buttons["more tips"].area
        assert desk.dashboard.drawer.pane_area.bottom - more.bottom > 5 * desk.surface.font_px
        desk.click_button("more tips")
        pages.append(in_view())
    assert len(pages) > 1 and [index for page in pages for index in page] == list(range(12))
    desk.click_button("more tips")
    assert in_view() == pages[0]


def test_no_advice_leaves_no_tips(open_desk):
    assert "tip 0" not in open_summary(open_desk, (800, 600), advice=False).dashboard.buttons


def test_a_running_game_is_advised_rarely_and_a_rule_at_a_time(monkeypatch):
    ran = []
    spies = [(name, lambda case, r=rule: ran.append(r) or r(case)) for name, rule in advise.RULES]
    monkeypatch.setattr(advise, "RULES", spies)
    monkeypatch.setattr(adviser, "TURN_S", 0)
    whole, live, counts = mistaken(120), adviser.Adviser(), []
    for stop in range(2, 121):
        before = len(ran)
        finish(live.update(whole.of_frames(whole.frames[:stop]), is_file=False))
        counts.append(len(ran) - before)
    assert sum(counts) == len(advise.RULES) and max(counts) == 1
    assert [tip.id for tip in live.advice] == ["busy-thread", "printing"]
