import json
import random
from dataclasses import replace

import pytest

from framescope.cli.reporters import compare_text
from framescope.core.analysis.advice import advise
from framescope.core.analysis.advice.piece import Advice
from framescope.core.analysis.compare.compare import as_data, compare
from framescope.core.live.profiler import Profiler
from framescope.core.model.sites import Kind
from harness.clock import Clock
from harness.fake_gpu import FakeGpu
from harness.in_process import in_process
from harness.memory import run_with_memory
from harness.scripted import FILE, ScriptedGame

COSTS_MS = {"physics": 3, "ai": 2, "draw": 4}


def limited(costs_ms=COSTS_MS, freezes=None, period_ms=lambda n: 16.7, frames=240, history=600):
    """A game with a limiter. `freezes` gives the extra work of some frames."""
    pick, clock = random.Random(str((costs_ms, freezes))), Clock()
    profiler = Profiler(clock=clock)
    profiler.history.max_frames = history
    for number in range(frames):
        began_ns = clock()
        for name, cost_ms in costs_ms.items():
            with profiler.recorder.scope(name):
                clock.advance(cost_ms * pick.uniform(0.95, 1.05))
        with profiler.recorder.scope("update"):
            clock.advance((freezes or {}).get(number, 0.01))
        with profiler.recorder.scope_at(profiler.sites.intern("Clock.tick", Kind.WAIT)):
            clock.advance(ns=max(0, began_ns + round(1e6 * period_ms(number)) - clock()))
        profiler.end_frame()
    return profiler.finished_frames()


def scaled(*factors):
    return limited({n: ms * f for (n, ms), f in zip(COSTS_MS.items(), factors, strict=True)})


def verdicts(before, after):
    found = compare(before, after)
    return " ".join([found.frame_verdict, *(each.verdict for each in found.aspects.values())])


FREEZES = {60: 500, 120: 500, 180: 500}


@pytest.mark.parametrize(
    ("make", "expected"),
    [  # overall, work, stutter, pacing
        (lambda: scaled(0.5, 0.5, 0.5), "faster faster noise noise"),
        (lambda: scaled(1, 1, 1.2), "slower slower noise noise"),
        (lambda: scaled(1.2, 1.2, 1.2), "noise noise noise noise"),
        (lambda: limited(freezes=FREEZES), "slower noise slower noise"),
        (lambda: limited(freezes={50: 25, 100: 25, 200: 25}), "slower noise slower noise"),
        (lambda: limited(freezes={100: 22}), "noise noise noise noise"),
        (lambda: limited(freezes=FREEZES, frames=400, history=100), "slower noise slower noise"),
        (lambda: limited({"physics": 1}, FREEZES), "slower faster slower noise"),
        (lambda: limited(period_ms=lambda n: 33.3), "slower noise noise slower"),
        (lambda: limited(period_ms=lambda n: (11, 16.7, 22)[n % 3]), "slower noise noise slower"),
        (lambda: limited(frames=10), "unknown unknown unknown unknown"),
    ],
)
def test_work_stutter_and_pacing_are_judged_apart(make, expected):
    assert verdicts(limited(), make()) == expected


def test_the_same_freezes_are_no_change_and_none_are_better():
    before = limited(freezes=FREEZES)
    longer = limited(freezes=dict.fromkeys(range(60, 590, 60), 600), frames=590)
    assert verdicts(before, longer) == "noise noise noise noise"
    assert verdicts(before, limited()) == "faster noise faster noise"


def test_a_fall_is_never_a_rise_and_noise_says_why():
    before, after = limited(), scaled(0.7, 0.9, 0.7)
    data = as_data(before, after, compare(before, after))
    (line,) = [line for line in compare_text.comparison(data) if line.startswith("ai ")]
    assert "+" not in line and "noise" in line and "the other large sites changed more" in line
    assert all(bool(change["why"]) != change["significant"] for change in data["changes"])
    assert "the machine's speed" in str(compare(before, scaled(1.2, 1.2, 1.2)).aspects["work"])


def test_fail_if_slower(tmp_path):
    captures = {"a": limited(), "freezes": limited(freezes=FREEZES), "few": limited(frames=10)}
    captures["cut"] = replace(limited(), is_cut_short=True)
    for name, capture in captures.items():
        capture.save(tmp_path / f"{name}.fscope")

    def done(name, *flags):
        return in_process("compare", *flags, "a.fscope", f"{name}.fscope", cwd=tmp_path)

    assert [done(name, "--fail-if-slower").returncode for name in captures] == [0, 1, 2, 2]
    quiet = done("freezes", "--json")
    assert not quiet.returncode
    assert "the main cause now: update at" in json.loads(quiet.stdout)["stutter"]["text"]


def edited(name="update", first_line=10, gap=0, second_ms=2, presents=1):
    game = ScriptedGame()
    for _ in range(30):
        with game.call(name, first_line):
            game.run(3, first_line + 2)
            game.run(second_ms, first_line + 3 + gap)
        with game.call("draw", 200):
            game.run(2, 201)
        for _ in game.frames(presents):
            game.wait("present", 1)
        game.wait("Clock.tick", 1)
    return game.capture()


def test_a_function_and_its_lines_are_followed_through_an_edit():
    moved = compare(edited(), edited("World.update", 50, gap=1))
    assert not moved.lines and not any(change.is_real for change in moved.changes)
    found = compare(edited(), edited("World.update", 50, gap=1, second_ms=6))
    assert [(c.site.name, c.verdict) for c in found.changes if c.is_real] == [
        ("World.update", "slower")
    ]
    (line,) = found.lines
    assert (line.before.line, line.after.line, line.verdict) == (13, 54, "slower")
    assert line.times_ns == pytest.approx((2e6, 6e6), rel=0.01)


def test_a_step_of_many_presents_is_set_against_one_frame():
    assert verdicts(edited(presents=10), edited()) == "faster noise noise faster"


def test_a_leak_that_is_new_or_gone():
    flat, leaking = (run_with_memory(lambda s, frame, rate=rate: rate * s, 20) for rate in (0, 1))
    changes = [compare(*pair).memory for pair in ((flat, leaking), (leaking, flat), (flat, flat))]
    assert [change.verdict for change in changes] == ["new", "gone", "none"]
    assert changes[0].text.startswith("a new leak of 60 MB a minute")


def test_advice_is_gone_or_new_but_not_for_moving_or_grazing_the_bar(monkeypatch):
    before, after = limited(), limited()
    given = {before: [("printing", 5), ("printing", 40)], after: [("printing", 47), ("limiter", 9)]}

    def rule(case):
        yield from (
            Advice(kind, "", "game.py", at, 1e6, "", "") for kind, at in given[case.capture]
        )
        yield Advice(
            "all-pairs", "", "game.py", 70, 2.1e5 if case.capture is before else 1.9e5, "", ""
        )

    monkeypatch.setattr(advise, "RULES", [("printing", rule)])
    data = as_data(before, after, compare(before, after))
    listed = [[(each["id"], each["line"]) for each in side] for side in data["advice"].values()]
    assert listed == [[("printing", 5)], [("limiter", 9)]]
    assert "\nAdvice that is gone" in compare_text.comparison(data)


@pytest.mark.parametrize(("after_ms", "count"), [(4, 0), (0.5, 1)])
def test_advice_is_gone_only_if_its_line_costs_less(monkeypatch, after_ms, count):
    def rendering(line, ms):
        game = ScriptedGame()
        for _ in game.frames(60):
            game.muted_native("Font.render", line, ms)
            game.run(10, 30)
        return game.capture()

    before, after = rendering(5, 4), rendering(7, after_ms)
    piece = Advice("repeated-text", "", FILE, 5, 4e6, "", "")
    rule = "repeated-text", lambda case: [piece] if case.capture is before else []
    monkeypatch.setattr(advise, "RULES", [rule])
    assert len(compare(before, after).advice.gone) == count
    assert len(compare(after, before).advice.new) == count


def test_a_gpu_function_that_got_slower_makes_the_work_slower():
    def drawn(water_ms):
        clock = Clock()
        profiler = Profiler(clock=clock, gpu_api=(gpu := FakeGpu(clock)))
        for _ in range(60):
            for name, cost_ms in (("sky", 2), ("water", water_ms)):
                with profiler.gpu_scope(name):
                    gpu.work(cost_ms)
                    clock.advance(1)
            clock.advance(14)
            profiler.end_frame()
        return profiler.snapshot()

    data = as_data(before := drawn(3), after := drawn(6), compare(before, after))
    real = [(each["name"], each["kind"]) for each in data["changes"] if each["significant"]]
    assert real == [("water", "gpu")] and data["work"]["verdict"] == "slower"
    assert any(line.startswith("GPU, ms a frame") for line in compare_text.comparison(data))


def one_large_site(work_ms, limit_ms):
    game = ScriptedGame()
    for _ in game.frames(40):
        with game.call("draw", 10):
            game.run(work_ms, 12)
        game.wait("Clock.tick", max(0.005, limit_ms - work_ms))
    return game.capture()


@pytest.mark.parametrize(
    ("before", "after", "limit_ms"),
    [
        (88, 7.5, 16.7),
        (88, 7.5, 0),  # it is all of the frame, and yet no limiter
        (12, 9, 16.7),  # within what a machine can do
    ],
)
def test_the_gain_of_the_only_large_site_is_no_drift_and_the_limiter_gets_no_line(
    before, after, limit_ms
):
    runs = one_large_site(before, limit_ms), one_large_site(after, limit_ms)
    data = as_data(*runs, compare(*runs))
    assert (data["work"]["verdict"], data["drift"]) == ("faster", 1)
    assert [(line["line"], line["verdict"]) for line in data["lines"]] == [(12, "faster")]
    assert "Clock.tick" in [change["name"] for change in data["changes"]]
    assert not any("Clock.tick" in line for line in compare_text.comparison(data))


def test_a_tenfold_gain_of_all_sites_is_no_drift_on_a_very_busy_machine():
    after = scaled(0.1, 0.1, 0.1)
    held_up = [frame._replace(cpu_ns=frame.work_ns // 4) for frame in after.frames]
    found = compare(limited(), after.of_frames(held_up))
    assert found.was_busy and not found.is_drift_taken_out
    assert {c.site.name for c in found.changes if c.verdict == "faster"} == set(COSTS_MS)
