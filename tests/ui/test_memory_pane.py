from framescope.core.model import memory
from framescope.core.model.memory import MemoryReading

MB = 1 << 20


def test_a_leak_comes_first_and_leads_to_its_line(profiler, play, open_desk):
    for row in (memory.NO_LINE, (__file__, 3, "load"), (__file__, 7, "spawn.<locals>.<listcomp>")):
        profiler.state.tables[memory.LINES].intern(tuple(row))
    readings = [
        MemoryReading(500 * n, n, (100 + n) * MB, 0, (0, 50 * MB * min(n, 1), n * MB))
        for n in range(30)
    ]
    play(5)
    desk = open_desk()
    assert "memory" not in desk.dashboard.panes.with_tabs()
    facts = {"readings": readings, "resident_bytes": 200 * MB, "grain_bytes": 2048}
    profiler.state.attachments[memory.MEMORY] = facts
    play(1)
    desk.press("f4")
    desk.click_button("memory")
    shown = desk.dashboard.panes["memory"].shown
    assert [(line.place.function, line.is_leak) for line in shown] == [
        ("spawn", True),
        ("load", False),
    ]
    area, em = desk.dashboard.drawer.pane_area, desk.surface.font_px
    desk.click((area.left + area.width / 2, area.top + 4.4 * em))  # under the words and the titles
    assert desk.view.inspected_place == (__file__, 7)
