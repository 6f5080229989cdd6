"""Ranking, the bar and silencing, with a rule that speaks of every line that works."""

import json
import re
from pathlib import Path

import pytest

from framescope.core.analysis.advice import advise
from framescope.core.analysis.advice.piece import Advice
from framescope.core.model.silencing import ADVICE_IDS
from harness.advised import Advised
from harness.in_process import in_process
from harness.scripted import ScriptedGame


def every_line(case):
    for line in reversed(case.lines.values()):
        yield Advice("printing", "Slow", line.file, line.line, line.own_ns, "Seen.", "Do.", "x = 1")


@pytest.fixture
def one_rule(monkeypatch):
    monkeypatch.setattr(advise, "RULES", [("printing", every_line)])


@pytest.fixture
def saved(tmp_path):
    game = ScriptedGame()
    for number in game.frames(20):
        game.run(2, 5)
        game.run(4, 6)
        if number == 9:
            game.run(1, 7)  # 0.05 ms a frame
    game.capture().save(tmp_path / "run.fscope")
    return tmp_path / "run.fscope"


def advice_in(path, *flags):
    return json.loads(in_process("report", "--json", path, *flags).stdout)["advice"]


def test_each_id_has_a_rule_and_an_entry_in_the_manual():
    manual = (Path(__file__).parents[3] / "docs/advice.md").read_text("utf-8")
    assert set(dict(advise.RULES)) == set(ADVICE_IDS) == set(re.findall("### `(.*)`", manual))


def test_material_advice_is_ranked_by_cost(one_rule, saved):
    assert [(each["line"], each["ms"]) for each in advice_in(saved)] == [(6, 4), (5, 2)]
    text = in_process("report", saved).stdout
    assert "1. Slow: game.py:6, 4.00 ms a frame [printing]\n     Seen. Do.\n         x = 1" in text


def test_report_takes_the_flags_that_silence(one_rule, saved):
    assert not advice_in(saved, "--no-advice")
    assert not advice_in(saved, "--ignore-advice", "printing")
    assert advice_in(saved, "--ignore-advice", "limiter")
    refused = in_process("report", saved, "--ignore-advice", "print")
    assert refused.returncode == 2 and "unknown advice 'print'" in refused.stderr


def test_a_comment_holds_once_its_file_is_gone(one_rule, tmp_path):
    program = """
        import framescope as fs
        for _ in range(15):
            sum(range(200_000))  # framescope: ignore
            sum(range(200_000))
            fs.frame()
    """
    capture = Advised(tmp_path, {"game": program}).capture("game")
    (tmp_path / "game.py").unlink()
    lines = {piece.line for piece in advise.advise(capture)}
    assert 5 in lines and 4 not in lines
