"""Calls that have no spans: in the tables, the flame graph, limits and comparisons."""

import pytest

from framescope.core.analysis.calls import statistics
from framescope.core.analysis.calls.flame import flames
from framescope.core.analysis.compare.compare import compare
from framescope.core.analysis.report import report
from framescope.core.analysis.thresholds import Limit, breaches
from framescope.core.model.samples import Activity
from framescope.core.model.sites import Kind
from harness.scripted import ScriptedGame

MS = 1_000_000


def by_name(game):
    capture = game.capture()
    return {row.site.name: row for row in statistics.flat(capture, capture.frames[1:])}


def shape(bar):
    return {child.site.name: (child.total_ns / MS, shape(child)) for child in bar.widest_first()}


def flame(game, **options):
    capture = game.capture()
    ((_, top),) = flames(capture, capture.frames[1:], **options)
    return shape(top)


def drawing(count=10, think_ms=2, **counted):
    game = ScriptedGame()
    for number in game.frames(count):
        with game.call("draw", 10):
            game.run(1, 14)  # the arithmetic on the blit's line
            game.muted_native("Surface.blit", 14, 4, **(counted if number % 5 == 0 else {}))
            with game.call("think", 20, "muted"):
                game.run(think_ms)
                with game.call("excluded", 30, None):
                    game.run(1)
        game.wait("Clock.tick", 8)
    return game


def test_muted_calls_take_their_time_out_of_their_callers():
    rows = by_name(game := drawing(calls=1500))
    times = {name: (row.total_ns / MS, row.self_ns / MS) for name, row in rows.items()}
    assert times == {
        "draw": (80, 10),
        "Surface.blit": (40, 40),
        "think": (30, 30),
        "Clock.tick": (80, 80),
    }
    assert {name for name, row in rows.items() if row.is_estimated} == {"Surface.blit", "think"}
    capture = game.capture()
    # This frame has no count of its own.
    ((_, (draw, _)),) = statistics.tree(capture, capture.frames[3:4])
    below = {node.figures.site.name: node.figures for node in draw.children}
    assert (below["Surface.blit"].calls, below["Surface.blit"].total_ns) == (1500, 4 * MS)
    assert draw.figures.self_ns == MS and not below["think"].is_counted


@pytest.mark.parametrize("counted", [{"calls": 1500}, {"mean_ns": 4 * MS // 1500}])
def test_a_muted_calls_count_and_its_limits(counted, tmp_path):
    capture = drawing(**counted).capture()
    found = report(capture)
    blit = next(scope for scope in found["scopes"] if scope["name"] == "Surface.blit")
    assert blit["count"] == pytest.approx(15_000, rel=0.001) and blit["estimated"]
    assert found["spans"] == 20
    limits = [Limit.of_scope(f"Surface.blit:total:{ms}") for ms in (39, 41)]
    assert len(list(breaches(found, limits))) == 1
    with pytest.raises(ValueError, match="only its total"):
        list(breaches(found, [Limit.of_scope("think:1")]))
    capture.save(tmp_path / "run.stats.csv")
    assert (
        f"Surface.blit,call,game.py,14,{blit['count']},40.0"
        in (tmp_path / "run.stats.csv").read_text()
    )


def test_the_flame_graph_both_ways():
    game, excluded = drawing(1), {"excluded": (1, {})}
    down = {"draw": (8, {"Surface.blit": (4, {}), "think": (3, excluded)})}
    assert flame(game, with_waits=False) == down
    assert flame(game, bottom_up=True) == {
        "Clock.tick": (8, {}),
        "Surface.blit": (4, {"draw": (4, {})}),
        "think": (2, {"draw": (2, {})}),
        "draw": (1, {}),
        "excluded": (1, {"think": (1, {"draw": (1, {})})}),
    }


def test_recursion_counts_once():
    game = ScriptedGame()
    for _ in game.frames(1):
        with game.call("walk", 10), game.call("visit", 20), game.call("walk", 10):
            game.run(2)
            with game.call("sum", 30, "muted"), game.call("sum", 30, "muted"):
                game.run(3)
    rows = by_name(game)
    assert [rows[name].total_ns for name in ("walk", "visit", "sum")] == [5 * MS, 5 * MS, 3 * MS]
    assert (rows["walk"].calls, rows["walk"].mean_ns) == (2, 5 * MS)
    assert {name: ms for name, (ms, _) in flame(game, bottom_up=True).items()} == {
        "sum": 3,
        "walk": 2,
    }


def test_no_mean_exceeds_its_max_when_a_frames_edge_cuts_a_call():
    game = ScriptedGame()
    for _ in range(3):
        with game.call("flip", 10):
            game.run(3)
            game.end_frame()
            game.run(1)
    capture = game.capture()
    (row,) = statistics.flat(capture, capture.frames[2:3])
    assert (row.calls, row.mean_ns, row.max_ns) == (1, 4 * MS, 4 * MS)


def test_an_engines_loop_is_broken_down_but_not_its_other_calls():
    game = ScriptedGame()
    with game.call("run", 1, file="engine.py"):
        for _ in game.frames(10):
            with game.call("step", 50, None, "engine.py"):
                with game.call("collect", 70, None, "engine.py"):
                    game.run(30)
                with (
                    game.call("update", 10),
                    game.call("move", 90, file="engine.py"),
                    game.call("inner", 95, None, "engine.py"),
                ):
                    game.run(2)
    selves = {name: row.self_ns / MS for name, row in by_name(game).items() if row.self_ns}
    assert selves == {"collect": 300, "move": 20}
    assert "30 of them are collect at game.py:99" in report(game.capture())["answer"]


def test_with_no_tracing_a_scope_keeps_its_time_and_the_flame_has_its_functions():
    game = ScriptedGame()
    for _ in game.frames(1):
        with (
            game.call("main", 10, None),
            game.span("physics", Kind.SCOPE, 11),
            game.call("step", 20, None),
        ):
            game.run(3)
            game.run(2, activity=Activity.GIL_WAIT)
    (row,) = by_name(game).values()
    assert (row.self_ns, row.waited_ns) == (5 * MS, 2 * MS)
    capture = game.capture()
    assert shape(flames(capture, capture.frames)[0][1]) == {"physics": (5, {"step": (5, {})})}


def test_compare_blames_the_muted_function_and_not_its_caller():
    found = compare(drawing(40).capture(), drawing(40, think_ms=5).capture())
    (change,) = (change for change in found.changes if change.is_real)
    assert (change.site.name, change.verdict, change.is_estimated) == ("think", "slower", True)
    assert (change.before_ns, change.after_ns) == pytest.approx((3 * MS, 6 * MS))


@pytest.mark.parametrize("is_muted", [True, False])
def test_a_slow_built_in_is_not_taken_for_the_cheap_call_on_its_line(is_muted):
    game = ScriptedGame()
    for _ in game.frames(5):
        with game.call("update", 10):
            if is_muted:
                game.muted_native("Rect.move", 11, 0, calls=300, mean_ns=200)
            else:
                with game.span("Rect.move", Kind.LIBRARY, 11):
                    game.clock.advance(ns=1000)
            game.run(20, 11, is_calling=True)
    assert by_name(game)["update"].self_ns == 100 * MS
    assert [(line["line"], line["call"]) for line in report(game.capture())["lines"]] == [(11, "")]


def test_the_sleep_of_an_engines_loop_does_not_hide_the_call_on_its_line():
    game = ScriptedGame()
    for _ in game.frames(5):
        with game.span("render", Kind.LIBRARY, 11):
            game.run(2, 11, is_calling=True)
        game.wait("idle", 30, 11)
    assert [line["call"] for line in report(game.capture())["lines"]] == ["render"]
